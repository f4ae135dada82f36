"""Heads without anchors in NumPy, for an install that had no compiler.

Scores are worked out only for the cells whose largest element can pass, and boxes only for the
candidates that NMS looks at.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from ..spec import BOX_FIELDS, Array
from ..spec.codings import Finished
from ..spec.frame import FrameSpec, Rows
from ..spec.levels import Level, Part
from .numpy_nms import choose, passes


def detect(tensors: Sequence[Array], sizes: Array, spec: FrameSpec) -> list[Rows]:
    """As `backend.Frame`."""
    by_cell = [tensor.by_cell(x) for tensor, x in zip(spec.tensors, tensors, strict=True)]
    with np.errstate(all="ignore"):
        return [
            _Image([x[image] for x in by_cell], spec).detect(photo)
            for image, photo in enumerate(sizes.tolist())
        ]


class _Image:
    """One image's tensors, each as [cells, channels]."""

    def __init__(self, tensors: Sequence[Array], spec: FrameSpec) -> None:
        self._tensors, self._spec = tensors, spec
        self._first_rows = np.cumsum([0, *(level.cells for level in spec.levels)])

    def detect(self, photo: tuple[int, int]) -> Rows:
        parts = []
        for level, first_row in zip(self._spec.levels, self._first_rows, strict=False):
            cell, class_id, score = self._candidates(level)
            keep = passes(class_id, score, self._spec.selection)
            parts.append((cell[keep] + first_row, class_id[keep], score[keep]))
        columns = map(np.concatenate, zip(*parts, strict=True))
        row, class_id, score = map(np.asarray, columns, (np.int64, np.int32, np.float32))
        return choose(row, class_id, score, functools.partial(self._boxes, row), photo, self._spec)

    def _candidates(self, level: Level) -> tuple[Array, Array, Array]:
        """The cells, classes and float64 scores of the pairs that may pass."""
        selection, elements = self._spec.selection, self._elements(level, level.classes)
        if isinstance(level.coding, Finished):
            score, number = self._probabilities(level, level.classes, elements).T
            cells = np.flatnonzero(np.isin(number, range(self._spec.class_num)))
            return cells, number[cells].astype(int), score[cells]
        weight = np.ones(level.cells)
        if part := level.objectness:
            weight = self._probabilities(level, part, self._elements(level, part)[:, 0])
        most = self._probabilities(level, level.classes, np.fmax.reduce(elements, 1))
        cells = np.flatnonzero((weight * most > selection.score_threshold) | (weight < 0))
        scores = weight[cells, None] * self._probabilities(level, level.classes, elements[cells])
        if selection.multi_label:
            which, class_id = np.nonzero(scores > selection.score_threshold)
        else:
            which, class_id = np.arange(len(cells)), np.fmax(scores, -np.inf).argmax(1)
        return cells[which], class_id, scores[which, class_id]

    def _boxes(self, rows: Array, which: Array) -> Array:
        boxes, rows = np.empty((len(which), BOX_FIELDS), np.float32), rows[which]
        for level, first_row in zip(self._spec.levels, self._first_rows, strict=False):
            own = (rows >= first_row) & (rows < first_row + level.cells)
            cells = rows[own] - first_row
            values = self._values(level.box, self._elements(level, level.box)[cells])
            boxes[own] = level.coding.corners(values, level.position(cells), level.stride)
        return boxes

    def _elements(self, level: Level, part: Part) -> Array:
        return self._tensors[part.tensor][level.span, part.channels]

    def _values(self, part: Part, elements: Array) -> Array:
        return self._spec.tensors[part.tensor].values(elements).astype(np.float64)

    def _probabilities(self, level: Level, part: Part, elements: Array) -> Array:
        values = self._values(part, elements)
        return values if level.activated else 1 / (1 + np.exp(-values))
