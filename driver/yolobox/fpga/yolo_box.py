"""The driver of the yolo_box kernel: its on-chip settings, and one job."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from ..hw.control import TRAILER, KernelId
from ..hw.streams import dense_floats, dense_views
from ..hw.yolo_box import INTERFACE_VERSION, RECORD, REGISTERS, SLOTS, HeadSettings, size_writes
from ..spec import Array
from .buffers import Span, Staging
from .kernel import Packet, StreamKernel

_log = logging.getLogger(__name__)

_PACKET_RECORDS = 8192  # real frames give a few hundred; more take further packets


class YoloBox(StreamKernel):
    """Hold `lock` from filling `source` until a job's results have been read."""

    bindto: ClassVar[list[str]] = [
        "xilinx.com:hls:yolo_box:1.0",
        "xilinx.com:module_ref:yolo_box_ip:1.0",
    ]
    kernel_id = KernelId.YOLO_BOX
    newest_version = INTERFACE_VERSION

    def __init__(self, description: dict[str, Any]) -> None:
        self._resident: list[HeadSettings | None] = [None] * SLOTS
        self._next_slot = 0
        super().__init__(description)
        self.source = Staging(self.device)  # for input that cannot be read in place
        self._target = Staging(self.device, for_results=True)

    def dense(self, head: HeadSettings, source: Span, sizes: Array) -> tuple[Array, Array]:
        """Views of the device buffer that holds the result, as `dense_views` gives them."""
        nbytes = 4 * dense_floats(head.slot, self.bus_bytes)
        packet, *_ = self._job([head], source, sizes, nbytes)
        self.expect(packet, nbytes)
        return dense_views(packet.payload.view(np.float32), head.slot, self.bus_bytes)

    def records(
        self, heads: Sequence[HeadSettings], source: Span, sizes: Array, room: int
    ) -> Array:
        """All records of the heads in `source`. They come in packets of at most `room` bytes."""
        count = min(_PACKET_RECORDS, max((room - TRAILER.itemsize) // RECORD.itemsize, 1))
        with self.lock:
            self.set(REGISTERS["packet_records"], count)
            packets = self._job(heads, source, sizes, count * RECORD.itemsize)
            for packet in packets:
                self.expect(packet, int(packet.trailer["count"]) * RECORD.itemsize)
            return np.concatenate([packet.payload for packet in packets]).view(RECORD)

    def release(self) -> None:
        """Give the staging buffers back to the board."""
        self.source.release()
        self._target.release()

    def forget(self) -> None:
        super().forget()
        self._resident = [None] * SLOTS

    def _job(
        self, heads: Sequence[HeadSettings], source: Span, sizes: Array, payload_bytes: int
    ) -> list[Packet]:
        with self.lock:
            target = self._target.reserve(payload_bytes + TRAILER.itemsize)
            self.recover()
            first = self._load(heads)
            image_sizes = sizes.tolist()
            _log.debug(
                "job of %d bytes from slot %d: images %s, heads %s",
                *(source.nbytes, first, image_sizes, heads),
            )
            for offset, word in size_writes(image_sizes):
                self.set(offset, word)
            self.set(REGISTERS["first_slot"], first)
            self.set(REGISTERS["slot_count"], len(heads))
            return self.run(source, target)

    def _load(self, heads: Sequence[HeadSettings]) -> int:
        """The slot from which the chip holds these heads in a row. Slots form a ring."""
        ring, wanted = self._resident * 2, list(heads)
        for first in range(SLOTS):
            if ring[first : first + len(wanted)] == wanted:
                return first
        first = self._next_slot
        for head in heads:
            index = self._next_slot
            self._resident[index] = None  # should the writes be interrupted
            for offset, word in head.writes(index):
                self.set(offset, word)
            self._resident[index] = head
            self._next_slot = (index + 1) % SLOTS
        return first
