"""The AXI DMA in direct register mode, after AMD's guide PG021.

pynq's driver is not used: it has no reset and no time-out, it hides why a channel has halted, and
it flushes a whole buffer and reads four status words for each transfer.
"""

from __future__ import annotations

import itertools
import time
from collections.abc import Iterator
from typing import Any

from .. import profiling
from ..errors import DeviceError
from .buffers import Span
from .pynq_api import DefaultIP

SEND, RECEIVE = 0x00, 0x30  # Each channel's registers start here.
_CONTROL, _STATUS, _ADDRESS, _ADDRESS_HIGH, _LENGTH = 0x00, 0x04, 0x18, 0x1C, 0x28
_RUN, _RESET = 0x1, 0x4
_HALTED, _IDLE = 0x1, 0x2
_ERRORS = {
    0x10: "an internal error (a packet longer than its buffer, or a bad transfer)",
    0x20: "a slave error (memory refused an access)",
    0x40: "a decode error (an address with no memory behind it)",
}
_NAMES = {SEND: "the DMA's send channel (MM2S)", RECEIVE: "the DMA's receive channel (S2MM)"}

_WIDEST_LENGTH = 26  # The length register has 8 to 26 bits.
_RESET_CYCLES = 4_000_000
_POLLS_PER_CROSS_CHECK = 16

_SPIN_SECONDS = 2e-3  # A wait this short is not worth a sleep, which ends late.
_NAP_SECONDS = 2e-4
POLL_CYCLES = 10_000  # At least this many pass in a nap and a poll, at any clock from 50 MHz up.


class Registers:
    """The registers of one IP block. Each access counts in the open profiles."""

    def __init__(self, block: dict[str, Any]) -> None:
        self.mmio = DefaultIP({**block, "interrupts": {}}).mmio

    def read(self, offset: int, counter: str = "register_reads") -> int:
        profiling.count(**{counter: 1})
        return int(self.mmio.read(offset))

    def write(self, offset: int, value: int) -> None:
        profiling.count(register_writes=1)
        # pynq takes neither NumPy's integers nor negative ones.
        self.mmio.write(int(offset), int(value) & 0xFFFF_FFFF)


class Dma(Registers):
    """Both channels of one DMA. It must be reset before its first transfer."""

    def __init__(self, block: dict[str, Any]) -> None:
        super().__init__(block)
        parameters = block["parameters"]
        modes = ("c_include_mm2s", "c_include_s2mm", "c_include_sg", "c_micro_dma")
        if [int(parameters.get(mode, 0)) for mode in modes] != [1, 1, 0, 0]:
            raise DeviceError(
                f"{block['fullpath']} must have both channels, in direct register mode"
            )
        widths = (parameters[f"c_m_axi_{channel}_data_width"] for channel in ("mm2s", "s2mm"))
        self.alignment = max(map(int, widths)) // 8
        self.address_bits = int(parameters.get("c_addr_width", 32))
        self.max_transfer = (1 << int(parameters.get("c_sg_length_width", _WIDEST_LENGTH))) - 1

    def reset(self) -> None:
        """Abandon any transfer and clear any error. Memory is not touched after this returns."""
        self.write(SEND + _CONTROL, _RESET)  # This resets both channels.
        self._wait_until_clear(SEND + _CONTROL, _RESET, "the DMA to reset")
        for channel, name in _NAMES.items():
            self.write(channel + _CONTROL, _RUN)
            self._wait_until_clear(channel + _STATUS, _HALTED, f"{name} to start")

    def obstacle(self, span: Span) -> str | None:
        """Why the DMA cannot use memory at this address, or None if it can."""
        if span.address % self.alignment:
            return f"needs an address aligned to {self.alignment}"
        # The DMA would drop the upper bits, and write over other memory.
        beyond = span.address + span.nbytes > 1 << self.address_bits
        return f"has {self.address_bits}-bit addresses" if beyond else None

    def start(self, channel: int, span: Span) -> None:
        """Send `span` as one packet, or make it the place for the next packet received."""
        self.write(channel + _ADDRESS, span.address)
        if self.address_bits > 32:
            self.write(channel + _ADDRESS_HIGH, span.address >> 32)
        self.write(channel + _LENGTH, span.nbytes)

    def wait(self, channel: int, cycles: int) -> None:
        """Wait until the channel has finished its transfer."""
        for turn in _turns(cycles):
            if self.is_idle(channel):
                return
            if turn % _POLLS_PER_CROSS_CHECK == 0:
                self.is_idle(channel ^ RECEIVE)  # A fault in the other channel stalls this one.
        raise timed_out(cycles, channel)

    def is_idle(self, channel: int) -> bool:
        """Whether the channel has finished its transfer. Raises if it has halted."""
        status = self.read(channel + _STATUS, "polls")
        for bit, cause in _ERRORS.items():
            if status & bit:
                raise DeviceError(f"{_NAMES[channel]} stopped with {cause}")
        if status & _HALTED:
            raise DeviceError(f"{_NAMES[channel]} has halted")
        return bool(status & _IDLE)

    def received(self, target: Span) -> Span:
        """The part of `target` that the last packet filled."""
        nbytes = self.read(RECEIVE + _LENGTH)
        if nbytes > target.nbytes:
            raise DeviceError(f"the DMA reports {nbytes:,} bytes in a buffer of {target.nbytes:,}")
        return target.part(0, nbytes)

    def check_length_register(self, source: Span) -> None:
        """After a failed job, raise if the send channel has lost upper bits of its length."""
        length, widths = self.read(SEND + _LENGTH), range(8, _WIDEST_LENGTH)
        if length and any(length == source.nbytes % 2**bits < source.nbytes for bits in widths):
            raise DeviceError(
                f"the DMA took a length of {source.nbytes:,} as {length:,}: its length register "
                "is narrower than the .hwh says; use the .hwh of the same build as the .bit"
            )

    def _wait_until_clear(self, offset: int, bit: int, what: str) -> None:
        for _ in _turns(_RESET_CYCLES):
            if not self.read(offset, "polls") & bit:
                return
        raise timed_out(_RESET_CYCLES, what)


def timed_out(cycles: int, what: int | str) -> DeviceError:
    """The error of a wait for a channel, or for what the text says."""
    what = what if isinstance(what, str) else _NAMES[what]
    return DeviceError(
        f"timed out after {cycles:,} cycles of waiting for {what}: the fabric has stalled"
    )


def _turns(cycles: int) -> Iterator[int]:
    """Count 1, 2, ... for a poll each, until the fabric has had `cycles` cycles.

    Naps are counted, not seconds. So a process that was suspended blames no hardware, and a fabric
    whose clock runs only while it is polled gets as many cycles as any other.
    """
    turn = itertools.count(1)
    spin_until = time.monotonic() + _SPIN_SECONDS
    yield next(turn)
    while time.monotonic() < spin_until:
        yield next(turn)
    for _ in range(-(-cycles // POLL_CYCLES)):
        time.sleep(_NAP_SECONDS)
        yield next(turn)
