"""The yolo_box kernel's registers, settings and record format. See docs/hardware.md."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .bitfields import bits, pack

INTERFACE_VERSION = 1
PLANE_CELLS = 8192  # cells of an NCHW plane, and IoU values of an image, that the chip holds
GRID_CELLS = 65536  # cells of a head in the other layouts, which need no plane buffer
SLOTS = 16
SLOT_WORDS = 16
SLOT_ANCHORS = 64
JOB_IMAGES = 256
QUEUE_DEPTH = 32  # steps between the two halves of the pipeline

ADDRESS_BITS = 14
REGISTERS = {"first_slot": 0x20, "slot_count": 0x28, "packet_records": 0x30}


class Window(NamedTuple):
    """An array of 32-bit words behind AXI-Lite."""

    offset: int
    words: int


WINDOWS = {
    "slots": Window(0x0400, SLOTS * SLOT_WORDS),
    "image_sizes": Window(0x0800, JOB_IMAGES),  # height << 16 | width
    "anchors_x": Window(0x1000, SLOTS * SLOT_ANCHORS),
    "anchors_y": Window(0x2000, SLOTS * SLOT_ANCHORS),
}

LOG_FRACTION = 17  # fraction bits of every base-2 logarithm
LOG_BITS = 25  # a logarithm's magnitude saturates just below 256
COST_OF_ZERO = 128 << LOG_FRACTION  # a cost is -log2 of a probability; float32 ends here
WEIGHT_FRACTION = 23
POSITION_FRACTION = 23  # fraction bits of a position, in image sides
FLOAT_KEY_STEP = 0.125  # a float32 class logit is sifted as a byte of this scale


@dataclass(frozen=True)
class Slot:
    """One head's settings. The host does all sums that hold for a whole head."""

    int8: int = bits(1, "elements are int8, not float32")
    interleaved: int = bits(1, "a cell's channels lie together: NHWC or NSHWC")
    anchors_inner: int = bits(1, "a position's anchors lie together: NHWC")
    iou_aware: int = bits(1, "IoU channels lead")
    square_wh: int = bits(1, "size grows as sigmoid squared, not as exp")
    clip: int = bits(1, "clip boxes to the image")
    sparse: int = bits(1, "send records, not the dense result")
    sift: int = bits(1, "skip classes that cannot reach the score threshold")
    last_image: int = bits(8, "images - 1")
    last_anchor: int = bits(6, "anchors - 1")
    last_cell: int = bits(16, "rows * cols - 1")
    last_class: int = bits(12, "classes - 1")
    cols: int = bits(13, "cells in a row")
    row_gain: int = bits(29, "ceil(2^28 / cols), which turns a cell into its row")
    first_col: int = bits(12, "column of cell 0 in the whole grid")
    first_row: int = bits(12, "row of cell 0 in the whole grid")
    gain: int = bits(24, "mantissa of log2(e) * input scale")
    gain_shift: int = bits(8, "its shift, from which a float's exponent is taken")
    objectness_cutoff: int = bits(32, "least objectness key of a live cell", signed=True)
    objectness_weight: int = bits(24, "1 - iou_aware_factor")
    confidence_limit: int = bits(LOG_BITS, "a live cell's cost is below this")
    score_limit: int = bits(LOG_BITS, "a passing score's cost is at most this")
    cutoff_gain: int = bits(24, "2^12 / (log2(e) * scale of a class byte)")
    score_threshold: int = bits(32, "a record's score has greater bits than this", signed=True)
    step_x: int = bits(32, "2^32 / whole grid's columns")
    step_y: int = bits(32, "2^32 / whole grid's rows")
    origin_x: int = bits(25, "(1 - scale_x_y) / 2 cells, as a position", signed=True)
    origin_y: int = bits(25, "the same for y", signed=True)
    reach_x: int = bits(LOG_BITS, "log2 of scale_x_y cells, in image sides", signed=True)
    reach_y: int = bits(LOG_BITS, "the same for y", signed=True)


@dataclass(frozen=True)
class HeadSettings:
    """All that the chip holds of one head."""

    slot: Slot
    anchors: tuple[tuple[int, int], ...]  # log2 of half an anchor's sides, in image sides

    def writes(self, index: int) -> list[tuple[int, int]]:
        """The (offset, word) pairs that put this head into slot `index`."""
        words = pack(self.slot, SLOT_WORDS)
        widths, heights = zip(*self.anchors, strict=True)
        return [
            *_fill("slots", index * SLOT_WORDS, words),
            *_fill("anchors_x", index * SLOT_ANCHORS, widths),
            *_fill("anchors_y", index * SLOT_ANCHORS, heights),
        ]


def size_writes(sizes: list[list[int]]) -> list[tuple[int, int]]:
    """The (offset, word) pairs that give a job's images their heights and widths."""
    return _fill("image_sizes", 0, tuple(height << 16 | width for height, width in sizes))


def _fill(window: str, first: int, values: tuple[int, ...]) -> list[tuple[int, int]]:
    start = WINDOWS[window].offset + 4 * first
    return [(start + 4 * i, value & 0xFFFFFFFF) for i, value in enumerate(values)]


BOX_ORDER = [0, 2, 1, 3]
"""A box leaves as x0, x1, y0, y1, so that a 64-bit beat needs one axis. This maps either way."""

RECORD = np.dtype(
    [
        ("score", "<f4"),
        ("class_id", "<u2"),
        ("cell_id", "<u2"),
        ("anchor", "<u2"),
        ("image", "<u2"),
        ("head", "<u4"),  # counted from the job's first slot
        ("box", "<f4", 4),
    ]
)
