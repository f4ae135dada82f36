"""What `detect` reads: photos, folders of them, video files and cameras."""

from __future__ import annotations

import os
import re
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ..errors import ParamError
from ..media.photos import is_photo, read_photo
from ..media.video import Camera, Video, is_video
from ..spec import Array
from ..support.files import reading, trying
from . import console


class Source(NamedTuple):
    name: str  # This is a path, or for a camera "camera0".
    video: Video | Camera | None = None


class Picture(NamedTuple):
    source: int  # This is the index of its Source.
    frame: int | None  # A photo has no frame number.
    title: str
    pixels: Array


class Sources:
    """The inputs of a run. A mistyped name stops it before any work; a damaged picture does not."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self.items = [source for argument in arguments for source in _expanded(argument)]
        self.live = any(isinstance(source.video, Camera) for source in self.items)
        if self.live and len(self.items) > 1:
            raise ParamError("a camera has no end, so it must be the only source")
        self.faults = 0
        self._stopped = False

    def count(self) -> int | None:
        """The number of pictures, taking each video at its stated length. A camera has none."""
        lengths = (each.stated_frames if isinstance(each, Video) else 1 for _, each in self.items)
        return None if self.live else sum(lengths)

    def pictures(self) -> Iterator[Picture]:
        """The pictures that can be read. Each other one is reported, and counts as a fault."""
        for index, (name, video) in enumerate(self.items):
            if video is not None:
                for number, frame in video.frames(self._lost):
                    yield Picture(index, number, f"{name}[{number}]", frame)
                    if self._stopped:
                        return
                continue
            try:
                pixels = read_photo(name)
            except ParamError as error:
                self._lost(error)
            else:
                yield Picture(index, None, name, pixels)

    @contextmanager
    def stoppable(self) -> Iterator[None]:
        """In this block Ctrl-C ends a camera's frames, so that the run finishes its files."""
        if not self.live:
            yield
            return

        def stop(*_: object) -> None:
            self._stopped = True
            signal.signal(signal.SIGINT, usual)  # A second Ctrl-C ends the run at once.

        usual = signal.signal(signal.SIGINT, stop)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, usual)

    def _lost(self, cause: object) -> None:
        self.faults += 1
        console.error(cause)


def _expanded(argument: str) -> list[Source]:
    """A folder stands for the photos directly in it, by name, and a number for a camera."""
    if re.fullmatch("[0-9]{1,2}", argument) and not os.path.lexists(argument):
        return [Source(f"camera{int(argument)}", Camera(int(argument)))]
    with trying(f"read {argument}"):
        if argument and Path(argument).is_dir():
            entries = (each for each in sorted(Path(argument).iterdir()) if each.name[0] != ".")
            photos = [Source(str(each)) for each in entries if not each.is_dir() and is_photo(each)]
            if not photos:
                raise ParamError(f"folder {argument} holds no photos")
            return photos
    if is_video(argument):
        return [Source(argument, Video(argument))]
    with reading("photo", argument):
        return [Source(argument)]
