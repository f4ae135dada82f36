"""How a frame's work divides between one kernel and the CPU, and why."""

from __future__ import annotations

import itertools

import numpy as np

from ..backend import Step
from ..hw.settings import head_settings
from ..hw.yolo_box import SLOTS, size_writes
from ..spec import Array
from ..spec.frame import FrameSpec
from . import records, tiling
from .job import Reader, Writes
from .yolo_box import YoloBox

_KEPT_PHOTO_SIZES = 64


class Plan:
    """All that holds for every frame of a spec on one kernel."""

    def __init__(self, kernel: YoloBox, spec: FrameSpec) -> None:
        self.kernel, self._spec = kernel, spec
        self.decode_obstacle = _decode_obstacle(spec)
        sent = [tiling.on_chip(kernel, head) for head in spec.heads]
        pairs = enumerate(zip(spec.heads, sent, strict=True))
        # These tensors are copied into another layout. Each has its own spec, then the kernel's.
        self.rearranged = {index: pair for index, pair in pairs if pair[0] is not pair[1]}
        first_rows = itertools.accumulate((head.boxes for head in sent), initial=0)
        # This has a row for each slot, as `records.reader` takes it.
        self.heads = np.array(
            [(at, h.cells) for at, h in zip(first_rows, sent, strict=False)], np.int64
        )
        one_job = (
            not self.decode_obstacle and len(sent) <= SLOTS and all(map(tiling.fits_chip, sent))
        )
        threshold = spec.selection.score_threshold
        self.slots = tuple(head_settings(head, threshold) for head in sent) if one_job else ()
        self._photos: dict[bytes, tuple[Writes, Reader]] = {}

    def for_photos(self, sizes: Array) -> tuple[Writes, Reader]:
        """The settings of a job that depend on the photos' sizes, and the reader of its records."""
        if (key := sizes.tobytes()) not in self._photos:
            if len(self._photos) == _KEPT_PHOTO_SIZES:
                self._photos.clear()
            writes = size_writes(self._spec.decode_sizes(sizes).tolist())
            self._photos[key] = tuple(writes), records.reader(self._spec, self.heads, sizes, False)
        return self._photos[key]

    def steps(self, place: str) -> list[Step]:
        if self.decode_obstacle:
            return [Step(name, "cpu", self.decode_obstacle) for name in ("decode", "select")]
        why = "one job" if self.slots else "a job for each tile, since the chip holds no more"
        return [Step("decode", place, why), Step("select", "cpu", "it has no kernel")]


def _decode_obstacle(spec: FrameSpec) -> str | None:
    if spec.levels:
        return "the kernel decodes only heads with anchors"
    if any(head.activated for head in spec.heads):
        return "the kernel takes logits, and these heads are activated"
    if any(head.zero_point or head.unsigned for head in spec.heads):
        return "the kernel takes no zero points and no uint8"
    return None
