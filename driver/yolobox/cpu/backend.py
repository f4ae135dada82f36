"""The back end of the CPU place: native code where that was built, else NumPy."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import profiling
from ..backend import Step
from ..detections import Detections
from ..hw.streams import head_offsets
from ..memory.chunk import Block
from ..memory.pool import Pool
from ..spec import MAX_IMAGE_SIDE, Array, HeadSpec
from ..spec.frame import FrameSpec, Rows
from ..spec.resize import ResizeSpec
from . import native, numpy_decode, numpy_levels
from .nms import finish
from .resize import CpuResizer

# It takes a Postprocessor's arguments, and gives None if they need converting or are wrong.
Shortcut = Callable[[object, object], list[Detections] | None]

_CACHE_LINE_BYTES = 64


class CpuBackend:
    """Implements `backend.Device`."""

    def decode(self, x: Array, sizes: Array, spec: HeadSpec, planar: bool) -> tuple[Array, Array]:
        with profiling.timed("cpu"):
            if native.active is None:
                return numpy_decode.decode(x, sizes, spec, planar)
            box_shape, score_shape = numpy_decode.dense_shapes(spec, planar)
            boxes, scores = np.empty(box_shape, np.float32), np.empty(score_shape, np.float32)
            decoder = native.decoder(native.active, spec)
            decoder(x, np.ascontiguousarray(sizes), boxes, scores, planar)
            return boxes, scores

    def prepare(self, spec: FrameSpec) -> CpuFrame:
        return CpuFrame(spec)

    def prepare_resize(self, spec: ResizeSpec) -> CpuResizer:
        return CpuResizer(spec)

    def layout(self, sizes: Sequence[int]) -> tuple[list[int], int]:
        return head_offsets(sizes, _CACHE_LINE_BYTES)

    def allocate(self, nbytes: int) -> Array:
        return np.zeros(nbytes, np.uint8)

    def has_kernel(self, op: str) -> bool:
        return True

    def pool(self) -> Pool:
        return Pool(lambda nbytes: Block(np.empty(nbytes, np.uint8)))

    def release(self) -> None:
        """It keeps nothing."""


class CpuFrame:
    """Implements `backend.Frame`."""

    def __init__(self, spec: FrameSpec) -> None:
        self._spec = spec
        self._native = native.frame(native.active, spec) if native.active else None

    def __call__(self, tensors: Sequence[Array], sizes: Array) -> list[Rows]:
        spec = self._spec
        with profiling.timed("cpu"):
            if self._native:
                return self._native.run(tensors, sizes)
            if spec.levels:
                return numpy_levels.detect(tensors, sizes, spec)
            found = numpy_decode.candidates(spec, tensors, spec.decode_sizes(sizes))
            return finish(found, sizes, spec)

    def shortcut(
        self,
        inputs: Sequence[tuple[tuple[int, ...], np.dtype[Any]]],
        order: tuple[int, ...],
        blank: Detections,
    ) -> Shortcut | None:
        """A whole call of a Postprocessor as one native call, if there is native code.

        `inputs` has the shape and dtype of each tensor of a call, and `order` the positions of the
        frame's. A result has the class names of `blank`. No profile counts the time of such a call.
        """
        if self._native is None:
            return None
        formats = [(shape, dtype.char) for shape, dtype in inputs]
        return self._native.shortcut(formats, order, blank, MAX_IMAGE_SIDE).call

    def steps(self) -> list[Step]:
        return [Step(name, "cpu", describe()) for name in ("decode", "select")]


def describe() -> str:
    """What runs the CPU place on this machine, in a few words."""
    if native.active is None:
        return "NumPy (the native back end is not built)"
    return f"native, {native.active.name}"
