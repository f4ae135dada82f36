"""The driver that every kernel shares: identity, what is on chip, one job at a time, recovery."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, TypeVar

import numpy as np

from .. import profiling
from ..errors import DeviceError
from ..hw.control import MAGIC, TRAILER, Control, KernelId
from ..memory.pool import OutOfMemoryError
from ..spec import Array
from . import buffers, downloads
from .buffers import Span
from .dma import Dma, Registers
from .executor import Executor
from .job import Job, Writes
from .pynq_api import DefaultIP

Result = TypeVar("Result")

_GPIO_DATA = 0x00


class StreamKernel(DefaultIP):
    """Base of the kernels' drivers. A subclass sets `bindto` and `kernel_id`.

    In the block design, the kernel has two siblings: an AXI DMA called `dma`, and an AXI GPIO
    called `reset`, whose bit 0 holds the kernel in reset while it is 1.

    Hold `lock` from filling a job's source until its results have been read.
    """

    kernel_id: ClassVar[KernelId]
    registers: ClassVar[Mapping[str, int]] = {}  # These are the offsets of its scalar arguments.
    oldest_version: ClassVar[int] = 1  # It drives these versions of the kernel's interface.
    newest_version: ClassVar[int] = 1
    least_room: ClassVar[int] = 4096  # `within_memory` gives up at this many bytes.

    # A wait may take this many cycles, and some more for each byte that the job may move.
    timeout_cycles = 4_000_000
    timeout_cycles_per_byte = 2

    def __init__(self, description: dict[str, Any]) -> None:
        # The driver polls. pynq's interrupts would need an event loop in the calling thread.
        super().__init__({**description, "interrupts": {}})
        # Vivado lists no registers for a module reference, so pynq's `register_map` takes ours.
        word = {"size": 32, "access": "read-write", "fields": {}}
        self._registers = {
            name: {**word, "address_offset": int(offset), "description": name}
            for name, offset in {**Control.__members__, **self.registers}.items()
        }
        self.name: str = description["fullpath"]
        self.vlnv: str = description["type"]
        self.lock = threading.RLock()
        self.download = downloads.current(self.device)
        # This is all that is known of the chip: a word for each register offset, the latest job's
        # "writes", and a subclass's tables by name. A reset clears it.
        self.on_chip: dict[int | str, object] = {}
        self._needs_reset = True
        self._reset_wire = Registers(self._sibling(description, "reset"))
        self._dma = Dma(self._sibling(description, "dma"))
        self.alignment, self.max_transfer = self._dma.alignment, self._dma.max_transfer
        self._executor = Executor(self.name, Registers(description), self._dma)
        with profiling.uncounted():  # Otherwise a first call would report more than a second.
            identity = self._identify()
        self.version = int(identity["version"])
        self.bus_bytes = int(identity["bus_bytes"])
        self.capacity = int(identity["capacity"])

    def run(self, job: Job) -> bytes:
        """Run a job, and return its records. One that fails or is interrupted ends in a `reset`."""
        spans = [job.target] if job.source is None else [job.source, job.target]
        for span in spans:
            self._check(span)
        cycles = self.timeout_cycles + self.timeout_cycles_per_byte * sum(s.nbytes for s in spans)
        with self.lock:
            if job.source is not None:
                job.source.flush()
            job.target.clean()
            # An access to an address that the loaded design does not have can hang a board.
            self.download.check()
            self.recover()
            writes = self._missing(job.writes)
            self._needs_reset = True  # It is set first, since a second Ctrl-C may skip the handler.
            self.download.in_flight[self.name] = job
            try:
                records = self._executor.run(job, writes, cycles)
            except BaseException as error:
                self._abandon(job, error)
                raise
            self.on_chip.update((*writes, ("writes", job.writes)))
            del self.download.in_flight[self.name]
            self._needs_reset = False
            return records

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
                room //= 2

    def reset(self) -> None:
        """Reset the DMA and the kernel. Registers return to 0, and RAM windows are undefined."""
        with self.lock:
            self._needs_reset = True
            self.recover()

    def recover(self) -> None:
        """Finish a reset that failed or was interrupted. Call it before trusting `on_chip`."""
        if not self._needs_reset:
            return
        self.on_chip.clear()
        self.download.check()
        # The kernel stays in reset meanwhile, so that no beat of the old job crosses over.
        self._reset_wire.write(_GPIO_DATA, 1)
        try:
            self._dma.reset()
        finally:
            self._reset_wire.write(_GPIO_DATA, 0)
        self.download.in_flight.pop(self.name, None)
        self._needs_reset = False

    def locate(self, array: Array, spare: int = 0) -> Span | None:
        """The span in which this kernel can use `array` in place, or None if it needs a copy."""
        span = buffers.locate(array, self.device, spare)
        return None if span is None or self._obstacle(span) else span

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
        self.run(Job((), None, target))
        trailer: np.void = target.array.copy().view(TRAILER)[0]
        for field, known in (
            ("magic", [MAGIC]),
            ("kernel", [int(self.kernel_id)]),
            ("version", range(self.oldest_version, self.newest_version + 1)),
        ):
            if int(trailer[field]) not in known:
                raise DeviceError(
                    f"{self.name} is not a kernel that this driver knows: its {field} number is "
                    f"{int(trailer[field])}, not {' or '.join(map(str, known))}; "
                    "build the overlay again"
                )
        self._executor.identity = trailer.tobytes()[:4]  # These are the three fields above.
        return trailer

    def _missing(self, writes: Writes) -> Writes:
        """Those of the writes whose word the chip is not known to hold."""
        if self.on_chip.get("writes") is writes:
            return ()
        return tuple(write for write in writes if self.on_chip.get(write[0]) != write[1])

    def _check(self, span: Span) -> None:
        if span.buffer.device is not self.device or span.buffer.freed:
            raise DeviceError(f"{self.name} got a buffer that is freed or of another device")
        if not 0 < span.nbytes <= self.max_transfer:
            raise DeviceError(
                f"the DMA moves 1 to {self.max_transfer:,} bytes at a time, not {span.nbytes:,}"
            )
        if obstacle := self._obstacle(span):
            raise DeviceError(f"the DMA {obstacle}, and cannot use the buffer at {span.address:#x}")

    def _obstacle(self, span: Span) -> str | None:
        address, bits = span.address, self._dma.address_bits
        if address % self.alignment:
            return f"needs an address aligned to {self.alignment}"
        # The DMA would drop the upper bits, and write over other memory.
        return f"has {bits}-bit addresses" if address + span.nbytes > 1 << bits else None

    def _abandon(self, job: Job, error: BaseException) -> None:
        """Reset after a failed job. Raises if there is a deeper cause than `error`."""
        try:
            if isinstance(error, DeviceError):
                self.download.check()
                if job.source is not None:
                    self._dma.check_length_register(job.source)
        finally:
            # If this fails too, the first cause matters more, and the next call tries again.
            with contextlib.suppress(DeviceError):
                self.reset()
