"""The work in PaddlePaddle's CPU ops. Input and output stay Paddle's tensors while it is timed."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from ..detections import Detections
from ..spec import Array, HeadSpec
from .host import require_memory
from .work import NMS_THRESHOLD, Contender, Dense, Frame, UnsupportedError, Work

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # it looks for ccache, and says so
    import paddle


def contender(work: Work) -> Contender | None:
    if not isinstance(work, Dense | Frame):
        return None
    require_memory([work.spec] if isinstance(work, Dense) else work.specs)
    if isinstance(work, Dense):
        decode = _decoder(work.x, work.sizes, work.spec)
        return Contender(decode, lambda parts: [part.numpy() for part in parts])
    pairs = zip(work.tensors, work.specs, strict=True)
    decoders = [_decoder(x, work.sizes, spec) for x, spec in pairs]

    def call() -> Any:
        boxes, scores = zip(*[decode() for decode in decoders], strict=True)
        by_class = paddle.concat([head.transpose([0, 2, 1]) for head in scores], 2)
        # No top-k, normalized, an eta of 1 and no background class.
        return paddle._C_ops.multiclass_nms3(
            paddle.concat(boxes, 1),
            by_class,
            None,
            work.threshold,
            -1,
            -1,
            NMS_THRESHOLD,
            True,
            1.0,
            -1,
        )

    return Contender(call, _detections)


def _decoder(x: Array, sizes: Array, spec: HeadSpec) -> Callable[[], Any]:
    if spec.square_wh:
        raise UnsupportedError("its yolo_box has no wh_mode square")
    if not all(side.is_integer() for anchor in spec.anchors for side in anchor):
        raise UnsupportedError("its yolo_box takes whole anchors only")
    paddle.set_device("cpu")
    tensor, img_size = paddle.to_tensor(x), paddle.to_tensor(sizes)
    anchors = [int(side) for anchor in spec.anchors for side in anchor]
    settings = anchors, spec.class_num, spec.conf_thresh, spec.downsample_ratio

    def decode() -> Any:
        logits = tensor
        if spec.input_scale is not None:
            logits = tensor.transpose([0, 3, 1, 2]).astype("float32") * spec.input_scale
        return paddle.vision.ops.yolo_box(logits, img_size, *settings, scale_x_y=spec.scale_x_y)

    return decode


def _detections(output: Any) -> list[Detections]:
    rows, _, counts = (part.numpy() for part in output)
    return [
        Detections(part[:, 2:], part[:, 1], part[:, 0].astype(int))
        for part in np.split(rows.reshape(-1, 6), counts.cumsum()[:-1])
    ]
