"""`yolobox.Postprocessor`: from the heads of a frame to its detections."""

from __future__ import annotations

import dataclasses
import functools
import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .. import places
from ..backend import Step
from ..detections import Detections
from ..errors import ParamError, warn
from ..models.anchor_free import AnchorFree
from ..models.darknet import read_cfg
from ..models.model import Head, Model
from ..models.presets import preset
from ..profiling import open_profiles
from ..spec import Array, HeadSpec, head_checks
from ..spec.fit import Letterbox, checked_letterbox
from ..spec.frame import Rows
from ..spec.head import MAX_CLASSES
from ..spec.selection import Selection
from ..support import checks
from ..support.files import FilePath
from ..support.text import table
from . import frame_checks
from .extras import extras
from .frame_cache import FrameCache, ReadyFrame
from .frame_settings import Dtypes, FrameSettings, Shapes, check_no_conf_thresh
from .frames import prepare_frame
from .prepared import Prepared

log = logging.getLogger(__name__)


class _Float(float):
    """A default that can be told from the same number in a call."""


class _Int(int):
    """The same, for a count."""


_THRESHOLD, _NMS_TOP_K = _Float(Selection.score_threshold), _Int(Selection.nms_top_k)
_ULTRALYTICS_CANDIDATES = 30_000
_READY_FLAGS = 0x101  # These are NumPy's bits for a C-contiguous and an aligned array.


class Postprocessor(Prepared):
    """Decodes all heads of a frame and selects detections: prepared once, called for each frame.

    For heads with anchors the result is that of `yolo_box` on each and NMS over them all, with no
    background class. One Postprocessor may be called from several threads.

    Parameters
    ----------
    heads
        A `Head` for each output of the network, in the order of a call's tensors, or `AnchorFree`.
    class_num, conf_thresh, clip_bbox, place, iou_aware, iou_aware_factor, wh_mode
        As in `yolo_box`.
    data_format
        "NCHW" or "NHWC". None is "NCHW" for heads with anchors, and else the one that fits.
    score_threshold
        Only scores above this enter NMS. It is one number, or one for each class.
    conf
        Sets `conf_thresh` and `score_threshold`, unless they are given.
    nms
        "multiclass", "matrix", "darknet", or "none" for the best `keep_top_k` alone.
    nms_threshold, nms_top_k, keep_top_k, normalized
        As in `multiclass_nms`.
    post_threshold, use_gaussian, gaussian_sigma
        As in `matrix_nms`. `post_threshold` is `score_threshold` unless it is given.
    nms_kind, beta_nms
        As in a Darknet cfg, for `nms="darknet"`.
    multi_label
        False lets only the best class of each box be a candidate.
    agnostic
        A box suppresses those of other classes too.
    classes
        The numbers or names of the only classes to find.
    max_candidates
        The most candidates of an image that enter NMS; -1 is no limit.
    rules
        "paddle" or "ultralytics": the order of equal scores, and when boxes are clipped.
    class_names
        A name for each class, for the tables and labels of `Detections`.
    letterbox
        How `Preprocessor` has fitted the photos: False, True or "corner".
    input_scale, zero_point
        For int8 or uint8: value = (byte - zero_point) * input_scale. One, or one for each tensor.
    input_size
        The (width, height) of the network's input, which an export's shape does not show.
    activated
        The network has applied the sigmoids.
    """

    def __init__(
        self,
        heads: Sequence[Head] | AnchorFree,
        class_num: int,
        conf_thresh: float = _THRESHOLD,
        score_threshold: float | Sequence[float] = _THRESHOLD,
        nms: str = Selection.nms,
        nms_threshold: float = Selection.nms_threshold,
        nms_top_k: int = _NMS_TOP_K,
        keep_top_k: int = Selection.keep_top_k,
        normalized: bool = Selection.normalized,
        clip_bbox: bool = True,
        data_format: str | None = None,
        place: places.PlaceLike = None,
        *,
        iou_aware: bool = False,
        iou_aware_factor: float = 0.5,
        wh_mode: str = "exp",
        post_threshold: float | None = None,
        use_gaussian: bool = Selection.use_gaussian,
        gaussian_sigma: float = Selection.gaussian_sigma,
        class_names: Sequence[str] | None = None,
        letterbox: Letterbox = False,
        conf: float | None = None,
        multi_label: bool = Selection.multi_label,
        agnostic: bool = Selection.agnostic,
        classes: Sequence[int | str] | None = None,
        max_candidates: int | None = None,
        rules: str | None = None,
        nms_kind: str = "greedynms",
        beta_nms: float = 0.6,
        input_scale: ArrayLike | None = None,
        zero_point: ArrayLike | None = None,
        input_size: tuple[int, int] | None = None,
        activated: bool = False,
    ) -> None:
        self._heads = frame_checks.heads(heads, input_scale, zero_point)
        self._class_num = class_num = checks.integer("class_num", class_num, 1, MAX_CLASSES)
        self._class_names = frame_checks.class_names(class_names, class_num)
        self._letterbox = checked_letterbox(letterbox)
        self._input_size = frame_checks.input_size(input_size)
        conf = _THRESHOLD if conf is None else checks.real("conf", conf)
        own_thresh = None if conf_thresh is _THRESHOLD else checks.real("conf_thresh", conf_thresh)

        def selection(rules: str) -> Selection:
            usual = (nms_top_k, -1) if rules == "paddle" else (-1, _ULTRALYTICS_CANDIDATES)
            return frame_checks.selection(
                class_num,
                self._class_names,
                rules=rules,
                score_threshold=conf if score_threshold is _THRESHOLD else score_threshold,
                classes=classes,
                multi_label=multi_label,
                max_candidates=usual[1] if max_candidates is None else max_candidates,
                agnostic=agnostic,
                nms_top_k=usual[0] if nms_top_k is _NMS_TOP_K else nms_top_k,
                nms=nms,
                nms_threshold=nms_threshold,
                normalized=normalized,
                nms_kind=nms_kind,
                beta_nms=beta_nms,
                post_threshold=post_threshold,
                use_gaussian=use_gaussian,
                gaussian_sigma=gaussian_sigma,
                keep_top_k=keep_top_k,
            )

        network: tuple[HeadSpec, ...] | AnchorFree
        if isinstance(self._heads, AnchorFree):
            network, chosen = self._heads, selection("ultralytics")
            check_no_conf_thresh(own_thresh, chosen)
            if rules not in (None, chosen.rules) or iou_aware or wh_mode != "exp":
                raise ParamError("rules, iou_aware and wh_mode are for heads with anchors")
        else:
            chosen = selection("paddle" if rules is None else rules)
            # No score exceeds its cell's confidence, so the score threshold drops no candidate.
            usual_thresh = conf if chosen.rules == "paddle" else chosen.score_threshold
            network = tuple(
                head_checks.settings(
                    **vars(head),
                    class_num=class_num,
                    conf_thresh=usual_thresh if own_thresh is None else own_thresh,
                    clip_bbox=clip_bbox,
                    iou_aware=iou_aware,
                    iou_aware_factor=iou_aware_factor,
                    data_format="NCHW" if data_format is None else data_format,
                    wh_mode=wh_mode,
                    activated=activated,
                )
                for head in self._heads
            )
        if data_format is not None:
            checks.choice("data_format", data_format, ("NCHW", "NHWC"))
        self._settings = FrameSettings(
            network,
            class_num,
            chosen,
            selection("ultralytics"),
            own_thresh,
            *frame_checks.quantisation(self._heads, input_scale, zero_point),
            data_format,
            self._input_size,
            self._letterbox,
            checks.flag("clip_bbox", clip_bbox),
            checks.flag("activated", activated),
        )
        self._place = places.resolve(place)
        _ = self._backend  # A place that cannot be opened is reported now, not at the first frame.

    @classmethod
    def from_darknet(
        cls, cfg: FilePath, *, input_scale: ArrayLike | None = None, **options: Any
    ) -> Postprocessor:
        """For the network of a Darknet cfg file, with a head for each [yolo] section, in order.

        A cfg with `new_coords=1` ends each head with a logistic activation: pass the values from
        before that, or give `activated=True`. `input_scale` is one number, or one a head. `options`
        are the constructor's keywords; `nms="darknet"` follows the cfg's `nms_kind`.
        """
        model = read_cfg(cfg).model
        if model.options.get("letterbox") and "letterbox" not in options:
            options["letterbox"] = False
            warn(
                f"{cfg} has letter_box=1, which is not followed: the photos are taken to be "
                "stretched. Pass letterbox=True or letterbox=False to say how yours are fed"
            )
        return cls._from_model(model, {"input_scale": input_scale, **options})

    @classmethod
    def from_preset(
        cls, name: str, *, input_scale: ArrayLike | None = None, **options: Any
    ) -> Postprocessor:
        """For a published model, such as "yolov8", "yolo26", "yolox" or "yolov4-tiny".

        `input_scale` is one number, or one a tensor. `options` are the constructor's keywords;
        `class_num` is 80, or 1 for a pose model, unless it is among them.
        """
        return cls._from_model(preset(name), {"input_scale": input_scale, **options})

    @classmethod
    def _from_model(cls, model: Model, options: dict[str, Any]) -> Postprocessor:
        own = {"class_num": model.class_num, "nms_kind": "default", **model.options}
        if options.get("conf") is not None:
            own.pop("score_threshold", None)
        post = cls(model.heads, **{**own, **options})
        post._settings = dataclasses.replace(post._settings, listed_by_caller=False)
        return post

    @property
    def heads(self) -> tuple[Head, ...] | AnchorFree:
        return self._heads

    def __repr__(self) -> str:
        if isinstance(self._heads, AnchorFree):
            heads = f"anchor-free, strides {list(self._heads.strides)}"
        else:
            heads = f"downsample ratios {[head.downsample_ratio for head in self._heads]}"
        return f"<Postprocessor on {self._place}: {heads}, {self._class_num} classes>"

    def __call__(self, tensors: Sequence[ArrayLike], img_size: ArrayLike) -> list[Detections]:
        """One Detections an image, from the network's output tensors.

        `img_size` is [N, 2], each image's height and width, or one (height, width) for all.
        """
        ready: Any = self._cache.last
        if ready and ready.shortcut and not (open_profiles or log.isEnabledFor(logging.DEBUG)):
            found: list[Detections] | None = ready.shortcut(tensors, img_size)
            if found is not None:
                return found
        arrays: Any = tensors
        if ready is None or not _are_ready(tensors, ready.inputs):
            ready, arrays = self._converted(tensors)
        given, sizes = ready.sizes
        if img_size is not given and not _is_same_pair(img_size, given):
            sizes = ready.checked_sizes(img_size)
        if log.isEnabledFor(logging.DEBUG):
            shapes = tuple(shape for shape, _ in ready.inputs)
            log.debug("frame on %s: heads %s, img_size %s", self._place, shapes, sizes.tolist())
        images = ready.run(arrays, sizes)
        if ready.has_extras:
            return self._with_extras(ready, arrays, sizes, images)
        found = []
        for xyxy, score, class_id, _ in images:
            found.append(Detections(xyxy, score, class_id, self._class_names, self._class_num))
        return found

    def describe(self) -> str:
        """A table of the steps of a call: where each one runs, and why.

        It is for the latest shapes, and before any are known for an input of the usual size.
        """
        return table([("step", "runs on", "why"), *self._steps()])

    def _steps(self) -> list[Step]:
        if ready := self._cache.last:
            steps = ready.frame.steps()
        else:
            shapes, settings = self._settings.usual_shapes(), self._settings.with_one_scale()
            fitted = settings.fit("tensors", shapes, (settings.usual_dtype(),) * len(shapes))
            steps = prepare_frame(self._backend, fitted.spec).steps()
        extra = [role for role in ("masks", "keypoints") if getattr(self._heads, role, 0)]
        return steps + [
            Step(role, "cpu", "only the kept rows' channels are read") for role in extra
        ]

    def input_buffers(
        self, shapes: Sequence[Sequence[int]], dtype: DTypeLike | None = None, slot: int = 0
    ) -> list[Array]:
        """An array of each shape for the network's runner to fill; a call reads them with no copy.

        They are float32, or with an `input_scale` int8, unless `dtype` or a zero point asks for
        uint8. While they are held, the same shapes and `slot` give the same memory. Another slot
        is other memory, so that one frame can be filled while the last is read.
        """
        element = frame_checks.buffer_dtype(dtype, self._settings.usual_dtype())
        listed = enumerate(frame_checks.entries("shapes", shapes))
        checked = tuple(frame_checks.shape(f"shapes[{index}]", shape) for index, shape in listed)
        slot = checks.integer("slot", slot, 0)
        ready = self._prepare("shapes", checked, (element,) * len(checked))
        return self._cache.buffers(ready, slot)

    @functools.cached_property
    def _cache(self) -> FrameCache:
        blank = Detections(*Rows.none()[:3], self._class_names, self._class_num)
        return FrameCache(self._backend, self._settings.fit, blank)

    def _prepare(self, name: str, shapes: Shapes, dtypes: Dtypes) -> ReadyFrame:
        """The prepared frame for such tensors. It touches no data, so the graph asks for it too."""
        return self._cache.ready(name, shapes, dtypes)

    def _converted(self, tensors: object) -> tuple[ReadyFrame, list[Array]]:
        usual, listed = self._settings.usual_dtype(), frame_checks.entries("tensors", tensors)
        arrays = [frame_checks.tensor(f"tensors[{i}]", x, usual) for i, x in enumerate(listed)]
        shapes, dtypes = tuple(x.shape for x in arrays), tuple(x.dtype for x in arrays)
        ready = self._prepare("tensors", shapes, dtypes)
        return ready, list(map(checks.contiguous, arrays, ready.dtypes))

    def _with_extras(
        self, ready: ReadyFrame, arrays: Sequence[Array], sizes: Array, images: Sequence[Any]
    ) -> list[Detections]:
        assert ready.roles is not None
        return [
            Detections(
                xyxy,
                score,
                class_id,
                self._class_names,
                self._class_num,
                **extras(arrays, ready.roles, ready.spec, image, xyxy, row, sizes[image]),
            )
            for image, (xyxy, score, class_id, row) in enumerate(images)
        ]


def _are_ready(tensors: object, inputs: Sequence[tuple[tuple[int, ...], object]]) -> bool:
    """Whether the tensors can go to the frame for these shapes and dtypes as they are."""
    if not isinstance(tensors, (list, tuple)) or len(tensors) != len(inputs):
        return False
    index = 0  # A zip would cost as much as checking one tensor does.
    for shape, dtype in inputs:
        x = tensors[index]
        if not isinstance(x, np.ndarray) or x.shape != shape or x.dtype != dtype:
            return False
        if x.flags.num & _READY_FLAGS != _READY_FLAGS:
            return False
        index += 1  # noqa: SIM113
    return True


def _is_same_pair(img_size: object, given: object) -> bool:
    """Whether a photo's size is two plain integers, and those of the last call."""
    if type(img_size) is not tuple or len(img_size) != 2:
        return False
    return type(img_size[0]) is int and type(img_size[1]) is int and img_size == given
