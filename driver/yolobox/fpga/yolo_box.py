"""The driver of the yolo_box kernel: where its settings go on chip, and its two kinds of job."""

from __future__ import annotations

import functools
import logging
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from ..hw.control import TRAILER, KernelId
from ..hw.streams import dense_floats, dense_views
from ..hw.yolo_box import INTERFACE_VERSION, RECORD, REGISTERS, SLOTS, HeadSettings, size_writes
from ..spec import Array
from .buffers import Span, Staging
from .job import Job, Writes
from .kernel import StreamKernel

_log = logging.getLogger(__name__)

_PACKET_RECORDS = 8192  # Real frames give a few hundred. More take further packets.


class YoloBox(StreamKernel):
    bindto: ClassVar[list[str]] = [
        "xilinx.com:hls:yolo_box:1.0",
        "xilinx.com:module_ref:yolo_box_ip:1.0",
    ]
    kernel_id = KernelId.YOLO_BOX
    registers = REGISTERS
    newest_version = INTERFACE_VERSION

    def __init__(self, description: dict[str, Any]) -> None:
        super().__init__(description)
        self.source = Staging(self.device)  # This is for input that cannot be read in place.
        self._target = Staging(self.device, for_results=True)
        self._slots: list[HeadSettings | None] = [None] * SLOTS  # Each head was sent here last.
        self._next_slot = 0

    def dense(self, head: HeadSettings, source: Span, sizes: Array) -> tuple[Array, Array]:
        """Views of the device buffer that holds the result, as `dense_views` gives them."""
        nbytes = 4 * dense_floats(head.slot, self.bus_bytes)
        target = self._target.reserve(nbytes + TRAILER.itemsize)
        self.run(Job(self._writes([head], sizes), source, target, nbytes))
        return dense_views(target.array[:nbytes].view(np.float32), head.slot, self.bus_bytes)

    def records(
        self, heads: Sequence[HeadSettings], source: Span, sizes: Array, room: int
    ) -> Array:
        """All records of the heads in `source`. They come in packets of at most `room` bytes."""
        count = min(_PACKET_RECORDS, max((room - TRAILER.itemsize) // RECORD.itemsize, 1))
        target = self._target.reserve(count * RECORD.itemsize + TRAILER.itemsize)
        writes = (*self._writes(heads, sizes), (REGISTERS["packet_records"], count))
        job = Job(writes, source, target, record_bytes=RECORD.itemsize)
        return np.frombuffer(self.run(job), RECORD)

    def _writes(self, heads: Sequence[HeadSettings], sizes: Array) -> Writes:
        """A job's settings. The slots form a ring, so that heads which take turns stay on chip."""
        ring, wanted = self._slots * 2, list(heads)
        held = (n for n in range(SLOTS) if ring[n : n + len(heads)] == wanted)
        if (first := next(held, None)) is None:
            first, self._next_slot = self._next_slot, (self._next_slot + len(heads)) % SLOTS
            for n, head in enumerate(heads, first):
                self._slots[n % SLOTS] = head
        _log.debug("job from slot %d: images %s, heads %s", first, sizes.tolist(), heads)
        return (
            *(write for n, head in enumerate(heads, first) for write in _slot(head, n % SLOTS)),
            *size_writes(sizes.tolist()),
            (REGISTERS["first_slot"], first),
            (REGISTERS["slot_count"], len(heads)),
        )


@functools.lru_cache(maxsize=1024)
def _slot(head: HeadSettings, index: int) -> Writes:
    return tuple(head.writes(index))
