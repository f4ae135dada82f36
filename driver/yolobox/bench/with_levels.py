"""Heads without anchors in NumPy, with OpenCV's NMS, as a careful user writes it.

It compares raw bytes with a cut-off, and takes the softmax only of the cells that pass. All that
does not depend on the values is worked out before the first call.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import cv2
import numpy as np

from ..detections import Detections
from ..spec import Array
from ..spec.codings import Distances, Finished
from ..spec.levels import Level, Part
from .work import Cells, Contender, UnsupportedError

_SIDES = np.array([[-1], [1]], np.float32)


def contender(work: Cells) -> Contender:
    if not work.spec.levels or work.spec.selection.max_candidates < work.spec.boxes:
        raise UnsupportedError("it is written for heads without anchors, and for exports")
    detectors = [_detector(work, image) for image in range(len(work.sizes))]
    return Contender(lambda: [detect() for detect in detectors])


def _detector(work: Cells, image: int) -> Callable[[], Detections]:
    spec, selection = work.spec, work.spec.selection
    levels = [_Level(work, level, image) for level in spec.levels]
    height, width = work.sizes[image].tolist()
    fit, apart = spec.fit(height, width), np.float32(4 * max(spec.input_size or ()))
    origin, gain, limit = np.tile([(fit.left, fit.top), fit.gain, (width, height)], 2).astype("f4")
    limit -= selection.rules == "paddle"
    most = selection.keep_top_k if selection.keep_top_k >= 0 else None

    def detect() -> Detections:
        parts = [level.candidates() for level in levels]
        boxes, scores, class_id = (
            map(np.concatenate, zip(*parts, strict=True)) if len(parts) > 1 else parts[0]
        )
        if selection.nms == "none":
            kept = np.argsort(-scores, kind="stable")[: selection.max_candidates][:most]
        else:
            rects = boxes + (class_id * apart)[:, None]
            rects[:, 2:] -= rects[:, :2]
            stay = cv2.dnn.NMSBoxes(
                rects, scores.tolist(), 0, selection.nms_threshold, 1, selection.max_candidates
            )
            kept = np.asarray(stay, int).ravel()[:most]
        moved = (boxes[kept] - origin) * gain
        if spec.clip:
            moved = np.minimum(np.maximum(moved, 0), limit)
        return Detections(moved, scores[kept], class_id[kept])

    return detect


class _Level:
    """One level of one image."""

    def __init__(self, work: Cells, level: Level, image: int) -> None:
        self.level, self.tensors, self.selection = level, work.spec.tensors, work.spec.selection
        self.is_finished = isinstance(level.coding, Finished)
        self.gate = level.objectness or (
            level.classes._replace(width=1) if self.is_finished else level.classes
        )
        self.views = {
            part: self.tensors[part.tensor].by_cell(work.taken[part.tensor])[
                image, level.span, part.channels
            ]
            for part in (level.box, level.classes, self.gate)
        }
        raw, tensor = self.views[self.gate], self.tensors[self.gate.tensor]
        self.points = level.position(np.arange(len(raw))).astype(np.float32)
        threshold = self.selection.score_threshold
        self.cutoff = threshold if level.activated else math.log(threshold / (1 - threshold))
        if tensor.input_scale is not None:
            cutoff = math.floor(self.cutoff / tensor.input_scale) + tensor.zero_point
            self.cutoff = min(max(cutoff, np.iinfo(raw.dtype).min), np.iinfo(raw.dtype).max)

    def candidates(self) -> tuple[Array, Array, Array]:
        """The boxes, scores and classes."""
        level, threshold, cell = self.level, self.selection.score_threshold, self._passing()
        raw = self.views[level.classes][cell]
        if self.is_finished:
            scores, class_id = raw[:, 0], raw[:, 1].astype(int)
        elif self.selection.multi_label:
            rows, class_id = np.indices(raw.shape).reshape(2, -1)
            scores, cell = raw.ravel(), cell[rows]
        else:
            scores, class_id = raw.max(1), raw.argmax(1)
        scores = self._probabilities(level.classes, scores)
        if level.objectness:
            scores = scores * self._probabilities(self.gate, self.views[self.gate][cell, 0])
        if not (passes := scores > threshold).all():
            cell, scores, class_id = cell[passes], scores[passes], class_id[passes]
        return self._corners(cell), scores, class_id

    def _passing(self) -> Array:
        raw = self.views[self.gate]
        if not self.tensors[self.gate.tensor].channels_last:
            return np.nonzero((raw >= self.cutoff).any(1))[0]
        passes = np.ascontiguousarray(raw) >= self.cutoff  # NumPy is quickest on one long row.
        return np.unique(passes.ravel().nonzero()[0] // self.gate.width)

    def _probabilities(self, part: Part, raw: Array) -> Array:
        values = self.tensors[part.tensor].values(raw)
        return values if self.level.activated else 1 / (1 + np.exp(-values))

    def _corners(self, cell: Array) -> Array:
        box, coding, stride = self.level.box, self.level.coding, self.level.stride
        values = self.tensors[box.tensor].values(self.views[box][cell])
        if not isinstance(coding, Distances) or coding.bins == 1 or coding.clip:
            return coding.corners(values, self.points[cell], stride)
        bins = values.reshape(-1, coding.bins)
        weights = np.exp(bins - bins.max(1, keepdims=True))
        reach = weights @ np.arange(coding.bins, dtype=np.float32) / weights.sum(1)
        point = self.points[cell, None] + coding.cell_offset
        boxes: Array = ((point + reach.reshape(-1, 2, 2) * _SIDES) * stride).reshape(-1, 4)
        return boxes
