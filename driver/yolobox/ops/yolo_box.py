"""`yolobox.yolo_box`: the dense decode of one head."""

from __future__ import annotations

import functools
import logging
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import places
from ..cpu.numpy_decode import dense_shapes
from ..graph.op import BuiltIn, OpCall, Param
from ..graph.tensor import Meta, Tensor
from ..spec import HeadSpec
from ..spec import head_checks as heads
from ..support import checks
from .backends import open_backend

log = logging.getLogger(__name__)


def yolo_box(
    x: ArrayLike,
    img_size: ArrayLike,
    anchors: ArrayLike,
    class_num: int,
    conf_thresh: float,
    downsample_ratio: int,
    clip_bbox: bool = True,
    name: str | None = None,
    scale_x_y: float = 1.0,
    iou_aware: bool = False,
    iou_aware_factor: float = 0.5,
    *,
    place: places.PlaceLike = None,
    data_format: str = "NCHW",
    input_scale: float | None = None,
    planar: bool = False,
    wh_mode: str = "exp",
) -> tuple[Any, Any]:
    """Decode a YOLO head into boxes and class scores, as `paddle.vision.ops.yolo_box` does.

    Parameters
    ----------
    x
        Logits of S anchors and C classes: [N, S*(5+C), H, W], or as `data_format` says.
        A 5-D tensor is [N, S, H, W, 5+C].
    img_size
        [N, 2]: each image's height and width, the pixels that the boxes are given in.
    anchors
        w0, h0, w1, h1, ... in pixels of the network's input.
    class_num
        C.
    conf_thresh
        A cell whose confidence is below this gives a box and scores of zero.
    downsample_ratio
        Input pixels to a grid cell.
    clip_bbox
        Clip the boxes to the image.
    name
        A label for the debug log.
    scale_x_y
        Stretches the range of a box's centre about the middle of its cell.
    iou_aware, iou_aware_factor
        S IoU channels come first, and have this weight in the confidence.
    place
        Where to run: "cpu", "fpga:0", "sim", "sim:pynq-z2" or a Place.
    data_format
        "NCHW" or "NHWC".
    input_scale
        For int8 `x`: logit = x * input_scale.
    planar
        Return [N, S, 4, H*W] and [N, S, C, H*W].
    wh_mode
        "exp", or "square" for a size of (2 * sigmoid(t))**2 * anchor, as in YOLOv5.

    Returns
    -------
    boxes, scores
        float32 [N, S*H*W, 4] (x0, y0, x1, y1) and [N, S*H*W, C]. Tensors if an input is one.
    """
    if isinstance(x, Tensor) or isinstance(img_size, Tensor):
        return tuple(_OP(**locals()))
    head = heads.settings(
        anchors=anchors,
        class_num=class_num,
        conf_thresh=conf_thresh,
        downsample_ratio=downsample_ratio,
        clip_bbox=clip_bbox,
        scale_x_y=scale_x_y,
        iou_aware=iou_aware,
        iou_aware_factor=iou_aware_factor,
        data_format=data_format,
        input_scale=input_scale,
        wh_mode=wh_mode,
    )
    x = heads.logits("x", x, head)
    spec = heads.fit("x", x.shape, head)
    sizes = heads.image_sizes(img_size, spec.images)
    planar = checks.flag("planar", planar)
    where = places.resolve(place)
    log.debug("%s on %s: x %s, planar=%s, %s", name or "yolo_box", where, x.shape, planar, spec)
    if x.size == 0:
        boxes, scores = (np.zeros(shape, np.float32) for shape in dense_shapes(spec, planar))
        return boxes, scores
    return open_backend(where).decode(checks.contiguous(x, spec.dtype), sizes, spec, planar)


class YoloBoxCall(OpCall):
    @functools.cached_property
    def spec(self) -> HeadSpec:
        return _fit(*self.inputs, **self.keywords)


def _fit(x: Meta, img_size: Meta, *, name: object, planar: object, **settings: Any) -> HeadSpec:
    head = heads.settings(**settings)
    heads.check_dtype("x", x.dtype, head)
    spec = heads.fit("x", x.shape, head)
    heads.image_sizes(np.broadcast_to(np.ones((), img_size.dtype), img_size.shape), spec.images)
    return spec


def _infer(x: Meta, img_size: Meta, **settings: Any) -> list[tuple[object, object]]:
    planar = checks.flag("planar", settings["planar"])
    return [(shape, np.float32) for shape in dense_shapes(_fit(x, img_size, **settings), planar)]


_OP = BuiltIn(
    yolo_box,
    [
        Param("x", "input"),
        Param("img_size", "input"),
        Param("boxes", "output", np.float32),
        Param("scores", "output", np.float32),
    ],
    _infer,
    ["cpu", "fpga"],
    YoloBoxCall,
)
