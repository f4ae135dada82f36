"""One Verilated kernel with its DMA and reset wire: the Python side of `harness/fabric.cpp`."""

from __future__ import annotations

import ctypes
import weakref
from ctypes import c_bool, c_int64, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from .. import profiling
from ..boards import Board
from ..errors import DeviceError
from . import build
from .design import Block, KernelDesign
from .faults import Fault
from .memory import CMA_BASE, Memory

_SIGNATURES: dict[str, tuple[Any, list[Any]]] = {
    "fabric_open": (c_void_p, [c_void_p, c_uint64, c_uint64, c_uint32, c_void_p]),
    "fabric_close": (None, [c_void_p]),
    "fabric_read": (c_int64, [c_void_p, c_uint32, c_uint32]),
    "fabric_write": (c_int64, [c_void_p, c_uint32, c_uint32, c_uint32]),
    "fabric_set_timing": (None, [c_void_p, c_uint32, c_uint32, c_uint32]),
    "fabric_inject": (None, [c_void_p, c_uint32, c_uint32]),
    "fabric_dma_may_touch": (c_bool, [c_void_p, c_uint64, c_uint64]),
    "fabric_take_cycles": (c_uint64, [c_void_p]),
}
_BUS = ("fabric_read", "fabric_write", "fabric_sync", "fabric_take_cycles")
_CTRL_C = -3
_FAILURES = {
    -1: "did not answer on AXI-Lite, which hangs a real board; is it held in reset?",
    -2: "has stalled: timed out after millions of cycles with no beat on either stream",
}


class Fabric:
    """A kernel just after power-up. ctypes releases the GIL while its clock runs."""

    def __init__(
        self, kernel: KernelDesign, board: Board, memory: Memory, tag: str, ctrl_c: c_int64
    ) -> None:
        self._kernel, self.tag = kernel, tag
        self._library = _load(build.library(kernel, board.bus_bits))
        self._shared = ddr, _ = memory.ddr, ctrl_c  # The harness holds pointers to these.
        self._handle = self._library.fabric_open(
            ddr.ctypes.data, CMA_BASE, ddr.nbytes, board.dma_length_bits, ctypes.byref(ctrl_c)
        )
        # This is the native executor's Bus. A Zynq-7000 lets only Linux sync its cache, so there
        # the executor goes through pynq.
        self.bus = (c_void_p * 5)(self._handle, *(_address(self._library, name) for name in _BUS))
        if board.processing_system == "processing_system7":
            self.bus[1 + _BUS.index("fabric_sync")] = None
        # It is not closed at exit, when a daemon thread may still be running the clock.
        weakref.finalize(self, self._library.fabric_close, self._handle).atexit = False

    def read(self, block: Block, offset: int) -> int:
        """Read one register."""
        return self._access(self._library.fabric_read, block, offset)

    def write(self, block: Block, offset: int, value: int) -> None:
        """Write one register."""
        self._access(self._library.fabric_write, block, offset, value)

    def set_timing(self, latency: int, gap: int, burst_beats: int) -> None:
        """See `SimDevice.set_dma_timing`."""
        self._library.fabric_set_timing(self._handle, latency, gap, burst_beats)

    def inject(self, fault: Fault, beats: int) -> None:
        """See `SimDevice.inject`."""
        self._library.fabric_inject(self._handle, fault, beats)

    def dma_may_touch(self, address: int, nbytes: int) -> bool:
        """Whether a transfer has yet to pass these bytes."""
        return bool(self._library.fabric_dma_may_touch(self._handle, address, nbytes))

    def _access(self, function: Any, block: Block, offset: int, *value: int) -> int:
        if block is Block.KERNEL:
            offset %= 1 << self._kernel.address_bits  # The higher address lines are not wired.
        result: int = function(self._handle, block, offset, *value)
        if cycles := self._library.fabric_take_cycles(self._handle):
            profiling.count(self.tag, cycles=cycles)
        return self.check(result)

    def check(self, result: int) -> int:
        """The result of a register access. Raises if it is a failure."""
        if result == _CTRL_C:
            raise KeyboardInterrupt
        if result < 0:
            raise DeviceError(f"the simulated {self._kernel.top} {_FAILURES[result]}")
        return result


def _address(library: ctypes.CDLL, name: str) -> c_void_p:
    return ctypes.cast(getattr(library, name), c_void_p)


def _load(path: Path) -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(str(path))
    except OSError as error:
        raise DeviceError(f"cannot load a build ({error}): delete {path.parent}") from error
    for name, (result, arguments) in _SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library
