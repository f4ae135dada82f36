"""From a list of candidates to detections, on the CPU."""

from __future__ import annotations

import numpy as np

from .. import profiling
from ..spec import Array, Candidates
from ..spec.frame import FrameSpec, Rows
from . import native, numpy_nms


def finish(found: Candidates, sizes: Array, spec: FrameSpec) -> list[Rows]:
    """A frame's final rows, from candidates that were decoded for `spec.decode_sizes(sizes)`."""
    with profiling.timed("cpu"):
        if selector := native.selector(spec):
            columns = map(np.ascontiguousarray, found, ("i4", "i8", "i4", "f4", "f4"))
            return selector.finish(list(columns), sizes)
        return numpy_nms.finish(found, sizes, spec)
