"""Compiles a kernel's HLS C++ with g++ or clang++, and runs jobs through its bench in hls/tb."""

import importlib.util
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np

from accuracy import ROOT
from yolobox.sim import cache, conda, toolchain

HLS = ROOT / "hls"
MODES = {
    "sequential": ["-include", "tb/gcc/sequential.hpp"],
    "threaded": ["-I", "tb/gcc/threaded"],
}
# Left alone, conda-forge pairs this clang with the newest GCC's headers, which it cannot parse.
_CLANG = ("clangxx", "18", "libstdcxx-devel_linux-64=13", "libgcc-devel_linux-64=13")
_FLAGS = [
    *("-std=c++17", "-O1", "-Wall", "-Wextra", "-Werror"),
    *("-Wno-unknown-pragmas", "-Wno-unused-label"),  # those are for Vitis
]
_GCC_FLAGS = [
    "-Wno-uninitialized",
    "-Wno-maybe-uninitialized",
]  # AMD's constructors read themselves


def clang():
    """The command of clang++, the one on PATH or conda-forge's, filling undefined values with 0xAA.

    Vitis compiles with clang, which leaves undefined some values that g++ happens to zero.
    The C++ library is linked in, since conda-forge's may be newer than the system's.
    """
    program = shutil.which("clang++") or conda.prefix(*_CLANG) / "bin/clang++"
    return [str(program), "-ftrivial-auto-var-init=pattern", "-static-libstdc++"]


def build(top, bus_bits, mode, folder=HLS, compiler=None, compact=False):
    """The bench of the kernel `top`, built once for each state of the sources."""
    amd = Path(importlib.util.find_spec("hls4ml").origin).parent / "templates/vivado/ap_types"
    compiler = compiler or [*toolchain.compiler(), *_GCC_FLAGS]
    command = [*compiler, *_FLAGS, f"-DBUS_BITS={bus_bits}", *MODES[mode]]
    command += [f"-DCOMPACT={compact:d}"]
    command += ["-I", "tb/gcc", "-isystem", str(amd), f"{top}/{top}.cpp", f"tb/{top}_tb.cpp"]
    sources = [path.read_bytes() for path in sorted(folder.rglob("*.[ch]*"))]

    def make(scratch):
        subprocess.run([*command, "-o", scratch / "bench"], cwd=folder, check=True)

    return cache.entry(f"csim-{top}-{cache.digest(command, sources)}", ["bench"], make) / "bench"


def write_jobs(path, jobs):
    """Save jobs in the format that hls/tb/bench.hpp reads."""
    with path.open("wb") as file:
        for job in jobs:
            writes = np.array(job.writes, "<u4").tobytes()
            for block in (writes, job.source, bytes([job.whole]), *job.packets, b""):
                file.write(struct.pack("<I", len(block)) + block)


def run(bench, jobs, scratch):
    """Check the jobs. Returns each stage's loop trips, which a sequential bench counts."""
    jobs = list(jobs)
    write_jobs(scratch / "jobs.bin", jobs)
    done = subprocess.run(
        [bench, scratch / "jobs.bin"], capture_output=True, text=True, timeout=500
    )
    assert done.returncode == 0 and not done.stderr, done.stderr[-2000:]  # ap_int warns there
    lines = [line.split() for line in done.stdout.splitlines()]
    assert ["jobs", str(len(jobs))] in lines
    return {words[1]: int(words[2]) for words in lines if words[0] == "trips"}
