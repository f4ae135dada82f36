"""Frames through a graph as a pipeline: a thread for each step, and a lane for each frame."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from ..errors import ParamError
from ..support import checks
from .nodes import Bindings, Ref, bound
from .plan import Lane, Plan
from .steps import Step
from .storage import Heap, Storage
from .tensor import Meta, Tensor, as_array, empty


class Frame:
    """All the memory of a frame in flight: its inputs, virtual tensors and outputs."""

    def __init__(
        self, heap: Heap, plan: Plan, given: Bindings, inputs: Sequence[Ref], outputs: Sequence[Ref]
    ) -> None:
        self._heap, self._inputs, self._outputs = heap, inputs, outputs
        self._given = given
        self._own: dict[Ref, Tensor] = {}
        written = {bound(ref, given)._storage for ref in outputs}
        made = {storage: self._twin(storage) for storage in written}
        self._twins = {
            ref: tensor._on(made[tensor._storage])
            for ref in plan.real
            if (tensor := bound(ref, given))._storage in made
        }
        self._lane: Lane | None = None

    def load(self, frame: Any, planned: Callable[[Bindings], Plan]) -> tuple[Lane, Bindings]:
        """Copy a frame in. One of other shapes gets a plan and memory of its own."""
        parts = [frame] if len(self._inputs) == 1 else frame
        if not isinstance(parts, list | tuple) or len(parts) != len(self._inputs):
            raise ParamError(
                f"a frame must be a tuple of {len(self._inputs)} arrays, one for each parameter "
                f"that the graph reads, not {checks.show(frame)}"
            )
        for ref, part in zip(self._inputs, parts, strict=True):
            array = as_array("a frame", part)
            if ref not in self._own or self._own[ref].shape != array.shape:
                self._own.pop(ref, None)  # first, since both may not fit
                meta = Meta.checked(array.shape, bound(ref, self._given).dtype)
                self._own[ref] = empty(self._heap, meta)
            self._own[ref]._write("a frame", array)
        plan = planned({**self._given, **self._own})
        if self._lane is None or self._lane.plan is not plan:
            self._lane = None
            self._lane = Lane(plan, self._heap)
        return self._lane, {**self._given, **self._twins, **self._own}

    def results(self) -> Any:
        arrays = tuple(self._twins[ref].numpy() for ref in self._outputs)
        return arrays[0] if len(arrays) == 1 else arrays

    def _twin(self, storage: Storage) -> Storage:
        """A copy, since the graph may read parts that it does not write."""
        chunk = storage.chunk
        chunk.refresh()
        data = chunk.array[: storage.nbytes]
        if not storage.nbytes:
            return self._heap.adopt(data.copy())
        twin = self._heap.allocate(storage.nbytes, pixels=True)
        Tensor(twin, Meta(data.shape, data.dtype)).write(data)
        return twin


def pipeline(
    frames: Iterator[Any],
    depth: int,
    new_frame: Callable[[], Frame],
    planned: Callable[[Bindings], Plan],
) -> Generator[Any, None, None]:
    """Each frame's results, in order. An exception comes after the results of earlier frames."""
    workers: list[ThreadPoolExecutor] = []
    idle: list[Frame] = []
    flying: deque[tuple[Frame, Future[None]]] = deque()

    def start(data: Any) -> None:
        frame = idle.pop() if idle else new_frame()
        lane, bindings = frame.load(data, planned)
        last: Future[None] | None = None
        for index, step in enumerate(lane.plan.steps):
            if index == len(workers):
                workers.append(ThreadPoolExecutor(1, "yolobox-stream"))
            last = workers[index].submit(_after, last, lane, step, bindings)
        assert last is not None
        flying.append((frame, last))

    def finish() -> Any:
        frame, last = flying.popleft()
        last.result()
        idle.append(frame)
        return frame.results()

    try:
        while True:
            try:
                start(next(frames))
            except Exception as error:
                while flying:
                    yield finish()
                if isinstance(error, StopIteration):
                    return
                raise
            while flying and (len(flying) == depth or flying[0][1].done()):
                yield finish()
    finally:
        for worker in workers:
            worker.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.shutdown()


def _after(before: Future[None] | None, lane: Lane, step: Step, bindings: Bindings) -> None:
    if before is not None:
        before.result()
    lane.run_step(step, bindings)
