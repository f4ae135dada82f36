"""What the benchmark assumes of a real board. None of it has been measured by this project."""

from __future__ import annotations

from typing import NamedTuple


class Costs(NamedTuple):
    """The rates of a board's processor, in bytes a second, from public reports."""

    copy: float  # This is one core's memcpy. Cache maintenance, for which no figure is known, too.
    uncached_read: float


COSTS = {"processing_system7": Costs(0.3e9, 64e6), "zynq_ultra_ps_e": Costs(1.5e9, 250e6)}

# A register access takes this long with each executor.
REGISTER_SECONDS = {"native": 0.3e-6, "python": 30e-6}

# These are the cycles before a transfer's first beat and after each burst. The AXI3 ports of a
# Zynq-7000 take no burst of more than 16 beats.
SLOW_DMA = {"latency": 64, "gap": 2, "burst_beats": 16}
