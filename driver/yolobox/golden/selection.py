"""The steps of `spec.selection.Selection`, written plainly in float64, for one image."""

from __future__ import annotations

import numpy as np

from ..spec import Array
from ..spec.selection import Selection


def select(
    boxes: Array, scores: Array, selection: Selection, window: tuple[float, float] = (1, 1)
) -> tuple[Array, Array, Array]:
    """The row, class and score of each detection, from boxes [M, 4] and scores [M, C].

    `window` is the photo's width and height in the boxes' pixels, since Darknet measures the
    distance between two boxes in shares of those.
    """
    thresholds = np.array(selection.class_thresholds or selection.score_threshold)
    passing = scores > thresholds
    if not selection.multi_label:
        best = np.where(np.isnan(scores), -np.inf, scores).argmax(1)
        passing &= np.arange(scores.shape[1]) == best[:, None]
    row, class_id = np.nonzero(passing)
    score = scores[row, class_id].astype(np.float64)

    def ranked(which: Array) -> Array:
        ties = (row, class_id) if selection.rules == "paddle" else (class_id, row)
        order: Array = which[np.lexsort([key[which] for key in (*ties, -score)])]
        return order

    order = _first(ranked(np.arange(len(row))), selection.max_candidates)
    group = class_id[order] * (not selection.agnostic)
    kept = [order[:0]]
    with np.errstate(all="ignore"):
        for each in np.unique(group):
            members = _first(order[group == each], selection.nms_top_k)
            own = boxes[row[members]].astype(np.float64)
            if selection.nms == "matrix":
                score[members] *= _decay(own, selection)
                members = members[score[members] > selection.post_threshold]
            elif selection.nms != "none":
                members = members[_greedy(own, selection, window)]
            kept.append(members)
    final = _first(ranked(np.concatenate(kept)), selection.keep_top_k)
    return row[final], class_id[final], score[final]


def _first(ranked: Array, count: int) -> Array:
    return ranked if count < 0 else ranked[:count]


def _greedy(boxes: Array, selection: Selection, window: tuple[float, float]) -> Array:
    """Which of the ranked boxes stay."""
    stays = np.ones(len(boxes), bool)
    for index, box in enumerate(boxes):
        if stays[index]:
            later = boxes[index + 1 :]
            overlap = _iou(later, box, selection)
            if selection.nms == "darknet" and selection.diou_beta is not None:
                overlap -= remoteness(later / (window * 2), box / (window * 2), selection.diou_beta)
            if selection.in_photo:
                stays[index + 1 :] &= overlap <= selection.nms_threshold
            else:
                stays[index + 1 :] &= ~(overlap > selection.nms_threshold)
    return stays


def _decay(boxes: Array, selection: Selection) -> Array:
    """Matrix NMS's factor for each of the ranked boxes."""
    largest, least = np.zeros(len(boxes)), np.ones(len(boxes))
    for index, box in enumerate(boxes):
        later = slice(index + 1, None)
        iou = _iou(boxes[later], box, selection)
        if selection.use_gaussian:
            factor = np.exp((largest[index] ** 2 - iou**2) * selection.gaussian_sigma)
        else:
            factor = (1 - iou) / (1 - largest[index])
        least[later], largest[later] = np.fmin(least[later], factor), np.fmax(largest[later], iou)
    return least


def _iou(boxes: Array, box: Array, selection: Selection) -> Array:
    edge = 0 if selection.normalized else 1
    sides = np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2]) + edge
    if selection.in_photo:  # Paddle asks only whether the boxes lie apart.
        apart = ((box[:2] > boxes[:, 2:]) | (box[2:] < boxes[:, :2])).any(1)
    else:
        apart = (sides < 0).any(1)
    shared = sides.prod(1)
    return np.where(apart, 0, shared / (_area(boxes, edge) + _area(box, edge) - shared))


def _area(boxes: Array, edge: int) -> Array:
    sides = boxes[..., 2:] - boxes[..., :2]
    return np.where((sides < 0).any(-1), 0, (sides + edge).prod(-1))


def remoteness(boxes: Array, box: Array, beta: float) -> Array:
    """The squared distance of the centres over the squared diagonal around both, to a power."""
    around = np.maximum(boxes[:, 2:], box[2:]) - np.minimum(boxes[:, :2], box[:2])
    between = (boxes[:, :2] + boxes[:, 2:] - box[:2] - box[2:]) / 2
    diagonal = np.square(around).sum(1)
    return np.where(diagonal == 0, 0, (np.square(between).sum(1) / diagonal) ** beta)
