"""The allocator of one device: buddy ranges of a few large blocks, and whole buffers."""

from __future__ import annotations

import contextlib
import functools
import threading
import weakref
from collections import deque
from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeVar

from ..errors import DeviceError
from ..spec import Array
from ..support import forks
from .buddy import Buddy
from .chunk import Block, Chunk

BLOCK_BYTES = 8 * 2**20
LARGE_BYTES = BLOCK_BYTES // 2  # A request above this gets a block of its own size.
UNIT_BYTES = 256  # This is a multiple of every cache line and bus width.
PAGE_BYTES = 4096
LEAST_BYTES = 8192  # XRT may place a smaller buffer above 4 GiB, where the DMA does not reach.

Result = TypeVar("Result")


class OutOfMemoryError(DeviceError):
    """The board has no contiguous block of the size asked for. A smaller one may be free."""


class MemoryStats(NamedTuple):
    """The state of a device's allocator, in bytes but for `buffers` and `blocks`."""

    used: int  # The buffers take this much, with their rounding.
    buffers: int
    held: int  # The blocks take this much of the board's memory.
    blocks: int
    largest_free: int  # A tensor of this size needs no new block.
    peak: int  # This is the highest `used` so far.


class Holder(Protocol):
    def release(self) -> None:
        """Drop memory that is kept only to spare a later allocation. It must not wait."""


class _Arena(NamedTuple):
    block: Block
    buddy: Buddy
    for_results: bool


class Pool:
    """Memory goes back when its last reference does. Several threads may call it."""

    def __init__(self, new_block: Callable[[int], Block]) -> None:
        self._new_block = new_block  # It raises OutOfMemoryError.
        self._arenas: list[_Arena] = []
        self._whole: weakref.WeakValueDictionary[int, Array] = weakref.WeakValueDictionary()
        self._holders: weakref.WeakSet[Holder] = weakref.WeakSet()
        self._lock = threading.Lock()
        forks.watch(self, "_lock")
        self._returned: deque[tuple[_Arena, int] | None] = deque()  # None stands for a `let_go`.
        self._keepers = self._used = self._peak = 0

    def allocate(self, nbytes: int, for_results: bool = False) -> Chunk:
        """A chunk with undefined content.

        Those `for_results`, which only the DMA writes, share a block with no others while memory
        allows. An invalidate then finds nothing to flush first.
        """

        def attempt() -> Chunk:
            arena = self._arena_for(nbytes, for_results)
            offset = arena.buddy.allocate(nbytes)
            assert offset is not None
            self._used += arena.buddy.taken[offset]
            give_back = functools.partial(self._give_back, (arena, offset))
            return Chunk(arena.block, offset, nbytes, give_back)

        return self._locked(lambda: self._with_reclaim(attempt, nbytes))

    def allocate_whole(self, nbytes: int, new_buffer: Callable[[int], Array]) -> Array:
        """A buffer of at least `nbytes` that shares no block, so its owner may sync all of it."""

        def attempt() -> Array:
            buffer = new_buffer(max(nbytes, LEAST_BYTES))
            self._whole[id(buffer)] = buffer
            return buffer

        return self._locked(lambda: self._with_reclaim(attempt, nbytes))

    def watch(self, holder: Holder) -> None:
        """Have `release` reach a holder for as long as it lives."""
        self._locked(lambda: self._holders.add(holder))

    def release(self) -> None:
        """Take back the memory that the drivers keep between calls."""
        self._locked(self._reclaim)

    def keep(self) -> None:
        """Until the matching `let_go`, a block that falls empty stays for the next request."""
        with self._lock:
            self._keepers += 1

    def let_go(self) -> None:
        """End a `keep`. It never waits, so a finaliser may call it."""
        self._give_back(None)

    def stats(self) -> MemoryStats:
        return self._locked(self._stats)

    def _with_reclaim(self, attempt: Callable[[], Result], nbytes: int) -> Result:
        """The one policy for running out: give up all that is not in use, and try once more."""
        for _ in range(2):
            try:
                result = attempt()
                self._peak = self._stats().peak
                return result
            except OutOfMemoryError as error:
                cause = str(error)
            self._reclaim()
        now = self._stats()
        raise OutOfMemoryError(
            f"cannot allocate {nbytes:,} bytes of contiguous memory (CMA): yolobox holds "
            f"{now.held:,} bytes in {now.blocks} block(s), of which {now.buffers} buffer(s) use "
            f"{now.used:,}; {cause}"
        )

    def _reclaim(self) -> None:
        for holder in list(self._holders):
            holder.release()
        self._collect()
        self._trim()

    def _stats(self) -> MemoryStats:
        buddies = [arena.buddy for arena in self._arenas]
        whole = [buffer.nbytes for buffer in self._whole.values()]
        return MemoryStats(
            used=self._used + sum(whole),
            buffers=sum(len(buddy.taken) for buddy in buddies) + len(whole),
            held=sum(buddy.nbytes for buddy in buddies) + sum(whole),
            blocks=len(buddies) + len(whole),
            largest_free=max((buddy.largest_free for buddy in buddies), default=0),
            peak=max(self._peak, self._used + sum(whole)),
        )

    def _arena_for(self, nbytes: int, for_results: bool) -> _Arena:
        for arena in self._with_room(nbytes):
            if arena.for_results == for_results and arena.buddy.unit <= max(2 * nbytes, UNIT_BYTES):
                return arena
        self._trim()
        if nbytes <= LARGE_BYTES:
            with contextlib.suppress(OutOfMemoryError):
                return self._new_arena(BLOCK_BYTES, UNIT_BYTES, for_results)
        size = max(nbytes + -nbytes % PAGE_BYTES, LEAST_BYTES)
        try:
            return self._new_arena(size, UNIT_BYTES if size == LEAST_BYTES else size, for_results)
        except OutOfMemoryError:
            if others := self._with_room(nbytes):
                return others[0]
            raise

    def _new_arena(self, nbytes: int, unit: int, for_results: bool) -> _Arena:
        self._arenas.append(_Arena(self._new_block(nbytes), Buddy(nbytes, unit), for_results))
        return self._arenas[-1]

    def _with_room(self, nbytes: int) -> list[_Arena]:
        return [arena for arena in self._arenas if arena.buddy.largest_free >= max(nbytes, 1)]

    def _trim(self) -> None:
        self._arenas = [arena for arena in self._arenas if arena.buddy.taken]

    def _locked(self, work: Callable[[], Result]) -> Result:
        try:
            with self._lock:
                self._collect()
                return work()
        finally:
            self._collect_unless_busy()

    def _give_back(self, returned: tuple[_Arena, int] | None) -> None:
        self._returned.append(returned)
        self._collect_unless_busy()

    def _collect_unless_busy(self) -> None:
        """It never waits, since the garbage collector may call it on the thread with the lock."""
        while self._returned and self._lock.acquire(blocking=False):
            try:
                self._collect()
            finally:
                self._lock.release()

    def _collect(self) -> None:
        while self._returned:
            if (returned := self._returned.popleft()) is None:
                self._keepers -= 1
            else:
                arena, offset = returned
                arena.block.lent.discard(offset)
                self._used -= arena.buddy.taken[offset]
                arena.buddy.free(offset)
            if returned is None or not self._keepers:
                self._trim()
