"""`yolobox.Postprocessor`: from the heads of a frame to its detections."""

from __future__ import annotations

import dataclasses
import itertools
import logging
import math
import threading
import weakref
from collections.abc import Iterable, MutableMapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .. import places
from ..backend import Frame
from ..detections import Detections
from ..errors import ParamError
from ..models.darknet import read_cfg
from ..models.model import Head, Model
from ..models.presets import PRESETS
from ..spec import MAX_IMAGE_SIDE, Array, head_checks
from ..spec.frame import FrameSpec
from ..spec.selection import Selection
from ..support import checks
from ..support.files import FilePath
from ..support.text import table
from .backends import open_backend
from .frames import prepare_frame
from .prepared import Prepared

log = logging.getLogger(__name__)

Shapes = tuple[tuple[int, ...], ...]

_KEPT_FRAMES = 4  # This many sets of shapes stay prepared.
_USUAL_INPUT_SIDE = 416


class Postprocessor(Prepared):
    """Decodes all heads of a frame and applies NMS: prepared once, called for each frame.

    The result is that of `yolo_box` on each head and NMS over them all, with no background class.
    One Postprocessor may be called from several threads.

    Parameters
    ----------
    heads
        A `Head` for each output of the network, in the order of the tensors of a call.
    class_num, conf_thresh, clip_bbox, data_format, place, iou_aware, iou_aware_factor, wh_mode
        As in `yolo_box`.
    score_threshold
        Only scores above this enter NMS.
    nms
        "multiclass" or "matrix".
    nms_threshold, nms_top_k, keep_top_k, normalized
        As in `multiclass_nms`.
    post_threshold, use_gaussian, gaussian_sigma
        As in `matrix_nms`. `post_threshold` is `score_threshold` unless it is given.
    class_names
        A name for each class, for the tables and labels of `Detections`.
    letterbox
        The photos were letterboxed, as `Preprocessor` does it, and not stretched.
    """

    def __init__(
        self,
        heads: Sequence[Head],
        class_num: int,
        conf_thresh: float = 0.25,
        score_threshold: float = Selection.score_threshold,
        nms: str = Selection.nms,
        nms_threshold: float = Selection.nms_threshold,
        nms_top_k: int = Selection.nms_top_k,
        keep_top_k: int = Selection.keep_top_k,
        normalized: bool = Selection.normalized,
        clip_bbox: bool = True,
        data_format: str = "NCHW",
        place: places.PlaceLike = None,
        *,
        iou_aware: bool = False,
        iou_aware_factor: float = 0.5,
        wh_mode: str = "exp",
        post_threshold: float | None = None,
        use_gaussian: bool = Selection.use_gaussian,
        gaussian_sigma: float = Selection.gaussian_sigma,
        class_names: Sequence[str] | None = None,
        letterbox: bool = False,
    ) -> None:
        self._heads = _checked_heads(heads)
        self._letterbox = checks.flag("letterbox", letterbox)
        self._clip_bbox = checks.flag("clip_bbox", clip_bbox)
        self._settings = [
            head_checks.settings(
                **dataclasses.asdict(head),
                class_num=class_num,
                conf_thresh=conf_thresh,
                clip_bbox=self._clip_bbox and not self._letterbox,
                iou_aware=iou_aware,
                iou_aware_factor=iou_aware_factor,
                data_format=data_format,
                wh_mode=wh_mode,
            )
            for head in self._heads
        ]
        self._selection = Selection.checked(
            score_threshold=score_threshold,
            nms=nms,
            nms_threshold=nms_threshold,
            nms_top_k=nms_top_k,
            keep_top_k=keep_top_k,
            normalized=normalized,
            post_threshold=post_threshold,
            use_gaussian=use_gaussian,
            gaussian_sigma=gaussian_sigma,
        )
        self._class_names = _checked_names(class_names, self._settings[0].class_num)
        self._dtype = self._settings[0].dtype
        self._knows_order = False
        self._place = places.resolve(place)
        self._backend = open_backend(self._place)

        self._frames: dict[Shapes, Frame] = {}  # The one that was used last comes last.
        self._last: tuple[Shapes, Frame] | None = None
        self._buffers: MutableMapping[tuple[Shapes, int], Array] = weakref.WeakValueDictionary()
        self._lock = threading.RLock()  # It guards these three. A frame may be shared as it is.

    @classmethod
    def from_darknet(
        cls, cfg: FilePath, *, input_scale: ArrayLike | None = None, **options: Any
    ) -> Postprocessor:
        """For the network of a Darknet cfg file, with a head for each [yolo] section, in order.

        It takes logits. A cfg with `new_coords=1` ends each head with a logistic activation: pass
        the values from before that. `input_scale` is one number, or one a head. `options` are
        the constructor's keywords.
        """
        return cls._from_model(read_cfg(cfg).model, input_scale, options)

    @classmethod
    def from_preset(
        cls, name: str, *, input_scale: ArrayLike | None = None, **options: Any
    ) -> Postprocessor:
        """For "yolov3", "yolov3-tiny", "yolov4", "yolov4-tiny", "yolov5" or "pp-yolo".

        `input_scale` is one number, or one a head. `options` are the constructor's keywords;
        `class_num` is 80 unless it is among them.
        """
        return cls._from_model(PRESETS[checks.choice("name", name, PRESETS)], input_scale, options)

    @classmethod
    def _from_model(
        cls, model: Model, input_scale: ArrayLike | None, options: dict[str, Any]
    ) -> Postprocessor:
        heads = model.heads if input_scale is None else _scaled(model.heads, input_scale)
        post = cls(heads, **{"class_num": model.class_num, **model.options, **options})
        post._knows_order = True
        return post

    @property
    def heads(self) -> tuple[Head, ...]:
        return self._heads

    def __repr__(self) -> str:
        ratios = [head.downsample_ratio for head in self._heads]
        classes = self._settings[0].class_num
        return f"<Postprocessor on {self._place}: downsample ratios {ratios}, {classes} classes>"

    def __call__(self, tensors: Sequence[ArrayLike], img_size: ArrayLike) -> list[Detections]:
        """One Detections an image, from a tensor a head.

        `img_size` is [N, 2], each image's height and width, or one (height, width) for all.
        """
        last = self._last
        if last is None or (arrays := self._as_they_are(tensors, last[0])) is None:
            last, arrays = self._prepare(tensors)
        shapes, frame = last
        sizes = head_checks.image_sizes(img_size, shapes[0][0], shared=True)
        if log.isEnabledFor(logging.DEBUG):
            log.debug("frame on %s: heads %s, img_size %s", self._place, shapes, sizes.tolist())
        return [Detections(*rows[:3], self._class_names) for rows in frame(arrays, sizes)]

    def describe(self) -> str:
        """A table of the steps of a call: where each one runs, and why.

        It is for the latest shapes, and before any are known for an input of the usual size.
        """
        if self._last is None:
            sides = [-(-_USUAL_INPUT_SIDE // head.downsample_ratio) for head in self._heads]
            shapes = tuple(
                dataclasses.replace(head, images=1, rows=side, cols=side).shape
                for head, side in zip(self._settings, sides, strict=True)
            )
            frame = prepare_frame(self._backend, self._spec("tensors", shapes))
        else:
            frame = self._last[1]
        return table([("step", "runs on", "why"), *frame.steps()])

    def input_buffers(
        self, shapes: Sequence[Sequence[int]], dtype: DTypeLike | None = None, slot: int = 0
    ) -> list[Array]:
        """An array of each shape for the network's runner to fill; a call reads them with no copy.

        They are int8 if the heads have an `input_scale`, else float32; a `dtype` that differs is
        refused. While they are held, the same shapes and `slot` give the same memory. Another slot
        is other memory, so that one frame can be filled while the last is read.
        """
        if dtype is not None and not _is_dtype(dtype, self._dtype):
            having = "an" if self._dtype == np.int8 else "no"
            raise ParamError(
                f"dtype must be {self._dtype}, since the heads have {having} input_scale, "
                f"not {checks.show(dtype)}"
            )
        listed = self._one_a_head("shapes", shapes)
        checked = tuple(_shape(f"shapes[{index}]", shape) for index, shape in enumerate(listed))
        key = checked, checks.integer("slot", slot, 0)
        self._frame("shapes", checked)
        sizes = [math.prod(shape) * self._dtype.itemsize for shape in checked]
        offsets, nbytes = self._backend.layout(sizes)
        with self._lock:
            if (memory := self._buffers.get(key)) is None:
                memory = self._buffers[key] = self._backend.allocate(nbytes)
        return [
            memory[at : at + size].view(self._dtype).reshape(shape)
            for at, size, shape in zip(offsets, sizes, checked, strict=True)
        ]

    def _as_they_are(self, tensors: object, shapes: Shapes) -> list[Array] | None:
        """The tensors, if they can go to the decoder for these shapes with no further check."""
        if not isinstance(tensors, (list, tuple)) or len(tensors) != len(shapes):
            return None
        arrays: list[Array] = []
        for x in tensors:
            if not isinstance(x, np.ndarray):
                return None
            if x.shape != shapes[len(arrays)] or x.dtype != self._dtype:
                return None
            flags = x.flags
            if not (flags.c_contiguous and flags.aligned):
                return None
            arrays.append(np.asarray(x))
        return arrays

    def _prepare(self, tensors: object) -> tuple[tuple[Shapes, Frame], list[Array]]:
        arrays = [
            head_checks.logits(f"tensors[{index}]", x, self._settings[index])
            for index, x in enumerate(self._one_a_head("tensors", tensors))
        ]
        frame = self._frame("tensors", tuple(x.shape for x in arrays))
        return frame, [checks.contiguous(x, self._dtype) for x in arrays]

    def _one_a_head(self, name: str, items: object) -> list[object]:
        if not isinstance(items, Iterable) or isinstance(items, np.ndarray | str | bytes | dict):
            raise ParamError(
                f"{name} must be a list with one entry a head, not {type(items).__name__}"
            )
        listed = list(items)
        if len(listed) != len(self._heads):
            raise ParamError(
                f"{name} must have one entry a head, so {len(self._heads)}, not {len(listed)}"
            )
        return listed

    def _frame(self, name: str, shapes: Shapes) -> tuple[Shapes, Frame]:
        with self._lock:
            frame = self._frames.pop(shapes, None)
            self._frames[shapes] = frame or prepare_frame(self._backend, self._spec(name, shapes))
            if len(self._frames) > _KEPT_FRAMES:
                del self._frames[next(iter(self._frames))]
            self._last = shapes, self._frames[shapes]
            return self._last

    def _spec(self, name: str, shapes: Shapes) -> FrameSpec:
        names = [f"{name}[{index}]" for index in range(len(shapes))]
        specs = head_checks.fit_frame(names, shapes, self._settings)
        # The caller did not list these heads, and in another order they would give wrong boxes.
        if self._knows_order and any(
            a.downsample_ratio > b.downsample_ratio and a.cells > b.cells > 0
            for a, b in itertools.permutations(specs, 2)
        ):
            ratios = [spec.downsample_ratio for spec in specs]
            grids = ", ".join(f"{spec.rows}x{spec.cols}" for spec in specs)
            raise ParamError(
                f"{name} are out of order: the heads have the downsample ratios {ratios}, "
                f"which do not fit the grids {grids}"
            )
        if not self._letterbox:
            return FrameSpec(tuple(specs), self._selection)
        finest = max(specs, key=lambda spec: spec.cells)
        width, height = (side * finest.downsample_ratio for side in (finest.cols, finest.rows))
        if max(width, height) > MAX_IMAGE_SIDE:
            raise ParamError(
                f"with letterbox, tensors must be of an input with sides up to {MAX_IMAGE_SIDE}, "
                f"not {width}x{height}"
            )
        return FrameSpec(tuple(specs), self._selection, (width, height), self._clip_bbox)


def _checked_heads(heads: object) -> tuple[Head, ...]:
    listed = tuple(heads) if isinstance(heads, Iterable) else ()
    if not listed or not all(isinstance(head, Head) for head in listed):
        raise ParamError(f"heads must be a list of one or more Head, not {checks.show(heads)}")
    if len({head.input_scale is None for head in listed}) > 1:
        raise ParamError("heads must all have an input_scale (int8), or none of them (floats)")
    return listed


def _checked_names(names: object, class_num: int) -> tuple[str, ...] | None:
    if names is None:
        return None
    listed = tuple(names) if isinstance(names, Iterable) and not isinstance(names, str) else None
    if listed is None or not all(isinstance(name, str) for name in listed):
        raise ParamError(f"class_names must be a list of strings, not {checks.show(names)}")
    if len(listed) != class_num:
        raise ParamError(f"class_names has {len(listed)} names, but class_num is {class_num}")
    return listed


def _scaled(heads: Sequence[Head], input_scale: ArrayLike) -> tuple[Head, ...]:
    scales = checks.array("input_scale", input_scale)
    if scales.shape not in ((), (len(heads),)):
        raise ParamError(
            f"input_scale must be one number, or one for each of the {len(heads)} heads, "
            f"not {checks.show(input_scale)}"
        )
    pairs = zip(heads, np.broadcast_to(scales, len(heads)), strict=True)
    return tuple(dataclasses.replace(head, input_scale=scale) for head, scale in pairs)


def _shape(name: str, shape: object) -> tuple[int, ...]:
    sides = checks.array(name, shape)
    if sides.ndim != 1:
        raise ParamError(f"{name} must be a shape, not {checks.show(shape)}")
    return tuple(checks.integer(f"a side of {name}", side, 0) for side in sides.tolist())


def _is_dtype(value: DTypeLike, dtype: np.dtype[Any]) -> bool:
    try:
        return bool(np.dtype(value) == dtype)
    except (TypeError, ValueError):
        return False
