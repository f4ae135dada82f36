"""What a Detector costs around its network. `python -m yolobox.bench.detector MODEL.onnx`."""

from __future__ import annotations

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..detector.detector import Detector
from ..spec import Array
from ..support.files import FilePath
from ..support.optional import require

_PHOTO_SHAPE = (1080, 1920, 3)
_NETWORK_SECONDS, _CAMERA_SECONDS = 0.02, 0.6


class Result(NamedTuple):
    """Seconds for a 1080p frame on the CPU place, with OpenCV on one thread."""

    around: float  # This is the CPU time of all of a call but the network.
    floor: float  # This is that of the `cv2.resize` in it, and one copy of the network's input.
    period: float  # This is the time between a stream's results, if its network takes 20 ms.
    latency: float  # This is the longest time from a slow camera's frame to its result.

    def text(self) -> str:
        around, floor, period, latency = (1000 * each for each in self)
        return (
            f"around the network: {around:.2f} ms, {around / floor:.2f} times a resize and a copy "
            f"({floor:.2f} ms)\nwith a network of 20 ms: {1000 / period:.1f} frames a second, "
            f"and {latency:.1f} ms from a slow camera's frame to its result (all measured)"
        )


def measure(model: FilePath, frames: int = 50, camera: float = _CAMERA_SECONDS) -> Result:
    """The network runs once, on the photo. After that its outputs are replayed."""
    cv2 = require("cv2", "this benchmark")
    photo = np.random.default_rng(0).integers(0, 256, _PHOTO_SHAPE, dtype=np.uint8)
    real = Detector.from_onnx(model, place="cpu")
    x = real.pre(photo)
    outputs, copy, fit = real.network(x), np.empty_like(x), real.pre.fit(photo.shape[:2])

    def floor() -> None:
        cv2.resize(photo, (fit.width, fit.height))
        np.copyto(copy, x)

    def waits(x: Array) -> object:
        time.sleep(_NETWORK_SECONDS)
        return outputs

    taken = []

    def slow_camera() -> Iterator[Array]:
        for _ in range(3):
            taken.append(time.perf_counter())
            yield photo
            time.sleep(camera)

    at_once, slow = (Detector(each, real.pre, real.post) for each in (lambda x: outputs, waits))
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        pairs = [(_cpu_seconds(lambda: at_once(photo)), _cpu_seconds(floor)) for _ in range(frames)]
        times = [time.perf_counter() for _ in slow.stream([photo] * (frames + 1))]
        latency = max(time.perf_counter() - taken[-1] for _ in slow.stream(slow_camera()))
    finally:
        cv2.setNumThreads(threads)
    around, least = map(statistics.median, zip(*pairs, strict=True))
    return Result(around, least, (times[-1] - times[0]) / frames, latency)


def _cpu_seconds(call: Callable[[], object]) -> float:
    start = time.thread_time()
    call()
    return time.thread_time() - start


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: python -m yolobox.bench.detector MODEL.onnx")
    print(measure(sys.argv[1]).text())
