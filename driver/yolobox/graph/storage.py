"""The memory of a context, and the storage that a tensor shares with its views."""

from __future__ import annotations

import threading
import weakref
from typing import Any

import numpy as np

from ..backend import Device
from ..errors import GraphError, ParamError
from ..hw.resize_jobs import packet_bytes
from ..memory.chunk import Chunk
from ..memory.pool import OutOfMemoryError
from ..places import Place
from ..spec import Array

_WIDEST_BUS_BYTES = 16


class Heap:
    """What a context owns. Tensors know this, and not the context, which also makes graphs."""

    def __init__(self, place: Place, backend: Device) -> None:
        self.place, self.backend = place, backend
        self.pool = backend.pool()
        self.lock = threading.RLock()
        self.closed = False
        self._storages: weakref.WeakSet[Storage] = weakref.WeakSet()
        self.pool.keep()
        self._let_go = weakref.finalize(self, self.pool.let_go)  # also if it is never closed
        self._let_go.atexit = False

    def allocate(self, nbytes: int, pixels: bool, for_results: bool = False) -> Storage:
        """Storage on the device. That of `pixels` has room for the resize kernel's trailer."""
        self.check()
        room = packet_bytes(nbytes, _WIDEST_BUS_BYTES) if pixels else nbytes
        try:
            chunk = self.pool.allocate(room, for_results)
        except OutOfMemoryError:
            self.backend.release()
            chunk = self.pool.allocate(room, for_results)
        return self._own(chunk, nbytes)

    def adopt(self, array: Array) -> Storage:
        """Storage in the host's memory: that of a contiguous array which nobody else has."""
        return self._own(Chunk.of(array), array.nbytes)

    def share(self, storage: Storage, nbytes: int) -> Storage:
        """Other storage at the start of the same chunk."""
        return self._own(storage.chunk, nbytes)

    def check(self) -> None:
        if self.closed:
            raise ParamError(f"the context on {self.place} is closed")

    def close(self) -> None:
        """A job or an array that still uses a chunk keeps it until it is done."""
        with self.lock:
            if self.closed:
                return
            self.closed = True
            for storage in list(self._storages):
                storage.drop()
        self.backend.release()
        self._let_go()

    def _own(self, chunk: Chunk, nbytes: int) -> Storage:
        with self.lock:
            self.check()
            storage = Storage(self, chunk, nbytes)
            self._storages.add(storage)
            return storage


class Storage:
    """`nbytes` at the start of a chunk. A delay or a write of other rows exchanges the chunk."""

    def __init__(self, heap: Heap, chunk: Chunk | None, nbytes: int) -> None:
        self.heap, self._chunk, self.nbytes = heap, chunk, nbytes
        self.lock = threading.RLock()  # held by whoever writes, CPU or DMA
        self.delay: Any = None  # the Delay of which this is a slot

    @property
    def chunk(self) -> Chunk:
        chunk = self._chunk
        self.heap.check()
        assert chunk is not None
        return chunk

    def replace(self, chunk: Chunk) -> None:
        with self.heap.lock:
            self.heap.check()
            self._chunk = chunk

    def drop(self) -> None:
        self._chunk = None

    def stand_in(self) -> Array:
        """Bytes on which NumPy can work out views and overlaps. They are never read."""
        return self.chunk.array


class VirtualStorage(Storage):
    """The place of a virtual tensor in its graph. Each run binds it to real storage."""

    def __init__(self, heap: Heap, graph: object, nbytes: int, declared: bool) -> None:
        super().__init__(heap, None, nbytes)
        self.graph = graph  # a token
        self.declared = declared  # its tensor was given a shape

    @property
    def chunk(self) -> Chunk:
        raise GraphError("a virtual tensor cannot be read or written from outside its graph")

    def stand_in(self) -> Array:
        if not self.declared:
            raise GraphError("only a virtual tensor that was given a shape has views")
        return np.empty(self.nbytes, np.uint8)
