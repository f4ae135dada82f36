"""`yolobox.Graph`."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from numpy.typing import DTypeLike

from ..errors import Error, GraphError, ParamError
from ..places import Place
from ..support import checks
from . import drawing, op
from .nodes import Bindings, Node, Parameter, Ref, bound, placed
from .plan import Lane, Plan
from .storage import Heap, VirtualStorage
from .stream import Frame, pipeline
from .tensor import Meta, Tensor, check_owner

_DEFAULT_DEPTH_LIMIT = 4
_MAX_DEPTH = 64


class Run(Future[None]):
    """A Future that can also be awaited."""

    def __await__(self) -> Generator[Any, None, None]:
        import asyncio  # here, since it is slow to import on a board

        return asyncio.wrap_future(self).__await__()


class Graph:
    """Nodes that are joined by tensors. `Context.graph` makes one."""

    def __init__(self, heap: Heap, fuse: bool) -> None:
        self._heap, self._fuse = heap, fuse
        self._token = object()
        self._nodes: list[Node] = []
        self._parameters: list[Parameter] = []  # all that were made, used or not
        self._used: set[Ref] = set()
        self._plan: Plan | None = None
        self._lane: Lane | None = None
        self._lock = threading.RLock()  # for all of the above
        self._turn = threading.Lock()  # held throughout a run
        self._worker = ThreadPoolExecutor(1, "yolobox-graph")
        self._queued: Future[None] | None = None  # the worker's last task
        self._busy_threads: set[int] = set()  # in a run, or in a callback of its Future

    def virtual(self, shape: Sequence[int | None] | None = None, dtype: DTypeLike = None) -> Tensor:
        """A tensor that only this graph's nodes can touch. `verify` infers a missing shape."""
        if (shape is None) != (dtype is None):
            raise ParamError("shape and dtype must be given both, or neither")
        meta = None if shape is None else Meta.checked(shape, dtype)
        nbytes = meta.nbytes if meta else 0
        return Tensor(VirtualStorage(self._heap, self._token, nbytes, meta is not None), meta)

    def parameter(self, tensor: Tensor) -> Parameter:
        """A stand-in for `tensor` in nodes. Its `set` swaps the tensor between runs."""
        parameter = Parameter(self._heap, tensor)
        with self._lock:
            self._parameters.append(parameter)
        return parameter

    def node(
        self,
        work: str | op.Op | op.Function,
        inputs: Sequence[Ref | None],
        outputs: Sequence[Ref],
        *,
        name: str | None = None,
        place: Place | str | None = None,
        **settings: Any,
    ) -> None:
        """Add an op, or its name, or a function that takes arrays and returns arrays.

        `name` is for errors and descriptions. `place="cpu"` keeps an op off the fabric.
        """
        self._heap.check()
        work = op.find(work) if isinstance(work, str) else op.behind(work)
        if not callable(work):
            raise ParamError(f"work must be an op, its name or a function: {checks.show(work)}")
        if not isinstance(name, str | None):
            raise ParamError(f"name must be a string, not {checks.show(name)}")
        self._check_refs("inputs", inputs, optional=isinstance(work, op.Op))
        self._check_refs("outputs", outputs, optional=False)
        asked = None if place is None else op.place_within(self._heap, place)
        where, why = placed(work, self._heap, asked)
        if isinstance(work, op.Op):
            work._input_params(inputs)
            work._output_params(outputs)
            work._check_kernel(where)
            settings = work._complete(settings)
        with self._lock:
            name = name or self._new_name(work)
            node = Node(name, work, list(inputs), list(outputs), settings, where, why)
            self._nodes.append(node)
            self._used.update(node.reads, node.outputs)
            self._plan = self._lane = None

    def verify(self) -> None:
        """Check the rules, infer the virtual tensors' shapes, and give them their buffers."""
        self._ready()

    def run(self) -> None:
        """Run once, after all that was submitted before. It verifies if that is due."""
        self._drain()
        self._execute(*self._ready())

    def submit(self) -> Run:
        """Queue a run, with the parameters as they are now."""
        future = Run()
        with self._lock:
            self._queued = self._worker.submit(self._fulfil, future, *self._ready())
        return future

    def stream(self, frames: Iterable[Any], depth: int | None = None) -> Generator[Any, None, None]:
        """Give the outputs for each frame, in order, with up to `depth` frames in flight.

        A frame is an array, or a tuple with one for each parameter that no node writes. A graph
        with a single input needs no parameter. The graph's own tensors are left as they are.
        """
        if not isinstance(frames, Iterable):
            raise ParamError(f"frames must be iterable, not {type(frames).__name__}")
        given = self._bindings()
        plan = self._planned(given)
        if depth is None:
            depth = min(len(plan.steps) + 1, _DEFAULT_DEPTH_LIMIT)
        depth = checks.integer("depth", depth, 1, _MAX_DEPTH)
        plain = [ref for ref in plan.real if bound(ref, given)._storage.delay is None]
        outputs = [ref for node in self._nodes for ref in node.outputs if ref in plain]
        written = [bound(ref, given) for ref in outputs]
        unwritten = [ref for ref in plain if not any(map(bound(ref, given)._overlaps, written))]
        inputs = [ref for ref in self._parameters if ref in unwritten] or unwritten
        if len(inputs) != 1 and not any(ref in given for ref in inputs):
            raise GraphError(
                f"the graph has {len(inputs)} inputs: make a parameter of each that a frame fills"
            )

        def new_frame() -> Frame:
            return Frame(self._heap, plan, given, inputs, outputs)

        if depth == 1 or len(plain) < len(plan.real):  # a delay ties each frame to the one before
            return self._one_by_one(frames, new_frame())
        self._drain()
        return pipeline(iter(frames), depth, new_frame, self._planned)

    def describe(self) -> str:
        """A table of the nodes in their order: where each one runs, and why."""
        return drawing.table(self._planned(self._bindings()))

    def _repr_svg_(self) -> str:
        try:
            return drawing.svg(self._planned(self._bindings()))
        except Error as error:
            return drawing.notice(str(error))

    def __repr__(self) -> str:
        return f"<Graph of {len(self._nodes)} node(s) on {self._heap.place}>"

    def _check_refs(self, name: str, refs: object, optional: bool) -> None:
        if not isinstance(refs, list | tuple):
            raise ParamError(f"{name} must be a list of tensors, not {type(refs).__name__}")
        for index, ref in enumerate(refs):
            if isinstance(ref, Tensor):
                check_owner(f"{name}[{index}]", ref, self._heap)
            elif isinstance(ref, Parameter):
                if ref not in self._parameters:
                    raise ParamError(f"{name}[{index}] is a parameter of another graph")
            elif ref is not None or not optional:
                raise ParamError(
                    f"{name}[{index}] must be a Tensor or a parameter, not {type(ref).__name__}"
                )

    def _new_name(self, work: op.Op | op.Function) -> str:
        stem = work.name if isinstance(work, op.Op) else getattr(work, "__name__", "")
        stem, taken = stem or type(work).__name__, {node.name for node in self._nodes}
        names = itertools.chain([stem], (f"{stem}_{n}" for n in itertools.count(2)))
        return next(name for name in names if name not in taken)

    def _bindings(self) -> Bindings:
        with self._lock:
            return {each: each.tensor for each in self._parameters if each in self._used}

    def _planned(self, bindings: Bindings) -> Plan:
        with self._lock:
            self._heap.check()
            if self._plan is None or not self._plan.suits(bindings):
                self._plan = Plan(self._nodes, bindings, self._token, self._fuse)
                for ref, meta in self._plan.metas.items():
                    if isinstance(ref, Tensor) and ref.is_virtual:
                        ref._known = meta
            return self._plan

    def _ready(self) -> tuple[Lane, Bindings]:
        with self._lock:
            bindings = self._bindings()
            plan = self._planned(bindings)
            if self._lane is None or self._lane.plan is not plan:
                self._lane = None  # first, since both may not fit
                self._lane = Lane(plan, self._heap)
            return self._lane, bindings

    def _one_by_one(self, frames: Iterable[Any], frame: Frame) -> Generator[Any, None, None]:
        for data in frames:
            self._drain()
            self._execute(*frame.load(data, self._planned))
            yield frame.results()

    def _execute(self, lane: Lane, bindings: Bindings) -> None:
        with self._turn, self._busy():
            lane.run(bindings)

    def _fulfil(self, future: Run, lane: Lane, bindings: Bindings) -> None:
        if not future.set_running_or_notify_cancel():
            return
        try:
            self._execute(lane, bindings)
        except BaseException as error:
            with self._busy():
                future.set_exception(error)
        else:
            with self._busy():
                future.set_result(None)

    @contextmanager
    def _busy(self) -> Iterator[None]:
        self._busy_threads.add(threading.get_ident())
        try:
            yield
        finally:
            self._busy_threads.discard(threading.get_ident())

    def _drain(self) -> None:
        """Wait for the runs that were submitted."""
        if threading.get_ident() in self._busy_threads:
            raise GraphError("a node or a callback cannot wait for its own graph: use submit()")
        if self._queued is not None:
            self._queued.result()
