"""Thresholds as cut-offs on raw logits, so that no rounding can move them."""

from __future__ import annotations

import bisect
import functools

import numpy as np

from ..spec import Array, HeadSpec
from ..spec.levels import TensorSpec
from ..spec.sigmoid import sigmoid

SKIP_MARGIN = 0.999  # The kernel's scores are never off by this factor.

_INFINITY = 0x7F800000


def float_key(bits: Array) -> Array:
    """Signed integers in the order of the float32 values with these bits. Its own inverse."""
    signed = bits.astype(np.int32)
    key: Array = np.where(signed < 0, signed ^ 0x7FFFFFFF, signed)
    return key


def zero_key(tensor: HeadSpec | TensorSpec) -> int:
    """The unsigned key of the byte that stands for 0."""
    return tensor.zero_point - int(np.iinfo(tensor.dtype).min)


def least_passing_keys(tensor: TensorSpec, thresholds: Array) -> Array:
    """For each threshold, the least unsigned key of a byte whose sigmoid is above it, or 256."""
    logits = tensor.values(np.arange(256) + np.iinfo(tensor.dtype).min).astype(np.float64)
    with np.errstate(over="ignore", under="ignore"):
        scores = (1 / (1 + np.exp(-logits))).astype(np.float32)
    keys: Array = scores.searchsorted(thresholds.astype(np.float32), side="right")
    return keys


@functools.lru_cache(maxsize=256)
def objectness_cutoff(conf_thresh: float, input_scale: float | None, zero_point: int = 0) -> int:
    """The least key whose sigmoid Paddle keeps: an int8 value, or the `float_key` of a float32.

    If no value passes, this is one more than the largest key: 128, or the key of a NaN.
    """

    def kept(key: int) -> bool:
        if input_scale is None:
            logit = float_key(np.array([key])).view(np.float32)
        else:
            with np.errstate(over="ignore"):
                logit = np.array([key - zero_point], np.float32) * np.float32(input_scale)
        return bool(sigmoid(logit)[0] >= conf_thresh)

    low, high = (~_INFINITY, _INFINITY) if input_scale is None else (-128, 127)
    # Two halves, since a range of 2**31 or more items has no length on 32-bit ARM.
    keys = range(low, 0) if kept(-1) else range(high + 1)
    return keys.start + bisect.bisect_left(keys, True, key=kept)
