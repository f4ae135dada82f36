"""Where a photo lies in a network's input, and the way back for its boxes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ParamError
from ..support import checks
from ..support.checks import Array

Letterbox = bool | str  # False stretches the photo, True centres it, and "corner" is YOLOX's way.


def checked_letterbox(value: object) -> Letterbox:
    if isinstance(value, str) and value == "corner":
        return "corner"
    try:
        return checks.flag("letterbox", value)
    except ParamError:
        raise ParamError(
            f"letterbox must be True or False, or 'corner', not {checks.show(value)}"
        ) from None


class Fit(NamedTuple):
    """The window of the network's input that shows a photo."""

    left: int
    top: int
    width: int
    height: int
    gain: tuple[float, float]  # An input pixel is this many of the photo's, across and down.

    @classmethod
    def of(cls, photo: tuple[int, int], size: tuple[int, int], letterbox: Letterbox) -> Fit:
        """The fit of a photo to an input. Both are given as (width, height)."""
        (photo_width, photo_height), (width, height) = photo, size
        if letterbox == "corner":  # YOLOX rounds the window down, but not the gain.
            ratio = min(width / photo_width, height / photo_height)
            width, height = (max(int(side * ratio), 1) for side in photo)
            return cls(0, 0, width, height, (1 / ratio, 1 / ratio))
        if letterbox and photo_width * height >= photo_height * width:
            height = max(round(photo_height * width / photo_width), 1)
        elif letterbox:
            width = max(round(photo_width * height / photo_height), 1)
        gain = photo_width / width, photo_height / height
        return cls((size[0] - width) // 2, (size[1] - height) // 2, width, height, gain)

    def to_photo(self, xyxy: ArrayLike) -> Array:
        """Boxes [..., 4] in the input's pixels, as float32 in the photo's. They are not clipped."""
        boxes = checks.array("xyxy", xyxy)
        if boxes.shape[-1:] != (4,):
            raise ParamError(f"xyxy must have 4 numbers on its last axis, not shape {boxes.shape}")
        origin = np.array([self.left, self.top] * 2, np.float64)
        with np.errstate(over="ignore", under="ignore"):
            moved: Array = (boxes - origin) * (self.gain * 2)
            return moved.astype(np.float32)
