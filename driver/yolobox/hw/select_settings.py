"""From a frame's description to the numbers that the selection stage works with."""

from __future__ import annotations

import math

import numpy as np

from ..spec.codings import Distances
from ..spec.frame import FrameSpec
from . import class_filter
from .select import CANDIDATES, SHARE_BITS, SIDE_BITS, TABLE_CLASSES, Selection

_FLOAT_BIAS = 127


def obstacle(spec: FrameSpec) -> str | None:
    """Why the stage cannot make this frame's selection, or None if it can."""
    wanted = spec.selection
    greedy = wanted.nms in ("multiclass", "darknet")
    can_invert = any(isinstance(x.coding, Distances) and x.coding.bins == 1 for x in spec.levels)
    reasons = {
        "matrix NMS": wanted.nms == "matrix",
        "distance-IoU NMS": wanted.nms == "darknet" and wanted.diou_beta is not None,
        "nms_eta below 1": greedy and wanted.nms_eta < 1,
        "a negative threshold": wanted.score_threshold < 0 or (greedy and wanted.nms_threshold < 0),
        "normalized=False outside Paddle's rules": (
            greedy and not wanted.normalized and not wanted.in_photo
        ),
        "Paddle's IoU of inverted boxes": greedy and wanted.in_photo and can_invert,
        f"thresholds for over {TABLE_CLASSES} classes": (
            class_filter.applies(spec) and spec.class_num > TABLE_CLASSES
        ),
    }
    return next(
        (f"the chip does not have {what}" for what, holds in reasons.items() if holds), None
    )


def selection_settings(spec: FrameSpec, height: int, width: int) -> Selection:
    """The settings for a photo of this size, of a frame that has no `obstacle`.

    An IoU does not change when an axis is scaled. So boxes stay in the pixels that they were
    decoded in, and the photo's border and the size of its pixel move there.
    """
    wanted, fit = spec.selection, spec.fit(height, width)
    clip = wanted.in_photo and spec.clip and spec.input_size is not None
    # A box may be many cells wide, so an input of very few cells counts as a larger one.
    least_side = 0 if clip else 4 * max((level.stride for level in spec.levels), default=0)
    axes = []
    for side, photo, start, gain in zip(
        spec.input_size or (width, height), (width, height), fit[:2], fit.gain, strict=True
    ):
        exponent = max(side, least_side).bit_length()
        pixel = 2.0 ** (SIDE_BITS - exponent) / gain
        first = start << SIDE_BITS - exponent
        border = (first, first + round((photo - 1) * pixel)) if clip else (0, 0)
        axes.append((_FLOAT_BIAS + exponent, 0 if wanted.normalized else round(pixel), *border))
    (exponent_x, pixel_x, left, right), (exponent_y, pixel_y, top, bottom) = axes

    ranked, in_class = _limit(wanted.max_candidates), _limit(wanted.nms_top_k)
    return Selection(
        suppress=wanted.nms != "none",
        agnostic=wanted.agnostic,
        class_first=wanted.rules == "paddle",
        flat_hits=wanted.in_photo,
        thresholded=class_filter.applies(spec),
        clip=clip,
        most_ranked=min(ranked, in_class) if wanted.agnostic else ranked,
        most_in_class=CANDIDATES if wanted.agnostic else in_class,
        most_kept=_limit(wanted.keep_top_k),
        share=share(wanted.nms_threshold),
        exponent_x=exponent_x,
        exponent_y=exponent_y,
        pixel_x=pixel_x,
        pixel_y=pixel_y,
        left=left,
        right=right,
        top=top,
        bottom=bottom,
    )


def share(threshold: float) -> int:
    """An IoU is above t when the overlap is above t / (1 + t) of the sum of the two areas.

    It is rounded up, so that an IoU which equals the threshold never counts as above it.
    """
    if threshold >= 1:  # Any share from a half up will do, and this one leaves no near misses.
        return 3 << SHARE_BITS - 2
    t = max(threshold, float(np.float32(max(threshold, 0))))
    return math.ceil(t / (1 + t) * (1 << SHARE_BITS))


def _limit(count: int) -> int:
    return CANDIDATES if count < 0 else min(count, CANDIDATES)
