"""OpenCV's bilinear resize of uint8 images, in the integer arithmetic that the kernel shares."""

from __future__ import annotations

import numpy as np

from ..hw.resize_taps import Taps, column_taps, row_taps
from ..spec import Array
from ..spec.resize import ResizeSpec

_BAND_VALUES = 2**18  # the int32 temporaries of a band stay small, whatever the image


def resize(image: Array, spec: ResizeSpec) -> Array:
    """The whole result for a uint8 [H, W, C] image, as a new array."""
    return paint(interpolate(image, spec), np.empty(spec.out_nbytes, np.uint8), spec)


def interpolate(image: Array, spec: ResizeSpec) -> Array:
    """The image at its new size, with its own channels and values."""
    columns = column_taps(spec.cols, spec.out_cols)
    rows = row_taps(spec.rows, spec.out_rows)
    out = np.empty((spec.out_rows, spec.out_cols, spec.channels), np.uint8)
    step = max(_BAND_VALUES // max(spec.row_bytes, out[0].size), 1)
    for start in range(0, spec.out_rows, step):
        band = slice(start, start + step)
        upper = _across(image[rows.first[band]], columns) * rows.first_weight[band, None, None]
        lower = _across(image[rows.second[band]], columns) * rows.second_weight[band, None, None]
        out[band] = ((upper >> 16) + (lower >> 16) + 2) >> 2
    return out


def _across(rows: Array, taps: Taps) -> Array:
    left = rows.take(taps.first, 1) * taps.first_weight[:, None]
    right = rows.take(taps.second, 1) * taps.second_weight[:, None]
    blend: Array = (left + right) >> 4
    return blend


def paint(pixels: Array, out: Array, spec: ResizeSpec) -> Array:
    """Swap, scale and frame resized pixels into the start of `out`, and give a view of that."""
    height, width, channels = spec.out_shape
    shape = (channels, height, width) if spec.planar else spec.out_shape
    table = spec.table()
    result: Array = np.ndarray(shape, table.dtype, out)
    planes = result if spec.planar else result.transpose(2, 0, 1)
    left, top, _, _, value = spec.bars
    for plane, values, channel in zip(planes, table.T, spec.order, strict=True):
        plane[...] = values[value]
        plane[top:, left:][: spec.out_rows, : spec.out_cols] = values.take(pixels[..., channel])
    return result
