"""Map the kernels to Xilinx cells with Yosys, and fail above a cap: `make synth`.

The figures are estimates. Vivado maps differently, and the delay leaves out all routing.
"""

from __future__ import annotations

import argparse
import itertools
import os
import re
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import yosys
from netlist import Depth, Netlist
from yolobox.support.resources import RTL_DIR

CAPS = {
    "yolo_box": {"LUT": 10_000, "DSP": 48, "BRAM18": 112},
    "resize": {"LUT": 4_000, "DSP": 32, "BRAM18": 52},
}
MOST_LEVELS = 5
SHARED_LUTS = 53_200 // 4  # all kernels at 64 bits: a quarter of a Zynq-7020
FAMILIES = {"xc7": "7-series", "xcup": "UltraScale+"}


class Estimate(NamedTuple):
    kernel: str
    bus_bits: int
    family: str
    used: Counter[str]
    depths: list[Depth]
    picoseconds: int | None  # Yosys has no delays for the DSPs and RAMs of UltraScale+


def estimate(kernel: str, bus_bits: int, family: str, work: Path) -> Estimate:
    folder = work / f"{kernel}-{bus_bits}-{family}"
    commands = [
        f"synth_xilinx -family {family} -top {kernel} -flatten -abc9 -noiopad -noclkbuf",
        "write_json netlist.json",
        # Without this the carry chains have no delay.
        "read_verilog -overwrite -lib -specify +/xilinx/cells_sim.v",
        "tee -o timing.txt sta",
    ]
    folder = RTL_DIR / kernel
    sources = [folder / name for name in (folder / f"{kernel}.f").read_text().split()]
    timed = family == "xc7"
    options = f"--top {kernel} -G BUS_BITS={bus_bits}"
    yosys.run(sources, options, commands if timed else commands[:2], folder)
    netlist = Netlist(folder / "netlist.json", kernel)
    delay = _delay((folder / "timing.txt").read_text()) if timed else None
    return Estimate(kernel, bus_bits, family, netlist.resources(), netlist.depths(), delay)


def _delay(report: str) -> int:
    arrival = re.search(r"Latest arrival time in '\S+' is (\d+)", report)
    # Yosys has no delay for distributed RAM; its paths count among the LUT levels alone.
    untimed = re.findall(r"Module '(?!RAM\d)(\w+)' has no timing arcs", report)
    if arrival is None or untimed:
        raise ValueError(f"Yosys did not time every cell: {', '.join(untimed)}")
    return int(arrival[1])


def excesses(estimates: list[Estimate]) -> list[str]:
    """One line for each cap that is exceeded."""
    lines = []
    for kernel, bus_bits, family, used, depths, _ in estimates:
        build = f"{kernel}, {bus_bits} bits, {FAMILIES[family]}"
        caps = CAPS[kernel].items()
        lines += [f"{build}: {used[name]} {name} > {cap}" for name, cap in caps if used[name] > cap]
        lines += [
            f"{build}: {levels} LUT levels from {start} to {end}"
            for levels, start, end in depths
            if levels > MOST_LEVELS
        ]
    shared = sum(e.used["LUT"] for e in estimates if (e.bus_bits, e.family) == (64, "xc7"))
    if shared > SHARED_LUTS:
        lines.append(f"all kernels at 64 bits: {shared} LUT > {SHARED_LUTS}")
    return lines


def _row(result: Estimate) -> str:
    counts = [f"{result.used[name]:,}" for name in ("LUT", "FF", "DSP", "BRAM18")]
    delay = "" if result.picoseconds is None else f"{result.picoseconds / 1000:.1f} ns"
    build = [result.kernel, str(result.bus_bits), FAMILIES[result.family]]
    return "| " + " | ".join([*build, *counts, str(result.depths[0].levels), delay]) + " |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", default=list(CAPS), help="default: all")
    parser.add_argument("--bits", type=int, choices=[64, 128], action="append")
    parser.add_argument("--family", choices=FAMILIES, action="append")
    parser.add_argument("--work", type=Path, default=Path("build/synth"), help="for logs")
    options = parser.parse_args()
    if unknown := set(options.kernels) - set(CAPS):
        parser.error(f"unknown kernel {unknown.pop()}: choose from {', '.join(CAPS)}")

    yosys.program()
    builds = itertools.product(
        options.kernels, options.bits or [64, 128], options.family or FAMILIES
    )
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [
            pool.submit(estimate, name, bits, chip, options.work) for name, bits, chip in builds
        ]
    estimates = [job.result() for job in jobs]
    print("| Kernel | Bus bits | Family | LUT | FF | DSP | BRAM18 | LUT levels | Longest path |")
    print("|---|--:|---|--:|--:|--:|--:|--:|--:|")
    print("\n".join(map(_row, estimates)))
    failures = excesses(estimates)
    for line in failures:
        print(line, file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
