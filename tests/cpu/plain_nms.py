"""Paddle's two NMS ops, one pair of boxes at a time, as a reference."""

import math

import numpy as np

F = np.float32


def run(boxes, scores, settings):
    """out, counts and index."""
    out, counts, index = [], [], []
    for image, table in enumerate(scores):
        with np.errstate(all="ignore"):
            found = sorted(_detections(boxes[image], table, settings))
        found = _cut(found, settings.keep_top_k)
        if settings.nms == "multiclass":
            found.sort(key=lambda entry: entry[1])
        out += [[class_id, -negated, *boxes[image, row]] for negated, class_id, row in found]
        index += [image * boxes.shape[1] + row for _, _, row in found]
        counts.append(len(found))
    return np.array(out, F).reshape(-1, 6), counts, index


def _detections(boxes, table, settings):
    for class_id, scores in enumerate(table):
        if class_id == settings.background_label:
            continue
        passing = [row for row, score in enumerate(scores) if score > F(settings.score_threshold)]
        rows = _cut(sorted(passing, key=(-scores).__getitem__), settings.nms_top_k)
        rule = _greedy if settings.nms == "multiclass" else _matrix
        for rank, score in rule(boxes[rows], scores[rows], settings):
            yield -score, class_id, rows[rank]


def _cut(items, limit):
    return items if limit == -1 else items[: min(limit, len(items))]


def _greedy(boxes, scores, settings):
    threshold, kept = F(settings.nms_threshold), []
    for rank, box in enumerate(boxes):
        if all(_iou(box, other, settings) <= threshold for other in kept):
            kept.append(box)
            yield rank, scores[rank]
            if settings.nms_eta < 1 and threshold > 0.5:
                threshold *= F(settings.nms_eta)


def _matrix(boxes, scores, settings):
    largest = []
    for rank, box in enumerate(boxes):
        ious = [_iou(box, other, settings) for other in boxes[:rank]]
        terms = [_decay(*pair, settings) for pair in zip(ious, largest, strict=True)]
        largest.append(max([F(0), *ious]))  # Python's max and min pass over a later NaN
        score = scores[rank] * min([F(1), *terms])
        if score > F(settings.post_threshold):
            yield rank, score


def _decay(iou, largest, settings):
    if settings.use_gaussian:
        return F(math.exp(min((largest * largest - iou * iou) * F(settings.gaussian_sigma), 1)))
    return F((1 - np.float64(iou)) / (1 - np.float64(largest)))


def _iou(a, b, settings):
    if b[0] > a[2] or b[2] < a[0] or b[1] > a[3] or b[3] < a[1]:
        return F(0)
    edge = F(not settings.normalized)
    width = min(a[2], b[2]) - max(a[0], b[0]) + edge
    height = min(a[3], b[3]) - max(a[1], b[1]) + edge
    return width * height / (_area(a, edge) + _area(b, edge) - width * height)


def _area(box, edge):
    x0, y0, x1, y1 = box
    return F(0) if x1 < x0 or y1 < y0 else (x1 - x0 + edge) * (y1 - y0 + edge)
