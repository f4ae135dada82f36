"""What a Detector knows of a network that it has loaded itself."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..spec import Array


class Network:
    """Calling it with one input gives its outputs, in arrays that nobody else holds."""

    name: str  # Errors call it this.
    runs_on: tuple[str, str]  # These are its place and its runtime, for `describe()`.
    size: tuple[int, int]  # This is the input's width and height.
    channels: int
    shapes: Sequence[tuple[int, ...]]  # These are the outputs', in the order of a call's results.
    dtypes: Sequence[np.dtype[Any]]
    input_scale: float | None = None  # It is set if the input is int8.
    output_scales: Sequence[float] | None = None  # They are set if the outputs are int8.
    metadata: Mapping[str, Any] = {}  # Its keys are those that Ultralytics writes.

    def __call__(self, x: Array) -> Sequence[Array]:
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the model's bytes. The runtime's `_session` is made again from them."""
        return {name: value for name, value in vars(self).items() if name != "_session"}

    def reorder(self, order: Sequence[int]) -> None:
        """From now on, give the outputs of these numbers, in this order."""
        self.shapes = [self.shapes[index] for index in order]
        self.dtypes = [self.dtypes[index] for index in order]
