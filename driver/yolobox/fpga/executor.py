"""The Python executor, which runs a job through pynq alone."""

from __future__ import annotations

from .. import profiling
from ..errors import DeviceError
from ..hw.control import TRAILER, ApCtrl, Control, Status
from .buffers import Span
from .dma import RECEIVE, SEND, Dma, Registers
from .job import Job, Writes


class Executor:
    """Runs the jobs of one kernel. Its driver holds the lock, and resets both after a failure."""

    def __init__(self, name: str, kernel: Registers, dma: Dma) -> None:
        self._name, self._kernel, self._dma = name, kernel, dma
        self.identity = b""  # Once the kernel is known, every trailer must start with these bytes.

    def run(self, job: Job, writes: Writes, cycles: int) -> bytes:
        """Make `writes`, run the job, and return its records. Each wait may take `cycles`."""
        source, target, dma = job.source, job.target, self._dma
        for offset, word in writes:
            self._kernel.write(offset, word)
        dma.start(RECEIVE, target)
        if source is not None:
            dma.start(SEND, source)
        self._kernel.write(Control.AP_CTRL, ApCtrl.START)
        # The receive side comes first: until it is armed again, the kernel holds the input back.
        records = []
        while True:
            dma.wait(RECEIVE, cycles)
            payload, more = self._take(job)
            if job.record_bytes:
                records.append(payload.array.tobytes())
                profiling.count(copied_bytes=payload.nbytes)
            if not more:
                break
            dma.start(RECEIVE, target)
        if source is not None:
            dma.wait(SEND, cycles)
            profiling.count(bytes_in=source.nbytes)
        return b"".join(records)

    def _take(self, job: Job) -> tuple[Span, bool]:
        """The checked payload of the packet that has come, and whether another one follows."""
        name, packet = self._name, self._dma.received(job.target)
        profiling.count(bytes_out=packet.nbytes)
        if (nbytes := packet.nbytes - TRAILER.itemsize) < 0:
            raise DeviceError(f"{name} sent a short packet: {packet.nbytes} bytes, no trailer")
        end = packet.part(nbytes, TRAILER.itemsize)
        (end if job.unread else packet).invalidate()
        if not end.array.tobytes().startswith(self.identity):
            raise DeviceError(f"{name} sent a short or long packet: no trailer ends it")
        trailer = end.array.view(TRAILER)[0]
        status = Status(int(trailer["status"]))
        if Status.SHORT in status:
            raise DeviceError(f"{name} got a short packet: the input ended before the job did")
        if Status.LONG in status:
            raise DeviceError(f"{name} got a long packet: the input went on after the job")
        if nbytes != (wanted := int(trailer["count"]) * job.record_bytes or job.payload_bytes):
            raise DeviceError(
                f"{name} sent a short or long packet: {nbytes:,} bytes of results, not {wanted:,}"
            )
        return packet.part(0, nbytes), Status.MORE in status
