"""`yolobox.Context` and `yolobox.devices`."""

from __future__ import annotations

import importlib.util
import weakref
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .. import boards, places
from ..errors import ParamError
from ..memory.pool import MemoryStats
from ..ops.backends import open_device
from ..support import checks
from . import tensor
from .delay import Delay
from .graph import Graph
from .storage import Heap
from .tensor import Meta, Tensor


class Context:
    """A place with the tensors and graphs on it. Several threads may share one."""

    def __init__(self, place: places.Place | str | None = None) -> None:
        where = places.resolve(place)
        if isinstance(where, places.PlaceList):
            raise ParamError(f"place must be a single one for a Context, not {where}")
        self._heap = Heap(where, open_device(where))
        self._graphs: weakref.WeakSet[Graph] = weakref.WeakSet()

    @property
    def place(self) -> places.Place:
        return self._heap.place

    def tensor(self, array: ArrayLike) -> Tensor:
        """A tensor with a copy of an array."""
        if isinstance(array, Tensor):
            tensor.check_owner("array", array, self._heap)
        return tensor.holding(self._heap, "array", array)

    def empty(self, shape: int | Sequence[int | None], dtype: DTypeLike = np.float32) -> Tensor:
        """A tensor with undefined content. A first side of None is any number of rows."""
        return tensor.empty(self._heap, Meta.checked(shape, dtype))

    def delay(self, initial: ArrayLike, slots: int = 2) -> Delay:
        """A ring of tensors, each a copy of `initial`, that ages with each run of a graph."""
        return Delay(self._heap, initial, slots)

    def graph(self, fuse: bool = True) -> Graph:
        """An empty graph. With `fuse=False` each of its nodes runs by itself."""
        with self._heap.lock:
            self._heap.check()
            graph = Graph(self._heap, checks.flag("fuse", fuse))
            self._graphs.add(graph)
            return graph

    def memory(self) -> MemoryStats:
        """The state of the device's allocator. A board's contexts and driver share one."""
        return self._heap.pool.stats()

    def close(self) -> None:
        """Finish the runs that were submitted, then free all tensors. It may be called twice."""
        with self._heap.lock:
            graphs = list(self._graphs)
        for graph in graphs:
            graph._drain()
        self._heap.close()
        for graph in graphs:
            graph._worker.shutdown()

    def __enter__(self) -> Context:
        self._heap.check()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<{'closed ' * self._heap.closed}Context on {self.place}>"


def devices() -> list[places.Place]:
    """The CPU, the boards that pynq finds, and a simulated board of each kind. None is opened."""
    found: list[places.Place] = [places.CPUPlace()]
    if _is_installed("pynq"):
        from ..fpga.pynq_api import real_devices  # here, since the CPU place needs NumPy alone

        found += map(places.FPGAPlace, range(len(real_devices())))
        if _is_installed("filelock") and _is_installed("platformdirs"):
            found += map(places.SimPlace, boards.names())
    return found


def _is_installed(package: str) -> bool:
    try:
        return importlib.util.find_spec(package) is not None
    except ImportError:
        return False
