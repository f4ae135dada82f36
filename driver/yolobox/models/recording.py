"""Recordings: a network's raw heads in an .npz file, with the settings that decode them."""

from __future__ import annotations

import io
import json
import zipfile
import zlib
from typing import Any, NamedTuple

import numpy as np

from ..errors import ParamError
from ..spec import Array, head_checks
from ..spec.head import MAX_CLASSES
from ..support import checks
from ..support.files import FilePath, reading
from .model import Head, Model

# NumPy and zipfile raise these for a damaged archive.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, RuntimeError)
_NPY_HEADER_BYTES = 128


class Recording(NamedTuple):
    model: Model
    tensors: list[Array]  # NCHW logits, one a head
    sizes: Array  # int32 [N, 2]: each photo's height and width


def load(path: FilePath) -> Recording:
    """A recording whose arrays and settings have been checked against each other."""
    with reading("recording", path) as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _recording(archive)
        except ParamError as error:
            raise ParamError(f"{path}: {error}") from error
        except _DAMAGE as error:
            raise ParamError(f"{path} is cut off, damaged or not an .npz file: {error}") from error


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


def _recording(archive: zipfile.ZipFile) -> Recording:
    model = _model(_array(archive, "params"))
    names = [f"head{index}" for index in range(len(model.heads))]
    if f"head{len(names)}.npy" in archive.namelist():
        raise ParamError(f"it has a head{len(names)}, which params does not describe")
    settings = [
        head_checks.settings(
            **vars(head), class_num=model.class_num, wh_mode=model.options["wh_mode"]
        )
        for head in model.heads
    ]
    tensors = [
        head_checks.logits(name, _array(archive, name), head)
        for name, head in zip(names, settings, strict=True)
    ]
    specs = head_checks.fit_frame(names, [x.shape for x in tensors], settings)
    sizes = head_checks.image_sizes(_array(archive, "img_size"), specs[0].images, shared=True)
    return Recording(model, tensors, sizes)


def _array(archive: zipfile.ZipFile, name: str) -> Array:
    if f"{name}.npy" not in archive.namelist():
        raise ParamError(f"it has no array '{name}', so it is not a whole recording of heads")
    checks.tensor_size(name, archive.getinfo(f"{name}.npy").file_size - _NPY_HEADER_BYTES)
    with archive.open(f"{name}.npy") as member:
        array: Array = np.lib.format.read_array(member)  # type: ignore[no-untyped-call, unused-ignore]
    return array


def _model(text: Array) -> Model:
    try:
        params = json.loads(text.item())
    except (TypeError, ValueError) as error:
        raise ParamError(f"params is not a JSON string: {error}") from error
    entries = _field("params", params, "heads")
    if not isinstance(entries, list) or not entries:
        raise ParamError(f"heads in params must list one or more heads, not {checks.show(entries)}")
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
