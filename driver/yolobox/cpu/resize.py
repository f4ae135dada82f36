"""Resize on the CPU place: OpenCV where that is installed, else the golden model."""

from __future__ import annotations

import numpy as np

from ..backend import Step
from ..golden import resize as golden
from ..spec import Array
from ..spec.resize import ResizeSpec
from ..support import checks
from ..support.optional import if_installed


class CpuResizer:
    """Implements `backend.Resizer`."""

    def __init__(self, spec: ResizeSpec) -> None:
        self._spec, self._cv2 = spec, if_installed("cv2")
        self._plain = spec == spec.bare()

    def __call__(self, image: Array, out: Array) -> None:
        spec, cv2 = self._spec, self._cv2
        if cv2 is None:
            golden.paint(golden.interpolate(image, spec), out, spec)
            return
        shape = (spec.out_rows, spec.out_cols, spec.channels)
        pixels: Array = np.ndarray(shape, np.uint8, out if self._plain else None)
        source = checks.contiguous(image, np.uint8)
        cv2.resize(source, (spec.out_cols, spec.out_rows), pixels, interpolation=cv2.INTER_LINEAR)
        if not self._plain:
            golden.paint(pixels, out, spec)

    def steps(self) -> list[Step]:
        return [Step("resize", "cpu", "OpenCV" if self._cv2 else "NumPy, without OpenCV")]
