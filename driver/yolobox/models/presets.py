"""The published COCO models, with their heads in the order that each network gives them.

The figures are those of AlexeyAB/darknet's `cfg/` folder, ultralytics/yolov5's
`models/yolov5s.yaml` and PaddleDetection's `configs/ppyolo/ppyolo.yml`.
"""

from __future__ import annotations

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


PRESETS = {
    "yolov3": _coco(Head(_V3_LARGE, 32), Head(_V3_MEDIUM, 16), Head(_V3_SMALL, 8)),
    "yolov3-tiny": _coco(Head(_TINY[3:], 32), Head(_TINY[:3], 16)),
    "yolov4": _coco(Head(_V4_SMALL, 8, 1.2), Head(_V4_MEDIUM, 16, 1.1), Head(_V4_LARGE, 32, 1.05)),
    # The published cfg has mask 1,2,3 on its second head, not 0,1,2.
    "yolov4-tiny": _coco(Head(_TINY[3:], 32, 1.05), Head(_TINY[1:4], 16, 1.05)),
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
}
