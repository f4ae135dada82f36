"""Resize on the CPU place: OpenCV where that is installed, else the golden model."""

from __future__ import annotations

import numpy as np

from ..golden import resize as golden
from ..spec import Array
from ..spec.resize import ResizeSpec
from ..support import checks
from ..support.optional import if_installed


def resize(image: Array, spec: ResizeSpec) -> Array:
    """As `backend.Backend.resize`."""
    cv2 = if_installed("cv2")
    if cv2 is None:
        return golden.resize(image, spec)
    size = (spec.out_cols, spec.out_rows)
    out: Array = cv2.resize(
        checks.contiguous(image, np.uint8), size, interpolation=cv2.INTER_LINEAR
    )
    if spec.swap_rb:
        out = cv2.cvtColor(out, cv2.COLOR_RGB2BGR if spec.channels == 3 else cv2.COLOR_RGBA2BGRA)
    if spec.levels is not None:
        out = cv2.LUT(out, np.frombuffer(spec.levels, np.uint8).reshape(1, 256, spec.channels))
    return out.reshape(spec.out_shape)
