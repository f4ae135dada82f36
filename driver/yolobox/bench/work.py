"""The pieces of work: seeded or recorded input, the same for every contender."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..models.recording import Recording
from ..spec import BOX_FIELDS, Array, HeadSpec, Layout
from ..spec.resize import ResizeSpec

KINDS = ("dense", "frames", "sparse", "resize")
NMS_THRESHOLD = 0.45

_THRESHOLDS = (0.25, 0.01)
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

    def bus_limit(self, bus_bytes: int) -> float:
        return self.nbytes / bus_bytes


@dataclass(frozen=True)
class Resize:
    """An RGB image to another size. A result is a uint8 array."""

    image: Array
    spec: ResizeSpec

    @property
    def size(self) -> tuple[int, int]:
        return self.spec.out_cols, self.spec.out_rows

    @property
    def nbytes(self) -> int:
        return self.spec.nbytes + self.spec.out_nbytes

    def bus_limit(self, bus_bytes: int) -> float:
        return max(self.spec.nbytes / bus_bytes, self.spec.out_rows * self.spec.out_cols)


Work = Dense | Frame | Resize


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
    kinds: Collection[str], recordings: Sequence[tuple[str, Recording]], quick: bool
) -> list[Plan]:
    """The work of these kinds. Frames come from the named recordings."""
    every = [
        Plan("dense", f"[8,255,{side},{side}]", label, functools.partial(dense, 8, side, live))
        for label, live in (("all live", 1.0), ("1 % live", 0.01))
        for side in _DENSE_SIDES[: 1 if quick else None]
    ]
    every += [
        Plan("frames", name, f"{label} at {conf}", functools.partial(frame, heads, conf, int8))
        for label, int8 in (("float32 NCHW", False), ("int8 NHWC", True))
        for conf in _THRESHOLDS
        for name, heads in recordings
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
    return [plan for plan in every if plan.kind in kinds]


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
    spec = dataclasses.replace(work.spec, conf_thresh=_THRESHOLDS[0])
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
