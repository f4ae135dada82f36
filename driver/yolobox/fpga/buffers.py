"""Device memory: spans of pynq buffers, their allocation, and finding an array inside one."""

from __future__ import annotations

import functools
import sys
import weakref
from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from .. import profiling
from ..memory.chunk import Block, Chunk
from ..memory.pool import OutOfMemoryError, Pool
from ..native import extension
from ..spec import Array
from . import pynq_api
from .pynq_api import Device, PynqBuffer

SPARE_BYTES = 32  # These follow what `allocate` was asked for, and hold any kernel's trailer.

Value = TypeVar("Value")


class Span(NamedTuple):
    """A range of bytes in a device buffer, which it keeps alive."""

    buffer: PynqBuffer  # This is what pynq allocated, never a view.
    offset: int
    nbytes: int
    chunk: Chunk | None = None  # Without one, the CPU may have written the bytes at any time.

    @property
    def address(self) -> int:
        """Where the DMA finds the first byte."""
        return int(self.buffer.device_address) + self.offset

    @property
    def array(self) -> Array:
        """The bytes as the CPU sees them: a plain uint8 array, not a copy.

        It is read-only for a chunk, since a write that the chunk misses would never be flushed.
        """
        array: Array = np.ndarray(self.nbytes, np.uint8, self.buffer, self.offset)
        array.flags.writeable = self.chunk is None
        return array

    def part(self, offset: int, nbytes: int) -> Span:
        """`nbytes` of this span, from `offset`."""
        if not 0 <= offset <= offset + nbytes <= self.nbytes:
            raise ValueError(f"{nbytes} bytes at {offset} do not fit a span of {self.nbytes}")
        return Span(self.buffer, self.offset + offset, nbytes, self.chunk)

    def flush(self) -> None:
        """Let the DMA see what the CPU wrote. A chunk knows whether there is anything."""
        if self.chunk is None:
            _sync(self.buffer, self.offset, self.nbytes, True)
        else:
            self.chunk.flush()

    def invalidate(self) -> None:
        """Let the CPU see what the DMA wrote."""
        if self.chunk is None:
            _sync(self.buffer, self.offset, self.nbytes, False)
        else:
            self.chunk.block.invalidate(self.offset, self.nbytes)


class Staging:
    """A buffer that only grows, so that a repeated job allocates nothing.

    The pool takes it back when memory runs out, and `span` is then None.
    """

    def __init__(self, device: Device, for_results: bool = False) -> None:
        self._pool, self._for_results = pool(device), for_results
        self.span: Span | None = None
        self._pool.watch(self)

    def reserve(self, nbytes: int) -> Span:
        """A span of exactly `nbytes`, with undefined content. It replaces the one given before."""
        chunk = (span := self.span) and span.chunk
        if not chunk or chunk.nbytes < nbytes:
            self.span = span = chunk = None  # The old one goes first, since both may not fit.
            chunk = self._pool.allocate(int(nbytes), self._for_results)
        span = self.span = Span(chunk.block.buffer, chunk.offset, nbytes, chunk)
        return span

    def write(self, nbytes: int, fill: Callable[[Array], object]) -> Span:
        """Reserve `nbytes`, and have `fill` copy into them."""
        span = self.reserve(nbytes)
        assert span.chunk is not None
        with profiling.timed("copy"), span.chunk.block.lock:
            span.chunk.will_write(0, nbytes)
            fill(span.chunk.array[:nbytes])
        return span

    def fill(self, x: Array) -> Span:
        """A span with a copy of an array in C order."""
        profiling.count(copied_bytes=x.nbytes)
        return self.write(x.nbytes, lambda data: np.copyto(data.view(x.dtype).reshape(x.shape), x))

    def release(self) -> None:
        """Give the memory back, once no job uses it."""
        self.span = None


class UncachedStaging(Staging):
    """A target for small results. It needs no cache maintenance, and is slow to read."""

    def __init__(self, device: Device) -> None:
        super().__init__(device, for_results=True)
        self._device = device

    def reserve(self, nbytes: int) -> Span:
        if (span := self.span) is None or span.nbytes < nbytes:
            self.span = span = None
            try:
                span = self.span = Span(allocate(self._device, nbytes, cacheable=False), 0, nbytes)
            except OutOfMemoryError:
                span = super().reserve(nbytes)  # One of the pool's blocks may still have room.
        return span.part(0, nbytes)


class SeriesStaging:
    """Two sources and two targets, which only grow. The pool takes them back as a `Staging`.

    Each is a pynq buffer of its own, so a thread may use one with no lock and no books.
    """

    def __init__(self, device: Device) -> None:
        self._device = device
        self._spans: list[Span] = []
        # Whatever refers to the buffers may be kept here, and goes with them.
        self.kept: weakref.WeakKeyDictionary[object, Any] = weakref.WeakKeyDictionary()
        pool(device).watch(self)

    def reserve(self, source_bytes: int, target_bytes: int) -> tuple[list[Span], list[Span]]:
        """The sources and the targets, with at least these lengths."""
        spans, sizes = self._spans, [source_bytes] * 2 + [target_bytes] * 2
        held = [span.nbytes for span in spans] or [0] * len(sizes)
        if (sizes := list(map(max, sizes, held))) != held:
            spans = []
            self.release()  # The old ones go first, since both may not fit.
            spans = [Span(allocate(self._device, nbytes), 0, nbytes) for nbytes in sizes]
            for target in spans[2:]:
                target.flush()  # An earlier owner may have left dirty cache lines.
            self._spans = spans
        return spans[:2], spans[2:]

    def release(self) -> None:
        self._spans = []
        self.kept.clear()


class Recent(Generic[Value]):
    """Something that holds for these very arrays, such as a job that reads them in place.

    An entry goes when one of its arrays does, or when the pool needs memory.

    `again(arrays, key)` runs the entry's shortcut, if it has one with that key, and gives its
    result. Otherwise it gives None, whatever `arrays` is.
    """

    def __init__(self, device: Device) -> None:
        self._entries: dict[tuple[int, ...], tuple[object, Value | None, object]] = {}
        self.again: Callable[[object, Array | None], Any] = (
            functools.partial(extension.again, self._entries) if extension else lambda *_: None
        )
        pool(device).watch(self)

    def get(self, arrays: Sequence[Array]) -> Value | None:
        return self._entries.get(tuple(map(id, arrays)), (None, None))[1]

    def put(self, arrays: Sequence[Array], value: Value, shortcut: object = None) -> None:
        """Keep a value, and perhaps what `StreamKernel.shortcut` gave."""
        # A span holds its buffer, so an entry for the buffer itself would never go.
        if not any(hasattr(x, "freed") for x in arrays):
            key, entries = tuple(map(id, arrays)), self._entries
            watchers = [weakref.ref(x, lambda _: entries.pop(key, None)) for x in arrays]
            entries[key] = shortcut, value, watchers

    def release(self) -> None:
        self._entries.clear()


def pool(device: Device) -> Pool:
    """The one allocator of a device."""
    found: Pool = vars(device).setdefault(
        "_yolobox_pool", Pool(lambda nbytes: Block(_new_buffer(device, nbytes, True), _sync))
    )
    return found


def allocate(device: Device, nbytes: int, cacheable: bool = True) -> PynqBuffer:
    """A pynq buffer of at least `nbytes` for a caller to keep. Its last view frees it."""
    buffer: PynqBuffer = pool(device).allocate_whole(
        nbytes + SPARE_BYTES, lambda size: _new_buffer(device, size, cacheable)
    )
    buffer.spare_from = nbytes
    return buffer


def locate(array: Array, device: Device, spare: int = 0) -> Span | None:
    """The span of `array`, if its bytes lie in C order in a live buffer of `device`.

    It is `spare` bytes longer if the array ends where the spare bytes of `allocate` begin.
    Only virtual addresses are trusted: a copy of a pynq buffer inherits a wrong `device_address`.
    """
    if not array.flags.c_contiguous or array.nbytes == 0:
        return None
    buffer, chunk = owner(array)
    if not isinstance(buffer, PynqBuffer) or buffer.flags.owndata:
        return None
    # pynq sets `freed` on the buffers that it allocates, and on nothing derived from them.
    if getattr(buffer, "freed", True) or buffer.device is not device:
        return None
    offset, nbytes = _virtual_address(array) - _virtual_address(buffer), array.nbytes
    if offset + nbytes == getattr(buffer, "spare_from", None):
        nbytes += spare
    return Span(buffer, offset, nbytes, chunk) if 0 <= offset <= buffer.nbytes - nbytes else None


def owner(array: Array) -> tuple[Array, Chunk | None]:
    """The array that `array` is in the end a view of, and the pool's chunk between them."""
    link: object = array
    chunk = None
    while link is not None:
        if isinstance(link, np.ndarray):
            array = link
        elif isinstance(link, Chunk) and link.on_device:
            chunk = link
        link = link.obj if isinstance(link, memoryview) else getattr(link, "base", None)
    return array, chunk


def _new_buffer(device: Device, nbytes: int, cacheable: bool) -> PynqBuffer:
    try:
        buffer = pynq_api.allocate(nbytes, np.uint8, target=device, cacheable=cacheable)
    except (RuntimeError, MemoryError) as error:
        raise OutOfMemoryError(error) from error
    profiling.count(allocations=1)
    buffer.coherent |= not cacheable  # pynq would sync it, though the cache holds none of it.
    return buffer


def _sync(buffer: PynqBuffer, offset: int, nbytes: int, to_device: bool) -> None:
    if buffer.coherent:
        return
    xrt = sys.modules.get("pyxrt")
    with profiling.timed("cache"):
        if xrt is not None and isinstance(buffer.bo, xrt.bo):
            # pynq 3.1 drops the range and syncs the whole buffer; XRT itself takes one.
            way = "XCL_BO_SYNC_BO_TO_DEVICE" if to_device else "XCL_BO_SYNC_BO_FROM_DEVICE"
            buffer.bo.sync(getattr(xrt.xclBOSyncDirection, way), nbytes, offset)
        else:
            # This is what a slice of the buffer would pass, without the cost of making one.
            sync = buffer.device.flush if to_device else buffer.device.invalidate
            sync(buffer.bo, offset, _virtual_address(buffer) + offset, nbytes)


def _virtual_address(array: Array) -> int:
    return int(array.__array_interface__["data"][0])
