"""Paddle's yolo_box, written plainly in float64. Only its sigmoid and confidence are rounded."""

from __future__ import annotations

import numpy as np

from ..spec import BOX_FIELDS, Array, HeadSpec
from ..spec.head import dequantised
from ..spec.sigmoid import sigmoid


def logits(x: Array, spec: HeadSpec) -> Array:
    """The float32 values that a tensor stands for."""
    return dequantised(x, spec.input_scale, spec.zero_point)


def probability(t: Array, spec: HeadSpec) -> Array:
    """The sigmoid of logits, unless the network has applied it."""
    return t.astype(np.float64) if spec.activated else sigmoid(t)


def confidence(x: Array, spec: HeadSpec) -> Array:
    """Each cell's confidence, [N, S, H, W]."""
    fields, iou = spec.split(x)
    conf = probability(logits(fields[:, :, BOX_FIELDS], spec), spec)
    if iou is None:
        return conf
    factor = spec.iou_aware_factor
    mixed: Array = conf ** (1 - factor) * probability(logits(iou, spec), spec) ** factor
    return mixed.astype(np.float32).astype(np.float64)


def yolo_box(x: Array, sizes: Array, spec: HeadSpec) -> tuple[Array, Array]:
    """Boxes [N, S*H*W, 4] and scores [N, S*H*W, C], as float64."""
    with np.errstate(over="ignore", under="ignore", invalid="ignore"):
        t, _ = spec.split(logits(x, spec))
        conf = confidence(x, spec)[:, :, None]
        x0, x1 = _corners(t, 0, sizes[:, 1], spec)
        y0, y1 = _corners(t, 1, sizes[:, 0], spec)
        dropped = conf < spec.conf_thresh  # false for NaN, which Paddle keeps
        boxes = np.where(dropped, 0.0, np.stack([x0, y0, x1, y1], axis=2))
        scores = np.where(dropped, 0.0, conf * probability(t[:, :, BOX_FIELDS + 1 :], spec))
    return _rows(boxes, spec), _rows(scores, spec)


def _corners(t: Array, axis: int, image_side: Array, spec: HeadSpec) -> tuple[Array, Array]:
    """The low and the high edge of every box along x (axis 0) or y (axis 1)."""
    position = np.arange(spec.cols) if axis == 0 else np.arange(spec.rows)[:, None]
    side = image_side.astype(np.float64).reshape(-1, 1, 1, 1)
    cell = side / len(position)
    anchor = np.array(spec.anchors, np.float64)[:, axis, None, None]
    t_size = t[:, :, 2 + axis]
    if spec.square_wh:
        growth = (2 * probability(t_size, spec)) ** 2
    else:
        growth = np.exp(t_size.astype(np.float64))
    scale = spec.scale_x_y
    centre = (position + probability(t[:, :, axis], spec) * scale - (scale - 1) / 2) * cell
    half = growth * anchor * cell / spec.downsample_ratio / 2
    low, high = centre - half, centre + half
    if spec.clip_bbox:  # one side only, and a NaN becomes the border
        return np.where(low > 0, low, 0.0), np.where(high < side - 1, high, side - 1)
    return low, high


def _rows(planes: Array, spec: HeadSpec) -> Array:
    return planes.transpose(0, 1, 3, 4, 2).reshape(spec.images, spec.boxes, planes.shape[2])
