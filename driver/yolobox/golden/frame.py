"""A whole frame, from any heads to detections, written plainly in float64."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..spec import Array
from ..spec.codings import Finished
from ..spec.frame import FrameSpec, Rows
from ..spec.levels import Level, Part
from . import definition
from .selection import select


def detect(tensors: Sequence[Array], sizes: Array, spec: FrameSpec) -> list[Rows]:
    """What a prepared frame gives. The scores are float64."""
    images = []
    for boxes, scores, size in zip(*dense(tensors, sizes, spec), sizes.tolist(), strict=True):
        fit, in_photo = spec.fit(*size), spec.to_photo(boxes, *size)
        compared = in_photo if spec.selection.in_photo else boxes
        row, class_id, score = select(compared, scores, spec.selection, (fit.width, fit.height))
        images.append(Rows(in_photo[row], score, class_id, row))
    return images


def dense(tensors: Sequence[Array], sizes: Array, spec: FrameSpec) -> tuple[Array, Array]:
    """Every box [N, M, 4], in the pixels that it is decoded in, and every score [N, M, C]."""
    sizes = spec.decode_sizes(sizes)
    with np.errstate(all="ignore"):
        parts = [_level(tensors, level, spec) for level in spec.levels] or [
            definition.yolo_box(x, sizes, head) for x, head in zip(tensors, spec.heads, strict=True)
        ]
    boxes, scores = (np.concatenate(each, 1) for each in zip(*parts, strict=True))
    return boxes, scores


def _level(tensors: Sequence[Array], level: Level, spec: FrameSpec) -> tuple[Array, Array]:
    def values(part: Part) -> Array:
        tensor = spec.tensors[part.tensor]
        elements = tensor.by_cell(tensors[part.tensor])[:, level.span, part.channels]
        return tensor.values(elements).astype(np.float64)

    def probability(part: Part) -> Array:
        return values(part) if level.activated else 1 / (1 + np.exp(-values(part)))

    cells = level.position(np.arange(level.cells))
    boxes = np.stack([level.coding.corners(x, cells, level.stride) for x in values(level.box)])
    scores = probability(level.classes)
    if isinstance(level.coding, Finished):
        return boxes, np.where(
            scores[..., 1:] == np.arange(spec.class_num), scores[..., :1], np.nan
        )
    return boxes, scores * probability(level.objectness) if level.objectness else scores
