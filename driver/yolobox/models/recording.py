"""Recordings: a network's raw heads in an .npz file, with the settings that decode them.

Version 1 holds float heads with anchors. Version 2 holds the arguments of any `Postprocessor`.
docs/recordings.md describes both, and the form of `tensor_list`.
"""

from __future__ import annotations

import dataclasses
import io
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..errors import ParamError
from ..spec import Array, head_checks
from ..spec.head import MAX_CLASSES
from ..support import archives, checks
from ..support.files import FilePath
from . import tensor_list
from .anchor_free import AnchorFree
from .model import Head, Model
from .presets import preset

_VERSION = 2
_MAX_PARAMS_BYTES = 2**24
_MAX_TENSORS = 64
_MAX_IMAGES = 100_000
_MAX_SIZES_BYTES = _MAX_IMAGES * 2 * np.dtype(np.int64).itemsize

# A file may set these keywords of Postprocessor. Where the work runs is not among them.
_KEYWORDS = (
    *("heads", "class_num", "class_names", "data_format", "input_scale", "zero_point"),
    *("input_size", "activated", "wh_mode", "iou_aware", "iou_aware_factor", "letterbox"),
    *("rules", "multi_label", "agnostic", "max_candidates", "nms", "nms_threshold", "nms_top_k"),
    *("keep_top_k", "normalized", "nms_kind", "beta_nms", "use_gaussian", "gaussian_sigma"),
)


class Recording(NamedTuple):
    model: Model
    tensors: list[Array]  # These are the network's outputs, as a Postprocessor takes them.
    sizes: Array  # Each photo's height and width, as int32 [N, 2].


def load(path: FilePath) -> Recording:
    """The recording in a file. A Postprocessor checks the grids, and version 2's options."""
    with archives.opened("recording", path) as archive:
        params = _params(archive)
        version = checks.integer("version", params.get("version", 1), 1)
        if version > _VERSION:
            raise ParamError(
                f"it is of version {checks.show(version)}, which needs a newer yolobox"
            )
        listed = version == 1 and "tensors" in params and "heads" not in params
        if listed:
            model, names = tensor_list.model(params), _names(archive, "t", len(params["tensors"]))
        elif version == 1:
            model = _first_model(params)
            names = _check_heads(archive, model)
        else:
            model, names = _second_model(params), _names(archive, "head")
        # All that the headers tell is checked before a tensor is unpacked.
        batches = {archive.header(name)[0][:1] for name in names}
        if len(batches) > 1 or () in batches:
            raise ParamError("its tensors must all start with an axis for the same batch of images")
        images = checks.integer("the number of images", batches.pop()[0], 0, _MAX_IMAGES)
        sizes = head_checks.image_sizes(archive.array("img_size", _MAX_SIZES_BYTES), images, True)
        return Recording(model, [archive.array(name) for name in names], sizes)


def encode(recording: Recording, model_name: str, photo_name: str) -> bytes:
    """The bytes of the .npz file, in the oldest version that holds it."""
    model, tensors, sizes = recording
    if isinstance(model.heads, AnchorFree) or not _fits_first_version(model, tensors):
        params = {"version": _VERSION, "postprocessor": _keywords(model)}
    else:
        pairs = zip(model.heads, tensors, strict=True)
        ranked = sorted(pairs, key=lambda pair: -pair[0].downsample_ratio)
        tensors = [x for _, x in ranked]
        params = _first_params([head for head, _ in ranked], model, tensors[0].shape[2:])
    text = json.dumps({"model": model_name, "photo": photo_name, **params})
    arrays: dict[str, Any] = {f"head{index}": x for index, x in enumerate(tensors)}
    file = io.BytesIO()
    np.savez_compressed(file, **arrays, img_size=sizes, params=text)
    return file.getvalue()


def _params(archive: archives.Archive) -> dict[str, Any]:
    text = archive.array("params", _MAX_PARAMS_BYTES)
    # NumPy's own conversion makes a broken string of a damaged letter, where a codec raises.
    data = text.astype(text.dtype.newbyteorder("<")).tobytes()
    try:
        params = json.loads(
            data.decode("utf-32le" if text.dtype.kind == "U" else "utf-8").strip("\0")
        )
    except (RecursionError, ValueError) as error:
        raise ParamError(f"params is not a JSON string: {error}") from error
    return params if isinstance(params, dict) else {}


def _names(archive: archives.Archive, prefix: str, count: int | None = None) -> list[str]:
    """The names of the tensors, which are numbered from 0. Without `count`, all that there are."""
    stored = {name for name in archive.names if name.removeprefix(prefix).isdecimal()}
    count = checks.integer("the number of tensors", count or len(stored) or 1, 1, _MAX_TENSORS)
    names = [f"{prefix}{index}" for index in range(count)]
    if f"{prefix}{count}" in stored and stored.issuperset(names):
        raise ParamError(f"it has a {prefix}{count}, which params does not describe")
    return names


def _field(name: str, record: object, key: str) -> Any:
    if not isinstance(record, dict) or key not in record:
        raise ParamError(f"{name} has no '{key}'")
    return record[key]


def _entries(heads: object) -> list[Any]:
    if not isinstance(heads, list) or not 1 <= len(heads) <= _MAX_TENSORS:
        raise ParamError(
            f"heads in params must list one or more heads, up to {_MAX_TENSORS}, "
            f"not {checks.show(heads)}"
        )
    return heads


def _first_model(params: dict[str, Any]) -> Model:
    heads = tuple(
        Head(
            _field("a head in params", entry, "anchors"),
            _field("a head in params", entry, "downsample_ratio"),
            entry.get("scale_x_y", 1.0),
        )
        for entry in _entries(_field("params", params, "heads"))
    )
    class_num = checks.integer("class_num", _field("params", params, "class_num"), 1, MAX_CLASSES)
    letterbox = checks.flag("letterbox", params.get("letterbox", False))
    options = {"wh_mode": params.get("wh_mode", "exp"), "letterbox": letterbox}
    return Model(heads, class_num, options)


def _check_heads(archive: archives.Archive, model: Model) -> list[str]:
    """The names of the tensors of version 1, once their shapes are known to fit the heads."""
    assert not isinstance(model.heads, AnchorFree)
    names = _names(archive, "head", len(model.heads))
    shared = {"class_num": model.class_num, "wh_mode": model.options["wh_mode"]}
    settings = [head_checks.settings(**vars(head), **shared) for head in model.heads]
    shapes, dtypes = zip(*map(archive.header, names), strict=True)
    for name, dtype in zip(names, dtypes, strict=True):
        if dtype.kind != "f":
            raise ParamError(f"{name} must have a float dtype in version 1, not {dtype}")
    head_checks.fit_frame(names, shapes, settings)
    return names


def _fits_first_version(model: Model, tensors: Sequence[Array]) -> bool:
    plain = all(x.ndim == 4 and x.dtype.kind == "f" for x in tensors)
    options = model.options
    return plain and set(options) <= {"wh_mode", "letterbox"} and "corner" not in options.values()


def _first_params(heads: Sequence[Head], model: Model, grid: Sequence[int]) -> dict[str, Any]:
    """`grid` is that of the first head."""
    return {
        "input_size": [side * heads[0].downsample_ratio for side in grid],
        "class_num": model.class_num,
        "heads": [
            {
                "anchors": [_shortest(side) for side in head.anchors],
                "class_num": model.class_num,
                "scale_x_y": float(_shortest(head.scale_x_y)),
                "downsample_ratio": head.downsample_ratio,
            }
            for head in heads
        ],
        **model.options,
    }


def _shortest(value: float) -> float:
    """A float32 value as people write it: 12 and 1.05."""
    return int(value) if value.is_integer() else float(str(np.float32(value)))


def _second_model(params: dict[str, Any]) -> Model:
    given = _only("postprocessor in params", params.get("postprocessor", {}), _KEYWORDS)
    keywords = {**(_keywords(preset(params["preset"])) if "preset" in params else {}), **given}
    name = "params names no preset, and its postprocessor"
    heads, class_num = (_field(name, keywords, key) for key in ("heads", "class_num"))
    del keywords["heads"], keywords["class_num"]
    if isinstance(heads, dict):
        heads = AnchorFree(**_only("heads in params", heads, _fields(AnchorFree)))
    else:
        heads = tuple(_head(entry) for entry in _entries(heads))
    return Model(heads, checks.integer("class_num", class_num, 1, MAX_CLASSES), keywords)


def _head(entry: object) -> Head:
    name = "a head in params"
    needed = {key: _field(name, entry, key) for key in ("anchors", "downsample_ratio")}
    return Head(**{**_only(name, entry, _fields(Head)), **needed})


def _keywords(model: Model) -> dict[str, Any]:
    """The model as plain keywords of Postprocessor. Thresholds and filters are the reader's."""
    heads = model.heads
    return {
        "heads": vars(heads) if isinstance(heads, AnchorFree) else [vars(each) for each in heads],
        "class_num": model.class_num,
        **{key: value for key, value in model.options.items() if key in _KEYWORDS},
    }


def _fields(kind: type[Head | AnchorFree]) -> list[str]:
    return [field.name for field in dataclasses.fields(kind)]


def _only(name: str, record: object, keys: Sequence[str]) -> Mapping[str, Any]:
    if not isinstance(record, dict):
        raise ParamError(f"{name} must be a JSON object, not {checks.show(record)}")
    if unknown := [key for key in record if key not in keys]:
        raise ParamError(f"{name} has {checks.show(unknown[0])}, which a recording cannot set")
    return record
