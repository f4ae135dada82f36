"""What a call on an FPGA place costs: in the fabric, at the registers, and in the driver."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any
from unittest import mock

from .. import boards
from ..fpga.buffers import Span
from ..fpga.dma import Dma, Registers
from ..fpga.overlay import open_overlay
from ..places import SimPlace
from ..profiling import profile
from .assumptions import REGISTER_SECONDS, SLOW_DMA
from .results import Simulated
from .timing import Effort, seconds
from .work import Work

Method = tuple[type, str]

_WAITS = [(Dma, "wait")]
# On a simulated board these run the simulator too, whose time says nothing of a board's.
_SIMULATED = [(Registers, "read"), (Registers, "write"), (Span, "flush"), *_WAITS]


def driver_ms(call: Callable[[], object], effort: Effort) -> float:
    """The median time of a call on a real board, without its waits for the DMA."""
    return 1e3 * statistics.median(_split(call, _WAITS)[0] for _ in range(effort.rounds))


def simulate(work: Work, call: Callable[[], object], place: SimPlace, effort: Effort) -> Simulated:
    """Count and time a call that has run before, so that its settings are on chip."""
    board, device = boards.load(place.board), open_overlay(place).device
    times: list[tuple[float, float]] = []
    end = time.perf_counter() + effort.seconds / 4
    while len(times) < effort.simulations or time.perf_counter() < end:
        with profile() as counts:
            times.append(_split(call, _SIMULATED))
    driver, simulator = map(statistics.median, zip(*times, strict=True))

    device.set_dma_timing(**SLOW_DMA)
    try:
        with profile() as slow, _stopwatch(_WAITS) as waits:
            call()
    finally:
        device.set_dma_timing()

    cycles = counts.cycles or 0
    fabric = board.projected_seconds(cycles, counts.bytes_in + counts.bytes_out)
    # A wait's last poll comes after the fabric's time; the others overlap it.
    accesses = counts.register_writes + counts.register_reads + waits.calls
    return Simulated(
        name=f"yolobox {place}",
        cycles=cycles,
        slow_dma_cycles=slow.cycles or 0,
        bus_share=work.bus_limit(board.bus_bytes) / cycles,
        register_accesses=accesses,
        copied_bytes=counts.copied_bytes,
        driver_ms=1e3 * driver,
        cycles_per_s=cycles / simulator,
        clock_mhz=board.clock_mhz,
        fabric_ms=1e3 * fabric,
        call_ms=1e3 * (fabric + accesses * REGISTER_SECONDS + driver),
    )


def _split(call: Callable[[], object], methods: Sequence[Method]) -> tuple[float, float]:
    """The seconds of a call outside these methods, and inside them."""
    with _stopwatch(methods) as inside:
        whole = seconds(call)
    return whole - inside.seconds, inside.seconds


@dataclass
class _Stopwatch:
    seconds: float = 0.0
    calls: int = 0
    running: bool = False

    def wrap(self, method: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any) -> Any:
            if self.running:  # one timed method has called another
                return method(*arguments)
            self.running, start = True, time.perf_counter()
            try:
                return method(*arguments)
            finally:
                self.seconds += time.perf_counter() - start
                self.running, self.calls = False, self.calls + 1

        return timed


@contextmanager
def _stopwatch(methods: Sequence[Method]) -> Iterator[_Stopwatch]:
    """Times the methods from outside, so that the driver pays for no clocks in everyday use."""
    watch = _Stopwatch()
    with ExitStack() as patches:
        for owner, name in methods:
            patches.enter_context(mock.patch.object(owner, name, watch.wrap(getattr(owner, name))))
        yield watch
