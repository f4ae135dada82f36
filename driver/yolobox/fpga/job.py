"""A job: one start of a kernel, as plain data that either executor runs."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from ..spec.frame import Rows
from .buffers import Span

Writes = tuple[tuple[int, int], ...]  # Each is a register's offset and its 32-bit word.


class Job(NamedTuple):
    """The kernel gets `writes` and `source`, and each of its output packets goes to `target`.

    A job sends either one packet with `payload_bytes` before its trailer, which stay in `target`,
    or any number of packets of records, which are copied out.
    """

    writes: Writes  # These are all its settings. Those that are on chip are not written again.
    source: Span | None
    target: Span
    payload_bytes: int = 0
    record_bytes: int = 0  # This is the size of one record, or 0 for a job that sends none.
    unread: bool = False  # Only the trailer is invalidated, since the CPU may never read the rest.


class Step(NamedTuple):
    """A job of a series, whose one packet fills its target, and the copies before and after it.

    The copies are `Copies` of the extension, among the series' arrays and then the job's span.
    A job shares no bytes with the next one, and the CPU never writes a target.
    """

    job: Job
    fill: object  # None leaves the source as it is.
    empty: object


class Reader(Protocol):
    """Turns a job's records into the final rows of each image."""

    selects: bool  # The chip makes the selection, unless it overflows.

    def __call__(self, records: bytes, status: int) -> list[Rows] | None:
        """`status` is the last trailer's. None means that the kernel has lost candidates."""


class Trial(NamedTuple):
    """A small job, and the payload that the bit-true model gives for it."""

    writes: Writes = ()
    data: bytes = b""
    payload: bytes = b""
