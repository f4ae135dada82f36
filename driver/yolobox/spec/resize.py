"""The checked description of one resize: what the ops hand to a back end."""

from __future__ import annotations

import math
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ResizeSpec:
    """A uint8 image, the size that it is to get, and what then happens to each pixel."""

    rows: int
    cols: int
    channels: int  # 1, 3 or 4
    out_rows: int
    out_cols: int
    swap_rb: bool = False  # exchange channels 0 and 2; never with one channel
    # uint8 [256, channels]: what each value becomes, by its channel after the swap.
    levels: bytes | None = field(default=None, repr=False)

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.rows, self.cols, self.channels

    @property
    def out_shape(self) -> tuple[int, int, int]:
        return self.out_rows, self.out_cols, self.channels

    @property
    def row_bytes(self) -> int:
        return self.cols * self.channels

    @property
    def out_row_bytes(self) -> int:
        return self.out_cols * self.channels

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape)

    @property
    def out_nbytes(self) -> int:
        return math.prod(self.out_shape)
