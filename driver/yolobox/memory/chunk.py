"""Blocks of memory, the chunks that are cut from them, and their cache maintenance.

A device may invalidate a whole block whatever range it is asked for. So the CPU writes to a block
only under its lock, and what it wrote is flushed before any part of that block is invalidated.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..spec import Array
from ..support import forks

Range = tuple[int, int]  # These are a start and a stop in a block.
# It takes a buffer, an offset, a length, and True to flush that range or False to invalidate it.
Sync = Callable[[Any, int, int, bool], None]


class Block:
    """One buffer of uint8. With no `sync` it is plain host memory."""

    def __init__(self, buffer: Array, sync: Sync | None = None) -> None:
        self.buffer, self.sync = buffer, sync
        self.lock = threading.RLock()
        if sync is not None:
            forks.watch(self, "lock")
        # The key is a chunk's offset. An entry outlives its chunk, as the dirty cache lines do.
        self.unflushed: dict[int, Range] = {}
        self.lent: set[int] = set()  # Foreign code may write these chunks at any time.

    def flush(self, key: int) -> None:
        """Flush what the CPU wrote to the chunk at that offset, if anything."""
        with self.lock:
            if self.sync is not None and key in self.unflushed:
                start, stop = self.unflushed[key]
                self.sync(self.buffer, start, stop - start, True)
                if key not in self.lent:
                    del self.unflushed[key]

    def flush_all(self) -> None:
        """Leave no dirty line, which an eviction could write over a DMA's data."""
        with self.lock:
            for key in list(self.unflushed):
                self.flush(key)

    def invalidate(self, offset: int, nbytes: int) -> None:
        with self.lock:
            if self.sync is not None:
                self.flush_all()
                self.sync(self.buffer, offset, nbytes, False)


class Chunk:
    """A range of a block. Each array from `array` keeps it alive, and has it as its base."""

    def __init__(
        self, block: Block, offset: int, nbytes: int, give_back: Callable[[], None] | None = None
    ) -> None:
        self._give_back = give_back
        self.block, self.offset, self.nbytes = block, offset, nbytes
        self.base = block.buffer  # A NumPy view has this attribute too.
        self.device_dirty = False
        self.__array_interface__ = {
            "version": 3,
            "shape": (nbytes,),
            "typestr": "|u1",
            "data": (self.base.__array_interface__["data"][0] + offset, False),
        }

    def __del__(self) -> None:
        if self._give_back is not None:
            self._give_back()

    @classmethod
    def of(cls, array: Array) -> Chunk:
        """The memory of a C-contiguous host array."""
        return cls(Block(array.reshape(-1).view(np.uint8)), 0, array.nbytes)

    @property
    def array(self) -> Array:
        return np.asarray(self)

    @property
    def on_device(self) -> bool:
        return self.block.sync is not None

    @property
    def host_dirty(self) -> bool:
        return self.offset in self.block.unflushed

    def flush(self) -> None:
        """Before the DMA reads."""
        self.block.flush(self.offset)

    def refresh(self) -> None:
        """Before the CPU reads."""
        if self.device_dirty:
            with self.block.lock:
                if self.device_dirty:
                    self.block.invalidate(self.offset, self.nbytes)
                    self.device_dirty = False

    def will_write(self, start: int, stop: int) -> None:
        """Before the CPU writes these bytes of the chunk. Hold `block.lock` until it has."""
        if self.on_device and start < stop:
            self.refresh()
            start, stop = self.offset + start, self.offset + stop
            before = self.block.unflushed.get(self.offset, (start, stop))
            self.block.unflushed[self.offset] = min(start, before[0]), max(stop, before[1])

    @contextmanager
    def device_write(self) -> Iterator[None]:
        """Around a job that leaves its result here. The CPU must not write the chunk meanwhile."""
        with self.block.lock:
            lent = self.offset in self.block.lent
            self.block.lent.discard(self.offset)
            self.flush()
        try:
            yield
        finally:
            with self.block.lock:
                self.device_dirty = True
            if lent:
                self.lend()

    def lend(self) -> None:
        """From now on, keep the CPU's view fresh, and take it as changed at every use."""
        with self.block.lock:
            self.will_write(0, self.nbytes)
            self.block.lent.add(self.offset)
