"""Checks of those `Postprocessor` arguments that are more than one number."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..errors import ParamError
from ..models.anchor_free import AnchorFree
from ..models.model import Head
from ..spec import MAX_IMAGE_SIDE, Array, head_checks
from ..spec.selection import Selection
from ..support import checks
from .frame_settings import one_each

_NMS_KINDS = ("default", "greedynms", "diounms", "cornersnms")
_GREEDYNMS_BETA = 0.6  # Darknet's greedynms ignores the cfg's beta_nms.


def heads(value: object, input_scale: object, zero_point: object) -> tuple[Head, ...] | AnchorFree:
    """The heads, of which those with anchors take on a scale and a zero point that were given."""
    if isinstance(value, AnchorFree):
        return value
    listed = tuple(value) if isinstance(value, Iterable) else ()
    if not listed or not all(isinstance(head, Head) for head in listed):
        raise ParamError(
            f"heads must be a list of one or more Head, or an AnchorFree, not {checks.show(value)}"
        )
    for name, given in (("input_scale", input_scale), ("zero_point", zero_point)):
        if given is not None:
            pairs = zip(
                listed, one_each(name, numbers(name, given), len(listed), "heads"), strict=True
            )
            listed = tuple(dataclasses.replace(head, **{name: each}) for head, each in pairs)
    if len({head.input_scale is None for head in listed}) > 1:
        raise ParamError("heads must all have an input_scale (int8), or none of them (floats)")
    return listed


def quantisation(
    network: Sequence[Head] | AnchorFree, input_scale: object, zero_point: object
) -> tuple[tuple[Any, ...] | None, tuple[Any, ...]]:
    """The scales and the zero points. Each is one for all tensors, or one for each."""
    if isinstance(network, AnchorFree):
        given = () if input_scale is None else numbers("input_scale", input_scale)
        scales = tuple(map(head_checks.checked_input_scale, given)) or (None,)
        zeros = numbers("zero_point", 0 if zero_point is None else zero_point)
        zeros = tuple(head_checks.checked_zero_point(zero, scales[0]) for zero in zeros)
    else:
        scales, zeros = zip(*((head.input_scale, head.zero_point) for head in network), strict=True)
        scales, zeros = (each[:1] if len(set(each)) == 1 else each for each in (scales, zeros))
    return None if scales[0] is None else scales, zeros


def numbers(name: str, value: object) -> tuple[Any, ...]:
    array = checks.array(name, value)
    if array.ndim > 1 or not array.size:
        raise ParamError(f"{name} must be one number, or a list of them, not {checks.show(value)}")
    return tuple(array.ravel().tolist())


def class_names(names: object, class_num: int) -> tuple[str, ...] | None:
    if names is None:
        return None
    listed = tuple(names) if isinstance(names, Iterable) and not isinstance(names, str) else None
    if listed is None or not all(isinstance(name, str) for name in listed):
        raise ParamError(f"class_names must be a list of strings, not {checks.show(names)}")
    if len(listed) != class_num:
        raise ParamError(f"class_names has {len(listed)} names, but class_num is {class_num}")
    for name in listed:
        checks.class_name("class_names", name)
    return listed


def selection(
    class_num: int,
    names: Sequence[str] | None,
    *,
    score_threshold: object,
    classes: object,
    nms_kind: object,
    beta_nms: object,
    **plain: Any,
) -> Selection:
    """The selection with a threshold for each class, a class filter and Darknet's kind of NMS."""
    several = isinstance(score_threshold, list | tuple) or np.ndim(score_threshold) == 1  # type: ignore[arg-type]
    given = numbers("score_threshold", score_threshold) if several else (score_threshold,)
    given = tuple(checks.real("score_threshold", each) for each in given)
    thresholds = one_each("score_threshold", given, class_num, "classes")
    chosen = Selection.checked(score_threshold=min(thresholds), **plain)
    if classes is not None:
        wanted = _class_numbers(classes, class_num, names)
        thresholds = tuple(t if index in wanted else math.inf for index, t in enumerate(thresholds))
    betas = {"greedynms": _GREEDYNMS_BETA, "diounms": checks.real("beta_nms", beta_nms, 0, 100)}
    beta = betas.get(checks.choice("nms_kind", nms_kind, _NMS_KINDS))
    return dataclasses.replace(
        chosen,
        score_threshold=min(thresholds),
        class_thresholds=thresholds if len(set(thresholds)) > 1 else None,
        diou_beta=beta if chosen.nms == "darknet" else None,
    )


def _class_numbers(classes: object, class_num: int, names: Sequence[str] | None) -> set[int]:
    one = isinstance(classes, str) or not isinstance(classes, Iterable)
    wanted: set[int] = set()
    for each in [classes] if one else classes:  # type: ignore[attr-defined]
        if not isinstance(each, str):
            wanted.add(checks.integer("a number in classes", each, 0, class_num - 1))
        elif names is None:
            raise ParamError(f"classes has the name {checks.show(each)}, so it needs class_names")
        elif each not in names:
            raise ParamError(f"classes has {checks.show(each)}, which is none of the class_names")
        else:
            wanted.update(index for index, name in enumerate(names) if name == each)
    return wanted


def input_size(value: object) -> tuple[int, int] | None:
    if value is None:
        return None
    sides = checks.array("input_size", value)
    if sides.shape != (2,):
        raise ParamError(f"input_size must be (width, height), not {checks.show(value)}")
    width, height = (checks.integer("a side of input_size", n, 1, MAX_IMAGE_SIDE) for n in sides)
    return width, height


def entries(name: str, items: object) -> list[object]:
    if not isinstance(items, Iterable) or isinstance(items, np.ndarray | str | bytes | dict):
        raise ParamError(f"{name} must be a list with one entry a head, not {type(items).__name__}")
    return list(items)


def tensor(name: str, x: object, usual: np.dtype[Any]) -> Array:
    """`x` as an array. Whole numbers in a list take the usual dtype, if they fit it."""
    values = checks.array(name, x)
    if isinstance(x, list | tuple) and values.dtype.kind == "i" and values.itemsize > 1:
        cast = values.astype(usual)
        return cast if usual.kind == "f" or (cast == values).all() else values
    return values


def shape(name: str, value: object) -> tuple[int, ...]:
    sides = checks.array(name, value)
    if sides.ndim != 1:
        raise ParamError(f"{name} must be a shape, not {checks.show(value)}")
    return tuple(checks.integer(f"a side of {name}", side, 0) for side in sides.tolist())


def buffer_dtype(value: Any, usual: np.dtype[Any]) -> np.dtype[Any]:
    allowed = [np.dtype(np.int8), np.dtype(np.uint8)] if usual.kind != "f" else [usual]
    try:
        return allowed[allowed.index(usual if value is None else np.dtype(value))]
    except (TypeError, ValueError):
        raise ParamError(
            f"dtype must be {' or '.join(map(str, allowed))}, since the heads have "
            f"{'no' if usual.kind == 'f' else 'an'} input_scale, not {checks.show(value)}"
        ) from None
