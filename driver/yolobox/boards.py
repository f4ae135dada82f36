"""The supported boards, read from their descriptions in `overlay/`."""

from __future__ import annotations

import functools
import os
from dataclasses import dataclass
from pathlib import Path

from .errors import ParamError
from .support.resources import OVERLAY_DIR

_DEVICE_TREE_NAME = Path("/proc/device-tree/chosen/pynq_board")


@dataclass(frozen=True)
class Board:
    """One board. `overlay/README.md` explains the fields."""

    name: str
    part: str
    processing_system: str
    bus_bits: int
    clock_mhz: int
    max_clock_mhz: int
    io_pll_mhz: int
    dma_length_bits: int
    cma_mib: int
    ddr_mb_per_s: int

    @property
    def bus_bytes(self) -> int:
        return self.bus_bits // 8

    def projected_seconds(self, cycles: int, moved_bytes: int) -> float:
        """A job's time in the fabric, bound by the clock or by the DDR. Bytes count both ways."""
        return max(cycles / self.clock_mhz, moved_bytes / self.ddr_mb_per_s) / 1e6

    @property
    def bitstream(self) -> Path:
        """Where this board's built overlay lies, if there is one."""
        return OVERLAY_DIR / f"{self.name}.bit"

    @property
    def has_overlay(self) -> bool:
        return self.bitstream.is_file() and self.bitstream.with_suffix(".hwh").is_file()


@functools.cache
def names() -> tuple[str, ...]:
    """The names of all boards, sorted."""
    return tuple(sorted(path.stem for path in OVERLAY_DIR.glob("*.tcl")))


def load(name: str) -> Board:
    """The board of that name."""
    if name not in names():
        raise ParamError(f"unknown board {name!r}: choose from {', '.join(names())}")
    text = (OVERLAY_DIR / f"{name}.tcl").read_text(encoding="utf-8-sig")
    lines = map(str.split, text.splitlines())
    values = {words[1]: words[2].rstrip(";") for words in lines if words[:1] == ["set"]}
    part, processing_system = values.pop("part"), values.pop("processing_system")
    return Board(name, part, processing_system, **{key: int(n) for key, n in values.items()})


def host() -> Board | None:
    """The supported board that this program runs on, as its PYNQ image names it; else None."""
    # Images export $BOARD to login shells, but sudo and services drop it.
    name = os.environ.get("BOARD", "")
    if _DEVICE_TREE_NAME.is_file():
        name = _DEVICE_TREE_NAME.read_text().strip("\0\n")
    return load(name.lower()) if name.lower() in names() else None
