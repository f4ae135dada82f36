"""The Python side of the native back end: it packs settings as src/kernels.h lays them out."""

from __future__ import annotations

import functools
import math
import struct
from collections.abc import Sequence

import numpy as np

from ..hw.cutoff import float_key, objectness_cutoff
from ..spec import Array, Candidates, HeadSpec, Layout
from ..spec.frame import FrameSpec
from ..spec.head import MAX_ANCHORS
from ..spec.selection import Selection
from .numpy_decode import dense_shapes

try:
    from . import _native
except ImportError:
    VARIANTS = []
else:
    VARIANTS = _native.variants()  # the instruction sets that this CPU runs, fastest first

_CANDIDATE_DTYPES = [np.dtype(name) for name in ("int32", "int64", "int32", "float32", "float32")]


class NativeBackend:
    """Answers `backend.Backend`, and does NMS and copies, with one of the `VARIANTS`."""

    def __init__(self, variant: int) -> None:
        self.variant = variant

    def decode(self, x: Array, sizes: Array, spec: HeadSpec, planar: bool) -> tuple[Array, Array]:
        box_shape, score_shape = dense_shapes(spec, planar)
        boxes, scores = np.empty(box_shape, np.float32), np.empty(score_shape, np.float32)
        sizes = np.ascontiguousarray(sizes)
        _native.decode(self.variant, pack_head(spec), x, sizes, boxes, scores, planar)
        return boxes, scores

    def candidates(self, spec: FrameSpec, tensors: Sequence[Array], sizes: Array) -> Candidates:
        heads, threshold = [pack_head(head) for head in spec.heads], spec.selection.score_threshold
        sizes = np.ascontiguousarray(sizes)
        return Candidates._make(_native.select(self.variant, heads, tensors, sizes, threshold))

    def suppress(
        self, candidates: Candidates, images: int, settings: Selection
    ) -> tuple[Array, Array, Array]:
        columns = map(np.ascontiguousarray, candidates, _CANDIDATE_DTYPES)
        return _native.suppress(self.variant, pack_selection(settings), images, *columns)

    def copy_into(self, dst: Array, src: Array) -> None:
        _native.copy(self.variant, dst, src)


active = NativeBackend(0) if VARIANTS else None
"""What the CPU place runs on. None means NumPy."""


@functools.lru_cache(maxsize=256)
def pack_head(spec: HeadSpec) -> bytes:
    """A `Head`."""
    int8 = spec.input_scale is not None
    last_dropped: float = objectness_cutoff(spec.conf_thresh, spec.input_scale) - 1
    if not int8:  # the key below that of minus infinity is a NaN, which drops nothing
        last_dropped = float_key(np.array([last_dropped])).view(np.float32).item()
    sides = [side for anchor in spec.anchors for side in anchor]
    return struct.pack(
        f"=14i6f{2 * MAX_ANCHORS}f",
        *(spec.images, len(spec.anchors), spec.rows, spec.cols, spec.class_num),
        *(int8, spec.clip_bbox, spec.square_wh, spec.iou_aware),
        *_strides(spec),
        spec.input_scale or 1.0,
        last_dropped,
        math.log(spec.conf_thresh) if spec.conf_thresh > 0 else -math.inf,
        *(spec.iou_aware_factor, spec.scale_x_y, spec.downsample_ratio),
        *sides,
        *[0.0] * (2 * MAX_ANCHORS - len(sides)),
    )


@functools.lru_cache(maxsize=256)
def pack_selection(s: Selection) -> bytes:
    """An `NmsSettings`."""
    counts = (s.nms == "matrix", s.nms_top_k, s.keep_top_k, s.normalized, s.background_label)
    reals = (s.score_threshold, s.nms_threshold, s.nms_eta, s.post_threshold, s.gaussian_sigma)
    return struct.pack("=6i5f", *counts, s.use_gaussian, *reals)


def _strides(spec: HeadSpec) -> tuple[int, int, int, int, int]:
    """The steps between images, anchors, fields and cells, and the offset of the first field."""
    image = spec.channels * spec.cells
    if spec.layout is Layout.NSHWC:
        return image, spec.cells * spec.fields, 1, spec.fields, 0
    field, cell = (spec.cells, 1) if spec.layout is Layout.NCHW else (1, spec.channels)
    return image, spec.fields * field, field, cell, spec.iou_aware * len(spec.anchors) * field
