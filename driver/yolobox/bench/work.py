"""The pieces of work: seeded or recorded input, the same for every contender."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..golden.frame import dense as every_box
from ..models.recording import Recording
from ..ops.postprocess import Postprocessor
from ..spec import BOX_FIELDS, Array, HeadSpec, Layout
from ..spec.fit import Fit
from ..spec.frame import FrameSpec
from ..spec.resize import ResizeSpec, Scaling
from . import camera

KINDS = ("dense", "frames", "sparse", "resize", "camera", "stream")
NMS_THRESHOLD = 0.45

THRESHOLDS = (0.25, 0.01)
_INT8_SCALE = 0.25
_INPUT_SIDE = 608
_ANCHORS = ((116.0, 90.0), (156.0, 198.0), (373.0, 326.0))
_DENSE_SIDES = (19, 38, 76)
_RESIZES = (((320, 240), (640, 480)), ((1920, 1080), (416, 416)), ((3840, 2400), (1920, 1200)))


@dataclass(frozen=True)
class Dense:
    """`yolo_box` on a float32 NCHW tensor. A result is (boxes, scores)."""

    x: Array
    sizes: Array
    spec: HeadSpec
    dpu_bytes = 0  # VART copies this much to or from a DPU for such work, on every place.

    @property
    def nbytes(self) -> int:
        """Of the input and the result."""
        return self.x.nbytes + self.x.nbytes // self.spec.fields * (self.spec.fields - 1)

    def bus_limit(self, bus_bytes: int) -> float:
        """The fewest cycles that a kernel could take."""
        return self.x.nbytes / bus_bytes


@dataclass(frozen=True)
class Frame:
    """Heads to detections, with no top-k. A result is a `Detections` an image.

    The specs' `conf_thresh` is the score threshold too.
    """

    tensors: Sequence[Array]
    sizes: Array
    specs: Sequence[HeadSpec]

    @property
    def threshold(self) -> float:
        return self.specs[0].conf_thresh

    @property
    def nbytes(self) -> int:
        return sum(x.nbytes for x in self.tensors)

    @property
    def dpu_bytes(self) -> int:
        return 0 if self.specs[0].input_scale is None else self.nbytes

    def bus_limit(self, bus_bytes: int) -> float:
        return self.nbytes / bus_bytes


@dataclass(frozen=True)
class Cells:
    """Any recording to detections, by its own rules. A result is a `Detections` an image.

    yolobox reads the tensors from its input buffers.
    """

    recording: Recording
    options: Mapping[str, Any]  # These are Postprocessor's, beside the recording's own.
    spec: FrameSpec
    taken: Sequence[Array]  # These are the tensors that `spec` describes.

    @property
    def sizes(self) -> Array:
        return self.recording.sizes

    @property
    def nbytes(self) -> int:
        return sum(x.nbytes for x in self.taken)

    @property
    def dpu_bytes(self) -> int:
        return sum(x.nbytes for x in self.recording.tensors if x.itemsize == 1)

    def bus_limit(self, bus_bytes: int) -> float:
        return sum(max(x.nbytes / bus_bytes, x.size / x.shape[-1]) for x in self.taken)


@dataclass(frozen=True)
class Resize:
    """An RGB image to another size. A result is a uint8 array."""

    image: Array
    spec: ResizeSpec
    dpu_bytes = 0

    @property
    def size(self) -> tuple[int, int]:
        return self.spec.out_cols, self.spec.out_rows

    @property
    def nbytes(self) -> int:
        return self.spec.nbytes + self.spec.out_nbytes

    def bus_limit(self, bus_bytes: int) -> float:
        return max(self.spec.nbytes / bus_bytes, self.spec.out_rows * self.spec.out_cols)


@dataclass(frozen=True)
class Letterbox:
    """A BGR photo to a DPU's letterboxed int8 input, [1, H, W, 3], from and to our buffers."""

    image: Array
    size: tuple[int, int]
    input_scale = 2.0**-6
    pad_value = 114

    @property
    def fit(self) -> Fit:
        return Fit.of((self.image.shape[1], self.image.shape[0]), self.size, True)

    @property
    def table(self) -> Array:
        """What each pixel value becomes."""
        return Scaling((0,), (1 / 255,), self.input_scale).table()[:, 0]

    @property
    def dpu_bytes(self) -> int:
        return 3 * self.size[0] * self.size[1]

    @property
    def nbytes(self) -> int:
        return self.image.nbytes + self.dpu_bytes

    def bus_limit(self, bus_bytes: int) -> float:
        return max(self.image.nbytes / bus_bytes, self.size[0] * self.size[1])


Work = Dense | Frame | Cells | Resize | Letterbox


class Plan(NamedTuple):
    """Work that is made only when its turn comes, since a board cannot hold it all."""

    kind: str
    name: str
    variant: str
    make: Callable[[], Work]


class Contender(NamedTuple):
    """One way to do a piece of work."""

    call: Callable[[], Any]  # what is timed
    read: Callable[[Any], Any] = lambda output: output  # from its output to the work's result
    levels: int = 0  # by which a resized pixel may differ from OpenCV's


class UnsupportedError(Exception):
    """A library cannot do this work. The message says why."""


def plans(
    kinds: Collection[str],
    recordings: Sequence[tuple[str, Recording]],
    quick: bool,
    thresholds: Sequence[float] = THRESHOLDS,
) -> list[Plan]:
    """The work of these kinds. Frames come from the named recordings. A stream has no plan."""
    every = [
        Plan("dense", f"[8,255,{side},{side}]", label, functools.partial(dense, 8, side, live))
        for label, live in (("all live", 1.0), ("1 % live", 0.01))
        for side in _DENSE_SIDES[: 1 if quick else None]
    ]
    every += [
        Plan("frames", name, f"{label} at {conf}", functools.partial(frame, heads, conf, int8))
        for label, int8 in (("float32 NCHW", False), ("int8 NHWC", True))
        for conf in thresholds
        for name, heads in recordings
        if is_plain(heads)
    ]
    every += [
        Plan(
            "frames",
            name,
            f"{heads.tensors[0].dtype} at {conf}",
            functools.partial(cells, heads, conf),
        )
        for conf in thresholds
        for name, heads in recordings
        if not is_plain(heads)
    ]
    side = _DENSE_SIDES[0 if quick else -1]
    make = functools.partial(sparse, 8, side)
    every.append(Plan("sparse", f"[8,{side},{side},255]", "int8 NHWC, 1 % live", make))
    every += [
        Plan(
            "resize",
            "{}x{}".format(*old),
            "to {}x{}".format(*new),
            functools.partial(resize, old, new),
        )
        for old, new in _RESIZES[: 1 if quick else None]
    ]
    conf, photo, size = thresholds[0], "{}x{}".format(*camera.PHOTO), "{}x{}".format(*camera.SIZE)
    every += [
        Plan("camera", photo, f"to a {size} int8 input", letterbox),
        Plan(
            "camera", f"YOLOv8 {size}", f"int8 heads at {conf}", lambda: cells(camera.heads(), conf)
        ),
        Plan("camera", f"YOLOv8 {size}", f"float32 export at {conf}", lambda: exported(conf)),
    ]
    return [plan for plan in every if plan.kind in kinds]


def is_plain(recording: Recording) -> bool:
    """Whether it holds float NCHW heads with anchors, which every library can decode."""
    model = recording.model
    return isinstance(model.heads, tuple) and set(model.options) <= {"wh_mode", "letterbox"}


def dense(images: int, side: int, live: float) -> Dense:
    """Normal logits, in which this share of the cells is live."""
    rng = np.random.default_rng(side)
    spec = HeadSpec(images, side, side, _ANCHORS, 80, _float32(0.01), _INPUT_SIDE // side)
    x = rng.standard_normal(spec.shape, np.float32)
    objectness = spec.split(x)[0][:, :, BOX_FIELDS]
    objectness[...] = np.where(rng.random(objectness.shape) < live, 2, -10)
    return Dense(x, np.full((images, 2), _INPUT_SIDE, np.int32), spec)


def sparse(images: int, side: int) -> Frame:
    """int8 NHWC, in which 1 % of the cells are live, each with two likely classes."""
    work = dense(images, side, 0.01)
    fields, _ = work.spec.split(work.x)
    fields[:, :, BOX_FIELDS + 1 :] -= 7
    image, anchor, row, col = np.nonzero(fields[:, :, BOX_FIELDS] > 0)
    rng = np.random.default_rng(side)
    for classes in np.split(np.arange(BOX_FIELDS + 1, work.spec.fields), 2):
        chosen = rng.choice(classes, len(image))
        fields[image, anchor, chosen, row, col] = rng.uniform(0, 4, len(image))
    spec = dataclasses.replace(work.spec, conf_thresh=THRESHOLDS[0])
    return _quantised(Frame([work.x], work.sizes, [spec]))


def frame(recording: Recording, threshold: float, int8: bool) -> Frame:
    model, tensors, sizes = recording
    assert isinstance(model.heads, tuple)
    specs = [
        HeadSpec(
            images=len(x),
            rows=x.shape[2],
            cols=x.shape[3],
            anchors=tuple(zip(head.anchors[::2], head.anchors[1::2], strict=True)),
            class_num=model.class_num,
            conf_thresh=_float32(threshold),
            downsample_ratio=head.downsample_ratio,
            scale_x_y=head.scale_x_y,
            square_wh=model.options["wh_mode"] == "square",
        )
        for head, x in zip(model.heads, tensors, strict=True)
    ]
    work = Frame([np.ascontiguousarray(x, np.float32) for x in tensors], sizes, specs)
    return _quantised(work) if int8 else work


def cells(recording: Recording, threshold: float) -> Cells:
    """Greedy NMS within each class takes the place of any other kind, which no rival has."""
    model, tensors, _ = recording
    nms = "none" if model.options.get("nms") == "none" else "multiclass"
    options = {
        "conf": threshold,
        "nms": nms,
        "agnostic": False,
        "nms_top_k": -1,
        "normalized": True,
    }
    post = Postprocessor._from_model(model, {**options, "place": "cpu"})
    ready = post._prepare(
        "tensors", tuple(x.shape for x in tensors), tuple(x.dtype for x in tensors)
    )
    tensors = [np.ascontiguousarray(*pair) for pair in zip(tensors, ready.dtypes, strict=True)]
    taken = [tensors[index] for index in ready.order]
    return Cells(recording._replace(tensors=tensors), options, ready.spec, taken)


def exported(threshold: float) -> Cells:
    raw = cells(camera.heads(), threshold)
    return cells(camera.export(*every_box(raw.taken, raw.sizes, raw.spec)), threshold)


def letterbox() -> Letterbox:
    return Letterbox(resize(camera.PHOTO, camera.SIZE).image, camera.SIZE)


def resize(old: tuple[int, int], new: tuple[int, int]) -> Resize:
    """Smooth waves, on which Pillow's other filter gives nearly OpenCV's pixels."""
    (cols, rows), phase = old, np.arange(3)
    across = 64 + 63 * np.sin(np.arange(cols)[:, None] / 23 + phase)
    down = 64 + 63 * np.sin(np.arange(rows)[:, None, None] / 17 + 2 * phase)
    image = across.astype(np.uint8) + down.astype(np.uint8)
    return Resize(image, ResizeSpec(rows, cols, 3, out_rows=new[1], out_cols=new[0]))


def _quantised(work: Frame) -> Frame:
    """The heads as a DPU gives them."""
    tensors = []
    for x in work.tensors:
        steps = x.clip(-128 * _INT8_SCALE, 127 * _INT8_SCALE)
        steps /= _INT8_SCALE
        tensors.append(np.rint(steps, out=steps).transpose(0, 2, 3, 1).astype(np.int8, order="C"))
    specs = [
        dataclasses.replace(spec, layout=Layout.NHWC, input_scale=_INT8_SCALE)
        for spec in work.specs
    ]
    return Frame(tensors, work.sizes, specs)


def _float32(value: float) -> float:
    return float(np.float32(value))
