"""OpenCV's bilinear resize of uint8 images, in the integer arithmetic that the kernel shares."""

from __future__ import annotations

import numpy as np

from ..hw.resize_taps import Taps, column_taps, row_taps
from ..spec import Array
from ..spec.resize import ResizeSpec

_BAND_VALUES = 2**18  # the int32 temporaries of a band stay small, whatever the image


def resize(image: Array, spec: ResizeSpec) -> Array:
    """uint8 [H, W, C] to a new array of `spec.out_shape`."""
    columns = column_taps(spec.cols, spec.out_cols)
    rows = row_taps(spec.rows, spec.out_rows)
    out = np.empty(spec.out_shape, np.uint8)
    step = max(_BAND_VALUES // max(spec.row_bytes, spec.out_row_bytes), 1)
    for start in range(0, spec.out_rows, step):
        band = slice(start, start + step)
        upper = _across(image[rows.first[band]], columns) * rows.first_weight[band, None, None]
        lower = _across(image[rows.second[band]], columns) * rows.second_weight[band, None, None]
        out[band] = ((upper >> 16) + (lower >> 16) + 2) >> 2
    return recolour(out, spec)


def _across(rows: Array, taps: Taps) -> Array:
    left = rows.take(taps.first, 1) * taps.first_weight[:, None]
    right = rows.take(taps.second, 1) * taps.second_weight[:, None]
    blend: Array = (left + right) >> 4
    return blend


def recolour(pixels: Array, spec: ResizeSpec) -> Array:
    """Apply the spec's channel swap and levels to uint8 [H, W, C], in place."""
    if spec.swap_rb:
        pixels[..., [0, 2]] = pixels[..., [2, 0]]
    if spec.levels is not None:
        levels = np.frombuffer(spec.levels, np.uint8).reshape(256, spec.channels)
        for channel in range(spec.channels):
            pixels[..., channel] = levels[:, channel].take(pixels[..., channel])
    return pixels
