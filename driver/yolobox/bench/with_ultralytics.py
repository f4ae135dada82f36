"""YOLOv8's heads or its export through Ultralytics' own post-processing, where that is installed.

It is no dependency of yolobox. Input and output stay PyTorch's tensors while it is timed.
"""

from __future__ import annotations

import contextlib
import io
import os
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from ..detections import Detections
from ..spec.codings import Centres, Distances
from ..spec.levels import Part
from .work import Cells, Contender, UnsupportedError, Work

# Its import would look for the internet, print where its settings are, and take OpenCV's threads.
os.environ.setdefault("YOLO_OFFLINE", "1")
_OPENCV_THREADS = cv2.getNumThreads()
with contextlib.redirect_stdout(io.StringIO()):
    import torch
    from ultralytics.nn.modules.block import DFL
    from ultralytics.utils.nms import non_max_suppression
    from ultralytics.utils.tal import dist2bbox
cv2.setNumThreads(_OPENCV_THREADS)

_NO_TIME_LIMIT = 60.0  # Past its own limit, it drops the rest of a batch.


def contender(work: Work) -> Contender | None:
    if not isinstance(work, Cells):
        return None
    spec, selection = work.spec, work.spec.selection
    if not spec.levels or spec.levels[0].objectness or selection.nms == "none":
        raise UnsupportedError("it is called for heads with NMS and without objectness")
    predict = _predictor(work)

    def call() -> Any:
        with torch.inference_mode():
            return non_max_suppression(
                predict(),
                selection.score_threshold,
                selection.nms_threshold,
                multi_label=selection.multi_label,
                max_det=selection.keep_top_k if selection.keep_top_k >= 0 else spec.boxes,
                max_time_img=_NO_TIME_LIMIT,
            )

    def read(images: Any) -> list[Detections]:
        return [
            Detections(spec.to_photo(rows[:, :4], *size), rows[:, 4], rows[:, 5].astype(int))
            for rows, size in zip((each.numpy() for each in images), work.sizes, strict=True)
        ]

    return Contender(call, read)


def _predictor(work: Cells) -> Callable[[], Any]:
    """A function that gives the [N, 4 + C, cells] that NMS takes, as its Detect head does."""
    spec, coding = work.spec, work.spec.levels[0].coding
    pairs = zip(spec.tensors, work.taken, strict=True)
    tensors = [torch.from_numpy(np.array(each.by_cell(x), order="K")).mT for each, x in pairs]

    def joined(parts: list[Part]) -> Any:
        pieces = []
        for part, level in zip(parts, spec.levels, strict=True):
            x, own = tensors[part.tensor][:, part.channels, level.span], spec.tensors[part.tensor]
            pieces.append((x.float() - own.zero_point) * own.input_scale if own.input_scale else x)
        return torch.cat(pieces, 2)

    boxes, classes = (
        [getattr(level, role) for level in spec.levels] for role in ("box", "classes")
    )
    if isinstance(coding, Centres):  # NMS changes its input, so each call needs a copy.
        return lambda: joined([boxes[0]._replace(width=4 + spec.class_num)])
    if not isinstance(coding, Distances) or coding.clip or spec.levels[0].activated:
        raise UnsupportedError("its head has no such boxes")
    cells = np.vstack([level.position(np.arange(level.cells)) for level in spec.levels])
    points = torch.from_numpy(cells.T[None] + coding.cell_offset).float()
    strides = torch.cat([torch.full((level.cells,), float(level.stride)) for level in spec.levels])
    mean = DFL(coding.bins) if coding.bins > 1 else torch.nn.Identity()

    def predict() -> Any:
        centres = dist2bbox(mean(joined(boxes)), points, xywh=True, dim=1) * strides
        return torch.cat([centres, joined(classes).sigmoid()], 1)

    return predict
