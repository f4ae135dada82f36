"""Where a photo lies in a network's input, and the way back for its boxes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ParamError
from ..support import checks
from ..support.checks import Array
from .head import Candidates


class Fit(NamedTuple):
    """The window of the network's input that shows a photo, and the photo's width and height."""

    left: int
    top: int
    width: int
    height: int
    photo: tuple[int, int]

    @classmethod
    def of(cls, photo: tuple[int, int], size: tuple[int, int], letterbox: bool) -> Fit:
        """A letterbox is the largest centred window in `size` that has the photo's shape."""
        (photo_width, photo_height), (width, height) = photo, size
        if letterbox and photo_width * height >= photo_height * width:
            height = max(round(photo_height * width / photo_width), 1)
        elif letterbox:
            width = max(round(photo_width * height / photo_height), 1)
        return cls((size[0] - width) // 2, (size[1] - height) // 2, width, height, photo)

    def to_photo(self, xyxy: ArrayLike) -> Array:
        """Boxes [..., 4] in the input's pixels, as float32 in the photo's. They are not clipped."""
        boxes = checks.array("xyxy", xyxy)
        if boxes.shape[-1:] != (4,):
            raise ParamError(f"xyxy must have 4 numbers on its last axis, not shape {boxes.shape}")
        origin = np.array([self.left, self.top] * 2, np.float64)
        gain = np.array([self.photo[0] / self.width, self.photo[1] / self.height] * 2)
        with np.errstate(over="ignore", under="ignore"):
            moved: Array = (boxes - origin) * gain
            return moved.astype(np.float32)


def undo_letterbox(
    found: Candidates, sizes: Array, size: tuple[int, int], clip: bool
) -> Candidates:
    """Move unclipped boxes from an input of `size` to photos of `sizes`: heights and widths."""
    boxes = np.zeros_like(found.box)
    live = found.box.any(1)  # A dropped cell has no place to move from.
    for image, (height, width) in enumerate(sizes.tolist()):
        own = live & (found.image == image)
        moved = Fit.of((width, height), size, True).to_photo(found.box[own])
        if clip:  # The clip is one-sided, and a NaN becomes the border, as in yolo_box.
            moved[:, :2] = np.fmax(moved[:, :2], 0)
            moved[:, 2:] = np.fmin(moved[:, 2:], (width - 1, height - 1))
        boxes[own] = moved
    return found._replace(box=boxes)
