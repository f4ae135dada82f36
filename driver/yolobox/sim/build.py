"""Compiles a kernel's RTL and the harness into a shared library, once for each set of inputs."""

from __future__ import annotations

import os
import platform
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..errors import DeviceError
from . import cache, toolchain
from .design import KernelDesign

_HARNESS_DIR = Path(__file__).parent / "harness"
_LIBRARY = "fabric.so"
_RUNTIME = "runtime.o"

_VERILATOR_FLAGS = [
    *("--cc", "--prefix", "Vkernel", "--Mdir", "model", "-O3"),
    *("--x-assign", "fast", "--x-initial", "unique"),  # random state at power-up, as in a RAM
    "--no-assert",  # a failed assertion would abort Python
    "-Wno-fatal",  # another Verilator may have more to warn of
]
# Hidden symbols keep the libraries of several boards apart in one process.
_COMPILER_FLAGS = ["-std=c++17", "-fPIC", "-fvisibility=hidden", "-DVL_TIME_CONTEXT"]
# Each unit of compilation has its own flags. Time goes into optimising only what runs each cycle.
_UNIT_FLAGS = {
    "model": ["-O2", "-w"],
    "setup": ["-O0", "-w"],
    "fabric": ["-O2", "-Wall", "-Wextra"],
    "runtime": ["-O1", "-w"],
}


def library(
    kernel: KernelDesign, bus_bits: int, *, compact: bool = False, traced: bool = False
) -> Path:
    """The library of a kernel with its DMA and reset wire, from the cache or built now.

    A traced one can write a waveform, and is slower even when it does not.
    """
    tools = _Tools(traced)
    rtl = _read_rtl(kernel)
    harness = {path.name: path.read_bytes() for path in sorted(_HARNESS_DIR.glob("*.[ch]*"))}
    flags = [*_VERILATOR_FLAGS, "--top-module", kernel.top, f"-GBUS_BITS={bus_bits}"]
    flags += ["-GCOMPACT=1'b1"] if compact else []
    flags += ["--trace-fst", "--trace-structs"] if traced else []

    def make(scratch: Path) -> None:
        kind = ("traced" if traced else "simulated") + (" compact" if compact else "")
        cache.notice(f"building the {kind} {kernel.top} for a {bus_bits}-bit bus (once)")
        # Compile the very bytes that were hashed, even if the files change meanwhile.
        for name, content in (rtl | harness).items():
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).write_bytes(content)
        tools.verilate(scratch, *flags, *rtl)
        _compile(tools, scratch)

    name = f"{kernel.top}-{bus_bits}-{cache.digest(tools.identity, flags, rtl, harness)}"
    return cache.entry(name, [_LIBRARY], make) / _LIBRARY


class _Tools:
    """Verilator and the compiler, and all about them that shapes a build."""

    def __init__(self, traced: bool) -> None:
        self._compiler = toolchain.compiler()  # first: without it, no download is worth while
        self._compiler += [*_COMPILER_FLAGS, *shlex.split(os.environ.get("CXXFLAGS", ""))]
        self.runtime = ["verilated.cpp", "verilated_threads.cpp"]
        self.libraries = ["-pthread", "-latomic"]
        if traced:
            compiling, linking = toolchain.fst_flags()
            self._compiler += ["-DYB_TRACE", *compiling]
            self.runtime.append("verilated_fst_c.cpp")
            self.libraries += [*linking, "-llz4", "-lz"]
        self._verilator = toolchain.verilator()
        self._environment = toolchain.environment(self._verilator)
        if shlex.quote(str(self._verilator)) != str(self._verilator):
            # The Perl script hands its own path to a shell unquoted, so call what it would call.
            self._verilator = self._verilator.with_name("verilator_bin")
        self.identity = (
            platform.machine(),
            self.verilate(None, "--version"),
            self.compile(None, "--version"),
            self._compiler,
            _UNIT_FLAGS,
        )

    def verilate(self, folder: Path | None, *arguments: str) -> str:
        return toolchain.run([str(self._verilator), *arguments], folder, self._environment)

    def compile(self, folder: Path | None, *arguments: str) -> str:
        return toolchain.run([*self._compiler, *arguments], folder)


def _read_rtl(kernel: KernelDesign) -> dict[str, bytes]:
    try:
        text = (kernel.folder / f"{kernel.top}.f").read_text(encoding="utf-8-sig")
        names = re.sub(r"(#|//).*", "", text).split()
        return {f"rtl/{kernel.top}/{name}": (kernel.folder / name).read_bytes() for name in names}
    except OSError as error:
        raise DeviceError(f"cannot read the RTL of {kernel.top}: {error}") from error


def _compile(tools: _Tools, scratch: Path) -> None:
    """Build the library without Verilator's makefile, which refuses a path with a space in it."""
    include = Path(tools.verilate(None, "--getenv", "VERILATOR_ROOT")) / "include"
    search = ["-isystem", str(include), "-isystem", str(include / "vltstd"), "-isystem", "model"]

    def compile_unit(folder: Path, unit: str, sources: list[str]) -> Path:
        (folder / f"{unit}.cc").write_text("".join(f'#include "{name}"\n' for name in sources))
        tools.compile(folder, *search, *_UNIT_FLAGS[unit], "-c", f"{unit}.cc")
        return folder / f"{unit}.o"

    def make_runtime(folder: Path) -> None:
        compile_unit(folder, "runtime", tools.runtime)

    generated = sorted(path.name for path in (scratch / "model").glob("*.cpp"))
    setup = [name for name in generated if name.endswith("Slow.cpp") or "__Trace" in name]
    units = {
        "model": [name for name in generated if name not in setup],
        "setup": setup,
        "fabric": ["fabric.cpp"],
    }
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        name = f"runtime-{cache.digest(tools.identity)}"  # the same for every kernel
        runtime = pool.submit(cache.entry, name, [_RUNTIME], make_runtime)
        jobs = [pool.submit(compile_unit, scratch, *unit) for unit in units.items()]
        objects = [runtime.result() / _RUNTIME, *(job.result() for job in jobs)]
    tools.compile(scratch, "-shared", "-o", _LIBRARY, *map(str, objects), *tools.libraries)
