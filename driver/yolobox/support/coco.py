"""The facts of the COCO data set that results and drawings need."""

from __future__ import annotations

import numpy as np

from .checks import Array

_UNUSED_IDS = (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)
CATEGORY_IDS = tuple(number for number in range(1, 91) if number not in _UNUSED_IDS)
"""The category of each of the 80 classes."""

PERSON_POINTS = 17
PERSON_LINES = (
    *((3, 1), (1, 0), (0, 2), (2, 4)),  # This runs from ear to ear, over the eyes and the nose.
    *((9, 7), (7, 5), (5, 6), (6, 8), (8, 10)),  # This runs from wrist to wrist.
    *((15, 13), (13, 11), (11, 12), (12, 14), (14, 16)),  # This runs from ankle to ankle.
    *((5, 11), (6, 12)),  # These join the shoulders to the hips.
)


def run_lengths(mask: Array) -> dict[str, object]:
    """A bool [H, W] mask in the compressed run-length form of COCO's results."""
    # Runs go down the columns, and the first one is of zeros.
    changes = np.flatnonzero(np.diff(mask.ravel("F"), prepend=False))
    runs = np.diff(changes, prepend=0, append=mask.size)
    runs[3:] -= runs[1:-2].copy()
    letters = bytearray()
    for value in runs.tolist():
        # A letter holds five bits of a signed number, low bits first. Bit 5 says that more follow.
        while not -16 <= value < 16:
            letters.append(ord("0") + (value & 31 | 32))
            value >>= 5
        letters.append(ord("0") + (value & 31))
    return {"size": list(mask.shape), "counts": letters.decode()}
