"""Heads without anchors in NumPy, with OpenCV's NMS, as a careful user writes it.

It compares raw bytes with a cut-off, and takes the softmax only of the cells that pass.
"""

from __future__ import annotations

import math

import cv2
import numpy as np

from ..detections import Detections
from ..spec import Array
from ..spec.codings import Distances, Finished
from ..spec.levels import Level, Part
from .work import Cells, Contender, UnsupportedError


def contender(work: Cells) -> Contender:
    if not work.spec.levels or work.spec.selection.max_candidates < work.spec.boxes:
        raise UnsupportedError("it is written for heads without anchors, and for exports")
    return Contender(lambda: [_detect(work, image) for image in range(len(work.sizes))])


def _detect(work: Cells, image: int) -> Detections:
    spec, selection = work.spec, work.spec.selection
    parts = [_candidates(work, level, image) for level in spec.levels]
    boxes, scores, class_id = map(np.concatenate, zip(*parts, strict=True))
    kept = np.argsort(-scores, kind="stable")[: selection.max_candidates]
    if selection.nms != "none":
        rects = boxes[kept] + 4.0 * max(spec.input_size or ()) * class_id[kept, None]
        rects[:, 2:] -= rects[:, :2]
        stay = cv2.dnn.NMSBoxes(rects.tolist(), scores[kept].tolist(), 0, selection.nms_threshold)
        kept = kept[np.array(stay, int).ravel()]
    kept = kept[: selection.keep_top_k if selection.keep_top_k >= 0 else None]
    return Detections(spec.to_photo(boxes[kept], *work.sizes[image]), scores[kept], class_id[kept])


def _candidates(work: Cells, level: Level, image: int) -> tuple[Array, Array, Array]:
    """The boxes, scores and classes of one level."""
    threshold = work.spec.selection.score_threshold

    def elements(part: Part) -> Array:
        cells = work.spec.tensors[part.tensor].by_cell(work.taken[part.tensor])
        return cells[image, level.span, part.channels]

    def values(part: Part, cell: Array) -> Array:
        return work.spec.tensors[part.tensor].values(elements(part)[cell])

    def probabilities(part: Part, cell: Array) -> Array:
        return values(part, cell) if level.activated else 1 / (1 + np.exp(-values(part, cell)))

    is_finished = isinstance(level.coding, Finished)
    gate = level.objectness or (level.classes._replace(width=1) if is_finished else level.classes)
    raw, tensor = elements(gate), work.spec.tensors[gate.tensor]
    cutoff: float = threshold if level.activated else math.log(threshold / (1 - threshold))
    if tensor.input_scale is not None:
        cutoff = math.floor(cutoff / tensor.input_scale) + tensor.zero_point
        cutoff = min(max(cutoff, np.iinfo(raw.dtype).min), np.iinfo(raw.dtype).max)
    if tensor.channels_last:
        cell = np.unique(np.flatnonzero(raw >= cutoff) // gate.width)
    else:
        cell = np.flatnonzero(raw.max(1) >= cutoff)

    scores = probabilities(level.classes, cell)
    if is_finished:
        (which,) = np.nonzero(scores[:, 0] > threshold)
        return values(level.box, cell[which]), scores[which, 0], scores[which, 1].astype(int)
    if level.objectness:
        scores = scores * probabilities(level.objectness, cell)
    if work.spec.selection.multi_label:
        which, class_id = np.nonzero(scores > threshold)
    else:
        (which,) = np.nonzero(scores.max(1, initial=0) > threshold)
        class_id = scores[which].argmax(1)
    boxes = _corners(values(level.box, cell), level, cell)
    return boxes[which], scores[which, class_id], class_id


def _corners(values: Array, level: Level, cell: Array) -> Array:
    coding = level.coding
    if not isinstance(coding, Distances) or coding.bins == 1 or coding.clip:
        return coding.corners(values, level.position(cell), level.stride)
    bins = values.reshape(-1, coding.bins)
    weights = np.exp(bins - bins.max(1, keepdims=True))
    reach = (weights @ np.arange(coding.bins, dtype=np.float32) / weights.sum(1)).reshape(-1, 2, 2)
    point = level.position(cell)[:, None] + coding.cell_offset
    boxes: Array = ((point + reach * [[-1], [1]]) * level.stride).reshape(-1, 4)
    return boxes
