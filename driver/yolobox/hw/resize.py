"""The resize kernel's registers. See docs/resize.md."""

from __future__ import annotations

import enum
from dataclasses import dataclass

from .bitfields import bits

INTERFACE_VERSION = 2
MAX_SIDE = 4096
RING_BYTES = 32768  # each of the two line buffers
WEIGHT_BITS = 11  # fraction bits of a position, and so of a tap's weight
LOAD_LEVELS = 1

ADDRESS_BITS = 8
REGISTERS = {
    "load": 0x20,  # LOAD_LEVELS if the input packet holds those; 0 if it holds an image
    "source_bytes": 0x28,  # length of the input packet; 0 if there is none
    "row_bytes": 0x30,
    "source_rows": 0x38,
    "target_cols": 0x40,
    "target_rows": 0x48,
    "channels": 0x50,
    "options": 0x58,
    "col_start": 0x60,  # the walk across: `resize_taps.Walk`
    "col_step": 0x68,
    "col_rests": 0x70,
    "row_start": 0x78,  # the walk down, from the first row of the input packet
    "row_step": 0x80,
    "row_rests": 0x88,
    "whole": 0x90,
}


class Option(enum.IntFlag):
    SWAP = 1  # exchange channels 0 and 2
    MAP = 2  # then look each byte up in the levels


@dataclass(frozen=True)
class Rests:
    start: int = bits(13, "what the start's division leaves, out of twice the result's side")
    step: int = bits(13, "and the step's")


@dataclass(frozen=True)
class Whole:
    """What a band of rows needs to know of the whole image, to round as that does."""

    origin: int = bits(12, "the row of the whole image that the input packet starts with")
    last: int = bits(12, "the last row of the whole result")


# `make generate` writes these into the C++ header and the SystemVerilog package.
CONSTANTS = {
    "INTERFACE_VERSION": INTERFACE_VERSION,
    "ADDRESS_BITS": ADDRESS_BITS,
    "MAX_SIDE": MAX_SIDE,
    "RING_BYTES": RING_BYTES,
    "WEIGHT_BITS": WEIGHT_BITS,
    "LOAD_LEVELS": LOAD_LEVELS,
    **{f"OPTION_{name}": int(flag) for name, flag in Option.__members__.items()},
}
RECORDS = {"rests": Rests, "whole": Whole}
