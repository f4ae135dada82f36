"""Which class logits reach their keys in the window `class_cutoffs`. With no table, all do."""

from __future__ import annotations

import numpy as np

from ..hw.free import FreeSlot
from ..hw.yolo_box import CLOSED, CUTOFF_ROW_BYTES, Slot
from ..spec import Array
from .arithmetic import class_key


def of_anchors(classes: Array, slot: Slot, table: bytes) -> Array:
    """`classes` has the axes [N, S, cells, C], and holds int8 values or the bits of floats."""
    if not table:
        return np.ones(classes.shape, bool)
    # A class has as many bytes as an element or, in NCHW, a whole row. They are all alike.
    step = (1 if slot.int8 else 4) if slot.interleaved else CUTOFF_ROW_BYTES
    cutoffs = np.frombuffer(table, np.uint8)[::step][: slot.last_class + 1]
    return _reach(class_key(classes, slot) + 128, cutoffs)


def of_distances(keys: Array, slot: FreeSlot, table: bytes) -> Array:
    """`keys` is a whole tensor."""
    if not table:
        return np.ones(keys.shape, bool)
    rows = np.frombuffer(table, np.uint8).reshape(-1, CUTOFF_ROW_BYTES)
    own = rows[slot.first_cutoff_row : slot.last_cutoff_row + 1]
    return _reach(keys, np.resize(own, keys.shape))


def _reach(keys: Array, cutoffs: Array) -> Array:
    reach: Array = (keys >= cutoffs) & (cutoffs != CLOSED)
    return reach
