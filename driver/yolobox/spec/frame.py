"""The description of one frame's work, from the heads of a network to its detections."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..support.checks import Array
from .fit import Fit, Letterbox
from .head import HeadSpec
from .levels import Level, TensorSpec
from .selection import Selection


@dataclass(frozen=True)
class FrameSpec:
    """The heads of a frame, the selection among their boxes, and the way back to the photo.

    A frame has `heads` with anchors, a tensor each and of one dtype, or else `levels` in `tensors`.
    Levels come finest first, and a level's class tensor comes before its box tensor.

    With no `input_size`, the heads are decoded straight into the pixels of a stretched photo, and
    each is clipped as it says. With one, they are decoded unclipped into the pixels of the input,
    and `to_photo` moves the boxes, before the selection or after it as `selection.in_photo` says.
    """

    heads: tuple[HeadSpec, ...]
    selection: Selection
    input_size: tuple[int, int] | None = None  # This is a width and a height.
    letterbox: Letterbox = False
    clip: bool = True
    levels: tuple[Level, ...] = ()
    tensors: tuple[TensorSpec, ...] = ()
    level_classes: int = 0  # This is the class count of `levels`, which `Finished` does not show.

    @property
    def inputs(self) -> tuple[HeadSpec, ...] | tuple[TensorSpec, ...]:
        """What has the `shape`, `dtype` and `nbytes` of each tensor of a call."""
        return self.heads or self.tensors

    @property
    def images(self) -> int:
        return self.inputs[0].images

    @property
    def class_num(self) -> int:
        return self.heads[0].class_num if self.heads else self.level_classes

    @property
    def boxes(self) -> int:
        """The number of boxes in one image."""
        return sum(head.boxes for head in self.heads) + sum(level.cells for level in self.levels)

    def for_images(self, count: int) -> FrameSpec:
        """The same frame with another batch size."""
        heads = tuple(dataclasses.replace(head, images=count) for head in self.heads)
        tensors = tuple(dataclasses.replace(x, shape=(count, *x.shape[1:])) for x in self.tensors)
        return dataclasses.replace(self, heads=heads, tensors=tensors)

    def decode_sizes(self, sizes: Array) -> Array:
        """The heights and widths in whose pixels the heads are decoded, for photos of `sizes`."""
        if self.input_size is None:
            return sizes
        return np.full(sizes.shape, self.input_size[::-1], np.int32)

    def fit(self, height: int, width: int) -> Fit:
        return Fit.of((width, height), self.input_size or (width, height), self.letterbox)

    def to_photo(self, boxes: Array, height: int, width: int) -> Array:
        """Decoded boxes [K, 4] as float32 in the pixels of a photo, and clipped to it if asked.

        Paddle's rules clip to the last pixel, and Ultralytics' to the width and the height. A NaN
        corner becomes the border on its own side.
        """
        if self.input_size is None:
            return boxes
        moved = self.fit(height, width).to_photo(boxes)
        paddle = self.selection.rules == "paddle"
        if self.clip:
            limit = (width - paddle, height - paddle)
            moved[:, :2] = np.fmin(np.fmax(moved[:, :2], 0), limit)
            moved[:, 2:] = np.fmax(np.fmin(moved[:, 2:], limit), 0)
        if paddle:
            moved[~boxes.any(1)] = 0  # The zeros of a dropped cell have no place to move from.
        return moved


class Rows(NamedTuple):
    """One image's detections, in the order of the selection's ranking."""

    xyxy: Array  # float32 [K, 4]
    score: Array  # float32 [K]
    class_id: Array  # int32 [K]
    row: Array  # int64 [K]: the box's number in its image, counted over the heads or the levels

    @classmethod
    def none(cls) -> Rows:
        dtypes = (np.float32, np.int32, np.int64)
        return cls(np.zeros((0, 4), np.float32), *(np.zeros(0, dtype) for dtype in dtypes))
