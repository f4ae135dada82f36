"""The Preprocessor and the Postprocessor that suit a network."""

from __future__ import annotations

import dataclasses
import inspect
import math
from typing import Any

from ..errors import ParamError
from ..models.anchor_free import AnchorFree
from ..models.model import Model
from ..models.presets import PRESETS
from ..models.presets import preset as named_preset
from ..ops import frame_checks, resize
from ..ops.postprocess import Postprocessor
from ..ops.preprocess import Preprocessor
from ..places import CPUPlace
from ..support import checks
from . import kinds
from .network import Network

_INPUT_OPTIONS = ("mean", "scale", "swap_rb", "pad_value")
_IMAGENET = {"mean": (123.675, 116.28, 103.53), "scale": (1 / 58.395, 1 / 57.12, 1 / 57.375)}
# These are the makers' settings for prediction, where they differ from those of Preprocessor and
# of the preset. YOLOX and NanoDet take their colours in OpenCV's order.
_MAKERS: dict[str, dict[str, Any]] = {
    "yolov5": {"letterbox": True, "rules": "ultralytics", "multi_label": False, "keep_top_k": 300},
    "yolox": {"swap_rb": True, "scale": 1.0},
    "nanodet-plus": {"swap_rb": True, **{key: each[::-1] for key, each in _IMAGENET.items()}},
    "picodet": _IMAGENET,
    "pp-yolo": _IMAGENET,
}


def checked_size(size: object) -> tuple[int, int]:
    return resize.checked_size(size, CPUPlace())


def for_network(
    network: Network, preset: str | None, options: dict[str, Any]
) -> tuple[Model, dict[str, Any]]:
    """The model of a network that has only shapes and metadata, and all its options."""
    kinds.check_detects(network)
    stated = kinds.class_names(network)
    options = {"class_names": stated} | {k: v for k, v in options.items() if v is not None}
    names = options["class_names"]
    class_num = options.pop("class_num", None) or (len(stated) if stated else None)
    if "heads" in options and preset is None:
        heads = frame_checks.heads(options.pop("heads"), None, None)
        model = Model(heads, PRESETS["yolov8"].class_num, {})
    else:
        preset = kinds.preset_for(network, class_num) if preset is None else preset
        if not str(preset).endswith("obb"):
            checks.choice("preset", preset, PRESETS)
        model, options = named_preset(preset), _MAKERS.get(preset, {}) | options
    if isinstance(model.heads, AnchorFree):
        model = _with_extras(network, model, model.heads)
    elif len(model.heads) == len(network.shapes):
        # A runtime lists its outputs in any order. The finest grid is the largest tensor.
        ratios = [head.downsample_ratio for head in model.heads]
        by_size = sorted(range(len(ratios)), key=lambda index: -math.prod(network.shapes[index]))
        by_ratio = sorted(range(len(ratios)), key=ratios.__getitem__)
        network.reorder([by_size[by_ratio.index(index)] for index in range(len(ratios))])
    if {len(shape) for shape in network.shapes} == {3, 4}:
        # Prototypes of 32 columns would fit both layouts, and an export has its channels first.
        prototypes = max(network.shapes, key=len)
        options = {"data_format": "NCHW" if prototypes[1] == 32 else "NHWC"} | options
    elif len(network.shapes[0]) == 4 and (network.input_scale or isinstance(model.heads, tuple)):
        options = {"data_format": "NHWC" if kinds.channels_last(network) else "NCHW"} | options
    if isinstance(names, list | tuple) and not class_num:
        model = model._replace(class_num=len(names))  # Finished rows do not show the number.
    return model._replace(class_num=class_num or kinds.class_count(network, model)), options


def ops(
    network: Network, model: Model, options: dict[str, Any]
) -> tuple[Preprocessor, Postprocessor, Model]:
    """Both ops on the CPU, checked against the network's outputs, and the model as it is fed."""
    known = {*inspect.signature(Postprocessor).parameters, *_INPUT_OPTIONS} - {"heads"}
    if unknown := sorted(options.keys() - known):
        raise ParamError(f"{checks.show(unknown[0])} is not an option of this Detector")
    letterbox = options.get("letterbox", model.options.get("letterbox", False))
    fed = {"letterbox": letterbox, "input_size": network.size, "input_scale": network.output_scales}
    given = {key: options.pop(key) for key in _INPUT_OPTIONS if key in options}
    pre = Preprocessor(
        network.size,
        letterbox=letterbox,
        input_scale=network.input_scale,
        drop_alpha=True,
        place="cpu",
        **given,
    )
    post = Postprocessor._from_model(model, fed | options | {"place": "cpu"})
    post._prepare(f"the outputs of {network.name}", tuple(network.shapes), tuple(network.dtypes))
    return pre, post, model._replace(options={**model.options, **fed, **options})


def _with_extras(network: Network, model: Model, heads: AnchorFree) -> Model:
    """The model with the network's own number of keypoints."""
    shape = network.metadata.get("kpt_shape")
    if not heads.keypoints or not isinstance(shape, list | tuple) or len(shape) != 2:
        return model
    if shape[1] != 3:
        raise ParamError(
            f"{network.name} has the kpt_shape {checks.show(shape)}, but yolobox reads keypoints "
            "of x, y and visibility: train it with 3 numbers to a point"
        )
    return model._replace(heads=dataclasses.replace(heads, keypoints=shape[0]))
