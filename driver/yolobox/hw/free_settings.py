"""From a frame's levels to the slots of the anchor-free front end."""

from __future__ import annotations

import math

import numpy as np

from ..spec.codings import Distances
from ..spec.frame import FrameSpec
from ..spec.levels import Level, TensorSpec
from . import class_filter, free
from .cutoff import least_passing_keys, zero_key
from .free import FreeSettings, FreeSlot
from .yolo_box import SLOTS

_LARGEST_SCALE = 8.0  # `score_gain` holds no more.
_LARGEST_REACH = 2**24 - 1


def obstacle(spec: FrameSpec) -> str | None:
    """Why the front end cannot take this frame's levels, if it cannot."""
    if any(len(x.grid) != 2 for x in spec.tensors):
        return "an export is decoded already"
    if any(x.input_scale is None or not x.channels_last for x in spec.tensors):
        return "the fabric takes anchor-free heads as int8 or uint8 in NHWC"
    if len(spec.tensors) > SLOTS:
        return f"the chip holds the settings of {SLOTS} tensors"
    for level in spec.levels:
        own = [spec.tensors[part.tensor] for part in (level.classes, level.box)]
        if not isinstance(level.coding, Distances) or level.objectness:
            return "the fabric takes distances only without objectness"
        if level.activated:
            return "the fabric takes logits, not activated heads"
        if level.cells > free.MAX_CELLS or max(x.channels for x in own) > free.MAX_CHANNELS:
            return f"a level has over {free.MAX_CELLS:,} cells or {free.MAX_CHANNELS:,} channels"
        too_far = level.stride > free.MAX_STRIDE or _reach_gain(level, own[1]) > _LARGEST_REACH
        if too_far or (own[0].input_scale or 0) > _LARGEST_SCALE:
            return "a scale or a stride is too large for the fabric's numbers"
    return None


def slots(spec: FrameSpec) -> list[FreeSettings]:
    """The settings of each of the frame's tensors, for one image."""
    rows = class_filter.cutoffs(spec).rows or [range(1)] * len(spec.levels)
    return [
        FreeSettings(_slot(spec, level, index, own))
        for level, own in zip(spec.levels, rows, strict=True)
        for index in dict.fromkeys((level.classes.tensor, level.box.tensor))
    ]


def _slot(spec: FrameSpec, level: Level, index: int, cutoff_rows: range) -> FreeSlot:
    coding, own = level.coding, spec.tensors[index]
    assert isinstance(coding, Distances)
    classes, box = spec.tensors[level.classes.tensor], spec.tensors[level.box.tensor]
    width, height = coding.clip or (0, 0)
    return FreeSlot(
        last_byte=own.cells * own.channels - 1,
        last_cell=level.cells - 1,
        channels=own.channels,
        first_class=level.classes.first,
        classes=level.classes.width if index == level.classes.tensor else 0,
        first_box=level.box.first,
        bins_per_side=coding.bins if index == level.box.tensor else 0,
        is_signed=own.dtype == np.int8,
        multi_label=spec.selection.multi_label,
        cutoff=int(least_passing_keys(classes, np.array(spec.selection.score_threshold))),
        first_cutoff_row=cutoff_rows[0],
        last_cutoff_row=cutoff_rows[-1],
        score_zero=zero_key(classes),
        score_gain=_score_gain(classes.input_scale or 0),
        fine_ratio=_ratio(box.input_scale or 0),
        coarse_ratio=_ratio(16 * (box.input_scale or 0)),
        box_zero=zero_key(box) if coding.bins == 1 else 0,
        reach_gain=_reach_gain(level, box),
        stride=level.stride,
        last_x=(level.cols - 1) * level.stride,
        point=round(coding.cell_offset * level.stride * 2**free.PIXEL_FRACTION),
        clip=coding.clip is not None,
        width=width,
        height=height,
    )


def _score_gain(scale: float) -> int:
    """The mantissa is rounded first, so that levels whose scales differ by a power of two tie."""
    mantissa, exponent = math.frexp(scale / math.log(2))
    return round(math.ldexp(round(mantissa * 2**20), exponent - 20 + free.SCORE_GAIN_FRACTION))


def _ratio(scale: float) -> int:
    one: int = 2**free.RATIO_FRACTION
    return min(round(math.exp(-scale) * one), one - 1)


def _reach_gain(level: Level, box: TensorSpec) -> int:
    unit = 1.0
    if level.box.width == 4:
        unit = (box.input_scale or 0) * 2 ** (free.DISTANCE_FRACTION - free.BYTE_SHIFT)
    return round(math.ldexp(unit * level.stride, free.PIXEL_FRACTION))
