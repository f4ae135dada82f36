"""Keypoints and masks, which are worked out on the CPU for the kept rows alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..models.roles import Roles
from ..spec import Array
from ..spec.codings import Centres
from ..spec.fit import Fit
from ..spec.frame import FrameSpec
from ..spec.levels import TensorSpec


def extras(
    tensors: Sequence[Array],
    roles: Roles,
    spec: FrameSpec,
    image: int,
    xyxy: Array,
    row: Array,
    size: Array,
) -> dict[str, Any]:
    """The `keypoints` and `masks` of one image's `Detections`, if the network has them."""
    height, width = size.tolist()
    fit = spec.fit(height, width)
    found: dict[str, Any] = {}
    if "keypoints" in roles.parts[0]:
        found["keypoints"] = _keypoints(tensors, roles, image, row)
        points = found["keypoints"][..., :2]
        points[...] = (points - (fit.left, fit.top)) * fit.gain
        if spec.clip:
            points[...] = points.clip(0, (width, height))
    if roles.prototypes is not None:
        prototypes = roles.tensors[roles.prototypes]
        found["masks"] = Masks(
            _gather(tensors, roles, "masks", image, row),
            xyxy.copy(),
            prototypes.by_cell(tensors[roles.prototypes])[image].copy("K"),  # The caller reuses it.
            prototypes,
            roles.input_size,
            fit,
            (width, height),
        )
    return found


def _gather(tensors: Sequence[Array], roles: Roles, role: str, image: int, row: Array) -> Array:
    """The float32 values [K, width] of one part of some rows."""
    values, first = np.empty((len(row), roles.parts[0][role].width), np.float32), 0
    for level, parts in zip(roles.levels, roles.parts, strict=True):
        own, part = (row >= first) & (row < first + level.cells), parts[role]
        tensor = roles.tensors[part.tensor]
        cells = tensor.by_cell(tensors[part.tensor])[image, level.span, part.channels]
        values[own] = tensor.values(cells[row[own] - first])
        first += level.cells
    return values


def _keypoints(tensors: Sequence[Array], roles: Roles, image: int, row: Array) -> Array:
    """[K, points, 3]: x and y in the input's pixels, and the visibility."""
    values = _gather(tensors, roles, "keypoints", image, row)
    points, first = values.reshape(len(row), values.shape[1] // 3, 3), 0
    if isinstance(roles.levels[0].coding, Centres):  # An export has decoded them.
        return points
    for level in roles.levels:
        own = (row >= first) & (row < first + level.cells)
        cell = level.position(row[own] - first)[:, None]
        points[own, :, :2] = (2 * points[own, :, :2] + cell) * level.stride
        first += level.cells
    with np.errstate(over="ignore"):
        points[..., 2] = 1 / (1 + np.exp(-points[..., 2]))
    return points


@dataclass(frozen=True, eq=False)
class Masks:
    """All that the masks of some detections are made from. Calling it makes them.

    A mask is defined on the network's input: the prototypes are summed with the row's coefficients
    and enlarged bilinearly, and it holds the pixels within the box whose value is above zero. A
    pixel of the photo takes the value of the input pixel that its centre lies in.
    """

    coefficients: Array  # float32 [K, prototypes]
    xyxy: Array  # These are in the photo's pixels.
    prototypes: Array  # These are the tensor's own elements, as [cells, prototypes].
    tensor: TensorSpec
    input_size: tuple[int, int]
    fit: Fit
    photo: tuple[int, int]

    def __getitem__(self, rows: Array) -> Masks:
        return replace(self, coefficients=self.coefficients[rows], xyxy=self.xyxy[rows])

    def __call__(self) -> Array:
        masks = np.zeros((len(self.xyxy), *self.photo[::-1]), bool)
        planes = self.coefficients @ self.tensor.values(self.prototypes).T
        for mask, plane, box in zip(masks, planes, self.xyxy, strict=True):
            (cols, x), (rows, y) = (self._covered(box, axis) for axis in (0, 1))
            if len(x) and len(y):
                plane = plane.reshape(self.tensor.grid)
                across = _enlarged(plane.T, np.arange(x[0], x[-1] + 1), self.input_size[0])
                within = _enlarged(across.T, np.arange(y[0], y[-1] + 1), self.input_size[1]) > 0
                mask[rows[0] : rows[-1] + 1, cols[0] : cols[-1] + 1] = within[y - y[0]][:, x - x[0]]
        return masks

    def _covered(self, box: Array, axis: int) -> tuple[Array, Array]:
        """Along one axis, the photo's pixels whose input pixel is in a box, and those pixels."""
        origin, gain = self.fit[axis], self.fit.gain[axis]
        under = np.floor((np.arange(self.photo[axis]) + 0.5) / gain + origin).astype(np.intp)
        low, high = np.round(box[axis::2].astype(np.float64) / gain + origin, 3)
        inside = np.flatnonzero((low <= under) & (under < high))
        return inside, under[inside]


def _enlarged(plane: Array, pixels: Array, side: int) -> Array:
    """Some rows of a plane that is enlarged to `side` rows, with half-pixel centres."""
    position = ((pixels + 0.5) * len(plane) / side - 0.5).clip(0, len(plane) - 1)
    before = position.astype(np.intp)
    after, share = np.minimum(before + 1, len(plane) - 1), (position - before)[:, None]
    rows: Array = plane[before] * (1 - share) + plane[after] * share
    return rows
