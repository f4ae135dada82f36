"""The constant tables of the yolo_box arithmetic.

A table's index is its argument shifted right by NAME_SHIFT. It ends at the argument 2^NAME_END.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..spec import Array
from .yolo_box import BOUND_FRACTION, LOG_FRACTION, MANTISSA_FRACTION

SOFTPLUS_SHIFT, SOFTPLUS_END = LOG_FRACTION - 5, LOG_FRACTION + 4
EXP2_SHIFT = LOG_FRACTION - 8
CUTOFF_SHIFT, CUTOFF_END = LOG_FRACTION - 4, LOG_FRACTION + 2


class Segments(NamedTuple):
    """A curve as straight pieces: each one's first value, and its change over the piece."""

    base: Array
    slope: Array

    @property
    def slope_bits(self) -> int:
        return int(self.slope.max()).bit_length()


def _knots(shift: int, end: int) -> Array:
    return np.ldexp(np.arange(2 ** (end - shift) + 1), shift - LOG_FRACTION)


def _segments(knots: Array, fraction: int) -> Segments:
    fixed = np.rint(knots * 2**fraction).astype(np.int64)
    return Segments(fixed[:-1], np.abs(np.diff(fixed)))


SOFTPLUS = _segments(np.log2(1 + 2.0 ** -_knots(SOFTPLUS_SHIFT, SOFTPLUS_END)), LOG_FRACTION)
"""log2(1 + 2^-z), which falls."""

EXP2 = _segments(2.0 ** _knots(EXP2_SHIFT, LOG_FRACTION) - 1, MANTISSA_FRACTION)
"""2^f - 1 for a fraction f, which rises."""

CUTOFF = np.floor(
    -np.log2(1 - 2.0 ** -_knots(CUTOFF_SHIFT, CUTOFF_END)[1:]) * 2**BOUND_FRACTION
).astype(np.int64)
"""A lower bound of -log2(1 - 2^-r) over each piece of r, with BOUND_FRACTION fraction bits."""

BYTE_COST = np.rint(-np.log2([2.0**-32, *np.arange(1, 256) / 256]) * 2**LOG_FRACTION).astype(
    np.int64
)
"""-log2(n / 256) for each byte n. The cost of 0 is large enough to make any offset vanish."""

# `make generate` writes these into the C++ header and the SystemVerilog package.
CONSTANTS = {
    "SOFTPLUS_SHIFT": SOFTPLUS_SHIFT,
    "SOFTPLUS_END": SOFTPLUS_END,
    "SOFTPLUS_SLOPE_BITS": SOFTPLUS.slope_bits,
    "EXP2_SHIFT": EXP2_SHIFT,
    "EXP2_SLOPE_BITS": EXP2.slope_bits,
    "CUTOFF_SHIFT": CUTOFF_SHIFT,
    "CUTOFF_END": CUTOFF_END,
}
TABLES = {
    "SOFTPLUS": SOFTPLUS.slope << LOG_FRACTION + 1 | SOFTPLUS.base,
    "EXP2": EXP2.slope << MANTISSA_FRACTION | EXP2.base,
    "CUTOFF": CUTOFF,
    "BYTE_COST": BYTE_COST,
}
