"""Prepares the extension's objects from specs."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import numpy as np

from ..hw.cutoff import float_key, objectness_cutoff
from ..native import extension
from ..spec import HeadSpec
from ..spec.frame import FrameSpec

if TYPE_CHECKING:
    from ..native._native import Decoder, Frame, Kernels, Selector

active = extension.variants()[0] if extension else None
"""The kernels that the CPU place runs on. None means NumPy."""


@functools.lru_cache(maxsize=256)
def decoder(kernels: Kernels, spec: HeadSpec) -> Decoder:
    return kernels.decoder(_head(spec))


def selector(spec: FrameSpec) -> Selector | None:
    return _selector(active, spec) if active else None


@functools.lru_cache(maxsize=256)
def _selector(kernels: Kernels, spec: FrameSpec) -> Selector:
    return kernels.selector(_selection(spec))


def frame(kernels: Kernels, spec: FrameSpec) -> Frame:
    return kernels.frame([_head(head) for head in spec.heads], _selection(spec))


def _selection(spec: FrameSpec) -> dict[str, Any]:
    return {**vars(spec.selection), "letterbox": spec.letterbox, "clip": spec.clip}


def _head(spec: HeadSpec) -> dict[str, Any]:
    last_dropped: float = objectness_cutoff(spec.conf_thresh, spec.input_scale) - 1
    if spec.input_scale is None:  # The key below minus infinity's is a NaN, which drops nothing.
        last_dropped = float_key(np.array([last_dropped])).view(np.float32).item()
    return {**vars(spec), "layout": spec.layout.name, "last_dropped": last_dropped}
