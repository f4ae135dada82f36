"""From a ResizeSpec to the resize kernel's jobs: their bands of rows, registers and tables."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..errors import DeviceError
from ..spec.resize import ResizeSpec
from . import bitfields
from .control import TRAILER
from .resize import LOAD_LOOKUP, REGISTERS, WEIGHT_BITS, Option, Remainders, Whole
from .resize_taps import Walk, row_taps, walk


class Band(NamedTuple):
    """The rows of the result that one job makes, and the rows of the image that it is sent."""

    source: range
    target: range

    @classmethod
    def whole(cls, spec: ResizeSpec) -> Band:
        return cls(range(spec.rows), range(spec.out_rows))


class Room(NamedTuple):
    """What one of a job's two buffers allows."""

    nbytes: int
    step: int = 1  # a band starts at a multiple of this row


class Settings(NamedTuple):
    """All that the chip must hold for a band."""

    sizes: Mapping[str, int]  # by register
    tables: Mapping[int, bytes]  # by their bit in `load`, in the order of a packet

    def writes(self, load: int, source_bytes: int) -> list[tuple[int, int]]:
        """The (offset, word) pairs of a job: one that loads these tables, or with 0 the band's."""
        values = {"load": int(load), "source_bytes": source_bytes, **self.sizes}
        return [(REGISTERS[name], value) for name, value in values.items()]


def packet_bytes(pixel_bytes: int, bus_bytes: int) -> int:
    """The length of an output packet: the pixels, zeros up to a whole beat, and the trailer."""
    return pixel_bytes + -pixel_bytes % bus_bytes + TRAILER.itemsize


def bands(spec: ResizeSpec, source: Room, target: Room, bus_bytes: int) -> list[Band]:
    """Bands that cover the result, each as large as its buffers allow."""
    if spec.nbytes <= source.nbytes and packet_bytes(spec.out_nbytes, bus_bytes) <= target.nbytes:
        return [Band.whole(spec)]
    taps = row_taps(spec.rows, spec.out_rows)
    most = (target.nbytes - TRAILER.itemsize) // bus_bytes * bus_bytes // spec.out_row_bytes
    found, start = [], 0
    while start < spec.out_rows:
        first = int(taps.first[start]) // source.step * source.step
        reached = np.searchsorted(taps.second, first + source.nbytes // spec.row_bytes)
        stop = min(int(reached), start + most)
        if stop < spec.out_rows:
            stop -= stop % target.step
        if stop <= start:
            raise DeviceError(
                f"cannot resize {spec.cols}x{spec.rows} to {spec.out_cols}x{spec.out_rows} "
                f"in transfers of {min(source.nbytes, target.nbytes):,} bytes: "
                "the overlay's DMA needs a wider length register"
            )
        found.append(Band(range(first, int(taps.second[stop - 1]) + 1), range(start, stop)))
        start = stop
    return found


@functools.lru_cache(maxsize=32)
def settings(spec: ResizeSpec, band: Band) -> Settings:
    """The registers and tables of one band."""
    down = walk(spec.rows, spec.out_rows, band.target.start)
    down = down._replace(start=down.start - (band.source.start << WEIGHT_BITS))
    sizes = {
        **size_registers(spec, band),
        **_walk_registers("col", walk(spec.cols, spec.out_cols)),
        **_walk_registers("row", down),
        "whole": bitfields.pack(Whole(band.source.start, spec.out_rows - 1), 1)[0],
    }
    return Settings(sizes, {} if spec.levels is None else {LOAD_LOOKUP: level_words(spec.levels)})


def size_registers(spec: ResizeSpec, band: Band) -> dict[str, int]:
    return {
        "row_bytes": spec.row_bytes,
        "source_rows": len(band.source),
        "target_cols": spec.out_cols,
        "target_rows": len(band.target),
        "channels": spec.channels,
        "options": Option.SWAP * spec.swap_rb + Option.MAP * (spec.levels is not None),
    }


def level_words(levels: bytes) -> bytes:
    """A word for each of the 256 values, with a byte a channel."""
    words = np.zeros((256, 4), np.uint8)
    words[:, : len(levels) // 256] = np.frombuffer(levels, np.uint8).reshape(256, -1)
    return words.tobytes()


def _walk_registers(axis: str, steps: Walk) -> dict[str, int]:
    return {
        f"{axis}_start": steps.start % 2**32,
        f"{axis}_step": steps.step,
        f"{axis}_remainders": bitfields.pack(
            Remainders(steps.start_remainder, steps.step_remainder), 1
        )[0],
    }
