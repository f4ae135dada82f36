"""The driver that every kernel shares: identity, registers, one job at a time, and recovery."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from .. import profiling
from ..errors import DeviceError
from ..hw.control import MAGIC, TRAILER, ApCtrl, Control, KernelId, Status
from ..spec import Array
from . import buffers, downloads
from .buffers import OutOfMemoryError, Span
from .dma import Dma
from .registers import CountedIP

Result = TypeVar("Result")

_GPIO_DATA = 0x00


class Packet(NamedTuple):
    """One output packet of a job."""

    payload: Array  # uint8: all that came before the trailer
    trailer: np.void  # a record of `hw.control.TRAILER`


class StreamKernel(CountedIP):
    """Base of the kernels' drivers. A subclass sets `bindto` and `kernel_id`.

    In the block design, the kernel has two siblings: an AXI DMA called `dma`, and an AXI GPIO
    called `reset`, whose bit 0 holds the kernel in reset while it is 1.

    Hold `lock` from a job's first `set` until its results have been read.
    """

    kernel_id: ClassVar[KernelId]
    newest_version: ClassVar[int] = 1  # of the kernel's interface; it drives the earlier ones too
    least_room: ClassVar[int] = 4096  # `within_memory` gives up at this many bytes

    # A wait may take this many cycles, and some more for each byte that the job may move.
    timeout_cycles = 4_000_000
    timeout_cycles_per_byte = 2

    def __init__(self, description: dict[str, Any]) -> None:
        super().__init__(description)
        self.name: str = description["fullpath"]
        self.vlnv: str = description["type"]
        self.lock = threading.RLock()
        self._written: dict[int, int] = {}
        self._needs_reset = True
        self._identified = False
        self._in_flight = downloads.current(self.device).in_flight
        with profiling.uncounted():  # or a first call would report more than a second
            self._reset_wire = CountedIP(self._sibling(description, "reset"))
            self._dma = Dma(self._sibling(description, "dma"))
            self.alignment: int = self._dma.alignment  # of the start of a span
            self.max_transfer: int = self._dma.buffer_max_size  # bytes in one span
            identity = self._identify()
        self.version = int(identity["version"])
        self.bus_bytes = int(identity["bus_bytes"])
        self.capacity = int(identity["capacity"])

    def set(self, offset: int, value: int) -> None:
        """Write a 32-bit word of the kernel, unless it is known to hold that value."""
        with self.lock:
            self.recover()
            if self._written.get(offset) == value:
                return
            self._written.pop(offset, None)  # unknown, should Ctrl-C strike in between
            self.mmio.write(offset, value)
            self._written[offset] = value

    def run(self, source: Span | None, target: Span, unread: bool = False) -> list[Packet]:
        """Run one job on the bytes of `source`, if any. Each output packet must fit `target`.

        The last packet is a view of `target`; those before it are copies. `source` is flushed and
        the packets are invalidated here; with `unread`, only their trailers. A job that fails or
        is interrupted ends in a `reset`.
        """
        spans = [target] if source is None else [source, target]
        for span in spans:
            self._check(span)
        cycles = self.timeout_cycles + self.timeout_cycles_per_byte * sum(s.nbytes for s in spans)
        with self.lock:
            self.recover()
            try:
                self._needs_reset = True  # beforehand, since a second Ctrl-C may skip the handler
                self._in_flight[self.name] = spans
                packets = self._run(source, target, cycles, unread)
                del self._in_flight[self.name]
                self._needs_reset = False
            except BaseException:
                # If this fails too, the first cause matters more, and the next call tries again.
                with contextlib.suppress(DeviceError):
                    self.reset()
                raise
            return packets

    def within_memory(self, run: Callable[[int], Result]) -> Result:
        """Call `run` with the bytes that a buffer may have; with half as many while CMA is out."""
        room = self.max_transfer
        with self.lock:
            while True:
                try:
                    return run(room)
                except OutOfMemoryError:
                    if room <= self.least_room:
                        raise
                self.release()
                room //= 2

    def expect(self, packet: Packet, nbytes: int) -> None:
        """Reset and raise unless the payload is of this length."""
        if packet.payload.nbytes != nbytes:
            self.reset()
            raise DeviceError(
                f"{self.name} sent a short or long packet: "
                f"{packet.payload.nbytes:,} bytes of results, not {nbytes:,}"
            )

    def reset(self) -> None:
        """Reset the DMA and the kernel. Registers return to 0, and RAM windows are undefined."""
        with self.lock:
            self._needs_reset = True
            self.recover()

    def recover(self) -> None:
        """Finish a reset that failed or was interrupted. Call it before trusting what is on chip.

        `set` and `run` do so themselves.
        """
        if not self._needs_reset:
            return
        self.forget()
        # The kernel stays in reset meanwhile, so that no beat of the old job crosses over.
        self._reset_wire.write(_GPIO_DATA, 1)
        try:
            self._dma.reset()
        finally:
            self._reset_wire.write(_GPIO_DATA, 0)
        self._in_flight.pop(self.name, None)
        self._needs_reset = False

    def forget(self) -> None:
        """Drop what is known of the kernel's state. A subclass that knows more extends this."""
        self._written.clear()

    def release(self) -> None:
        """Give the staging buffers back to the board. A subclass that has some extends this."""

    def allocate(self, nbytes: int) -> Span:
        """A new buffer on this kernel's device. Raises `OutOfMemoryError` when CMA is out."""
        return buffers.allocate(self.device, nbytes)

    def locate(self, array: Array) -> Span | None:
        """The span from which this kernel can read `array` in place, or None if it needs a copy."""
        return buffers.locate(array, self.device, self.alignment)

    def _sibling(self, description: dict[str, Any], name: str) -> dict[str, Any]:
        # A device's own list follows the overlay that was opened last, even with download=False.
        blocks = description.get("ip_dict") or self.device.ip_dict
        folder, slash, _ = self.name.rpartition("/")
        path = folder + slash + name
        if path not in blocks:
            raise DeviceError(f"the overlay has no block {path}, which {self.name} needs")
        return {**blocks[path], "device": self.device}

    def _identify(self) -> np.void:
        """The trailer of an empty job, which is what a kernel runs straight after a reset."""
        target = buffers.Staging(self.device, for_results=True).reserve(TRAILER.itemsize)
        trailer = self.run(None, target)[-1].trailer
        self._identified = True
        return trailer

    def _check(self, span: Span) -> None:
        if span.buffer.device is not self.device or span.buffer.freed:
            raise DeviceError(f"{self.name} got a buffer that is freed or of another device")
        if not 0 < span.nbytes <= self.max_transfer:
            raise DeviceError(
                f"the DMA moves 1 to {self.max_transfer:,} bytes at a time, not {span.nbytes:,}"
            )
        if span.address % self.alignment:
            raise DeviceError(
                f"the DMA needs an address aligned to {self.alignment}, not {span.address:#x}"
            )
        # The DMA would drop the upper bits, and write over other memory.
        if span.address + span.nbytes > 1 << self._dma.address_bits:
            raise DeviceError(
                f"the DMA has {self._dma.address_bits}-bit addresses, "
                f"which do not reach the buffer at {span.address:#x}"
            )

    def _run(self, source: Span | None, target: Span, cycles: int, unread: bool) -> list[Packet]:
        self._dma.receive(target)
        if source is not None:
            self._dma.send(source)
        self.mmio.write(Control.AP_CTRL, ApCtrl.START)
        try:
            return self._collect(source, target, cycles, unread)
        except DeviceError:
            if source is not None:
                self._dma.check_length_register(source)
            raise

    def _collect(
        self, source: Span | None, target: Span, cycles: int, unread: bool
    ) -> list[Packet]:
        # The receive side comes first: until it is armed again, the kernel holds the input back.
        packets = []
        while True:
            payload, trailer = self._take(target, cycles, unread)
            if not int(trailer["status"]) & Status.MORE:
                break
            packets.append(Packet(payload.copy(), trailer))
            profiling.count(copied_bytes=payload.nbytes)
            self._dma.receive(target)
        if source is not None:
            self._dma.wait_sent(cycles)
            profiling.count(bytes_in=source.nbytes)
        return [*packets, Packet(payload, trailer)]

    def _take(self, target: Span, cycles: int, unread: bool) -> Packet:
        packet = self._dma.wait_received(target, cycles)
        data = packet.array
        profiling.count(bytes_out=data.nbytes)
        if data.nbytes < TRAILER.itemsize:
            raise DeviceError(f"{self.name} sent a short packet: {data.nbytes} bytes, no trailer")
        skipped = data.nbytes - TRAILER.itemsize if unread else 0
        packet.part(skipped, data.nbytes - skipped).invalidate()
        trailer = np.frombuffer(data[-TRAILER.itemsize :].tobytes(), TRAILER)[0]
        self._check_trailer(trailer)
        return Packet(data[: -TRAILER.itemsize], trailer)

    def _check_trailer(self, trailer: np.void) -> None:
        for field, known in (
            ("magic", [MAGIC]),
            ("kernel", [int(self.kernel_id)]),
            ("version", range(1, self.newest_version + 1)),
        ):
            if int(trailer[field]) in known:
                continue
            if self._identified:
                raise DeviceError(f"{self.name} sent a short or long packet: no trailer ends it")
            raise DeviceError(
                f"{self.name} is not a kernel that this driver knows: its {field} number is "
                f"{int(trailer[field])}, not {' or '.join(map(str, known))}; "
                "build the overlay again"
            )
        status = int(trailer["status"])
        if status & Status.SHORT:
            raise DeviceError(f"{self.name} got a short packet: the input ended before the job did")
        if status & Status.LONG:
            raise DeviceError(f"{self.name} got a long packet: the input went on after the job")
