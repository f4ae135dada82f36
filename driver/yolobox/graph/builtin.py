"""The package's own ops as nodes of a graph."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..errors import ParamError
from ..ops import nms
from ..ops.dispatch import Call
from ..ops.postprocess import Postprocessor
from ..ops.resize import resize
from ..ops.yolo_box import check_img_size, yolo_box
from ..places import Place
from ..spec import BOX_FIELDS, Array
from ..spec.selection import Selection
from .op import Op, Param, registry
from .tensor import Meta

_ANYWHERE, _CPU = ["cpu", "fpga"], ["cpu"]
_ROWS = "out counts? index?"
# Each op's function, its inputs, its outputs (a question mark makes one optional) and its places.
BUILT_IN: dict[str, tuple[Any, str, str, list[str]]] = {
    "resize": (resize, "image", "out", _ANYWHERE),
    "yolo_box": (yolo_box, "x img_size", "boxes scores", _ANYWHERE),
    "multiclass_nms": (nms.multiclass_nms, "bboxes scores", _ROWS, _CPU),
    "matrix_nms": (nms.matrix_nms, "bboxes scores", _ROWS, _CPU),
    "nms": ("nms", "boxes scores ", _ROWS, _CPU),
}
registry.update(dict.fromkeys(BUILT_IN))
_NMS_SETTINGS = "nms score_threshold post_threshold nms_threshold nms_top_k keep_top_k normalized"
_NMS_SETTINGS += " use_gaussian gaussian_sigma"


def op_for(work: object, inputs: int) -> Op | None:
    """The op of a node with that many inputs, if its work is one of the package's own."""
    if isinstance(work, Postprocessor):
        params = _tensors("head " * max(inputs - 1, 1) + "img_size", "out counts?")
        return Op("Postprocessor", params, functools.partial(_post_call, work), _ANYWHERE)
    for name, (function, reads, writes, kinds) in BUILT_IN.items():
        if work is not function and not (isinstance(work, str) and work == name):
            continue
        if name == "nms":
            params = _tensors(reads * max((inputs + 1) // 2, 1), writes, np.float32)
            defaults = {**vars(Selection()), "post_threshold": None}
            params += [
                Param(key, "setting", None, False, defaults[key]) for key in _NMS_SETTINGS.split()
            ]
            return Op(name, params, _nms_call, kinds)
        params = _tensors(reads, writes) + [
            Param(key, "setting", None, each.default is each.empty, each.default)
            for key, each in inspect.signature(function).parameters.items()
            if key not in ("place", *reads.split())
        ]
        return Op(name, params, functools.partial(_traced, function), kinds)
    return None


def _tensors(inputs: str, outputs: str, dtype: Any = None) -> list[Param]:
    params = [Param(name, "input", dtype) for name in inputs.split()]
    return params + [Param(n.rstrip("?"), "output", None, "?" not in n) for n in outputs.split()]


def _traced(function: Callable[..., Call], place: Place, *inputs: Meta, **settings: Any) -> Call:
    """Let a public function check its settings, and take its Call at the hook, unrun."""
    _check_fixed(inputs)
    stand_in = SimpleNamespace(_dispatch=lambda prepare, *_: [prepare(place, *inputs)])
    return function(*[stand_in] * len(inputs), **settings)


def _check_fixed(inputs: tuple[Meta, ...]) -> None:
    for index, meta in enumerate(inputs):
        if meta.any_rows:
            raise ParamError(f"input {index} must have a fixed shape, not {meta}")


def _nms_call(place: Place, *pairs: Meta, **settings: Any) -> Call:
    """NMS over the boxes and scores of each head, as `yolo_box` gives them."""
    _check_fixed(pairs)
    selection, first = Selection.checked(**settings), pairs[1].shape
    for boxes, scores in zip(pairs[::2], pairs[1::2], strict=True):
        fits = len(scores.shape) == 3 and scores.shape[::2] == first[::2]
        if not fits or boxes.shape != (*scores.shape[:2], BOX_FIELDS):
            raise ParamError(
                "each head must give boxes [N, M, 4] and scores [N, M, C], with the same N and C, "
                f"not {boxes} and {scores}"
            )

    def kernel(*arrays: Array) -> tuple[Array, Array, Array]:
        boxes, scores = (np.concatenate(arrays[start::2], axis=1) for start in (0, 1))
        return nms.select(selection, boxes, scores.transpose(0, 2, 1))

    return Call(nms.paddle_outputs(first[0]), kernel, selection)


def _post_call(post: Postprocessor, place: Place, *inputs: Meta) -> Call:
    _check_fixed(inputs)
    *heads, img_size = inputs
    (_, frame), arrays = post._prepare([np.empty(*head) for head in heads])
    images, offsets = len(arrays[0]), post._backend.layout([x.nbytes for x in arrays])[0]
    check_img_size(img_size.shape, images, shared=True)

    def kernel(*arrays: Array) -> list[Array]:
        found, rows = post(arrays[:-1], arrays[-1]), [np.empty((0, 6), np.float32)]
        for each in found:
            table = np.column_stack([each.class_id.astype(np.float32), each.confidence, each.xyxy])
            rows.append(table[each.class_id.argsort(kind="stable")])
        return [np.concatenate(rows), np.array([len(each) for each in found], np.int32)]

    return Call(nms.paddle_outputs(images)[:2], kernel, offsets=offsets, steps=frame.steps())
