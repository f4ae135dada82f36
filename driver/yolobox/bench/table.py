"""Results as text."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..support.text import printable
from .assumptions import REGISTER_SECONDS, SLOW_DMA
from .results import OURS, Machine, Measured, Result, Simulated, title

_MEASURED = ("measured", "median ms", "spread ms", "cold ms", "vs cpu", "of memory")
_ON_BOARD = ("of bus", "driver ms")
_SIMULATED = (
    *("simulated", "cycles", "of bus", "slow DMA", "registers", "driver ms"),
    *("projected:", "fabric ms", "call ms"),
)

LEGEND = """\
measured   whole calls on this machine, in shuffled blocks; every output was checked first
  median     of a block's calls after its first; spread is their interquartile range
  cold       the median of a block's first call, which follows another library's
  vs cpu     the median over that of yolobox cpu
  of memory  the bytes of input and result a second, over the rate of a long copy"""

SIMULATED_LEGEND = f"""\
simulated  cycles of the SystemVerilog, with a DMA that moves a beat a clock
  slow DMA   cycles with {SLOW_DMA["latency"]} of latency, and a gap of {SLOW_DMA["gap"]} \
after each {SLOW_DMA["burst_beats"]} beats
  driver     copies, layout change and NMS, measured on this machine without the simulator
projected  fabric: at the board's clock and DDR rate
  call       fabric + {REGISTER_SECONDS * 1e6:.0f} us a register + driver; \
a board's own processor will be slower"""


def describe(machine: Machine) -> str:
    versions = ", ".join(" ".join(pair) for pair in machine["versions"].items())
    return printable(
        f"{machine['processor']}, {machine['cores']} cores, load {machine['load']:.1f}, "
        f"copies at {figure(machine['memory_gb_per_s'])} GB/s; "
        f"cpu place: {machine['cpu_place']}; {versions}"
    )


def text(result: Result) -> str:
    ours = next(row for row in result["measured"] if row["name"] == OURS)
    on_board = any(row["driver_ms"] is not None for row in result["measured"])
    lines = [printable(title(result)), _line(_MEASURED + _ON_BOARD * on_board)]
    lines += [_line(_measured(row, ours)) for row in result["measured"]]
    if result["simulated"]:
        lines += [_line(_SIMULATED), *(_line(_simulated(row)) for row in result["simulated"])]
    return "\n".join([*lines, *(f"  {note}" for note in result["notes"])])


def figure(value: float) -> str:
    """Three significant digits or a whole number, never with an exponent."""
    places = 2 - math.floor(math.log10(value)) if value > 0 else 0
    return f"{value:,.{max(places, 0)}f}"


def _measured(row: Measured, ours: Measured) -> list[str]:
    return [
        row["name"],
        *map(figure, (row["median_ms"], row["spread_ms"], row["cold_ms"])),
        f"{row['median_ms'] / ours['median_ms']:.2f}x",
        f"{row['memory_share']:.0%}",
        "" if row["bus_share"] is None else f"{row['bus_share']:.0%}",
        "" if row["driver_ms"] is None else figure(row["driver_ms"]),
    ]


def _simulated(row: Simulated) -> list[str]:
    return [
        row["name"],
        f"{row['cycles']:,}",
        f"{row['bus_share']:.1%}",
        f"{row['slow_dma_cycles']:,}",
        str(row["register_accesses"]),
        figure(row["driver_ms"]),
        f"{row['clock_mhz']} MHz",
        *map(figure, (row["fabric_ms"], row["call_ms"])),
    ]


def _line(cells: Sequence[str]) -> str:
    name, *numbers = cells
    return f"  {name:<19}{''.join(f' {cell:>10}' for cell in numbers)}".rstrip()
