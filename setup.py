"""Builds the C++ extension. If that fails, the package installs without it, on NumPy."""

import os
import platform
import struct
from pathlib import Path

from setuptools import Extension, setup

SOURCE = Path("driver/yolobox/native/src")


def compile_flags(armv7: bool) -> list[str]:
    """The compiler's options. x86 needs none of its own: the source names its instruction sets."""
    flags = ["-std=c++17", "-O2", "-g0", "-pthread", "-fvisibility=hidden", "-ffp-contract=off"]
    if armv7:
        # GCC keeps float vectors off NEON, which flushes denormals, unless it is told "unsafe".
        # The options after that one take back the other liberties that it grants.
        flags += ["-mfpu=neon", "-funsafe-math-optimizations"]
        flags += ["-fno-associative-math", "-fno-reciprocal-math", "-fsigned-zeros"]
    return flags


def is_armv7() -> bool:
    """Whether this is a 32-bit Python on an ARM with NEON, perhaps under a 64-bit kernel."""
    return (
        platform.machine().startswith(("armv7", "armv8", "aarch64")) and struct.calcsize("P") == 4
    )


if __name__ == "__main__":
    import pybind11
    from pybind11.setup_helpers import ParallelCompile

    # A file that uses pybind11 takes up to half a GiB to compile, and a PYNQ-Z2 has no more than
    # that. There GCC compiles one file at a time, and collects its garbage sooner.
    sysconf = getattr(os, "sysconf", lambda name: 2**16)  # Windows has none.
    gibibytes = sysconf("SC_PHYS_PAGES") * sysconf("SC_PAGE_SIZE") >> 30
    ParallelCompile(max=max(gibibytes, 1)).install()
    thrift = [] if gibibytes else ["--param=ggc-min-expand=10", "--param=ggc-min-heapsize=32768"]
    native = Extension(
        "yolobox.native._native",
        sources=sorted(map(str, SOURCE.rglob("*.cpp"))),
        depends=sorted(map(str, SOURCE.rglob("*.h"))),
        include_dirs=[str(SOURCE), pybind11.get_include()],
        extra_compile_args=compile_flags(is_armv7()) + thrift,
        extra_link_args=["-pthread"],
        language="c++",
        optional=True,
    )
    setup(ext_modules=[native])
