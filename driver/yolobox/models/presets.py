"""The published COCO models, with their heads in the order that each network gives them.

The anchors are those of AlexeyAB/darknet's `cfg/` folder, ultralytics/yolov5's
`models/yolov5s.yaml`, WongKinYiu/yolov7's `cfg/deploy/yolov7.yaml` and PaddleDetection's
`configs/ppyolo/ppyolo.yml`. The thresholds of the newer models are their makers' for prediction.
"""

from __future__ import annotations

import dataclasses
from typing import Any

from ..errors import ParamError
from ..support import checks
from .anchor_free import AnchorFree
from .model import Head, Model

_COCO_CLASSES = 80
_V3_SMALL = [10, 13, 16, 30, 33, 23]
_V3_MEDIUM = [30, 61, 62, 45, 59, 119]
_V3_LARGE = [116, 90, 156, 198, 373, 326]
_V4_SMALL = [12, 16, 19, 36, 40, 28]
_V4_MEDIUM = [36, 75, 76, 55, 72, 146]
_V4_LARGE = [142, 110, 192, 243, 459, 401]
_TINY = [(10, 14), (23, 27), (37, 58), (81, 82), (135, 169), (344, 319)]


def _coco(*heads: Head, **options: object) -> Model:
    return Model(heads, _COCO_CLASSES, options)


def _modern(
    heads: AnchorFree | tuple[Head, ...], class_num: int = _COCO_CLASSES, **options: object
) -> Model:
    return Model(heads, class_num, {**_ULTRALYTICS, **options})


_ULTRALYTICS = {
    "rules": "ultralytics",
    "letterbox": True,
    "nms_threshold": 0.7,
    "keep_top_k": 300,
    "multi_label": False,
}
_V8 = AnchorFree(optional_strides=(64,))
_V10 = dataclasses.replace(_V8, export="rows")
_CLASS_FIRST = dataclasses.replace(_V8, bins=8, joined=("class", "box"), export="raw")
_TOP_K: dict[str, Any] = {"nms": "none", "multi_label": True}
_STRETCHED: dict[str, Any] = {"letterbox": False, "multi_label": True}

PRESETS = {
    "yolov3": _coco(Head(_V3_LARGE, 32), Head(_V3_MEDIUM, 16), Head(_V3_SMALL, 8)),
    # This follows the cfg of today. The published weights were trained with mask 1,2,3.
    "yolov3-tiny": _coco(Head(_TINY[3:], 32), Head(_TINY[:3], 16)),
    "yolov4": _coco(
        Head(_V4_SMALL, 8, 1.2),
        Head(_V4_MEDIUM, 16, 1.1),
        Head(_V4_LARGE, 32, 1.05),
        nms_kind="greedynms",
    ),
    # The published cfg has mask 1,2,3 on its second head, not 0,1,2.
    "yolov4-tiny": _coco(
        Head(_TINY[3:], 32, 1.05), Head(_TINY[1:4], 16, 1.05), nms_kind="greedynms"
    ),
    "yolov5": _coco(
        Head(_V3_SMALL, 8, 2.0),
        Head(_V3_MEDIUM, 16, 2.0),
        Head(_V3_LARGE, 32, 2.0),
        wh_mode="square",
    ),
    "pp-yolo": _coco(
        Head(_V3_LARGE, 32, 1.05),
        Head(_V3_MEDIUM, 16, 1.05),
        Head(_V3_SMALL, 8, 1.05),
        iou_aware=True,
        iou_aware_factor=0.4,
        nms="matrix",
        normalized=False,
    ),
    "yolov7": _modern(
        (Head(_V4_SMALL, 8, 2.0), Head(_V4_MEDIUM, 16, 2.0), Head(_V4_LARGE, 32, 2.0)),
        wh_mode="square",
        nms_threshold=0.45,
    ),
    **dict.fromkeys(("yolov8", "yolov5u", "yolov9", "yolo11", "yolo12"), _modern(_V8)),
    **dict.fromkeys(("yolov8-seg", "yolo11-seg"), _modern(dataclasses.replace(_V8, masks=32))),
    **dict.fromkeys(
        ("yolov8-pose", "yolo11-pose"), _modern(dataclasses.replace(_V8, keypoints=17), 1)
    ),
    "yolov10": _modern(_V10, **_TOP_K),
    "yolo26": _modern(dataclasses.replace(_V10, bins=1), **_TOP_K),
    "yolox": _modern(
        dataclasses.replace(_V8, box="grid", objectness=True, export="raw"),
        letterbox="corner",
        nms_threshold=0.45,
    ),
    # YOLOv6 has no objectness, but exports a channel of ones in its place.
    "yolov6": _modern(
        dataclasses.replace(_CLASS_FIRST, bins=(1, 17), export="centres+objectness"),
        score_threshold=0.4,
        nms_threshold=0.45,
        keep_top_k=1000,
    ),
    "pp-yoloe": _modern(
        dataclasses.replace(_CLASS_FIRST, bins=17, export=None), score_threshold=0.01, **_STRETCHED
    ),
    "nanodet-plus": _modern(
        dataclasses.replace(_CLASS_FIRST, cell_offset=0, clip=True),
        score_threshold=0.05,
        nms_threshold=0.6,
        keep_top_k=100,
        **_STRETCHED,
    ),
    "picodet": _modern(
        _CLASS_FIRST, score_threshold=0.025, nms_threshold=0.6, keep_top_k=100, **_STRETCHED
    ),
}

ANCHORED_EXPORT = AnchorFree(optional_strides=(64,), export="centres+objectness")
"""An export of YOLOv5 or YOLOv7 has applied its anchors, so it reads like an anchor-free one."""

NO_ORIENTED_BOXES = "yolobox does not decode oriented boxes (OBB)"


def preset(name: object) -> Model:
    if isinstance(name, str) and name.lower().endswith("obb"):
        raise ParamError(f"name is {checks.show(name)}, but {NO_ORIENTED_BOXES}")
    return PRESETS[checks.choice("name", name, PRESETS)]
