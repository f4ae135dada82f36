"""The jobs of a resize kernel of interface version 1, which holds its taps in tables.

Users keep the overlays that they have built. See "Version 1" in docs/resize.md.
"""

from __future__ import annotations

import enum
import functools

import numpy as np

from ..spec import Array
from ..spec.resize import ResizeSpec
from .resize_jobs import Band, Settings, level_words, size_registers
from .resize_taps import column_taps, row_taps


class Table(enum.IntFlag):
    """The bits of `load`. A packet holds its tables in this order, as 32-bit words."""

    COLUMNS = 1
    ROWS = 2
    MARKS = 4  # a bit for each source row: whether a tap reads it
    LEVELS = 8


@functools.lru_cache(maxsize=32)
def settings(spec: ResizeSpec, band: Band) -> Settings:
    """The registers and tables of one band."""
    columns = column_taps(spec.cols, spec.out_cols)
    rows = row_taps(spec.rows, spec.out_rows)
    part = slice(band.target.start, band.target.stop)
    top, bottom = rows.first[part] - band.source.start, rows.second[part] - band.source.start
    marks = np.zeros(len(band.source) + -len(band.source) % 32, bool)
    marks[top] = marks[bottom] = True
    column_words = columns.first * spec.channels | columns.second_weight << 14
    row_words = top | rows.second_weight[part] << 12 | _row_flags(top, bottom) << 24
    tables: dict[int, bytes] = {
        Table.COLUMNS: column_words.astype("<u4").tobytes(),
        Table.ROWS: row_words.astype("<u4").tobytes(),
        Table.MARKS: np.packbits(marks, bitorder="little").tobytes(),
    }
    if spec.levels is not None:
        tables[Table.LEVELS] = level_words(spec.levels)
    return Settings(size_registers(spec, band), tables)


def _row_flags(top: Array, bottom: Array) -> Array:
    """Bit 0: both rows are the same. Bits 1, 2: no earlier tap read its even row, its odd row."""
    read_before = np.concatenate([[-1], bottom[:-1]])
    upper, lower = (np.where(row > read_before, 2 << row % 2, 0) for row in (top, bottom))
    flags: Array = (top == bottom) | upper | lower
    return flags
