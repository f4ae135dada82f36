"""yolo_box in NumPy, for an install that had no compiler. Only kept cells are decoded."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..golden import definition
from ..hw.cutoff import float_key, objectness_cutoff
from ..spec import BOX_FIELDS, Array, Candidates, HeadSpec
from ..spec.frame import FrameSpec

_BATCH_VALUES = 2**16  # With this many logits at a time, the temporaries stay in the cache.


class _Cells(NamedTuple):
    """Some kept cells of one head, decoded."""

    image: Array
    row: Array
    boxes: Array
    scores: Array


def decode(x: Array, sizes: Array, spec: HeadSpec, planar: bool) -> tuple[Array, Array]:
    """As `backend.Backend.decode`."""
    boxes, scores = (np.zeros(shape, np.float32) for shape in dense_shapes(spec, planar))
    for cells in _kept_cells(x, sizes, spec):
        anchor, cell = np.divmod(cells.row, spec.cells)
        where = (cells.image, anchor, slice(None), cell) if planar else (cells.image, cells.row)
        boxes[where], scores[where] = cells.boxes, cells.scores
    return boxes, scores


def candidates(spec: FrameSpec, tensors: Sequence[Array], sizes: Array) -> Candidates:
    """The entries of the dense result whose score is above the threshold."""
    threshold = np.float32(spec.selection.score_threshold)
    none = _Cells(*np.empty((2, 0), int), *np.empty((2, 0, BOX_FIELDS), np.float32))
    parts, first_row = [_passing(none, threshold, 0)], 0
    source = _all_cells if threshold < 0 else _kept_cells  # A dropped cell's zeros may pass.
    for x, head in zip(tensors, spec.heads, strict=True):
        parts += [_passing(cells, threshold, first_row) for cells in source(x, sizes, head)]
        first_row += head.boxes
    return Candidates(*map(np.concatenate, zip(*parts, strict=True)))


def _passing(cells: _Cells, threshold: np.float32, first_row: int) -> Candidates:
    which, class_id = np.nonzero(cells.scores > threshold)
    return Candidates(
        cells.image[which].astype(np.int32),
        cells.row[which].astype(np.int64) + first_row,
        class_id.astype(np.int32),
        cells.scores[which, class_id],
        cells.boxes[which],
    )


def dense_shapes(spec: HeadSpec, planar: bool) -> list[tuple[int, ...]]:
    """The shapes of the boxes and of the scores."""
    widths = (BOX_FIELDS, spec.class_num)
    if planar:
        return [(spec.images, len(spec.anchors), width, spec.cells) for width in widths]
    return [(spec.images, spec.boxes, width) for width in widths]


def _all_cells(x: Array, sizes: Array, spec: HeadSpec) -> Iterator[_Cells]:
    boxes, scores = decode(x, sizes, spec, planar=False)
    for image in range(spec.images):
        yield _Cells(np.full(spec.boxes, image), np.arange(spec.boxes), boxes[image], scores[image])


def _kept_cells(x: Array, sizes: Array, spec: HeadSpec) -> Iterator[_Cells]:
    fields, iou = spec.split(np.asarray(x))
    with np.errstate(all="ignore"):
        mixed = None if iou is None else definition.confidence(np.asarray(x), spec)
    dropped = (
        fields[:, :, BOX_FIELDS] <= last_dropped(spec)
        if mixed is None
        else mixed < spec.conf_thresh
    )
    kept = np.flatnonzero(~dropped)
    step = _BATCH_VALUES // spec.fields
    for start in range(0, len(kept), step):
        flat = kept[start : start + step]
        image, anchor, row, col = np.unravel_index(flat, dropped.shape)
        with np.errstate(all="ignore"):
            t = definition.logits(fields[image, anchor, :, row, col], spec)
            sigmoids = t if spec.activated else 1 / (1 + np.exp(-t))
            conf = sigmoids[:, BOX_FIELDS] if mixed is None else mixed[image, anchor, row, col]
            scores = sigmoids[:, BOX_FIELDS + 1 :] * conf.astype(np.float32)[:, None]
            growth = np.square(2 * sigmoids[:, 2:4]) if spec.square_wh else np.exp(t[:, 2:4])
            size = growth * np.array(spec.anchors, np.float32)[anchor]
            position = np.stack([col, row], axis=1)
            boxes = _corners(position, sigmoids[:, :2], size, sizes[image, ::-1], spec)
        yield _Cells(image, flat % spec.boxes, boxes, scores)


@functools.lru_cache(maxsize=256)
def last_dropped(spec: HeadSpec) -> np.float32:
    """The largest element that, as an objectness, drops its cell. It is NaN if there is none."""
    if spec.input_scale is not None:
        elements = np.sort(np.arange(256).astype(spec.dtype))
        dropped = definition.probability(definition.logits(elements, spec), spec) < spec.conf_thresh
        return np.float32(elements[dropped][-1] if dropped.any() else np.nan)
    if spec.activated:
        first_kept = float_key(np.array([spec.conf_thresh or -0.0], np.float32).view(np.int32))
    else:
        first_kept = np.array([objectness_cutoff(spec.conf_thresh, None)])
    return np.float32(float_key(first_kept - 1).view(np.float32)[0])


def _corners(position: Array, offset: Array, size: Array, image: Array, spec: HeadSpec) -> Array:
    """Boxes [K, 4], in float32 and in Paddle's order of operations. Each array is [K, (x, y)]."""
    side = image.astype(np.float32)
    grid = np.array([spec.cols, spec.rows], np.float32)
    scale = np.float32(spec.scale_x_y)
    bias = np.float32((spec.scale_x_y - 1) / 2)
    centre = (position.astype(np.float32) + offset * scale - bias) * side / grid
    half = size * side / (grid * np.float32(spec.downsample_ratio)) / 2
    low, high = centre - half, centre + half
    if spec.clip_bbox:  # The clip is one-sided, and a NaN becomes the border.
        low, high = np.fmax(low, 0), np.fmin(high, side - 1)
    return np.concatenate([low, high], axis=1)
