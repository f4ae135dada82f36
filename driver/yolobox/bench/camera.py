"""Seeded input for a whole camera frame: a 1080p photo, and what YOLOv8 might make of it."""

from __future__ import annotations

import numpy as np

from ..models.presets import preset
from ..models.recording import Recording
from ..spec import Array

PHOTO, SIZE = (1920, 1080), (640, 640)  # Each is a width and a height.

_BINS, _CLASSES, _STRIDES, _SCALE = 16, 80, (8, 16, 32), 0.25
_OBJECTS = 6  # Each lights nine cells, which gives as many candidates as a street scene does.


def heads() -> Recording:
    """The three int8 NHWC tensors that a DPU would give."""
    rng = np.random.default_rng(8)
    tensors = []
    for stride in _STRIDES:
        side = SIZE[0] // stride
        box = rng.normal(0, 1, (1, side, side, 4, _BINS))
        classes = rng.normal(-13, 1.8, (1, side, side, _CLASSES))
        for _ in range(_OBJECTS // len(_STRIDES)):
            (row, col), class_id = rng.integers(side // 3, side * 2 // 3, 2), rng.integers(_CLASSES)
            for down, across in np.ndindex(3, 3):
                cell = 0, row + down, col + across
                box[cell][range(4), [3 + across, 2 + down, 5 - across, 4 - down]] += 9
                classes[cell][class_id] = rng.uniform(0, 2.5)
        logits = np.concatenate([box.reshape(1, side, side, -1), classes], -1)
        tensors.append(np.rint(logits / _SCALE).astype(np.int8))
    return _recording(tensors, input_scale=_SCALE)


def export(boxes: Array, scores: Array) -> Recording:
    """The float32 [1, 84, 8400] that an ONNX file would give for these boxes and scores."""
    low, high = boxes[..., :2], boxes[..., 2:]
    rows = np.concatenate([(low + high) / 2, high - low, scores], -1)
    return _recording([rows.transpose(0, 2, 1).astype(np.float32, order="C")], input_size=SIZE)


def _recording(tensors: list[Array], **options: object) -> Recording:
    model = preset("yolov8")
    sizes = np.array([PHOTO[::-1]], np.int32)
    return Recording(model._replace(options={**model.options, **options}), tensors, sizes)
