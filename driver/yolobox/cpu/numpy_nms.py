"""Both kinds of NMS in NumPy, for an install that had no compiler."""

from __future__ import annotations

import numpy as np

from ..spec import Array, Candidates
from ..spec.fit import undo_letterbox
from ..spec.frame import FrameSpec, Rows
from ..spec.selection import Selection


def finish(found: Candidates, sizes: Array, spec: FrameSpec) -> list[Rows]:
    """As `nms.finish`."""
    if spec.letterbox:
        found = undo_letterbox(found, sizes, spec.letterbox, spec.clip)
    (image, row, class_id, score, box), settings = found, spec.selection
    passing = score > np.float32(settings.score_threshold)
    order = np.flatnonzero(passing & (class_id != settings.background_label))
    order = order[np.lexsort((row[order], -score[order], class_id[order], image[order]))]

    score, stays = score.copy(), np.zeros(len(score), bool)
    changes = np.flatnonzero(np.diff(image[order]) | np.diff(class_id[order])) + 1
    with np.errstate(all="ignore"):
        for group in np.split(order, changes):
            best = _top(group, settings.nms_top_k)
            corners = box[best].T.copy()
            if settings.nms == "matrix":
                score[best] *= _decay(corners, settings)
                stays[best] = score[best] > np.float32(settings.post_threshold)
            else:
                stays[best if settings.nms == "none" else best[_greedy(corners, settings)]] = True

    order = order[stays[order]]
    order = order[np.lexsort((row[order], class_id[order], -score[order], image[order]))]
    each = np.split(order, np.searchsorted(image[order], range(len(sizes))))[1:]
    chosen = (_top(own, settings.keep_top_k) for own in each)
    return [Rows(box[own], score[own], class_id[own], row[own]) for own in chosen]


def _top(ranked: Array, limit: int) -> Array:
    return ranked if limit < 0 else ranked[:limit]


def _greedy(boxes: Array, settings: Selection) -> Array:
    """The positions that stay, among boxes [4, K] sorted by falling score."""
    threshold, eta = np.float32(settings.nms_threshold), np.float32(settings.nms_eta)
    rest = np.arange(boxes.shape[1])
    worst = np.full(boxes.shape[1], -np.inf, np.float32)  # IoU with the kept boxes; a NaN sticks
    kept = []
    while len(rest):
        kept.append(rest[0])
        rest = rest[1:]
        iou = _iou(boxes.take(rest, axis=1), boxes[:, kept[-1]], settings.normalized)
        worst = np.maximum(worst[1:], iou)
        if eta < 1 and threshold > 0.5:
            threshold *= eta
        alive = worst <= threshold  # the threshold never rises, so the others are gone for good
        rest, worst = rest[alive], worst[alive]
    return np.array(kept, np.intp)


def _decay(boxes: Array, settings: Selection) -> Array:
    """Matrix NMS's factor for each of the boxes [4, K], which are sorted by falling score."""
    largest = np.zeros(boxes.shape[1], np.float32)  # IoU with any earlier box
    least = np.full(boxes.shape[1], 0 if settings.use_gaussian else 1, np.float32)
    for j in range(boxes.shape[1] - 1):
        iou = _iou(boxes[:, j + 1 :], boxes[:, j], settings.normalized)
        if settings.use_gaussian:  # the least exponent gives the least factor
            term = (largest[j] * largest[j] - iou * iou) * np.float32(settings.gaussian_sigma)
        else:  # Paddle's constants are doubles here
            term = ((1 - iou.astype(float)) / (1 - np.float64(largest[j]))).astype(np.float32)
        np.fmin(least[j + 1 :], term, out=least[j + 1 :])
        np.fmax(largest[j + 1 :], iou, out=largest[j + 1 :])
    return np.exp(least.astype(np.float64)).astype(np.float32) if settings.use_gaussian else least


def _iou(later: Array, earlier: Array, normalized: bool) -> Array:
    """The IoU of many boxes [4, K] with one. A NaN corner acts as it does in Paddle."""
    edge = np.float32(0 if normalized else 1)
    one = earlier[:, None]
    low = np.where(later[:2] < one[:2], one[:2], later[:2])
    high = np.where(one[2:] < later[2:], one[2:], later[2:])
    width, height = high - low + edge
    shared = width * height
    apart = ((one[:2] > later[2:]) | (one[2:] < later[:2])).any(axis=0)
    return np.where(apart, 0, shared / (_area(later, edge) + _area(one, edge) - shared))


def _area(boxes: Array, edge: np.float32) -> Array:
    width, height = boxes[2:] - boxes[:2] + edge
    return np.where((boxes[2:] < boxes[:2]).any(axis=0), 0, width * height)
