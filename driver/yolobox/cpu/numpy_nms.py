"""The steps of a `Selection` in NumPy, for an install that had no compiler."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..golden.selection import remoteness
from ..spec import Array, Candidates
from ..spec.frame import FrameSpec, Rows
from ..spec.selection import Selection


def finish(found: Candidates, sizes: Array, spec: FrameSpec) -> list[Rows]:
    """As `nms.finish`."""
    (image, row, class_id, score, box), settings = found, spec.selection
    order = np.flatnonzero(score > np.float32(settings.score_threshold))
    if not settings.multi_label:
        order = order[np.lexsort((class_id[order], -score[order], row[order], image[order]))]
        order = order[np.diff(row[order], prepend=-1) | np.diff(image[order], prepend=-1) != 0]
    order = order[passes(class_id[order], score[order], settings)]
    order = order[image[order].argsort(kind="stable")]
    each = np.split(order, np.searchsorted(image[order], range(len(sizes))))[1:]
    return [
        choose(row[own], class_id[own], score[own], box[own].__getitem__, size, spec)
        for own, size in zip(each, sizes.tolist(), strict=True)
    ]


def passes(class_id: Array, score: Array, settings: Selection) -> Array:
    """Which scores are above the thresholds of their classes."""
    limits = np.array(settings.class_thresholds or settings.score_threshold, np.float32)
    above: Array = score > (limits[class_id] if limits.ndim else limits[None])
    above &= class_id != settings.background_label
    return above


def choose(
    row: Array,
    class_id: Array,
    score: Array,
    boxes_of: Callable[[Array], Array],
    photo: tuple[int, int],
    spec: FrameSpec,
) -> Rows:
    """The detections among one image's candidates. `boxes_of` decodes those at some positions.

    Greedy NMS tries the best few first, and takes more only if it keeps too few of those.
    """
    settings, fit = spec.selection, spec.fit(*photo)
    ties = (row, class_id) if settings.rules == "paddle" else (class_id, row)

    def ranked(which: Array, scores: Array) -> Array:
        order: Array = np.lexsort([*(key[which] for key in ties), -scores])
        return order

    can_stop = settings.nms != "matrix" and settings.keep_top_k >= 0
    depth = max(2 * settings.keep_top_k, 1) if can_stop else len(score)
    while True:
        is_all = depth >= len(score)
        best = np.flatnonzero(score >= (-np.inf if is_all else np.partition(score, -depth)[-depth]))
        best = _top(best[ranked(best, score[best])], settings.max_candidates)
        boxes = spec.to_photo(boxes_of(best), *photo) if settings.in_photo else boxes_of(best)
        groups = class_id[best] * (not settings.agnostic)
        with np.errstate(all="ignore"):
            kept, scores = _suppress(boxes, score[best], groups, settings, (fit.width, fit.height))
        if is_all or len(kept) >= settings.keep_top_k or len(best) == settings.max_candidates:
            break
        depth *= 4
    kept = _top(kept[ranked(best[kept], scores[kept])], settings.keep_top_k)
    xyxy = boxes[kept] if settings.in_photo else spec.to_photo(boxes[kept], *photo)
    return Rows(xyxy, scores[kept], class_id[best[kept]], row[best[kept]])


def _suppress(
    boxes: Array, scores: Array, groups: Array, settings: Selection, window: tuple[int, int]
) -> tuple[Array, Array]:
    """The positions that stay among ranked candidates, and the scores, which it may lower."""
    order, kept = groups.argsort(kind="stable"), []
    for group in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        members = _top(group, settings.nms_top_k)
        if settings.nms == "matrix":
            scores[members] *= _decay(boxes[members].T.copy(), settings)
            members = members[scores[members] > np.float32(settings.post_threshold)]
        elif settings.nms != "none":
            members = members[_greedy(boxes[members].T.copy(), settings, window)]
        kept.append(members)
    return np.concatenate(kept), scores


def _top(ranked: Array, limit: int) -> Array:
    return ranked if limit < 0 else ranked[:limit]


def _greedy(boxes: Array, settings: Selection, window: tuple[int, int]) -> Array:
    """The positions that stay, among boxes [4, K] sorted by falling score."""
    threshold, eta = np.float32(settings.nms_threshold), np.float32(settings.nms_eta)
    rest = np.arange(boxes.shape[1])
    worst = np.full(
        boxes.shape[1], -np.inf, np.float32
    )  # This is the most overlap with a kept box.
    larger = np.maximum if settings.in_photo else np.fmax  # Under Paddle's rules a NaN sticks.
    kept: list[int] = []
    while len(rest) and len(kept) != settings.keep_top_k:
        kept.append(rest[0])
        if not len(rest := rest[1:]):
            break
        later, earlier = boxes.take(rest, axis=1), boxes[:, kept[-1]]
        overlap = _iou(later, earlier, settings)
        if settings.nms == "darknet" and settings.diou_beta is not None:
            overlap = overlap - remoteness(
                later.T / (window * 2), earlier / (window * 2), settings.diou_beta
            )
        worst = larger(worst[1:], overlap)
        if eta < 1 and threshold > 0.5:
            threshold *= eta
        alive = worst <= threshold  # The threshold never rises, so the others are gone for good.
        rest, worst = rest[alive], worst[alive]
    return np.array(kept, np.intp)


def _decay(boxes: Array, settings: Selection) -> Array:
    """Matrix NMS's factor for each of the boxes [4, K], which are sorted by falling score."""
    largest = np.zeros(boxes.shape[1], np.float32)  # This is the IoU with any earlier box.
    least = np.full(boxes.shape[1], 0 if settings.use_gaussian else 1, np.float32)
    for j in range(boxes.shape[1] - 1):
        iou = _iou(boxes[:, j + 1 :], boxes[:, j], settings)
        if settings.use_gaussian:  # The least exponent gives the least factor.
            term = (largest[j] * largest[j] - iou * iou) * np.float32(settings.gaussian_sigma)
        else:  # Paddle's constants are doubles here.
            term = ((1 - iou.astype(float)) / (1 - np.float64(largest[j]))).astype(np.float32)
        np.fmin(least[j + 1 :], term, out=least[j + 1 :])
        np.fmax(largest[j + 1 :], iou, out=largest[j + 1 :])
    return np.exp(least.astype(np.float64)).astype(np.float32) if settings.use_gaussian else least


def _iou(later: Array, earlier: Array, settings: Selection) -> Array:
    """The IoU of many boxes [4, K] with one. A NaN corner acts as it does in Paddle."""
    edge = np.float32(0 if settings.normalized else 1)
    one = earlier[:, None]
    low = np.where(later[:2] < one[:2], one[:2], later[:2])
    high = np.where(one[2:] < later[2:], one[2:], later[2:])
    width, height = high - low + edge
    shared = width * height
    if settings.in_photo:
        apart = ((one[:2] > later[2:]) | (one[2:] < later[:2])).any(axis=0)
    else:
        apart = (width < 0) | (height < 0)
    return np.where(apart, 0, shared / (_area(later, edge) + _area(one, edge) - shared))


def _area(boxes: Array, edge: np.float32) -> Array:
    width, height = boxes[2:] - boxes[:2] + edge
    return np.where((boxes[2:] < boxes[:2]).any(axis=0), 0, width * height)
