"""How close `Graph.stream` comes to its slowest stage. `python -m yolobox.bench.stream [PLACE]`."""

from __future__ import annotations

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .. import demo, places
from ..errors import Error, ParamError
from ..graph.context import Context
from ..graph.graph import Graph
from ..models import recording
from ..ops.postprocess import Postprocessor
from ..ops.resize import resize
from ..spec import Array
from ..support import checks
from . import results
from .timing import seconds

_PHOTO_SHAPE, _SIZE = (480, 640, 3), (320, 320)
_WARM_FRAMES = 4  # Until then the pipeline fills, and makes its buffers.
_LEAST_NETWORK_SECONDS = 0.01


class Result(NamedTuple):
    """Wall-clock seconds a frame."""

    place: str
    stages: dict[str, float]  # Each stage is timed by itself.
    one_by_one: float
    streamed: float

    @property
    def ratio(self) -> float:
        return self.streamed / max(self.stages.values())

    def as_row(self) -> results.Result:
        """The times as `yolobox bench` reports them."""
        slowest = max(self.stages.values())
        times = {"slowest stage": slowest, "one by one": self.one_by_one, "streamed": self.streamed}
        unknown: Any = dict.fromkeys(results.Measured.__annotations__)
        simulated = "these times are the simulator's; they show the overlap, not a board's speed"
        return results.Result(
            kind="stream",
            name=self.place,
            variant="resize, network and decode",
            measured=[unknown | {"name": n, "median_ms": 1e3 * t} for n, t in times.items()],
            simulated=[],
            notes=[simulated] * self.place.startswith("sim"),
        )

    def text(self) -> str:
        rows = {**self.stages, "one by one": self.one_by_one, "streamed": self.streamed}
        lines = [f"  {name:<16}{1000 * value:9.2f} ms" for name, value in rows.items()]
        verdict = f"  streamed takes {self.ratio:.2f} times its slowest stage"
        return "\n".join([f"stream on {self.place} (measured)", *lines, verdict])


def measure(place: places.Place | str | None = None, frames: int = 30) -> Result:
    """A 640x480 photo through resize, a network, and the decode and NMS of the demo's heads.

    In place of the network a node sleeps, as a caller does while a DPU runs. It sleeps as long as
    the slower other stage takes, so that the stages compete, and at least 10 ms.
    """
    frames = checks.integer("frames", frames, 1)
    model, heads, sizes = recording.load(demo.HEADS)
    photo = np.random.default_rng(0).integers(0, 256, _PHOTO_SHAPE, dtype=np.uint8)
    with Context(place) as ctx:
        post = Postprocessor(model.heads, model.class_num, place=ctx.place)
        resizing = _median(lambda: resize(photo, _SIZE, ctx.place))
        decoding = _median(lambda: post(heads, sizes))
        wait = max(resizing, decoding, _LEAST_NETWORK_SECONDS)

        def network(small: Array) -> list[Array]:
            time.sleep(wait)
            return list(heads)

        g = ctx.graph()
        small, logits = g.virtual(), [g.virtual(x.shape, x.dtype) for x in heads]
        g.node("resize", [g.parameter(ctx.tensor(photo))], [small], size=_SIZE)
        g.node(network, [small], logits)
        g.node(post, [*logits, ctx.tensor(sizes)], [ctx.empty((None, 6))])
        scores = sorted(post(heads, sizes)[0].confidence.tolist())
        stages = {
            "resize": resizing,
            "network": _median(lambda: network(photo)),
            "decode and NMS": decoding,
        }
        one_by_one, streamed = (_period(g, photo, frames, depth, scores) for depth in (1, None))
        return Result(str(ctx.place), stages, one_by_one, streamed)


def _median(call: Callable[[], object]) -> float:
    return statistics.median(seconds(call) for _ in range(5))


def _period(g: Graph, photo: Array, frames: int, depth: int | None, scores: list[float]) -> float:
    """The mean time between results, once the pipeline is full. Each result is checked."""
    times = []
    for out in g.stream([photo] * (_WARM_FRAMES + frames), depth):
        times.append(time.perf_counter())
        if sorted(out[:, 1].tolist()) != scores:
            raise Error("the stream's detections differ from those of Postprocessor")
    return (times[-1] - times[_WARM_FRAMES - 1]) / frames


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m yolobox.bench.stream", description=__doc__)
    parser.add_argument("place", nargs="?", metavar="PLACE", help="cpu, fpga:N, sim or sim:BOARD")
    try:
        print(measure(parser.parse_args().place).text())
    except Error as error:
        parser.exit(2 if isinstance(error, ParamError) else 1, f"{parser.prog}: error: {error}\n")
