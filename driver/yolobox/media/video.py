"""Video files to and from RGB arrays, through OpenCV."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import ParamError
from ..spec import Array
from ..support.files import FilePath
from ..support.optional import require

_CODECS = {".avi": "MJPG", ".m4v": "mp4v", ".mkv": "mp4v", ".mov": "mp4v", ".mp4": "mp4v"}
_SUFFIXES = {*_CODECS, ".mpeg", ".mpg", ".ts", ".webm", ".wmv"}
_USUAL_RATE = 25.0  # A file that states no frame rate gets this one.


def is_video(path: FilePath) -> bool:
    """Whether the name ends as a video's does."""
    return Path(path).suffix.lower() in _SUFFIXES


def check_writable(path: FilePath) -> None:
    if Path(path).suffix.lower() not in _CODECS:
        raise ParamError(f"cannot write {path}: a video's name must end in {', '.join(_CODECS)}")


class Video:
    """A file that is opened anew for each pass over its frames."""

    def __init__(self, path: FilePath) -> None:
        self._cv2, self._path = _opencv(), path
        capture = self._open()
        try:
            if not capture.read()[0]:
                raise ParamError(f"{path} is not a video that OpenCV can read, or is cut off")
            self.stated_frames = max(int(capture.get(self._cv2.CAP_PROP_FRAME_COUNT)), 1)
            rate = capture.get(self._cv2.CAP_PROP_FPS)
            self.rate: float = rate if rate > 0 else _USUAL_RATE
        finally:
            capture.release()

    def __iter__(self) -> Iterator[Array]:
        capture = self._open()
        try:
            while (frame := capture.read()[1]) is not None:
                yield self._cv2.cvtColor(frame, self._cv2.COLOR_BGR2RGB)
        finally:
            capture.release()

    def _open(self) -> Any:
        return self._cv2.VideoCapture(_plain_name(self._path), self._cv2.CAP_FFMPEG)


class VideoWriter:
    """The first frame makes the file, and gives it its size."""

    def __init__(self, path: Path, rate: float) -> None:
        self._cv2, self.path, self._rate = _opencv(), path, rate
        self._writer: Any = None

    def write(self, frame: Array) -> None:
        cv2 = self._cv2
        if self._writer is None:
            self.path.parent.mkdir(exist_ok=True)
            codec = cv2.VideoWriter_fourcc(*_CODECS[self.path.suffix.lower()])
            name, size = _plain_name(self.path), frame.shape[1::-1]
            self._writer = cv2.VideoWriter(name, cv2.CAP_FFMPEG, codec, self._rate, size)
        if not self._writer.isOpened():
            raise ParamError(f"cannot write {self.path}: OpenCV cannot make such a video")
        self._writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))

    def close(self) -> None:
        if self._writer is not None:
            self._writer.release()


def _plain_name(path: FilePath) -> str:
    """The absolute path, since FFmpeg would take the start of "12:30.mp4" for a protocol."""
    return str(Path(path).absolute())


def _opencv() -> Any:
    # OpenCV and FFmpeg would otherwise print the faults that this module raises.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    cv2 = require("cv2", "video")
    getattr(cv2.utils, "logging", cv2).setLogLevel(0)
    return cv2
