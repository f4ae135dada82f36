"""Small video files for tests, whole and damaged."""

from pathlib import Path

import cv2
import numpy as np


def _capture(path):
    return cv2.VideoCapture(str(Path(path).absolute()), cv2.CAP_FFMPEG)


def make_clip(name, frames):
    """Frames of 64x48 that differ, and are smooth enough to survive compression."""
    path, rng = Path(name), np.random.default_rng(0)
    codec = cv2.VideoWriter_fourcc(*("MJPG" if path.suffix == ".avi" else "mp4v"))
    writer = cv2.VideoWriter(str(path.absolute()), codec, 10, (64, 48))
    for _ in range(frames):
        writer.write(cv2.resize(rng.integers(0, 256, (6, 8, 3), dtype=np.uint8), (64, 48)))
    writer.release()
    return path


def frames_of(path):
    capture, frames = _capture(path), []
    while (frame := capture.read()[1]) is not None:
        frames.append(frame[..., ::-1])
    return frames


def damage(path, numbers):
    """Overwrite the stored bytes of these frames with zeros."""
    capture, data = _capture(path), path.read_bytes()
    capture.set(cv2.CAP_PROP_FORMAT, -1)
    packets = [capture.read()[1].tobytes() for _ in range(max(numbers) + 1)]
    for number in numbers:
        assert data.count(packets[number]) == 1
        data = data.replace(packets[number], bytes(len(packets[number])))
    path.write_bytes(data)
