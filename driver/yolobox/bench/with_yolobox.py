"""The work through yolobox's public calls, on ordinary arrays."""

from __future__ import annotations

from ..models.model import Head
from ..ops.postprocess import Postprocessor
from ..ops.resize import resize
from ..ops.yolo_box import yolo_box
from ..places import Place
from .work import NMS_THRESHOLD, Contender, Dense, Resize, Work


def contender(work: Work, place: Place) -> Contender:
    if isinstance(work, Resize):
        return Contender(lambda: resize(work.image, work.size, place))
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
    return Contender(lambda: post(work.tensors, work.sizes))
