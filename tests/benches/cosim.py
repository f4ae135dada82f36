"""Builds a kernel's RTL with Verilator, and runs cocotb tests on it.

$YOLOBOX_RTL names other RTL: a copy of vivado/rtl, or a folder of Verilog such as Vitis writes.
"""

import ast
import importlib.util
import os
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import cocotb
from cocotb_tools.runner import get_runner

from accuracy import ROOT
from yolobox.sim import cache, toolchain

RTL = Path(os.environ.get("YOLOBOX_RTL") or ROOT / "vivado/rtl").absolute()
WAVES_FILE = "waves.fst"
_LOG_TAIL = 20_000  # A failed case shows this many characters of the simulator's log.
_RTL_ERROR = re.compile(r".*%Error.*")

# Other RTL may have delays and warnings. An unoptimised build costs less than it slows cocotb.
_ARGUMENTS = ["--no-timing", "-Wno-fatal", "-Wno-lint", "-Wno-style", "--x-initial", "unique"]
_MAKE = "OPT_FAST=-O0 OPT_GLOBAL=-O0 VM_PARALLEL_BUILDS=0"
_PLUSARGS = [
    "+verilator+rand+reset+2",  # Every register starts at random, so a missing reset shows.
    f"+verilator+error+limit+{2**31 - 1}",  # Aborting at an assertion would ruin the waveform.
]


def bus_widths(top, folder=RTL):
    """The widths to build. Vitis's Verilog has its one width built in, which None stands for."""
    if (folder / top / f"{top}.f").is_file():
        return [64, 128]
    return [None] if any(folder.glob(f"{top}.*v")) else []


def test_names(module):
    """The cocotb tests that a module defines, in order."""
    tree = ast.parse(Path(importlib.util.find_spec(module).origin).read_bytes())
    return [
        node.name
        for node in tree.body
        if isinstance(node, ast.AsyncFunctionDef)
        and any(ast.unparse(each).startswith("cocotb.test") for each in node.decorator_list)
    ]


def run(top, module, bus_bits, scratch, folder=RTL, *, test=None, seed=0, waves=False, **more):
    """Fail unless the tests of `module` pass, or the one named `test`.

    `more` sets further parameters of the RTL. The run leaves its results, its log, its line
    coverage and perhaps its waveform in `scratch`.
    """
    parameters = {"BUS_BITS": bus_bits, **more} if bus_bits else {}
    scratch.mkdir(parents=True, exist_ok=True)
    for table in folder.glob("*.dat"):  # $readmemh looks for Vitis's ROMs where it runs.
        shutil.copy(table, scratch)
    compiler = toolchain.compiler()[0]
    environment = {
        **toolchain.environment(),
        "MAKEFLAGS": f"CXX={compiler} LINK={compiler} AR=ar PYTHON3={sys.executable} {_MAKE}",
        "WAVES": str(int(waves)),
        "YOLOBOX_SEED": str(seed),
    }
    results, log = scratch.absolute() / "results.xml", scratch.absolute() / "simulator.log"
    with mock.patch.dict(os.environ, environment, clear=True):
        built = _build(top, parameters, folder, waves)
        try:
            get_runner("verilator").test(
                module,
                top,
                hdl_toplevel_lang="verilog",
                build_dir=built,
                test_dir=scratch,
                results_xml=str(results),
                test_filter=test and rf"\.{test}(/|$)",
                seed=seed + 1,
                test_args=["--trace-file", WAVES_FILE] * waves,
                plusargs=[*_PLUSARGS, f"+verilator+seed+{seed + 1}"],
                log_file=log,
            )
        except SystemExit:
            pass  # The results say more than the runner's exit does.
        except RuntimeError as error:  # The simulator also exits with 1 after a failed assertion.
            if not _RTL_ERROR.search(log.read_text()):
                raise AssertionError(f"the simulator crashed; its log is {log}") from error
    _check(results, log.read_text())


def _build(top, parameters, folder, waves):
    """The folder of the simulator's program, which is built once for each state of the sources."""
    arguments = list(_ARGUMENTS)
    if parameters:
        sources = [folder / top / name for name in (folder / top / f"{top}.f").read_text().split()]
        arguments.append("--coverage-line")
    else:
        sources = sorted(folder.glob("*.v")) + sorted(folder.glob("*.sv"))
    if waves:
        compiling, linking = map(shlex.join, toolchain.fst_flags())
        arguments += ["--trace-fst", "--trace-structs"]
        arguments += ["-CFLAGS", compiling, "-LDFLAGS", linking] if compiling else []

    def make(scratch):
        # Verilator's makefile refuses a path with a space in it, which the cache's may have.
        with tempfile.TemporaryDirectory() as objects:
            get_runner("verilator").build(
                sources=sources,
                hdl_toplevel=top,
                parameters=parameters,
                build_args=arguments,
                build_dir=objects,
                timescale=("1ns", "1ps"),
            )
            shutil.copy(Path(objects, top), scratch)

    tools = cocotb.__file__, cocotb.__version__, toolchain.run(["verilator", "--version"])
    texts = {str(path): path.read_bytes() for path in sources}
    key = cache.digest(tools, toolchain.compiler(), arguments, parameters, texts)
    return cache.entry(f"cosim-{top}-{key}", [top], make)


def _check(results, log):
    print(log[-_LOG_TAIL:])
    if error := _RTL_ERROR.search(log):
        raise AssertionError(error[0])
    assert results.is_file(), "the simulator stopped before it wrote any result"
    cases = list(ElementTree.parse(results).iter("testcase"))
    assert cases, "no cocotb test ran"
    failures = [
        f"{case.get('name')}: {failure.get('message') or failure.get('type')}"
        for case in cases
        for failure in (*case.iter("failure"), *case.iter("error"))
    ]
    if failures:
        raise AssertionError("\n".join(failures))
