"""Argument checks. Each gives the value in plain form, or raises a ParamError that names it."""

from __future__ import annotations

import math
import numbers
import reprlib
import struct
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import ParamError

Array = NDArray[Any]

MAX_TENSOR_BYTES = 2**31
MAX_NAME_LETTERS = 1000

_WARNS_OF_RAGGED_LISTS = np.lib.NumpyVersion(np.__version__) < "1.24.0"
# A call checks a dozen numbers. Through NumPy or an abstract class, that would take longer than
# a small decode, so the plain types come first.
_REAL = (float, int, numbers.Real)
_NUMPY = (np.generic, np.ndarray)
_FLOAT32 = struct.Struct("<f")


def show(value: object) -> str:
    """A value as it may stand in a one-line message."""
    try:
        return " ".join(reprlib.repr(value).split())
    except ValueError:  # Python refuses to print an integer of thousands of digits.
        return "a number of thousands of digits"


def integer(name: str, value: object, low: int, high: int | None = None) -> int:
    """A whole number from `low` to `high`. 32.0 counts as one; True does not."""
    value = _scalar(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, int):
        raise ParamError(f"{name} must be an integer, not {show(value)}")
    if value < low or (high is not None and value > high):
        bounds = f"at least {low}" if high is None else f"from {low} to {high}"
        raise ParamError(f"{name} must be {bounds}, not {show(value)}")
    return value


def real(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """A number from `low` to `high`, never NaN, rounded to float32 as Paddle rounds settings."""
    value = _scalar(value)
    if isinstance(value, bool) or not isinstance(value, _REAL) or value != value:
        raise ParamError(f"{name} must be a number, not {show(value)}")
    try:
        rounded: float = _FLOAT32.unpack(_FLOAT32.pack(float(value)))[0]
    except OverflowError:
        rounded = -math.inf if value < 0 else math.inf
    if not low <= rounded <= high:
        bounds = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise ParamError(f"{name} must be {bounds}, not {show(value)}")
    return rounded


def flag(name: str, value: object) -> bool:
    """True or False; 1 and 0 count too."""
    value = _scalar(value)
    if not isinstance(value, int) or value not in (0, 1):
        raise ParamError(f"{name} must be True or False, not {show(value)}")
    return bool(value)


def choice(name: str, value: object, options: Collection[str]) -> str:
    """One of a few words."""
    if not isinstance(value, str) or value not in options:
        raise ParamError(f"{name} must be {' or '.join(map(repr, options))}, not {show(value)}")
    return value


def class_name(name: str, value: str) -> str:
    """Text that is short enough for tables and labels."""
    if len(value) > MAX_NAME_LETTERS:
        raise ParamError(
            f"{name}: a class name has {len(value):,} letters; the limit is {MAX_NAME_LETTERS:,}"
        )
    return value


def array(name: str, value: object) -> Array:
    """An array of integers or floats. An array is not copied."""
    try:
        if _WARNS_OF_RAGGED_LISTS and isinstance(value, list | tuple):
            np.asarray(value, np.float64)  # With a dtype, it raises instead of warning.
        result = np.asarray(value)
    except (TypeError, ValueError, OverflowError) as error:
        raise ParamError(f"{name} must be a rectangular array of numbers") from error
    if result.dtype.kind not in "iuf":
        got = f"dtype {result.dtype}" if result.ndim else show(value)
        raise ParamError(f"{name} must be an array of numbers, not {got}")
    return result


def tensor_size(name: str, nbytes: int) -> None:
    """Refuse a tensor past the size limit."""
    if nbytes > MAX_TENSOR_BYTES:
        raise ParamError(
            f"{name} takes {nbytes:,} bytes; the limit is {MAX_TENSOR_BYTES:,} (2 GiB)"
        )


def contiguous(value: Array, dtype: np.dtype[np.generic] | type[np.generic]) -> Array:
    """The array itself when it is C-contiguous, aligned and of that dtype, else such a copy."""
    if value.dtype == dtype and value.flags.c_contiguous and value.flags.aligned:
        return value
    with np.errstate(over="ignore", under="ignore", invalid="ignore"):
        return value.astype(dtype, order="C")


def _scalar(value: object) -> object:
    """The Python value in a NumPy scalar or 0-D array."""
    if isinstance(value, _NUMPY) and value.ndim == 0:
        return value.item()
    return value
