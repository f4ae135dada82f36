"""Other builds of the native source than the installed one, and a `_native` that runs on them."""

import ctypes
import os
import platform
import runpy
import shutil
import struct
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import filelock
import numpy as np
import pytest

from accuracy import ROOT

HERE = Path(__file__).parent
SOURCE = ROOT / "driver/yolobox/native/src"
ARM = {
    "armv7": ("arm-linux-gnueabihf", ["qemu-arm", "-cpu", "cortex-a9"]),  # Zynq-7000
    "aarch64": ("aarch64-linux-gnu", ["qemu-aarch64", "-cpu", "cortex-a53"]),  # Zynq UltraScale+
}


def build(compiler, sources, output, *, armv7=False, flags=(), link=()):
    """Compile with the options of setup.py, and allow no warning."""
    pytest.importorskip("setuptools")
    options = runpy.run_path(str(ROOT / "setup.py"))["compile_flags"](armv7)
    options += ["-Wall", "-Wextra", "-Werror", f"-I{SOURCE}", *flags]

    def compile_one(source):
        target = output.parent / f"{source.stem}.o"
        subprocess.run([compiler, *options, "-c", source, "-o", target], check=True)
        return target

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(pool.map(compile_one, sources))
    subprocess.run([compiler, "-pthread", *link, *objects, "-o", output], check=True)


def runner_command(target, folder):
    """Build runner.cpp for "armv7", "aarch64" or "portable", and say how to start it."""
    sources = {path.stem: path for path in [*SOURCE.glob("*.cpp"), HERE / "runner.cpp"]}
    del sources["module"]
    program = folder / "runner"
    if target == "portable":
        if platform.machine() != "x86_64":
            pytest.skip("the portable build is checked on x86-64")
        build("g++", (sources | {"baseline": HERE / "portable.cpp"}).values(), program)
        return [program]
    triple, emulator = ARM[target]
    _require({f"{triple}-g++": f"g++-{triple}", emulator[0]: "qemu-user"})
    build(f"{triple}-g++", sources.values(), program, armv7=target == "armv7", link=["-static"])
    return [*emulator, program]


def _require(packages):
    missing = [package for tool, package in packages.items() if not shutil.which(tool)]
    if not missing:
        return
    install = ["apt-get", "install", "-y", "--no-install-recommends", *missing]
    if os.geteuid() != 0 or not shutil.which("apt-get"):
        pytest.skip(f"the ARM checks need: sudo {' '.join(install)}")
    with filelock.FileLock(Path(tempfile.gettempdir(), "yolobox-apt.lock")):  # apt does not queue
        subprocess.run(["apt-get", "update"], check=True)
        subprocess.run(install, check=True)


class Remote:
    """The functions of `yolobox.cpu._native`, answered by a running runner.cpp."""

    def __init__(self, process):
        self.process = process

    def variants(self):
        return [name.decode() for name in self._call(b"name")]

    def decode(self, _, head, x, sizes, boxes, scores, planar):
        reply = self._call(b"decode", head, x, sizes, bytes([planar]))
        for array, part in zip((boxes, scores), reply, strict=True):
            array[...] = np.frombuffer(part, np.float32).reshape(array.shape)

    def select(self, _, heads, xs, sizes, threshold):
        pairs = [part for pair in zip(heads, xs, strict=True) for part in pair]
        reply = self._call(b"select", sizes, struct.pack("f", threshold), *pairs)
        *columns, box = map(np.frombuffer, reply, ["i4", "i8", "i4", "f4", "f4"])
        return *columns, box.reshape(-1, 4)

    def suppress(self, _, settings, images, *columns):
        reply = self._call(b"suppress", settings, struct.pack("i", images), *columns)
        out, counts, rows = map(np.frombuffer, reply, ["f4", "i4", "i8"])
        return out.reshape(-1, 6), counts, rows

    def copy(self, _, dst, src):
        (to, to_origin), (source, origin) = _span(dst), _span(src)
        axes = zip(dst.shape, dst.strides, src.strides, strict=True)
        packed = [struct.pack("3i", size, a // 4, b // 4) for size, a, b in axes]
        (written,) = self._call(b"copy", to, source, struct.pack("2i", to_origin, origin), *packed)
        ctypes.memmove(to, bytes(written), len(written))

    def _call(self, *parts):
        self.process.stdin.write(struct.pack("I", len(parts)))
        for part in map(bytes, parts):
            self.process.stdin.write(struct.pack("I", len(part)) + part)
        self.process.stdin.flush()
        return [bytearray(self.process.stdout.read(self._size())) for _ in range(self._size())]

    def _size(self):
        return struct.unpack("I", self.process.stdout.read(4))[0]


def _span(view):
    """The memory from a view's lowest float to its highest, and the place of its first in that."""
    if view.size == 0:
        return ctypes.create_string_buffer(0), 0
    reaches = [(size - 1) * step for size, step in zip(view.shape, view.strides, strict=True)]
    below = -sum(min(reach, 0) for reach in reaches)
    span = ctypes.c_char * (sum(map(abs, reaches)) + 4)
    return span.from_address(view.ctypes.data - below), below // 4
