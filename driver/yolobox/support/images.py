"""A caller's image, as an array or from Pillow, to checked pixels."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from ..errors import ParamError
from . import checks
from .checks import Array


def checked_image(name: str, image: object) -> Array:
    """uint8 [H, W, C], with any strides. An array is not copied."""
    if is_pil(image):
        image = _pil_pixels(name, image)
    pixels = checks.array(name, image)
    if pixels.dtype != np.uint8:
        raise ParamError(f"{name} must have dtype uint8, not {pixels.dtype}")
    return pixels.reshape(image_shape(name, pixels.shape))


def image_shape(name: str, shape: tuple[int, ...]) -> tuple[int, int, int]:
    """The rows, columns and channels of an image of that shape."""
    if len(shape) not in (2, 3):
        raise ParamError(f"{name} must have shape [H, W] or [H, W, channels], not {shape}")
    rows, cols, channels = (*shape, 1)[:3]
    if channels not in (1, 3, 4):
        raise ParamError(
            f"{name} must have 1, 3 or 4 channels, on its last axis, not {channels}: "
            f"its shape is {shape}"
        )
    return rows, cols, channels


def rgb(name: str, image: Any) -> Array:
    """An image as uint8 [H, W, 3], without alpha. Pillow's 16-bit grey is scaled to 8 bits."""
    if is_pil(image) and image.mode.startswith(("I", "F")):
        grey = _pil_pixels(name, image, deep=True)  # Pillow's own conversion would clip at 255.
        if grey.dtype.kind == "f" or grey.min(initial=0) < 0 or grey.max(initial=0) >= 2**16:
            raise ParamError(f"cannot read {name}: its pixels are not of 8 or 16 bits")
        image = (grey >> 8).astype(np.uint8)
    pixels = checked_image(name, image)
    return pixels.repeat(3, axis=2) if pixels.shape[2] == 1 else pixels[..., :3]


def is_pil(image: object) -> bool:
    """Whether this is a PIL image. Pillow may be absent, or half imported by another thread."""
    return isinstance(image, getattr(sys.modules.get("PIL.Image"), "Image", ()))


def _pil_pixels(name: str, image: Any, deep: bool = False) -> Array:
    """The grey, RGB or RGBA values of a PIL image, whose own bytes may be palette indices."""
    if deep or image.mode in ("L", "RGB", "RGBA"):
        mode = image.mode
    elif image.mode.startswith(("I", "F")):
        raise ParamError(f"{name} must have dtype uint8, not Pillow's mode {image.mode}")
    elif image.mode.endswith(("A", "a")) or "transparency" in image.info:
        mode = "RGBA"
    else:
        mode = "L" if image.mode == "1" else "RGB"
    try:
        image.load()  # NumPy would hide why a file cannot be read.
        return np.asarray(image if mode == image.mode else image.convert(mode))
    except (OSError, ValueError) as error:
        raise ParamError(f"cannot read {name}: {error}") from error
