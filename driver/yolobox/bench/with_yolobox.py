"""The work through yolobox's public calls."""

from __future__ import annotations

import functools

from numpy.typing import ArrayLike

from ..models.model import Head
from ..ops.postprocess import Postprocessor
from ..ops.preprocess import Preprocessor
from ..ops.resize import resize
from ..ops.yolo_box import yolo_box
from ..places import Place
from ..spec import Array
from .work import NMS_THRESHOLD, Cells, Contender, Dense, Letterbox, Resize, Work


def contender(work: Work, place: Place) -> Contender:
    if isinstance(work, Resize):
        return Contender(lambda: resize(work.image, work.size, place))
    if isinstance(work, Letterbox):
        pre = Preprocessor(
            work.size, letterbox=True, swap_rb=True, input_scale=work.input_scale, place=place
        )
        photo, out = pre.input_buffer(work.image.shape), pre.output_buffer()
        photo[...] = work.image
        return Contender(lambda: pre(photo, out=out))
    if isinstance(work, Cells):
        model, tensors, sizes = work.recording
        own = Postprocessor._from_model(model, {**work.options, "place": place})
        buffers = own.input_buffers([x.shape for x in tensors], tensors[0].dtype)
        for buffer, x in zip(buffers, tensors, strict=True):
            buffer[...] = x
        return Contender(functools.partial(own, buffers, _img_size(sizes)))
    if isinstance(work, Dense):
        spec = work.spec
        anchors = [side for anchor in spec.anchors for side in anchor]
        settings = anchors, spec.class_num, spec.conf_thresh, spec.downsample_ratio
        return Contender(lambda: yolo_box(work.x, work.sizes, *settings, place=place))
    first = work.specs[0]
    post = Postprocessor(
        [Head(s.anchors, s.downsample_ratio, s.scale_x_y, s.input_scale) for s in work.specs],
        first.class_num,
        conf_thresh=work.threshold,
        score_threshold=work.threshold,
        nms_threshold=NMS_THRESHOLD,
        nms_top_k=-1,
        keep_top_k=-1,
        data_format=first.layout.name,
        wh_mode="square" if first.square_wh else "exp",
        place=place,
    )
    return Contender(functools.partial(post, work.tensors, _img_size(work.sizes)))


def _img_size(sizes: Array) -> ArrayLike:
    """One photo's size is a tuple, as `photo.shape[:2]` gives it."""
    return tuple(sizes[0].tolist()) if len(sizes) == 1 else sizes
