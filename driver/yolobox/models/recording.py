"""Recordings: a network's raw heads in an .npz file, with the settings that decode them."""

from __future__ import annotations

import io
import itertools
import json
from typing import Any, NamedTuple

import numpy as np

from ..errors import ParamError
from ..spec import Array, head_checks
from ..spec.head import MAX_CLASSES
from ..support import archives, checks
from ..support.files import FilePath
from .model import Head, Model

_MAX_PARAMS_BYTES = 2**24
_MAX_TENSORS = 64
_MAX_IMAGES = 100_000


class Recording(NamedTuple):
    model: Model
    tensors: list[Array]  # NCHW logits, one a head
    sizes: Array  # int32 [N, 2]: each photo's height and width


def load(path: FilePath) -> Recording:
    """A recording whose arrays and settings have been checked against each other."""
    with archives.opened("recording", path) as archive:
        return _recording(archive)


def encode(recording: Recording, model_name: str, photo_name: str) -> bytes:
    """The bytes of the .npz file, which has the coarsest grid first."""
    model = recording.model
    pairs = sorted(
        zip(model.heads, recording.tensors, strict=True), key=lambda pair: -pair[0].downsample_ratio
    )
    coarsest, tensor = pairs[0]
    params = {
        "model": model_name,
        "photo": photo_name,
        "input_size": [side * coarsest.downsample_ratio for side in tensor.shape[2:]],
        "class_num": model.class_num,
        "heads": [
            {
                "anchors": [_shortest(side) for side in head.anchors],
                "class_num": model.class_num,
                "scale_x_y": float(_shortest(head.scale_x_y)),
                "downsample_ratio": head.downsample_ratio,
            }
            for head, _ in pairs
        ],
        **model.options,
    }
    arrays: dict[str, Any] = {f"head{index}": x for index, (_, x) in enumerate(pairs)}
    file = io.BytesIO()
    np.savez_compressed(file, **arrays, img_size=recording.sizes, params=json.dumps(params))
    return file.getvalue()


def _shortest(value: float) -> float:
    """A float32 value as people write it: 12 and 1.05."""
    return int(value) if value.is_integer() else float(str(np.float32(value)))


def _recording(archive: archives.Archive) -> Recording:
    model = _model(archive.array("params", _MAX_PARAMS_BYTES))
    names = [f"head{index}" for index in range(len(model.heads))]
    if f"head{len(names)}" in archive.names:
        raise ParamError(f"it has a head{len(names)}, which params does not describe")
    settings = [
        head_checks.settings(
            **vars(head), class_num=model.class_num, wh_mode=model.options["wh_mode"]
        )
        for head in model.heads
    ]
    # All that the headers tell is checked before a tensor is unpacked.
    shapes, dtypes = zip(*map(archive.header, names), strict=True)
    for name, dtype, head in zip(names, dtypes, settings, strict=True):
        head_checks.check_dtype(name, dtype, head)
    specs = head_checks.fit_frame(names, shapes, settings)
    for (name, a), (other, b) in itertools.permutations(zip(names, specs, strict=True), 2):
        if a.downsample_ratio > b.downsample_ratio and a.cells > b.cells > 0:
            raise ParamError(
                f"{name} and {other} are out of order: the downsample ratios {a.downsample_ratio} "
                f"and {b.downsample_ratio} do not fit their grids"
            )
    images = checks.integer("the number of images", specs[0].images, 0, _MAX_IMAGES)
    sizes = head_checks.image_sizes(archive.array("img_size", 16 * _MAX_IMAGES), images, True)
    return Recording(model, [archive.array(name) for name in names], sizes)


def _model(text: Array) -> Model:
    try:
        params = json.loads(text.item())
    except (RecursionError, TypeError, ValueError) as error:
        raise ParamError(f"params is not a JSON string: {error}") from error
    entries = _field("params", params, "heads")
    if not isinstance(entries, list) or not entries:
        raise ParamError(f"heads in params must list one or more heads, not {checks.show(entries)}")
    checks.integer("the number of heads", len(entries), 1, _MAX_TENSORS)
    heads = tuple(
        Head(
            _field("a head in params", entry, "anchors"),
            _field("a head in params", entry, "downsample_ratio"),
            entry.get("scale_x_y", 1.0),
        )
        for entry in entries
    )
    class_num = checks.integer("class_num", _field("params", params, "class_num"), 1, MAX_CLASSES)
    letterbox = checks.flag("letterbox", params.get("letterbox", False))
    return Model(
        heads, class_num, {"wh_mode": params.get("wh_mode", "exp"), "letterbox": letterbox}
    )


def _field(name: str, record: object, key: str) -> Any:
    if not isinstance(record, dict) or key not in record:
        raise ParamError(f"{name} has no '{key}'")
    return record[key]
