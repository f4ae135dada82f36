"""Joined YOLOX heads, which the kernel decodes as heads with one anchor and `linear_xy`."""

from __future__ import annotations

import dataclasses

from ..spec import BOX_FIELDS, HeadSpec, Layout
from ..spec.codings import GridOffsets
from ..spec.frame import FrameSpec
from ..spec.levels import Level, Part, TensorSpec
from .settings import fixed_log2, head_settings
from .yolo_box import GRID_CELLS, SLOTS, HeadSettings

_MOST_REACH = 4  # A centre lies at most this many image sides from its cell.


def obstacle(spec: FrameSpec) -> str | None:
    """Why the kernel cannot decode the frame's levels in this way, or None if it can."""
    if len(spec.levels) != len(spec.tensors) or not all(
        _is_joined(level, x, number)
        for number, (level, x) in enumerate(zip(spec.levels, spec.tensors, strict=True))
    ):
        return "the chip takes a YOLOX level as one tensor: box, objectness and classes, no more"
    if any(x.input_scale is None or not x.channels_last for x in spec.tensors):
        return "the chip takes YOLOX heads as int8 or uint8, in NHWC"
    if any(level.activated for level in spec.levels):
        return "the chip takes logits, and these heads are activated"
    if len(spec.levels) > SLOTS or any(level.cells > GRID_CELLS for level in spec.levels):
        return f"the chip takes {SLOTS} levels of {GRID_CELLS} cells"
    for level, x in zip(spec.levels, spec.tensors, strict=True):
        steps = 128 + abs(x.zero_point - 128 * (x.dtype.kind == "u"))
        if steps * (x.input_scale or 0) > _MOST_REACH * min(_span(spec, level)):
            return f"an offset could reach further than {_MOST_REACH} times the input's side"
    return None


def slots(spec: FrameSpec) -> list[HeadSettings]:
    """The settings of each tensor of a frame with no `obstacle`. The image size is the input's."""
    return [_settings(spec, level, x) for level, x in zip(spec.levels, spec.tensors, strict=True)]


def _is_joined(level: Level, x: TensorSpec, number: int) -> bool:
    parts = (
        Part(number, 0, BOX_FIELDS),
        Part(number, BOX_FIELDS, 1),
        Part(number, BOX_FIELDS + 1, x.channels - BOX_FIELDS - 1),
    )
    found = (level.box, level.objectness, level.classes)
    return isinstance(level.coding, GridOffsets) and found == parts and level.cells == x.cells


def _span(spec: FrameSpec, level: Level) -> tuple[float, float]:
    """The input's width and height in cells."""
    assert spec.input_size is not None
    return spec.input_size[0] / level.stride, spec.input_size[1] / level.stride


def _settings(spec: FrameSpec, level: Level, x: TensorSpec) -> HeadSettings:
    assert x.input_scale is not None
    head = HeadSpec(
        images=x.images,
        rows=level.rows,
        cols=level.cols,
        anchors=((1, 1),),
        class_num=level.classes.width,
        conf_thresh=0.0,
        downsample_ratio=1,
        clip_bbox=False,
        layout=Layout.NHWC,
        input_scale=x.input_scale,
        zero_point=x.zero_point,
        unsigned=x.dtype.kind == "u",
    )
    wanted, span = spec.selection, _span(spec, level)
    settings = head_settings(head, wanted.score_threshold, None, not wanted.multi_label, span)
    reach_x, reach_y = (fixed_log2(256 * x.input_scale / cells) for cells in span)
    slot = dataclasses.replace(settings.slot, linear_xy=True, reach_x=reach_x, reach_y=reach_y)
    return HeadSettings(slot, settings.anchors)
