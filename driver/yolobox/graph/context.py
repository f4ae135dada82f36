"""`yolobox.Context` and `yolobox.devices`."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .. import boards, places
from ..errors import ParamError
from ..hw.resize_jobs import packet_bytes
from ..memory.chunk import Chunk
from ..memory.pool import MemoryStats
from ..ops.backends import open_device
from ..ops.dispatch import Call
from ..spec import Array
from ..support import checks
from .delay import Delay
from .graph import Graph
from .nodes import run_call
from .storage import Storage
from .tensor import Meta, Tensor, as_array

_WIDEST_BUS_BYTES = 16
_contexts: weakref.WeakSet[Context] = weakref.WeakSet()


class Context:
    """A place with the tensors and graphs on it. Several threads may share one."""

    def __init__(self, place: places.Place | str | None = None) -> None:
        self._place = places.resolve(place)
        if isinstance(self._place, places.PlaceList):
            raise ParamError(f"place must be a single one for a Context, not {self._place}")
        self._backend = open_device(self._place)
        self._pool = self._backend.pool()
        self._lock = threading.RLock()
        self._closed = False
        self._storages: weakref.WeakSet[Storage] = weakref.WeakSet()
        self._graphs: weakref.WeakSet[Graph] = weakref.WeakSet()
        self._pool.keep()
        self._let_go = weakref.finalize(self, self._pool.let_go)  # A context may never be closed.
        self._let_go.atexit = False
        _contexts.add(self)

    @property
    def place(self) -> places.Place:
        return self._place

    def tensor(self, array: ArrayLike) -> Tensor:
        """A tensor with a copy of an array."""
        return self._holding("array", array)

    def empty(self, shape: int | Sequence[int | None], dtype: DTypeLike = np.float32) -> Tensor:
        """A tensor with undefined content. A first side of None is any number of rows."""
        return self._empty(Meta.checked(shape, dtype))

    def delay(self, initial: ArrayLike, slots: int = 2) -> Delay:
        """A ring of tensors, each a copy of `initial`, that ages with each run of a graph."""
        return Delay(self, initial, slots)

    def graph(self, fuse: bool = True) -> Graph:
        """An empty graph. With `fuse=False` each of its nodes runs by itself."""
        with self._lock:
            self._check()
            graph = Graph(self, checks.flag("fuse", fuse))
            self._graphs.add(graph)
            return graph

    def memory(self) -> MemoryStats:
        """The state of the device's allocator. A board's contexts and driver share one."""
        return self._pool.stats()

    def close(self) -> None:
        """Finish the runs that were submitted, then free all tensors. It may be called twice."""
        with self._lock:
            graphs = list(self._graphs)
        for graph in graphs:
            graph._drain()
        with self._lock:
            self._closed = True
            for storage in list(self._storages):
                storage._chunk = None  # A job or an array that uses it keeps it until it is done.
        if self._let_go.alive:
            self._pool.release()
            self._let_go()
        for graph in graphs:
            graph._worker.shutdown()

    def __enter__(self) -> Context:
        self._check()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<{'closed ' * self._closed}Context on {self.place}>"

    def _check(self) -> None:
        if self._closed:
            raise ParamError(f"the context on {self.place} is closed")

    def _check_owner(self, name: str, value: object) -> None:
        if isinstance(value, Tensor) and value._storage.context is not self:
            raise ParamError(f"{name} belongs to another context")

    def _within(self, place: places.PlaceLike) -> places.Place:
        """Tensors serve the place of their context, which None stands for, and the CPU."""
        where = self.place if place is None else places.resolve(place)
        if where not in (self.place, places.CPUPlace()):
            raise ParamError(f"place must be cpu or that of the context, {self.place}, not {where}")
        return where

    def _storage(self, chunk: Chunk, nbytes: int) -> Storage:
        with self._lock:
            self._check()
            storage = Storage(self, chunk, nbytes)
            self._storages.add(storage)
            return storage

    def _adopt(self, array: Array) -> Tensor:
        """A tensor in the host's memory: that of a contiguous array which nobody else has."""
        return Tensor(self._storage(Chunk.of(array), array.nbytes), Meta(array.shape, array.dtype))

    def _empty(self, meta: Meta, for_results: bool = False) -> Tensor:
        self._check()
        if meta.any_rows:
            return Tensor(self._adopt(np.empty(0, np.uint8))._storage, meta)
        # Pixels get room for the resize kernel's trailer.
        pixels = meta.dtype.itemsize == 1
        room = packet_bytes(meta.nbytes, _WIDEST_BUS_BYTES) if pixels else meta.nbytes
        return Tensor(self._storage(self._pool.allocate(room, for_results), meta.nbytes), meta)

    def _holding(self, name: str, array: object) -> Tensor:
        self._check_owner(name, array)
        values = as_array(name, array)
        tensor = self.empty(values.shape, values.dtype)
        tensor._write(name, values)
        return tensor

    def _call(
        self, prepare: Callable[..., Call], place: Any, inputs: dict[str, Any]
    ) -> list[Tensor]:
        """Run an op at once on inputs among which is a Tensor."""
        operands = []
        for name, x in inputs.items():
            self._check_owner(name, x)
            if isinstance(x, Tensor):
                x._storage.chunk  # noqa: B018 (This refuses a virtual tensor and a closed context.)
            operands.append(x if x is None or isinstance(x, Tensor) else as_array(name, x))
        where = self._within(place)
        call = prepare(where, *operands)
        if call.fill and places.is_fpga_place(where):
            outputs = [self._empty(Meta.checked(*each), for_results=True) for each in call.outputs]
            run_call(call, True, operands, outputs)
            return outputs
        results = call.kernel(*(x._read() if isinstance(x, Tensor) else x for x in operands))
        return [self._adopt(x) if call.fresh else self.tensor(x) for x in results]


def _after_fork() -> None:
    """A child has none of its parent's other threads, so what they held would stay held."""
    for context in _contexts:
        context._lock = threading.RLock()
        for storage in context._storages:
            storage.lock = threading.RLock()
        for graph in context._graphs:
            graph._start_afresh()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def devices() -> list[places.Place]:
    """The CPU, the boards that pynq finds, and a simulated board of each kind. None is opened."""
    found: list[places.Place] = [places.CPUPlace()]
    if find_spec("pynq"):
        from ..fpga.pynq_api import real_devices  # The CPU place needs NumPy alone.

        found += map(places.FPGAPlace, range(len(real_devices())))
        if find_spec("filelock") and find_spec("platformdirs"):
            found += map(places.SimPlace, boards.names())
    return found
