"""From a ResizeSpec to the resize kernel's jobs: their bands of rows and their registers."""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np

from ..spec import Array
from ..spec.resize import ResizeSpec
from . import bitfields
from .control import TRAILER
from .resize import LOAD_LOOKUP, REGISTERS, WEIGHT_BITS, Option, Remainders, Whole
from .resize_taps import row_taps, walk

LOAD_WRITES = ((REGISTERS["load"], LOAD_LOOKUP), (REGISTERS["source_bytes"], 4 * 256))


class Band(NamedTuple):
    """One job: the rows of the image that it is sent, and the part of the result that it makes."""

    rows: range
    source: range  # These are the bytes of those rows.
    result: range  # This counts bytes too.
    writes: tuple[tuple[int, int], ...]  # Each is a register's offset and its word.


class Limit(NamedTuple):
    """What one of a job's two buffers allows."""

    nbytes: int
    step: int = 1  # A band starts at a multiple of this row.


def packet_bytes(pixel_bytes: int, bus_bytes: int) -> int:
    """The length of an output packet: the pixels, padding up to a whole beat, and the trailer."""
    return pixel_bytes + -pixel_bytes % bus_bytes + TRAILER.itemsize


@functools.lru_cache(maxsize=32)
def bands(spec: ResizeSpec, source: Limit, target: Limit, bus_bytes: int) -> list[Band]:
    """Bands that cover the result, each as large as the limits allow. There may be none."""
    most = (target.nbytes - TRAILER.itemsize) // bus_bytes * bus_bytes // spec.out_row_bytes
    if spec.nbytes <= source.nbytes and spec.out_rows <= most:
        return [_band(spec, range(spec.rows), range(spec.out_rows))]
    taps = row_taps(spec.rows, spec.out_rows)
    found, start = [], 0
    while start < spec.out_rows:
        first = int(taps.first[start]) // source.step * source.step
        reached = np.searchsorted(taps.second, first + source.nbytes // spec.row_bytes)
        stop = min(int(reached), start + most)
        if stop < spec.out_rows:
            stop -= stop % target.step
        if stop <= start:
            return []
        found.append(_band(spec, range(first, int(taps.second[stop - 1]) + 1), range(start, stop)))
        start = stop
    return found


def lookup_words(lookup: bytes) -> Array:
    """The packet of a load: a word for each of the 256 values, with a byte a channel."""
    words = np.zeros((256, 4), np.uint8)
    words[:, : len(lookup) // 256] = np.frombuffer(lookup, np.uint8).reshape(256, -1)
    return words


def _band(spec: ResizeSpec, rows: range, made: range) -> Band:
    across, down = walk(spec.cols, spec.out_cols), walk(spec.rows, spec.out_rows, made.start)
    words = {
        "load": 0,
        "source_bytes": len(rows) * spec.row_bytes,
        "row_bytes": spec.row_bytes,
        "source_rows": len(rows),
        "target_cols": spec.out_cols,
        "target_rows": len(made),
        "channels": spec.channels,
        "options": Option.SWAP * spec.swap_rb + Option.MAP * (spec.lookup is not None),
        "whole": bitfields.pack(Whole(rows.start, spec.out_rows - 1), 1)[0],
    }
    for axis, steps, origin in (("col", across, 0), ("row", down, rows.start)):
        words[f"{axis}_start"] = (steps.start - (origin << WEIGHT_BITS)) % 2**32
        words[f"{axis}_step"] = steps.step
        remainders = Remainders(steps.start_remainder, steps.step_remainder)
        words[f"{axis}_remainders"] = bitfields.pack(remainders, 1)[0]
    source = range(rows.start * spec.row_bytes, rows.stop * spec.row_bytes)
    result = range(made.start * spec.out_row_bytes, made.stop * spec.out_row_bytes)
    return Band(rows, source, result, tuple((REGISTERS[name], words[name]) for name in words))
