"""The work in OpenCV: its DNN module's region layer and NMSBoxes, and `cv2.resize`."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np

from ..detections import Detections
from ..spec import Array, HeadSpec
from . import with_levels
from .host import require_memory
from .with_numpy import apart, corners
from .work import (
    NMS_THRESHOLD,
    Cells,
    Contender,
    Dense,
    Frame,
    Letterbox,
    Resize,
    UnsupportedError,
    Work,
)


def contender(work: Work) -> Contender:
    if isinstance(work, Resize):
        return Contender(lambda: cv2.resize(work.image, work.size, interpolation=cv2.INTER_LINEAR))
    if isinstance(work, Letterbox):
        return _letterbox(work)
    if isinstance(work, Cells):
        return with_levels.contender(work)
    require_memory([work.spec] if isinstance(work, Dense) else work.specs)
    if isinstance(work, Dense):
        # The change to Paddle's order and units is not held against OpenCV.
        region = _region(work.spec, 0)
        return Contender(lambda: region(work.x), lambda rows: _as_paddle(rows, work))
    regions = [_region(spec, work.threshold) for spec in work.specs]

    def call() -> list[Detections]:
        heads = [region(x) for region, x in zip(regions, work.tensors, strict=True)]
        return [_detect([rows[n] for rows in heads], work, n) for n in range(len(work.sizes))]

    return Contender(call)


def _letterbox(work: Letterbox) -> Contender:
    fit, table = work.fit, work.table
    bottom, right = work.size[1] - fit.top - fit.height, work.size[0] - fit.left - fit.width
    bars = fit.top, bottom, fit.left, right

    def call() -> Array:
        small = cv2.cvtColor(cv2.resize(work.image, (fit.width, fit.height)), cv2.COLOR_BGR2RGB)
        padded = cv2.copyMakeBorder(small, *bars, cv2.BORDER_CONSTANT, value=[work.pad_value] * 3)
        return cv2.LUT(padded, table)[None]

    return Contender(call)


def _region(spec: HeadSpec, threshold: float) -> Callable[[Array], Array]:
    """A network of one [yolo] layer. It gives [N, H*W*S, 5+C]: centre, extent, then scores."""
    if not hasattr(cv2.dnn, "readNetFromDarknet"):
        raise UnsupportedError(f"version {cv2.__version__} cannot read Darknet's [yolo] layer")
    if spec.square_wh:
        raise UnsupportedError("its region layer takes no logits when wh_mode is square")
    # The layer measures anchors in its network's input, which here is the grid.
    anchors = [side / spec.downsample_ratio for anchor in spec.anchors for side in anchor]
    cfg = (
        f"[net]\nchannels={spec.channels}\nheight={spec.rows}\nwidth={spec.cols}\n"
        f"[yolo]\nclasses={spec.class_num}\nnum={len(spec.anchors)}\n"
        f"mask={','.join(map(str, range(len(spec.anchors))))}\n"
        f"anchors={','.join(map(str, anchors))}\n"
        f"scale_x_y={spec.scale_x_y}\nthresh={threshold}\nnms_threshold=0\n"
    )
    net = cv2.dnn.readNetFromDarknet(np.frombuffer(cfg.encode(), np.uint8))

    def forward(x: Array) -> Array:
        if spec.input_scale is not None:
            x = np.ascontiguousarray(x.transpose(0, 3, 1, 2)) * np.float32(spec.input_scale)
        net.setInput(x)
        return net.forward().reshape(spec.images, spec.boxes, spec.fields)

    return forward


def _as_paddle(rows: Array, work: Dense) -> tuple[Array, Array]:
    spec = work.spec
    boxes = np.empty((spec.images, spec.boxes, 4), np.float32)
    for image, size, box in zip(rows, work.sizes, boxes, strict=True):
        image[...] = image.reshape(spec.cells, -1, spec.fields).swapaxes(0, 1).reshape(image.shape)
        box[...] = corners(image[:, :2], image[:, 2:4], size)
        dropped = image[:, 4] < spec.conf_thresh
        image[dropped], box[dropped] = 0, 0
    return boxes, rows[..., 5:]


def _detect(heads: list[Array], work: Frame, image: int) -> Detections:
    size = work.sizes[image]
    rows = np.concatenate([head[head[:, 4] >= work.threshold] for head in heads])
    row, class_id = np.nonzero(rows[:, 5:])
    boxes, scores = corners(rows[row, :2], rows[row, 2:4], size), rows[row, 5 + class_id]
    rects = apart(boxes, class_id, size)
    rects[:, 2:] -= rects[:, :2]
    kept = np.array(
        cv2.dnn.NMSBoxes(rects.tolist(), scores.tolist(), 0, NMS_THRESHOLD), int
    ).ravel()
    return Detections(boxes[kept], scores[kept], class_id[kept])
