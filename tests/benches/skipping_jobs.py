"""Sparse yolo_box jobs with few live cells, in which the kernel skips most of the input."""

import numpy as np

from benches.yolo_box_jobs import make_job
from cases import KINDS, f32, random_spec
from yolobox.hw.cutoff import float_key
from yolobox.hw.settings import head_settings
from yolobox.hw.yolo_box import UNIT_BEATS


def lone_cells(rng, spec, slot, share):
    """A tensor that is low everywhere, but for the objectness and one class of some cells.

    Some of those have the least objectness that is live, and some the greatest that is not.
    """
    keys = slot.objectness_cutoff + np.array([-1, 0, 0])
    if spec.input_scale is None:
        low, high, edge = -30, 4, float_key(keys).view(np.float32)
    else:
        low, high, edge = -128, 127, np.clip(keys, -128, 127)
    x = np.full(spec.shape, low, spec.dtype)
    fields, iou = spec.split(x)
    if iou is not None:
        iou[...] = rng.choice([high, high // 2, 0], iou.shape)
    image, anchor, row, col = np.nonzero(rng.random(fields[:, :, 0].shape) < share)
    fields[image, anchor, 4, row, col] = rng.choice([*edge, high, high // 2], len(image))
    fields[image, anchor, 5 + rng.integers(spec.class_num, size=len(image)), row, col] = high
    return x


def random_jobs(rng, bus_bytes, rounds, kinds=KINDS, **fixed):
    """In each round, a job of each input kind. Its units are near a beat long, or near too long."""
    for _ in range(rounds):
        for layout, int8 in kinds:
            anchors = int(
                rng.choice([1, 2, 3, 4, 5, 13, 64], p=[0.2, 0.2, 0.2, 0.2, 0.1, 0.05, 0.05])
            )
            longest = UNIT_BEATS * bus_bytes // (1 if int8 else 4)
            edge = int(rng.choice([longest // anchors, longest]) + rng.integers(-8, -3))
            classes = max(edge, 1) if rng.random() < 0.3 else int(rng.integers(1, 14))
            shape = {"anchors": ((10, 13),) * anchors, "class_num": classes, **fixed}
            spec = random_spec(rng, layout, int8, **shape)
            head = head_settings(spec, f32(rng.choice([0.005, 0.2])))
            x = lone_cells(rng, spec, head.slot, rng.choice([0.03, 0.1, 0.4]))
            yield make_job(rng, [head], [x], bus_bytes)
