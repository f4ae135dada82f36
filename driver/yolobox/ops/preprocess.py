"""`yolobox.Preprocessor`: from a photo to a network's input."""

from __future__ import annotations

import dataclasses
import logging
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .. import places
from ..errors import ParamError
from ..spec import Array, head_checks
from ..spec.fit import Fit
from ..spec.resize import ResizeSpec
from ..support import checks
from ..support.images import checked_image
from . import resize as resize_checks
from .backends import open_backend
from .prepared import Prepared

log = logging.getLogger(__name__)


class Preprocessor(Prepared):
    """Resizes photos to a network's input and scales their values: prepared once, called for each.

    A pixel becomes `(pixel - mean) * scale`. One Preprocessor may be called from several threads.

    Parameters
    ----------
    size
        The (width, height) of the network's input.
    letterbox
        Keep the photo's shape and pad it. Give the `Postprocessor` `letterbox=True` too.
    swap_rb
        Exchange the first and third channels, as from OpenCV's BGR to RGB.
    mean, scale
        One number, or one for each channel of the result.
    input_scale
        None gives float32 [N, C, H, W]. A number gives int8 [N, H, W, C], rounded and saturated,
        with value = int8 * input_scale. For a DPU's input that is 2**-fix_point.
    pad_value
        The pixel value of the letterbox's bars.
    place
        Where to resize: "cpu", "fpga:0", "sim", "sim:pynq-z2" or a Place.
    """

    def __init__(
        self,
        size: tuple[int, int],
        *,
        letterbox: bool = False,
        swap_rb: bool = False,
        mean: ArrayLike = 0.0,
        scale: ArrayLike = 1 / 255,
        input_scale: float | None = None,
        pad_value: int = 114,
        place: places.PlaceLike = None,
    ) -> None:
        self._place = places.resolve(place)
        self._size = resize_checks.checked_size(size, self._place)
        self._letterbox = checks.flag("letterbox", letterbox)
        self._swap_rb = checks.flag("swap_rb", swap_rb)
        self._pad_value = checks.integer("pad_value", pad_value, 0, 255)
        self._mean, self._scale = _per_channel("mean", mean), _per_channel("scale", scale)
        self._values = _values(self._mean, self._scale, input_scale)
        self._int8 = input_scale is not None
        self._backend = open_backend(self._place)

    @property
    def size(self) -> tuple[int, int]:
        return self._size

    def fit(self, img_size: ArrayLike) -> Fit:
        """Where a photo of this (height, width) lies in the network's input."""
        ((height, width),) = head_checks.image_sizes(img_size, 1, shared=True).tolist()
        return Fit.of((width, height), self._size, self._letterbox)

    def __repr__(self) -> str:
        fit = "letterbox" if self._letterbox else "stretch"
        kind = "int8 NHWC" if self._int8 else "float32 NCHW"
        return f"<Preprocessor on {self._place}: {fit} to {self._size[0]}x{self._size[1]}, {kind}>"

    def __call__(self, photos: ArrayLike | Sequence[ArrayLike]) -> Array:
        """The input for one photo, as `resize` takes it, or for a list or [N, H, W, C] of them."""
        images = _checked_photos(photos)
        plans = [self._plan(name, image) for name, image in images.items()]
        (width, height), channels = self._size, plans[0][0].channels
        shape = (len(images), channels, height, width)
        checks.tensor_size("the network's input", self._values.itemsize * math.prod(shape))
        if self._int8:
            batch = np.empty((len(images), height, width, channels), np.int8)
            canvases = batch
        else:
            batch = np.empty(shape, np.float32)
            canvases = batch.transpose(0, 2, 3, 1)
        for canvas, image, (spec, at) in zip(canvases, images.values(), plans, strict=True):
            log.debug("photo on %s: %s, into %s", self._place, spec, at)
            self._paint(canvas, self._backend.resize(image, spec), at)
        return batch

    def _plan(self, name: str, image: Array) -> tuple[ResizeSpec, Fit]:
        spec = resize_checks.fit(name, image.shape, self._size, self._place)
        if self._values.shape[1] not in (1, spec.channels):
            raise ParamError(
                f"{name} must have the {self._values.shape[1]} channels of mean and scale, "
                f"not {spec.channels}"
            )
        at = Fit.of((spec.cols, spec.rows), self._size, self._letterbox)
        levels = np.broadcast_to(self._values, (256, spec.channels))
        return dataclasses.replace(
            spec,
            out_rows=at.height,
            out_cols=at.width,
            swap_rb=self._swap_rb and spec.channels > 1,
            levels=levels.tobytes() if self._int8 else None,
        ), at

    def _paint(self, canvas: Array, small: Array, at: Fit) -> None:
        """Fill a view with axes [H, W, C] of one input."""
        rows, cols = slice(at.top, at.top + at.height), slice(at.left, at.left + at.width)
        above, below = canvas[: rows.start], canvas[rows.stop :]
        for bar in (above, below, canvas[:, : cols.start], canvas[:, cols.stop :]):
            bar[...] = self._values[self._pad_value]
        if self._int8:
            canvas[rows, cols] = small.view(np.int8)
            return
        planes = canvas[rows, cols].transpose(2, 0, 1)
        planes[...] = small.transpose(2, 0, 1)
        if self._mean.any():
            planes -= self._mean[:, None, None]
        with np.errstate(under="ignore"):
            planes *= self._scale[:, None, None]


def _checked_photos(photos: object) -> dict[str, Array]:
    """Each photo as uint8 [H, W, C], by the name that an error gives it."""
    if isinstance(photos, list | tuple) or (isinstance(photos, np.ndarray) and photos.ndim == 4):
        named = {f"photos[{index}]": photo for index, photo in enumerate(photos)}
    else:
        named = {"photo": photos}
    images = {name: checked_image(name, photo) for name, photo in named.items()}
    if not images:
        raise ParamError("photos must hold at least one photo")
    counts = sorted({image.shape[2] for image in images.values()})
    if len(counts) > 1:
        raise ParamError(f"photos must all have the same number of channels, not {counts}")
    return images


def _per_channel(name: str, value: ArrayLike) -> Array:
    numbers = checks.array(name, value)
    if numbers.shape not in ((), (1,), (3,), (4,)):
        raise ParamError(
            f"{name} must be one number, or one for each of 3 or 4 channels, "
            f"not {checks.show(value)}"
        )
    return np.array([checks.real(name, number) for number in numbers.ravel()], np.float32)


def _values(mean: Array, scale: Array, input_scale: float | None) -> Array:
    """[256, C] or [256, 1]: what each pixel value becomes in the network's input."""
    step = head_checks.checked_input_scale(input_scale)
    if len({len(mean), len(scale)} - {1}) > 1:
        raise ParamError(f"mean has {len(mean)} channels, but scale has {len(scale)}")
    with np.errstate(all="ignore"):
        values: Array = (np.arange(256, dtype=np.float32)[:, None] - mean) * scale
    if not np.isfinite(values).all():
        raise ParamError("mean and scale must give every pixel a finite float32 value")
    if step is not None:
        values = np.rint(values.astype(np.float64) / step).clip(-128, 127).astype(np.int8)
    return values
