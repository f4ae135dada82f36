"""Seeded heads of each family, built from its description alone, and a plain decoder for them.

Nothing here uses yolobox, so the tests hold the roles, the maths and the selection against it.
"""

from typing import NamedTuple

import numpy as np

CLASSES = 5
SIZE = (96, 64)  # This is the input's width and height.


class Family(NamedTuple):
    parts: tuple  # These are the parts of a joined tensor, in order.
    bins: int = 0  # YOLOX has none.
    offset: float = 0.5
    clip: bool = False
    strides: tuple = (8, 16, 32)


FAMILIES = {
    "yolov8": Family(("box", "class"), 16),
    "yolov10": Family(("box", "class"), 16),
    "yolo26": Family(("box", "class"), 1),
    "yolox": Family(("box", "objectness", "class")),
    "yolov6": Family(("class", "box"), 17),
    "pp-yoloe": Family(("class", "box"), 17),
    "nanodet-plus": Family(("class", "box"), 8, 0, True, (8, 16, 32, 64)),
    "picodet": Family(("class", "box"), 8, strides=(8, 16, 32, 64)),
}


def levels(rng, family, classes=CLASSES, size=SIZE, images=1):
    """For each level, each part's logits as [N, H, W, channels]. All are whole quarters."""
    made = []
    for stride in family.strides:
        grid = (images, -(-size[1] // stride), -(-size[0] // stride))
        box = {0: (0.5, 0.7, 4), 1: (2, 1, 4)}.get(family.bins, (0, 3, 4 * family.bins))
        shapes = {"box": box, "objectness": (1, 2, 1), "class": (-4, 2.5, classes)}
        drawn = {
            part: rng.normal(*shapes[part][:2], (*grid, shapes[part][2])) for part in family.parts
        }
        made.append({part: np.rint(x.clip(-20, 14) * 4) / 4 for part, x in drawn.items()})
    return made


def tensors(made, split=False):
    if split:
        return [x.astype(np.float32) for level in made for x in level.values()]
    return [np.concatenate(list(level.values()), -1).astype(np.float32) for level in made]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def decode(made, family, size=SIZE, image=0):
    """Every cell's box in the input's pixels, and its scores."""
    boxes, scores = [], []
    for level, stride in zip(made, family.strides, strict=True):
        for row, col in np.ndindex(level["box"].shape[1:3]):
            cell = {part: x[image, row, col] for part, x in level.items()}
            if family.bins:
                bins = cell["box"].reshape(4, -1)
                mean = np.exp(bins) @ np.arange(family.bins) / np.exp(bins).sum(1)
                reach = (mean if family.bins > 1 else cell["box"]) * [-1, -1, 1, 1]
                box = (np.array([col, row] * 2) + family.offset + reach) * stride
            else:
                centre, half = np.add(cell["box"][:2], (col, row)), np.exp(cell["box"][2:]) / 2
                box = np.r_[centre - half, centre + half] * stride
            boxes.append(box.clip(0, size * 2) if family.clip else box)
            scores.append(sigmoid(cell["class"]) * sigmoid(cell.get("objectness", np.inf)))
    return np.array(boxes), np.array(scores)


def iou(a, b):
    shared = np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0).prod()
    return shared and shared / ((a[2:] - a[:2]).prod() + (b[2:] - b[:2]).prod() - shared)


def select(boxes, scores, conf, threshold, keep=300, multi_label=False, agnostic=False, limit=None):
    """The cell, class and score of each detection. `conf` is one number, or one a class."""
    ranked = sorted(
        (-scores[cell, cls], cell, cls)
        for cell, cls in np.argwhere(scores > conf)
        if multi_label or cls == scores[cell].argmax()
    )
    kept = []
    for score, cell, cls in ranked[:limit]:
        rivals = [boxes[other] for other, own, _ in kept if agnostic or own == cls]
        if threshold is None or not any(iou(boxes[cell], box) > threshold for box in rivals):
            kept.append((cell, cls, -score))
    return kept[:keep]


def assert_rows(found, kept, boxes, photo=SIZE):
    """The detections are these, for a photo that fills the input."""
    assert len(kept) > 2
    cells, classes, scores = map(list, zip(*kept, strict=True))
    assert found.class_id.tolist() == classes
    np.testing.assert_allclose(found.confidence, scores, rtol=1e-4)
    np.testing.assert_allclose(found.xyxy, boxes[cells].clip(0, photo * 2), atol=0.05)
