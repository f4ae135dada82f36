"""Heads without anchors, and exports: the tensors, and where each level's values lie in them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..support.checks import Array
from .codings import Coding
from .head import dequantised


@dataclass(frozen=True)
class TensorSpec:
    """A tensor that is read as [N, cells, channels], or as [N, channels, cells]."""

    shape: tuple[int, ...]  # The cells are one axis, or two: rows, then columns.
    channels_last: bool
    dtype: np.dtype[Any]  # This is float32, or with an `input_scale` int8 or uint8.
    input_scale: float | None = None
    zero_point: int = 0

    @property
    def images(self) -> int:
        return self.shape[0]

    @property
    def channels(self) -> int:
        return self.shape[-1 if self.channels_last else 1]

    @property
    def grid(self) -> tuple[int, ...]:
        return self.shape[1:-1] if self.channels_last else self.shape[2:]

    @property
    def cells(self) -> int:
        return math.prod(self.grid)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def by_cell(self, x: Array) -> Array:
        """A view of a contiguous tensor with the axes [N, cells, channels]."""
        if self.channels_last:
            return np.asarray(x).reshape(self.images, self.cells, self.channels)
        return np.asarray(x).reshape(self.images, self.channels, self.cells).transpose(0, 2, 1)

    def values(self, elements: Array) -> Array:
        """The float32 values that some of the tensor's elements stand for."""
        return dequantised(elements, self.input_scale, self.zero_point)


class Part(NamedTuple):
    """A run of channels in one of a frame's tensors."""

    tensor: int
    first: int
    width: int

    @property
    def channels(self) -> slice:
        return slice(self.first, self.first + self.width)


@dataclass(frozen=True)
class Level:
    """One grid, with a box and class scores for each cell. A decoded export is a single row.

    A score is the class's sigmoid, times that of the objectness if there is one. With the coding
    `Finished`, `classes` is two channels: the score, and the class's number. A row whose number is
    not that of a class is no candidate.
    """

    coding: Coding
    rows: int
    cols: int
    stride: int
    box: Part
    classes: Part
    objectness: Part | None = None
    activated: bool = False  # The network has applied the sigmoids of classes and objectness.
    first_cell: int = 0  # An undecoded export has its levels one after another in one tensor.

    @property
    def cells(self) -> int:
        return self.rows * self.cols

    @property
    def span(self) -> slice:
        """Its cells among those of its tensors."""
        return slice(self.first_cell, self.first_cell + self.cells)

    def position(self, cells: Array) -> Array:
        """The column and the row [K, 2] of some cells."""
        return np.stack([cells % self.cols, cells // self.cols], 1)
