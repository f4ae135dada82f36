"""Builds a kernel's RTL with Verilator and runs a module of cocotb tests on it.

$YOLOBOX_RTL names other RTL: a copy of vivado/rtl, or a folder of Verilog such as Vitis writes.
"""

import os
import shutil
import sys
from pathlib import Path
from unittest import mock

from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from accuracy import ROOT
from yolobox.sim import toolchain

RTL = Path(os.environ.get("YOLOBOX_RTL") or ROOT / "vivado/rtl").absolute()

# Other RTL may have delays and warnings. An unoptimised build costs less than it slows cocotb.
_ARGUMENTS = ["--no-timing", "-Wno-fatal", "-Wno-lint", "-Wno-style", "--x-initial", "unique"]
_MAKE = "OPT_FAST=-O0 OPT_GLOBAL=-O0 VM_PARALLEL_BUILDS=0"


def bus_widths(top, folder=RTL):
    """The widths to build. Vitis's Verilog has its one width built in, which None stands for."""
    if (folder / top / f"{top}.f").is_file():
        return [64, 128]
    return [None] if any(folder.glob(f"{top}.*v")) else []


def run(top, module, bus_bits, scratch, folder=RTL):
    """Fails unless every test of `module` passes."""
    if bus_bits:
        sources = [folder / top / name for name in (folder / top / f"{top}.f").read_text().split()]
    else:
        sources = sorted(folder.glob("*.v")) + sorted(folder.glob("*.sv"))
    for table in folder.glob("*.dat"):  # Vitis's ROMs, which $readmemh looks for where it runs
        shutil.copy(table, scratch)
    compiler = toolchain.compiler()[0]
    environment = {
        **toolchain.environment(),
        "MAKEFLAGS": f"CXX={compiler} LINK={compiler} AR=ar PYTHON3={sys.executable} {_MAKE}",
    }
    with mock.patch.dict(os.environ, environment, clear=True):
        runner = get_runner("verilator")
        runner.build(
            sources=sources,
            hdl_toplevel=top,
            parameters={"BUS_BITS": bus_bits} if bus_bits else {},
            build_args=_ARGUMENTS,
            build_dir=scratch,
            timescale=("1ns", "1ps"),
        )
        # Every register starts with a random value, so a missing reset shows.
        power_up = ["+verilator+rand+reset+2", "+verilator+seed+1"]
        results = runner.test(module, top, seed=1, plusargs=power_up)
    tests, failures = get_results(results)
    assert tests and not failures
