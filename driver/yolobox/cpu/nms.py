"""From a list of candidates to detections, on the CPU."""

from __future__ import annotations

import numpy as np

from ..spec import Array, Candidates
from ..spec.fit import undo_letterbox
from ..spec.frame import FrameSpec, Rows
from ..spec.selection import Selection
from . import native, numpy_nms


def suppress(found: Candidates, images: int, selection: Selection) -> tuple[Array, Array, Array]:
    """Detections in Paddle's order, whatever the order of the candidates.

    Returns float32 [K, 6] (class, score, x0, y0, x1, y1), the int32 count of each image, and each
    detection's int64 row within its image.
    """
    if selector := native.selector(FrameSpec((), selection)):
        return selector.suppress(_columns(found), images)
    return numpy_nms.suppress(found, images, selection)


def finish(found: Candidates, sizes: Array, spec: FrameSpec) -> list[Rows]:
    """A frame's final rows, from candidates that were decoded for `spec.decode_sizes(sizes)`."""
    if selector := native.selector(spec):
        return selector.finish(_columns(found), sizes)
    if spec.letterbox:
        found = undo_letterbox(found, sizes, spec.letterbox, spec.clip)
    out, counts, rows = suppress(found, len(sizes), spec.selection)
    images, start = [], 0
    for count in counts.tolist():
        order = (-out[start : start + count, 1]).argsort(kind="stable") + start
        best, start = out.take(order, 0), start + count
        images.append(
            Rows(best[:, 2:].copy(), best[:, 1].copy(), best[:, 0].astype(np.int32), rows[order])
        )
    return images


def _columns(found: Candidates) -> list[Array]:
    return list(map(np.ascontiguousarray, found, ("i4", "i8", "i4", "f4", "f4")))
