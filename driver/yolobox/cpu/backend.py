"""The back end of the CPU place: native code where that was built, else NumPy."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..backend import Step
from ..hw.streams import head_offsets
from ..memory.chunk import Block
from ..memory.pool import Pool
from ..spec import Array, Candidates, HeadSpec
from ..spec.frame import FrameSpec, Rows
from ..spec.resize import ResizeSpec
from . import native
from .nms import finish
from .numpy_decode import NumpyBackend
from .resize import resize

_CACHE_LINE_BYTES = 64


class CpuBackend:
    """Implements `backend.Device`."""

    def decode(self, x: Array, sizes: Array, spec: HeadSpec, planar: bool) -> tuple[Array, Array]:
        return (native.active or NumpyBackend()).decode(x, sizes, spec, planar)

    def prepare(self, spec: FrameSpec) -> CpuFrame:
        return CpuFrame(spec)

    def resize(self, image: Array, spec: ResizeSpec) -> Array:
        return resize(image, spec)

    def resize_in_place(self, image: Array, room: Array, spec: ResizeSpec) -> bool:
        return False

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

    def __call__(self, tensors: Sequence[Array], sizes: Array) -> list[Rows]:
        return finish(self.candidates(tensors, self._spec.decode_sizes(sizes)), sizes, self._spec)

    def candidates(self, tensors: Sequence[Array], sizes: Array) -> Candidates:
        return (native.active or NumpyBackend()).candidates(self._spec, tensors, sizes)

    def steps(self) -> list[Step]:
        return [Step(name, "cpu", describe()) for name in ("decode", "select")]


def describe() -> str:
    """What runs the CPU place on this machine, in a few words."""
    if native.active is None:
        return "NumPy (the native back end is not built)"
    return f"native, {native.VARIANTS[native.active.variant]}"
