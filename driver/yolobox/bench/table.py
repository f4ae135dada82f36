"""Results as text."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..support.text import printable
from .assumptions import COSTS, REGISTER_SECONDS, SLOW_DMA
from .results import OURS, Machine, Measured, Result, Simulated, title

_MEASURED = ("measured", "median ms", "cpu ms", "spread ms", "cold ms", "vs cpu", "of memory")
_ON_BOARD = ("of bus", "driver ms")
_SIMULATED = (
    *("simulated", "cycles", "of bus", "slow DMA", "registers", "driver ms"),
    *("projected:", "fabric ms", "cpu ms", "VART ms", "call ms"),
)
_REGISTERS = "{:g} us a register, or {:g} from Python".format(
    *(1e6 * s for s in REGISTER_SECONDS.values())
)
_RATES = "{:g} GB/s on a Zynq-7000 and {:g} on a ZynqMP".format(
    *(c.copy / 1e9 for c in COSTS.values())
)

LEGEND = """\
measured   whole calls on this machine, in shuffled blocks; every output was checked first
  median     of a block's calls after its first; spread is their interquartile range
  cpu ms     the processor's time in such a call, over all threads
  cold       the median of a block's first call, which follows another library's
  vs cpu     the median over that of yolobox cpu, or in a stream over its slowest stage
  of memory  the bytes of input and result a second, over the rate of a long copy"""

SIMULATED_LEGEND = f"""\
simulated  cycles of the SystemVerilog, with a DMA that moves a beat a clock
  slow DMA   cycles with {SLOW_DMA["latency"]} of latency, and a gap of {SLOW_DMA["gap"]} \
after each {SLOW_DMA["burst_beats"]} beats
  driver     the profile's cpu and copy seconds, measured on this machine without the simulator
projected  for a board, on which nothing has been run
  fabric     the cycles at the stated clock, or the bytes at the board's DDR rate if that is longer
  cpu ms     the processor's share: the driver's own work as measured here, which a board does
             more slowly; {_REGISTERS}; and each byte that is copied,
             flushed or invalidated, at {_RATES}
  VART       its copy to or from a DPU at that rate, which the CPU place pays too
  call       fabric + processor + VART"""


def describe(machine: Machine) -> str:
    versions = ", ".join(" ".join(pair) for pair in machine["versions"].items())
    return printable(
        f"{machine['processor']}, {machine['cores']} cores, load {machine['load']:.1f}, "
        f"copies at {figure(machine['memory_gb_per_s'])} GB/s; "
        f"cpu place: {machine['cpu_place']}; {versions}"
    )


def text(result: Result) -> str:
    ours = next((row for row in result["measured"] if row["name"] == OURS), result["measured"][0])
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
    times = row["median_ms"], row["processor_ms"], row["spread_ms"], row["cold_ms"]
    return [
        row["name"],
        *("" if ms is None else figure(ms) for ms in times),
        f"{row['median_ms'] / ours['median_ms']:.2f}x",
        "" if row["memory_share"] is None else f"{row['memory_share']:.0%}",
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
        f"{row['clock_mhz']:g} MHz",
        *map(figure, (row["fabric_ms"], row["processor_ms"], row["vart_ms"], row["call_ms"])),
    ]


def _line(cells: Sequence[str]) -> str:
    name, *numbers = cells
    return f"  {name:<19}{''.join(f' {cell:>10}' for cell in numbers)}".rstrip()
