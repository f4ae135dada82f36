"""Paddle's sigmoid, rounded to float32 where Paddle rounds, since that decides which cells stay."""

from __future__ import annotations

import numpy as np

from ..support.checks import Array


def sigmoid(t: Array) -> Array:
    """As float64. It is exactly 1 from t = 17.33 up, and exactly 0 from t = -88.73 down."""
    with np.errstate(over="ignore", under="ignore", invalid="ignore"):
        decay = np.exp(-t.astype(np.float64)).astype(np.float32).astype(np.float64)
        return (1 / (1 + decay)).astype(np.float32).astype(np.float64)
