"""Files that the command writes: named and checked before any work, and never one of its inputs."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..detections import Detections
from ..errors import ParamError
from ..media import video
from ..media.drawing import draw
from ..media.photos import encode_picture, picture_format
from ..spec import Array
from ..support.files import replacing, trying
from .sources import Source


def plan(option: str, target: str | None, photos: Sequence[str], suffix: str) -> list[Path]:
    """The file for each photo: `target` itself, or the photo's name in the folder `target`."""
    if target is None:
        return []
    if not target:
        raise ParamError(f"{option} needs a path")
    path = Path(target)
    with trying(f"write {path}"):
        is_folder = path.is_dir() or target.endswith(os.sep)
    if len(photos) > 1 and not is_folder:
        raise ParamError(
            f"{option} must be a folder for {len(photos)} photos; end it with {os.sep}"
        )
    paths = [path / (Path(photo).stem + suffix) for photo in photos] if is_folder else [path]
    for each in paths:
        with trying(f"write {each}"):
            _check_writable(each, may_make_folder=is_folder)
    return paths


def plan_file(option: str, target: str | None) -> Path | None:
    """The one file of an option that takes no folder."""
    if target is None:
        return None
    if not (paths := plan(option, target, [], "")):
        raise ParamError(f"{option} must name a file, not the folder {target}")
    return paths[0]


def _check_writable(path: Path, may_make_folder: bool) -> None:
    folder = path.parent
    if may_make_folder and not folder.exists():
        folder = folder.parent
    if not folder.is_dir():
        raise OSError(f"there is no folder {folder}")
    if path.is_dir():
        raise OSError("it is a folder")
    if not os.access(path if path.exists() else folder, os.W_OK):
        raise OSError("Permission denied")


def plan_drawings(target: str | None, sources: Sequence[Source]) -> list[Path]:
    """The files of --out: a picture for each photo, and a video for each video or camera."""
    paths = plan("--out", target, [source.name for source in sources], ".jpg")
    for index, (path, source) in enumerate(zip(paths, sources, strict=False)):
        if source.video is None:
            picture_format(path)
        elif path == Path(target or ""):
            video.check_writable(path)
        else:
            (paths[index],) = plan("--out", target, [source.name], ".mp4")
    return paths


def refuse_clashes(outputs: Iterable[Path | None], inputs: Iterable[str | None]) -> None:
    """No output may be an input or another output, under any of its names."""
    read = {_identity(Path(name)) for name in inputs if name is not None}
    written = set()
    for path in filter(None, outputs):
        identity = _identity(path)
        if identity in read:
            raise ParamError(f"will not write {path}: it is one of the inputs")
        if identity in written:
            raise ParamError(f"two results would both be written to {path}")
        written.add(identity)


def _identity(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:  # Whoever opens the file reports why it is not there.
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def write_picture(path: Path, photo: Array, found: Detections) -> None:
    write(path, encode_picture(draw(photo, found), path))


def write(path: Path, data: bytes) -> None:
    """A write that fails leaves the file that was there."""
    with replacing(path) as draft:
        draft.write_bytes(data)
