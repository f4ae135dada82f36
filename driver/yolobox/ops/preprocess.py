"""`yolobox.Preprocessor`: from a photo to a network's input."""

from __future__ import annotations

import dataclasses
import logging
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import places
from ..backend import Resizer, Step
from ..errors import ParamError
from ..spec import Array, head_checks
from ..spec.fit import Fit
from ..spec.resize import Bars, ResizeSpec, Scaling
from ..support import checks
from ..support.images import checked_image
from . import resize as resize_checks
from .backends import open_backend
from .prepared import Prepared

log = logging.getLogger(__name__)

_KEPT_SHAPES = 32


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
        self._scaling = _checked_scaling(mean, scale, input_scale)
        self._dtype = np.dtype(np.float32 if input_scale is None else np.int8)
        self._backend = open_backend(self._place)
        self._resizers: dict[tuple[int, ...], tuple[Resizer, tuple[int, ...]]] = {}

    @property
    def size(self) -> tuple[int, int]:
        return self._size

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the network's input."""
        return self._dtype

    def fit(self, img_size: ArrayLike) -> Fit:
        """Where a photo of this (height, width) lies in the network's input."""
        ((height, width),) = head_checks.image_sizes(img_size, 1, shared=True).tolist()
        return Fit.of((width, height), self._size, self._letterbox)

    def output_shape(self, shape: Sequence[int]) -> tuple[int, ...]:
        """The shape of the network's input for a photo, or a batch [N, H, W, C], of this shape."""
        images = shape[0] if len(shape) == 4 else 1
        return images, *self._prepare("photo", tuple(shape[-3:]))[1]

    def steps(self, shape: Sequence[int]) -> list[Step]:
        """What a call does to a photo of this shape, where each part runs, and why there."""
        return self._prepare("photo", tuple(shape[-3:]))[0].steps()

    def __repr__(self) -> str:
        fit = "letterbox" if self._letterbox else "stretch"
        kind = "int8 NHWC" if self._dtype == np.int8 else "float32 NCHW"
        return f"<Preprocessor on {self._place}: {fit} to {self._size[0]}x{self._size[1]}, {kind}>"

    def __call__(self, photos: ArrayLike | Sequence[ArrayLike], out: Array | None = None) -> Array:
        """The input for one photo, as `resize` takes it, or for a list or [N, H, W, C] of them.

        With `out`, the input is written to that C-contiguous array, which is returned.
        """
        images = _checked_photos(photos)
        prepared = [self._prepare(name, image.shape) for name, image in images.items()]
        shape = (len(images), *prepared[0][1])
        checks.tensor_size("the network's input", self._dtype.itemsize * math.prod(shape))
        if out is None:
            out = np.empty(shape, self._dtype)
        else:
            _check_out(out, shape, self._dtype, images)
        self._fill(list(images.values()), out)
        return out

    def _fill(self, images: Sequence[Array], out: Array) -> None:
        """Write the input for checked [H, W, C] photos to the start of `out`, as a Resizer does."""
        rest = out.reshape(-1).view(np.uint8)
        for image in images:
            resizer, shape = self._prepare("photo", image.shape)
            resizer(image, rest)
            rest = rest[self._dtype.itemsize * math.prod(shape) :]

    def _prepare(self, name: str, shape: tuple[int, ...]) -> tuple[Resizer, tuple[int, ...]]:
        """The resizer for photos of this shape, and the shape of what it makes of one."""
        prepared = self._resizers.get(shape)
        if prepared is None:
            spec = self._spec(name, shape)
            log.debug("photos on %s: %s", self._place, spec)
            height, width, channels = spec.out_shape
            made = (channels, height, width) if spec.planar else spec.out_shape
            if len(self._resizers) >= _KEPT_SHAPES:
                self._resizers.clear()
            prepared = self._resizers[shape] = self._backend.prepare_resize(spec), made
        return prepared

    def _spec(self, name: str, shape: tuple[int, ...]) -> ResizeSpec:
        spec = resize_checks.fit(name, shape, self._size, self._place)
        mean, scale, step = self._scaling
        if len(mean) not in (1, spec.channels):
            raise ParamError(
                f"{name} must have the {len(mean)} channels of mean and scale, not {spec.channels}"
            )
        repeats = spec.channels // len(mean)
        scaling = Scaling(mean * repeats, scale * repeats, step)
        at = Fit.of((spec.cols, spec.rows), self._size, self._letterbox)
        right, bottom = spec.out_cols - at.left - at.width, spec.out_rows - at.top - at.height
        return dataclasses.replace(
            spec,
            out_rows=at.height,
            out_cols=at.width,
            swap_rb=self._swap_rb and spec.channels > 1,
            lookup=None if step is None else scaling.table().tobytes(),
            bars=Bars(at.left, at.top, right, bottom, self._pad_value),
            scaling=scaling,
        )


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


def _check_out(
    out: object, shape: tuple[int, ...], dtype: object, images: dict[str, Array]
) -> None:
    if not isinstance(out, np.ndarray) or out.shape != shape or out.dtype != dtype:
        got = f"{out.dtype} {out.shape}" if isinstance(out, np.ndarray) else checks.show(out)
        raise ParamError(f"out must be an array of {dtype} with shape {shape}, not {got}")
    if not out.flags.carray:
        raise ParamError("out must be writable, C-contiguous and aligned")
    if any(np.may_share_memory(out, image) for image in images.values()):
        raise ParamError("out must not share memory with a photo")


def _checked_scaling(mean: ArrayLike, scale: ArrayLike, input_scale: float | None) -> Scaling:
    """Its tuples have one entry if both arguments are one number."""
    means, scales = _per_channel("mean", mean), _per_channel("scale", scale)
    step = head_checks.checked_input_scale(input_scale)
    if len({len(means), len(scales)} - {1}) > 1:
        raise ParamError(f"mean has {len(means)} channels, but scale has {len(scales)}")
    count = max(len(means), len(scales))
    scaling = Scaling((means * count)[:count], (scales * count)[:count])
    if not np.isfinite(scaling.table()).all():
        raise ParamError("mean and scale must give every pixel a finite float32 value")
    return scaling._replace(input_scale=step)


def _per_channel(name: str, value: ArrayLike) -> tuple[float, ...]:
    numbers = checks.array(name, value)
    if numbers.shape not in ((), (1,), (3,), (4,)):
        raise ParamError(
            f"{name} must be one number, or one for each of 3 or 4 channels, "
            f"not {checks.show(value)}"
        )
    return tuple(checks.real(name, number) for number in numbers.ravel())
