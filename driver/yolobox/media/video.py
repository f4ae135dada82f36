"""Video files and cameras to and from RGB arrays, through OpenCV."""

from __future__ import annotations

import functools
import itertools
import os
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import ParamError
from ..spec import Array
from ..support.files import FilePath, reading, replacing
from ..support.optional import require

Frames = Iterator[tuple[int, Array]]
"""Each frame that could be decoded, with its number."""

_CODECS = {".avi": "MJPG", ".m4v": "mp4v", ".mkv": "mp4v", ".mov": "mp4v", ".mp4": "mp4v"}
_SUFFIXES = {*_CODECS, ".mpeg", ".mpg", ".ts", ".webm", ".wmv"}
_TRIMMABLE = {".m4v", ".mov", ".mp4"}  # An editor may hide frames that these files still hold.
# These files count their frames. For the others, OpenCV multiplies the duration by the rate.
_COUNTED = {".avi", *_TRIMMABLE}
_SOUND_OVERHANG = 0.25  # The sound of a whole video may outlast its frames by this many seconds.
_USUAL_RATE = 25.0  # A source that states no frame rate gets this one.
# A read fails in the same way on a damaged frame and at the end. This many in a row are the end.
_LONGEST_DAMAGE = 1000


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
        with reading("video", path, regular=True), _capture(path) as capture:
            if not any(capture.grab() for _ in range(_LONGEST_DAMAGE)):
                raise ParamError(f"{path} is not a video that OpenCV can read, or is cut off")
            self.stated_frames = max(int(capture.get(self._cv2.CAP_PROP_FRAME_COUNT)), 1)
            self.rate = _rate(capture)

    def frames(self, lost: Callable[[str], None]) -> Frames:
        """The frames, turned as the header says. `lost` is told of those that are damaged."""
        cv2, expected, seconds = self._cv2, 0, 0.0
        with _capture(self._path) as capture:
            capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # OpenCV 4.11 has it off by default.
            for number in itertools.count():
                if (frame := capture.read()[1]) is not None:
                    if number > expected:
                        span = f"frames {expected} to" if number - expected > 1 else "frame"
                        lost(f"cannot decode {span} {number - 1} of {self._path}")
                    expected, seconds = number + 1, max(seconds, _seconds(capture))
                    yield number, cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
                elif number - expected >= _LONGEST_DAMAGE:
                    break
        self._check_end(expected, seconds, lost)

    def _check_end(self, count: int, seconds: float, lost: Callable[[str], None]) -> None:
        """Report an early end. A whole file too may state more frames than it shows."""
        # The last frame's time allows for a rate that varies.
        missing = self.stated_frames - max(count, round(seconds * self.rate) + 1)
        if missing <= 0:
            return
        suffix, packets = Path(self._path).suffix.lower(), _packet_times(self._path)
        undecoded = max(packets, default=0) > seconds
        # The count of an .avi file may end with an empty frame.
        cut_off = suffix in _COUNTED and len(packets) < self.stated_frames and missing > 1
        message = f"{self._path} ends after {count} of its {self.stated_frames} frames"
        if cut_off or (undecoded and suffix not in _TRIMMABLE):
            lost(f"{message}: it is cut off or damaged")
        elif undecoded:
            warnings.warn(f"{message}: it was trimmed, or its end is damaged", stacklevel=1)
        elif suffix not in _COUNTED and missing > _SOUND_OVERHANG * self.rate:
            warnings.warn(f"{message}: it is cut off, or its sound is longer", stacklevel=1)


class Camera:
    """A camera, by the number that OpenCV knows it by: 0 is /dev/video0."""

    def __init__(self, number: int) -> None:
        self._cv2, self._number = _opencv(), number
        self._capture = self._cv2.VideoCapture(number)
        if not self._capture.isOpened():
            raise ParamError(
                f"cannot open camera {number}: is /dev/video{number} there, yours and free?"
            )
        self.rate = _rate(self._capture)

    def frames(self, lost: Callable[[str], None]) -> Frames:
        """The frames, without end."""
        try:
            for number in itertools.count():
                if (frame := self._capture.read()[1]) is None:
                    lost(f"camera {self._number} gives no more frames")
                    return
                yield number, self._cv2.cvtColor(frame, self._cv2.COLOR_BGR2RGB)
        finally:
            self._capture.release()


@contextmanager
def writing(path: Path, rate: float) -> Iterator[Callable[[Array], None]]:
    """Give a function that adds a frame. The video replaces `path` once it is known to be whole."""
    cv2 = _opencv()
    codec = cv2.VideoWriter_fourcc(*_CODECS[path.suffix.lower()])
    writer, count = cv2.VideoWriter(), 0

    def write(frame: Array) -> None:
        nonlocal count
        # OpenCV would cut an odd side short, so the last row or column is repeated.
        odd_rows, odd_cols = (side % 2 for side in frame.shape[:2])
        frame = cv2.copyMakeBorder(frame, 0, odd_rows, 0, odd_cols, cv2.BORDER_REPLICATE)
        if not count and not writer.open(name, cv2.CAP_FFMPEG, codec, rate, frame.shape[1::-1]):
            _check_space(draft)
            raise ParamError(f"cannot write {path}: OpenCV cannot make such a video")
        writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
        count += 1

    with replacing(path) as draft, _plain_name(draft) as name:
        try:
            yield write
        finally:
            writer.release()
        # OpenCV tells nobody of a write that fails.
        _check_space(draft)
        if (kept := len(_packet_times(draft))) < max(count, 1):
            raise ParamError(f"cannot write {path}: only {kept} of {count} frames reached it")


def _check_space(path: Path) -> None:
    """Raise the system's own error if the file cannot grow, as on a full disk."""
    with path.open("ab") as file:
        size = file.tell()
        file.write(bytes(os.fstat(file.fileno()).st_blksize))
        file.truncate(size)


def _packet_times(path: FilePath) -> list[float]:
    """The time of each frame that is stored in a file. None is decoded."""
    with _capture(path) as capture:
        capture.set(_opencv().CAP_PROP_FORMAT, -1)
        return [_seconds(capture) for _ in iter(capture.grab, False)]


def _seconds(capture: Any) -> float:
    return float(capture.get(_opencv().CAP_PROP_POS_MSEC)) / 1000


def _rate(capture: Any) -> float:
    rate: float = capture.get(_opencv().CAP_PROP_FPS)
    return rate if rate > 0 else _USUAL_RATE


@contextmanager
def _capture(path: FilePath) -> Iterator[Any]:
    cv2 = _opencv()
    with _plain_name(path) as name:
        capture = cv2.VideoCapture(name, cv2.CAP_FFMPEG)
    try:
        yield capture
    finally:
        capture.release()


@contextmanager
def _plain_name(path: FilePath) -> Iterator[str]:
    """Another name for a file, which OpenCV takes as it is.

    A name that is not UTF-8 crashes OpenCV, and FFmpeg takes "12:30.mp4" for a protocol.
    """
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, "video" + Path(path).suffix.lower())
        link.symlink_to(Path(path).absolute())
        yield str(link)


@functools.cache
def _opencv() -> Any:
    # OpenCV and FFmpeg would otherwise print the faults that this module raises.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    cv2 = require("cv2", "video")
    getattr(cv2.utils, "logging", cv2).setLogLevel(0)
    return cv2
