"""Copies that change a tensor's layout."""

from __future__ import annotations

import numpy as np

from ..spec import Array
from . import native


def copy_into(dst: Array, src: Array) -> None:
    """Copy between float32 views of one shape, with up to 5 axes, that do not overlap."""
    if native.active and dst.flags.aligned and src.flags.aligned:
        native.active.copy(dst, src)
    else:
        np.copyto(dst, src)
