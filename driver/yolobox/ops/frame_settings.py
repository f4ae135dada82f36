"""A `Postprocessor`'s checked settings, and the frame that they make of a call's tensors."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..errors import ParamError
from ..models import matching
from ..models.anchor_free import AnchorFree
from ..models.presets import ANCHORED_EXPORT
from ..models.roles import Roles, grid_of
from ..spec import MAX_IMAGE_SIDE, HeadSpec, head_checks
from ..spec.fit import Letterbox
from ..spec.frame import FrameSpec
from ..spec.head import MAX_GRID_SIDE
from ..spec.levels import Part, TensorSpec
from ..spec.selection import Selection
from ..support import checks

_USUAL_COARSE_CELLS = 13

Shapes = tuple[tuple[int, ...], ...]
Dtypes = tuple["np.dtype[Any]", ...]  # NumPy 1.21 cannot subscript a dtype.


class Fitted(NamedTuple):
    """The settings, applied to tensors of certain shapes."""

    spec: FrameSpec
    order: tuple[int, ...]  # These are the call's tensors that the frame takes, in its order.
    dtypes: Dtypes  # Each tensor of the call is converted to its entry.
    roles: Roles | None = None


@dataclass(frozen=True)
class FrameSettings:
    """All that is known before the shapes are."""

    heads: tuple[HeadSpec, ...] | AnchorFree  # The specs have no cells yet.
    class_num: int
    selection: Selection
    cell_selection: Selection  # This one serves levels and exports, which have no `conf_thresh`.
    conf_thresh: float | None  # It is None unless the caller gave it.
    input_scale: tuple[float, ...] | None  # This and the next are one for all, or one a tensor.
    zero_point: tuple[int, ...]
    data_format: str | None
    input_size: tuple[int, int] | None
    letterbox: Letterbox
    clip: bool
    activated: bool
    listed_by_caller: bool = True  # Otherwise a preset, a cfg or a recording has given the heads.

    def fit(self, name: str, shapes: Shapes, dtypes: Dtypes) -> Fitted:
        """The frame for tensors of these shapes and dtypes. Errors call them `name`."""
        if not shapes:
            raise ParamError(f"{name} must hold one or more tensors")
        if isinstance(self.heads, AnchorFree):
            return self._of_cells(name, self._tensors(name, shapes, dtypes), self.heads)
        is_export = len(shapes) == 1 and len(shapes[0]) == 3
        if is_export and self.heads[0].square_wh:
            return self._of_cells(name, self._tensors(name, shapes, dtypes), ANCHORED_EXPORT)
        try:
            return self._of_heads(name, shapes, dtypes, self.heads)
        except ParamError as error:
            plain = [TensorSpec(shape, True, np.dtype(np.float32)) for shape in shapes]
            readable = all(len(shape) in (3, 4) for shape in shapes)
            if readable and (names := matching.presets_for(plain, self.class_num)):
                fitting = " or ".join(map(repr, names))
                raise ParamError(
                    f"{error}. The shapes {matching.shown(plain)} would fit the preset {fitting}"
                ) from None
            raise

    def usual_shapes(self) -> Shapes:
        """Those of one image of `input_size`, or of the usual size, with each level joined."""
        if isinstance(self.heads, AnchorFree):
            size, last = self.input_size or (640, 640), self.data_format != "NCHW"
            return matching.joined_shapes(self.heads, self.class_num, size, last)
        coarsest = max(head.downsample_ratio for head in self.heads)
        size = self.input_size or (_USUAL_COARSE_CELLS * coarsest,) * 2
        grids = [grid_of(size, head.downsample_ratio) for head in self.heads]
        return tuple(
            dataclasses.replace(head, images=1, rows=rows, cols=cols).shape
            for head, (rows, cols) in zip(self.heads, grids, strict=True)
        )

    def with_one_scale(self) -> FrameSettings:
        """These settings for any number of tensors, which all have the first one's quantisation."""
        scale = self.input_scale and self.input_scale[:1]
        return dataclasses.replace(self, input_scale=scale, zero_point=self.zero_point[:1])

    def usual_dtype(self) -> np.dtype[Any]:
        if self.input_scale is None:
            return np.dtype(np.float32)
        return np.dtype(np.uint8 if max(self.zero_point) > np.iinfo(np.int8).max else np.int8)

    def _of_heads(
        self, name: str, shapes: Shapes, dtypes: Dtypes, heads: Sequence[HeadSpec]
    ) -> Fitted:
        if len(shapes) != len(heads):
            raise ParamError(
                f"{name} must have one entry a head, so {len(heads)}, not {len(shapes)}"
            )
        elements = self._elements(name, dtypes)
        if len({dtype for dtype, *_ in elements}) > 1:
            raise ParamError(f"{name} must be all int8 or all uint8, for heads with anchors")
        order = list(range(len(shapes)))
        if self.selection.rules == "ultralytics" and not self.listed_by_caller:
            by_size = sorted(order, key=lambda index: -np.prod(shapes[index]))
            by_ratio = sorted(order, key=lambda index: heads[index].downsample_ratio)
            order = [by_size[by_ratio.index(index)] for index in order]
        typed = [
            dataclasses.replace(
                head, unsigned=dtype == np.uint8, input_scale=scale, zero_point=zero
            )
            for head, (dtype, scale, zero) in zip(heads, [elements[i] for i in order], strict=True)
        ]
        names = [f"{name}[{index}]" for index in order]
        specs = head_checks.fit_frame(names, [shapes[index] for index in order], typed)
        head_checks.check_grids(name, specs, bool(self.letterbox) or not self.listed_by_caller)
        spec = FrameSpec(tuple(specs), self.selection)
        if self.letterbox or not self.selection.in_photo:
            size = self._input_of(specs)
            specs = [dataclasses.replace(each, clip_bbox=False) for each in specs]
            spec = FrameSpec(tuple(specs), self.selection, size, self.letterbox, self.clip)
        return Fitted(spec, tuple(order), (specs[0].dtype,) * len(specs))

    def _input_of(self, specs: Sequence[HeadSpec]) -> tuple[int, int]:
        finest = max(specs, key=lambda spec: spec.cells)
        width, height = (side * finest.downsample_ratio for side in (finest.cols, finest.rows))
        if finest.cells and self.input_size not in (None, (width, height)):
            raise ParamError(f"input_size is {self.input_size}, but the grids give {width, height}")
        return _checked_input((width, height))

    def _of_cells(self, name: str, tensors: Sequence[TensorSpec], heads: AnchorFree) -> Fitted:
        check_no_conf_thresh(self.conf_thresh, self.cell_selection)
        reading = matching.Reading(
            heads, self.class_num, self.data_format, self.input_size, self.activated
        )
        roles = matching.match(name, tensors, reading)
        wanted = (p for each in roles.levels for p in (each.classes, each.objectness, each.box))
        order = tuple(dict.fromkeys(part.tensor for part in wanted if part))

        def moved(part: Part) -> Part:
            return part._replace(tensor=order.index(part.tensor))

        levels = tuple(
            dataclasses.replace(
                level,
                box=moved(level.box),
                classes=moved(level.classes),
                objectness=level.objectness and moved(level.objectness),
            )
            for level in roles.levels
        )
        size, taken = _checked_input(roles.input_size), tuple(roles.tensors[i] for i in order)
        spec = FrameSpec(
            (), self.cell_selection, size, self.letterbox, self.clip, levels, taken, self.class_num
        )
        return Fitted(spec, order, tuple(tensor.dtype for tensor in tensors), roles)

    def _tensors(self, name: str, shapes: Shapes, dtypes: Dtypes) -> list[TensorSpec]:
        elements = self._elements(name, dtypes)
        tensors = [TensorSpec(s, True, *each) for s, each in zip(shapes, elements, strict=True)]
        for index, tensor in enumerate(tensors):
            shape, own = tensor.shape, f"{name}[{index}]"
            if len(shape) not in (3, 4) or 0 in shape[1:]:
                raise ParamError(
                    f"{own} must be a 4-D head or a 3-D export, with cells; its shape is {shape}"
                )
            if shape[0] != shapes[0][0]:
                raise ParamError(
                    f"{own} has a batch of {shape[0]}, but {name}[0] has one of {shapes[0][0]}"
                )
            if len(shape) == 4 and sorted(shape[1:])[1] > MAX_GRID_SIDE:
                raise ParamError(f"{own} has shape {shape}; the limit is {MAX_GRID_SIDE} a side")
            checks.tensor_size(own, tensor.nbytes)
        return tensors

    def _elements(self, name: str, dtypes: Dtypes) -> list[tuple[np.dtype[Any], float | None, int]]:
        """The dtype that each tensor is read in, its scale and its zero point."""
        scales = one_each("input_scale", self.input_scale or (None,), len(dtypes), "tensors")
        zeros = one_each("zero_point", self.zero_point, len(dtypes), "tensors")
        return [
            (_read_as(f"{name}[{index}]", dtype, scale, zero), scale, zero)
            for index, (dtype, scale, zero) in enumerate(zip(dtypes, scales, zeros, strict=True))
        ]


def one_each(name: str, values: tuple[Any, ...], count: int, of: str) -> tuple[Any, ...]:
    if len(values) not in (1, count):
        raise ParamError(
            f"{name} must be one number, or one for each of the {count} {of}, "
            f"not {checks.show(list(values))}"
        )
    return values * (count // len(values))


def check_no_conf_thresh(conf_thresh: float | None, selection: Selection) -> None:
    """A `conf_thresh` that equals the score threshold changes nothing, so it is let through."""
    if conf_thresh not in (None, selection.score_threshold):
        raise ParamError(
            "conf_thresh is for raw heads with anchors; these have only scores, so give conf"
        )


def _read_as(name: str, dtype: np.dtype[Any], scale: float | None, zero: int) -> np.dtype[Any]:
    if dtype.kind == "f":
        if scale is not None:
            raise ParamError(f"input_scale is for int8 tensors, or uint8, but {name} is {dtype}")
        return np.dtype(np.float32)
    if dtype not in (np.int8, np.uint8):
        raise ParamError(
            f"{name} must have a float dtype, or int8 or uint8 with input_scale, not {dtype}"
        )
    if scale is None:
        raise ParamError(
            f"{name} is {dtype}, so it needs an input_scale: "
            "logit = (value - zero_point) * input_scale"
        )
    if not np.iinfo(dtype).min <= zero <= np.iinfo(dtype).max:
        raise ParamError(f"zero_point is {zero}, which {name} cannot hold, since it is {dtype}")
    return dtype


def _checked_input(size: tuple[int, int]) -> tuple[int, int]:
    if max(size) > MAX_IMAGE_SIDE:
        raise ParamError(
            f"with letterbox, or without anchors, tensors must be of an input with sides up to "
            f"{MAX_IMAGE_SIDE}, not {size[0]}x{size[1]}"
        )
    return size
