"""`yolobox.resize`, and the checks that `Preprocessor` shares with it."""

from __future__ import annotations

import functools
import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import places
from ..errors import ParamError
from ..graph.op import BuiltIn, OpCall, Param
from ..graph.tensor import Meta, Tensor
from ..hw.resize import MAX_SIDE
from ..spec import MAX_IMAGE_SIDE
from ..spec.resize import ResizeSpec
from ..support import checks
from ..support.images import checked_image, image_shape
from .backends import open_backend

log = logging.getLogger(__name__)


def resize(image: ArrayLike, size: tuple[int, int], place: places.PlaceLike = None) -> Any:
    """Resize an image to the bytes of `cv2.resize(image, size, interpolation=INTER_LINEAR)`.

    Parameters
    ----------
    image
        uint8 [H, W] or [H, W, C] with 1, 3 or 4 channels, or a PIL image.
    size
        The result's (width, height).
    place
        Where to run: "cpu", "fpga:0", "sim", "sim:pynq-z2" or a Place.

    Returns
    -------
    uint8 [height, width, C]; with one channel [height, width], as OpenCV gives it. A Tensor for
    a Tensor.
    """
    if isinstance(image, Tensor):
        return _OP(image, size=size, place=place)
    where = places.resolve(place)
    pixels = checked_image("image", image)
    spec = fit("image", pixels.shape, checked_size(size, where), where)
    log.debug("resize on %s: %s", where, spec)
    out = open_backend(where).resize(pixels, spec)
    return out.reshape(_result_shape(spec))


def checked_size(size: object, place: places.Place) -> tuple[int, int]:
    """A (width, height) that `place` can make."""
    sides = size.tolist() if isinstance(size, np.ndarray) else size
    if not isinstance(sides, tuple | list) or len(sides) != 2:
        raise ParamError(f"size must be (width, height), not {checks.show(size)}")
    width = checks.integer("the width in size", sides[0], 1)
    height = checks.integer("the height in size", sides[1], 1)
    _check_sides("size", width, height, place)
    return width, height


def fit(
    name: str, shape: tuple[int, ...], size: tuple[int, int], place: places.Place
) -> ResizeSpec:
    """The spec that takes an image of that shape to a checked size."""
    rows, cols, channels = image_shape(name, shape)
    _check_sides(name, cols, rows, place)
    spec = ResizeSpec(rows, cols, channels, out_rows=size[1], out_cols=size[0])
    checks.tensor_size(name, spec.nbytes)
    checks.tensor_size("an image of that size", spec.out_nbytes)
    return spec


def longest_side(place: places.Place) -> int:
    """Of an image that `place` can resize, or make."""
    return MAX_IMAGE_SIDE if places.is_cpu_place(place) else MAX_SIDE


def _check_sides(name: str, width: int, height: int, place: places.Place) -> None:
    limit = longest_side(place)
    if min(width, height) < 1 or max(width, height) > limit:
        raise ParamError(
            f"{name} must have sides from 1 to {limit} on {place}, "
            f"not {checks.show(width)}x{checks.show(height)}"
        )


def _result_shape(spec: ResizeSpec) -> tuple[int, ...]:
    return spec.out_shape[:2] if spec.channels == 1 else spec.out_shape


def _spec(image: Meta, size: object, place: places.Place) -> ResizeSpec:
    return fit("image", image.shape, checked_size(size, place), place)


def _infer(image: Meta, size: object, place: places.Place) -> tuple[object, object]:
    return _result_shape(_spec(image, size, place)), np.uint8


class _ResizeCall(OpCall):
    """From one tensor to another with no copy, where they lie as the DMA needs them."""

    @property
    def writes_by_dma(self) -> bool:
        return places.is_fpga_place(self.place)

    @functools.cached_property
    def _spec(self) -> ResizeSpec:
        return _spec(self.inputs[0], self.keywords["size"], self.place)

    def run(self, inputs: Sequence[Any], outputs: Sequence[Tensor]) -> None:
        if not (self.writes_by_dma and self._in_place(inputs[0], outputs[0])):
            super().run(inputs, outputs)

    def _in_place(self, image: Tensor, out: Tensor) -> bool:
        storage = out._storage
        # The trailer follows the pixels, so they must end where the storage does.
        if out._strides is not None or out._extent()[1] != storage.nbytes or out._meta.any_rows:
            return False
        with storage.lock, storage.chunk.device_write():
            room = storage.chunk.array[out._offset :]
            return storage.heap.backend.resize_in_place(image._array(), room, self._spec)


_OP = BuiltIn(
    resize,
    [Param("image", "input", np.uint8), Param("out", "output", np.uint8)],
    _infer,
    ["cpu", "fpga"],
    _ResizeCall,
)
