"""Prepares the extension's objects from specs."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from ..native import extension
from ..spec import HeadSpec
from ..spec.frame import FrameSpec
from ..spec.levels import Level, TensorSpec
from .numpy_decode import last_dropped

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
    inputs = [*map(_head, spec.heads), *map(_tensor, spec.tensors)]
    levels = [_level(level) | {"class_num": spec.class_num} for level in spec.levels]
    return kernels.frame(inputs, levels, _selection(spec))


def _selection(spec: FrameSpec) -> dict[str, Any]:
    fit = {"input_size": spec.input_size, "letterbox": str(spec.letterbox), "clip": spec.clip}
    return {**vars(spec.selection), "in_photo": spec.selection.in_photo, **fit}


def _head(spec: HeadSpec) -> dict[str, Any]:
    return {**vars(spec), "layout": spec.layout.name, "last_dropped": last_dropped(spec)}


def _tensor(spec: TensorSpec) -> dict[str, Any]:
    sizes = {"images": spec.images, "cells": spec.cells, "channels": spec.channels}
    return {**vars(spec), "dtype": spec.dtype.name, **sizes}


def _level(level: Level) -> dict[str, Any]:
    return {**vars(level), "coding": type(level.coding).__name__, **vars(level.coding)}
