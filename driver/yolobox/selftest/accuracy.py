"""The accuracy table of docs/accuracy.md, as a check of one dense result."""

from __future__ import annotations

import dataclasses

import numpy as np

from ..golden import definition
from ..spec import Array, HeadSpec

_INFINITE = 1e30


def violation(
    got: tuple[Array, Array],
    x: Array,
    sizes: Array,
    spec: HeadSpec,
    expected: tuple[Array, Array] | None = None,
) -> str | None:
    """The first rule that (boxes, scores) break against `expected`, or the float64 definition."""
    expected = expected or definition.yolo_box(x, sizes, spec)
    if [part.shape for part in got] != [part.shape for part in expected]:
        return f"shapes {got[0].shape} and {got[1].shape}"
    boxes, scores, want_boxes, want_scores = (_widen(part) for part in (*got, *expected))

    conf = definition.confidence(x, spec).reshape(spec.images, -1)
    if spec.iou_aware and spec.conf_thresh > 0:  # A cell this close may fall either way.
        close = np.abs(conf - spec.conf_thresh) <= 2e-4 * spec.conf_thresh
        flipped = close & (boxes.any(axis=2) != want_boxes.any(axis=2))
        boxes[flipped], scores[flipped] = want_boxes[flipped], want_scores[flipped]
    dropped = (conf < spec.conf_thresh) & ~want_boxes.any(axis=2)
    if boxes[dropped].any() or scores[dropped].any():
        return "a dropped cell is not zero"

    whole = dataclasses.replace(spec, clip_bbox=False, conf_thresh=0.0)
    unclipped, _ = definition.yolo_box(x, sizes, whole)
    with np.errstate(invalid="ignore"):
        size = np.nan_to_num(np.tile(unclipped[..., 2:] - unclipped[..., :2], 2), posinf=0)
    cell = np.tile(sizes[:, ::-1] / [spec.cols, spec.rows], 2)[:, None]
    return _excess("boxes", boxes, want_boxes, 0.05 + 2e-4 * size + 5e-5 * cell) or _excess(
        "scores", scores, want_scores, 1e-3 * np.abs(want_scores) + 1e-30
    )


def _widen(values: Array) -> Array:
    wide = np.array(values, np.float64)
    return np.where(np.abs(wide) > _INFINITE, np.copysign(np.inf, wide), wide)


def _excess(name: str, got: Array, want: Array, tolerance: Array) -> str | None:
    finite = np.isfinite(want)
    same = np.array_equal(got[~finite], want[~finite], equal_nan=True)
    if not same or not np.isfinite(got[finite]).all():
        return f"{name}: NaN or infinity differ"
    error, want = np.abs(got[finite] - want[finite]), want[finite]
    excess = error / tolerance[finite]
    if not (excess <= 1).all():
        return f"{name}: an error of {excess.max():.3g} times the tolerance"
    floor = 1e-30 * want.size
    if error.sum() > 1e-4 * np.abs(want).sum() + floor:
        return f"{name}: diff1 is above 1e-4"
    if np.linalg.norm(error) > 1e-4 * np.linalg.norm(want) + floor:
        return f"{name}: diff2 is above 1e-4"
    return None
