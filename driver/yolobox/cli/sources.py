"""What `detect` reads: photos, folders of them, and video files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import ParamError
from ..media.photos import is_photo, read_photo
from ..media.video import Video, is_video
from ..spec import Array
from ..support.files import reading


class Source(NamedTuple):
    path: str
    video: Video | None


class Picture(NamedTuple):
    source: int  # This is the index of its Source.
    title: str
    pixels: Array


def open_all(arguments: Sequence[str]) -> list[Source]:
    """Open each input once, so that a mistyped name stops the run before any work."""
    sources = []
    for path in (path for argument in arguments for path in _expanded(argument)):
        with reading("video" if is_video(path) else "photo", path):
            pass
        sources.append(Source(path, Video(path) if is_video(path) else None))
    return sources


def count(sources: Sequence[Source]) -> int:
    """The number of pictures, taking each video at its stated length."""
    return sum(source.video.stated_frames if source.video else 1 for source in sources)


def pictures(sources: Sequence[Source]) -> Iterator[Picture]:
    for index, (path, video) in enumerate(sources):
        if video is None:
            yield Picture(index, path, read_photo(path))
        else:
            yield from (Picture(index, f"{path}[{n}]", frame) for n, frame in enumerate(video))


def _expanded(argument: str) -> list[str]:
    """A folder stands for the photos directly in it, by name."""
    if not argument or not Path(argument).is_dir():
        return [argument]
    try:
        entries = sorted(Path(argument).iterdir())
    except OSError as error:
        raise ParamError(f"cannot read folder {argument}: {error.strerror}") from error
    photos = [str(each) for each in entries if is_photo(each) and each.is_file()]
    if not photos:
        raise ParamError(f"folder {argument} holds no photos")
    return photos
