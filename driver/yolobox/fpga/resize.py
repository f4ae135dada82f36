"""The driver of the resize kernel: what it holds on chip, and an image as one job or several."""

from __future__ import annotations

import logging
import math
from typing import Any, ClassVar

import numpy as np

from .. import profiling
from ..errors import DeviceError
from ..hw.control import TRAILER, KernelId
from ..hw.resize import INTERFACE_VERSION, MAX_SIDE, REGISTERS
from ..hw.resize_jobs import Band, Room, Settings, bands, packet_bytes, settings
from ..spec import Array
from ..spec.resize import ResizeSpec
from .buffers import Span, Staging
from .job import Job
from .kernel import StreamKernel

_log = logging.getLogger(__name__)

_KEPT_TABLE_PACKETS = 8  # so that resizes which take turns on the chip copy no table again


class Resize(StreamKernel):
    """Resizes arrays, or spans that stay on the device. Several threads may call it."""

    bindto: ClassVar[list[str]] = [
        "xilinx.com:hls:resize:1.0",
        "xilinx.com:module_ref:resize_ip:1.0",
    ]
    kernel_id = KernelId.RESIZE
    registers = REGISTERS
    oldest_version = 2
    newest_version = INTERFACE_VERSION
    least_room = 4 * 4 * MAX_SIDE  # half of that must hold two of the longest rows

    def __init__(self, description: dict[str, Any]) -> None:
        super().__init__(description)
        self._source = Staging(self.device)  # for an image that cannot be read in place
        self._target = Staging(self.device, for_results=True)
        self._table_packets: dict[bytes, Staging] = {}  # oldest first
        self._trailer = Staging(self.device, for_results=True)

    def resize(self, image: Array, spec: ResizeSpec) -> Array:
        """As `backend.Backend.resize`. While CMA is out, it tries bands of half the size."""
        return self.within_memory(lambda room: self._resize(image, spec, room))

    def target_bytes(self, spec: ResizeSpec) -> int:
        """The length that `resize_into` needs of its target: the result and up to 31 bytes more."""
        return packet_bytes(spec.out_nbytes, self.bus_bytes)

    def resize_in_place(self, image: Array, room: Array, spec: ResizeSpec) -> bool:
        """As `backend.Device.resize_in_place`."""
        source, target = self.locate(image), self.locate(room)
        if source is None or target is None or target.nbytes < self.target_bytes(spec):
            return False
        rooms = self._in_place(spec.row_bytes), self._in_place(spec.out_row_bytes)
        try:
            bands(spec, *rooms, self.bus_bytes)
        except DeviceError:  # a short transfer cannot start from aligned rows alone
            return False
        self.resize_into(source, target, spec, unread=True)
        return True

    def resize_into(
        self, source: Span, target: Span, spec: ResizeSpec, unread: bool = False
    ) -> None:
        """Resize the image at the start of `source` to the start of `target`, with no copy.

        Both are aligned and do not overlap. All `target_bytes(spec)` of the target are written.
        With `unread` it is left to the caller to invalidate them.
        """
        if source.nbytes < spec.nbytes or target.nbytes < self.target_bytes(spec):
            raise DeviceError(
                f"{self.name} needs buffers of {spec.nbytes:,} and {self.target_bytes(spec):,} "
                f"bytes, not {source.nbytes:,} and {target.nbytes:,}"
            )
        rooms = self._in_place(spec.row_bytes), self._in_place(spec.out_row_bytes)
        with self.lock:
            # In this order, each band's pixels overwrite the trailer of the one before.
            for band in bands(spec, *rooms, self.bus_bytes):
                start = band.target.start * spec.out_row_bytes
                nbytes = packet_bytes(len(band.target) * spec.out_row_bytes, self.bus_bytes)
                self._job(spec, band, _rows(source, spec, band), target.part(start, nbytes), unread)

    def _resize(self, image: Array, spec: ResizeSpec, room: int) -> Array:
        in_place, located = self._in_place(spec.row_bytes), self.locate(image)
        if min(in_place.step + 1, spec.rows) * spec.row_bytes > in_place.nbytes:
            located = None  # a transfer cannot reach from an aligned row to every pair of rows
        plan = bands(spec, Room(room) if located is None else in_place, Room(room), self.bus_bytes)
        most = max(len(band.target) for band in plan) * spec.out_row_bytes
        target = self._target.reserve(packet_bytes(most, self.bus_bytes))
        out = np.empty(spec.out_shape, np.uint8)
        for band in plan:
            if located is None:
                source = self._source.fill(image[band.source.start : band.source.stop])
            else:
                source = _rows(located, spec, band)
            part = out[band.target.start : band.target.stop]
            self._job(spec, band, source, target)
            part[...] = target.array[: part.nbytes].reshape(part.shape)
            profiling.count(copied_bytes=part.nbytes)
        return out

    def _in_place(self, row_bytes: int) -> Room:
        """The room of a buffer that bands use where it lies, so from aligned rows only."""
        return Room(self.max_transfer, self.alignment // math.gcd(self.alignment, row_bytes))

    def _job(
        self, spec: ResizeSpec, band: Band, source: Span, target: Span, unread: bool = False
    ) -> None:
        wanted = settings(spec, band)
        self.recover()
        stale = [
            table
            for table, data in wanted.tables.items()
            if self.on_chip.get(f"table {table}") != data
        ]
        _log.debug("job of %d bytes: %s, %s, after loading %s", source.nbytes, spec, band, stale)
        if sum(len(wanted.tables[table]) for table in stale) > self.max_transfer:
            for table in stale:
                self._load(wanted, [table])
        elif stale:
            self._load(wanted, stale)
        self._exchange(wanted, 0, source, target, len(band.target) * spec.out_row_bytes, unread)

    def _load(self, wanted: Settings, tables: list[int]) -> None:
        source = self._table_packet(b"".join(wanted.tables[table] for table in tables))
        for table in tables:
            self.on_chip.pop(f"table {table}", None)  # should the job be interrupted
        self._exchange(wanted, sum(tables), source, self._trailer.reserve(TRAILER.itemsize), 0)
        self.on_chip.update((f"table {table}", wanted.tables[table]) for table in tables)

    def _table_packet(self, data: bytes) -> Span:
        packets = self._table_packets
        if data not in packets:
            if len(packets) == _KEPT_TABLE_PACKETS:
                del packets[next(iter(packets))]
            packets[data] = Staging(self.device)
        return packets[data].span or packets[data].fill(np.frombuffer(data, np.uint8))

    def _exchange(
        self,
        wanted: Settings,
        load: int,
        source: Span,
        target: Span,
        pixel_bytes: int,
        unread: bool = False,
    ) -> None:
        payload = packet_bytes(pixel_bytes, self.bus_bytes) - TRAILER.itemsize
        writes = tuple(wanted.writes(load, source.nbytes))
        self.run(Job(writes, source, target, payload, unread=unread))


def _rows(image: Span, spec: ResizeSpec, band: Band) -> Span:
    return image.part(band.source.start * spec.row_bytes, len(band.source) * spec.row_bytes)
