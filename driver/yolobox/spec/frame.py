"""The description of one frame's work, from the heads of a network to its detections."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..support.checks import Array
from .head import HeadSpec
from .selection import Selection


@dataclass(frozen=True)
class FrameSpec:
    """The heads of a frame, the selection among their boxes, and the way back to the photo.

    The heads share a batch size, a class count and a dtype. For a stretched photo they are decoded
    straight into its pixels. For a letterboxed one they are decoded, unclipped, into the pixels of
    the network's input, and the boxes move to the photo before the selection.
    """

    heads: tuple[HeadSpec, ...]
    selection: Selection
    letterbox: tuple[int, int] | None = None  # This is the input's width and height.
    clip: bool = True  # A letterboxed box is clipped once it has moved.

    @property
    def images(self) -> int:
        return self.heads[0].images

    def decode_sizes(self, sizes: Array) -> Array:
        """The heights and widths in whose pixels the heads are decoded, for photos of `sizes`."""
        if self.letterbox is None:
            return sizes
        return np.full(sizes.shape, self.letterbox[::-1], np.int32)


class Rows(NamedTuple):
    """One image's detections by falling score. Equal scores go by class, then by `row`."""

    xyxy: Array  # float32 [K, 4]
    score: Array  # float32 [K]
    class_id: Array  # int32 [K]
    row: Array  # int64 [K]: the box's number in its image, counted over the heads in order

    @classmethod
    def none(cls) -> Rows:
        dtypes = (np.float32, np.int32, np.int64)
        return cls(np.zeros((0, 4), np.float32), *(np.zeros(0, dtype) for dtype in dtypes))
