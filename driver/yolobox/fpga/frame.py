"""A prepared frame on an FPGA place: from the tensors to jobs, and from their records to rows."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from .. import profiling
from ..backend import Step
from ..cpu.nms import finish
from ..hw.settings import head_settings
from ..hw.streams import head_offsets
from ..hw.yolo_box import BOX_ORDER, SLOTS
from ..places import Place
from ..spec import Array, Candidates
from ..spec.frame import FrameSpec, Rows
from . import tiling
from .buffers import Span
from .yolo_box import YoloBox


class FpgaFrame:
    """A frame is one job if its heads lie one after another, or all need a copy anyway."""

    def __init__(self, kernel: Callable[[], YoloBox], place: Place, spec: FrameSpec) -> None:
        self._kernel, self._place, self._spec = kernel, place, spec
        self._threshold = spec.selection.score_threshold
        self._first_rows = np.array([0, *itertools.accumulate(s.boxes for s in spec.heads)])
        self._one_job = len(spec.heads) <= SLOTS and all(map(tiling.fits_chip, spec.heads))
        self._cells = np.array([head.cells for head in spec.heads], np.int64)

    def __call__(self, tensors: Sequence[Array], sizes: Array) -> list[Rows]:
        return finish(self.candidates(tensors, self._spec.decode_sizes(sizes)), sizes, self._spec)

    def steps(self) -> list[Step]:
        why = "one job" if self._one_job else "a job for each tile, since the chip holds no more"
        return [Step("decode", str(self._place), why), Step("select", "cpu", "it has no kernel")]

    def candidates(self, tensors: Sequence[Array], sizes: Array) -> Candidates:
        kernel = self._kernel()

        def run(room: int) -> Candidates:
            source = self._whole_frame(kernel, tensors, room) if self._one_job else None
            if source is None:
                parts = self._tile_by_tile(kernel, tensors, sizes, room)
                return Candidates(*map(np.concatenate, zip(*parts, strict=True)))
            heads = [head_settings(head, self._threshold) for head in self._spec.heads]
            records = kernel.records(heads, source, sizes, room)
            head = records["head"]
            row = self._first_rows[head] + records["anchor"] * self._cells[head]
            return _candidates(records, 0, row + records["cell_id"])

        return kernel.within_memory(run)

    def _whole_frame(self, kernel: YoloBox, tensors: Sequence[Array], room: int) -> Span | None:
        offsets, nbytes = head_offsets([x.nbytes for x in tensors], kernel.bus_bytes)
        spans = [kernel.locate(x) for x in tensors]
        first = spans[0]
        if first is not None and all(
            span is not None
            and span.buffer is first.buffer
            and span.chunk is first.chunk
            and span.offset == first.offset + at
            for span, at in zip(spans, offsets, strict=True)
        ):
            return first._replace(nbytes=nbytes) if nbytes <= kernel.max_transfer else None
        if any(spans) or nbytes > min(room, tiling.STAGED_BATCH_BYTES):
            return None

        def fill(frame: Array) -> None:
            for at, x in zip(offsets, tensors, strict=True):
                frame[at : at + x.nbytes] = x.reshape(-1).view(np.uint8)
                profiling.count(copied_bytes=x.nbytes)

        return kernel.source.write(nbytes, fill)

    def _tile_by_tile(
        self, kernel: YoloBox, tensors: Sequence[Array], sizes: Array, room: int
    ) -> Iterator[Candidates]:
        for x, spec, first in zip(tensors, self._spec.heads, self._first_rows, strict=False):
            for tile, source in tiling.sources(kernel, x, spec, room, dense=False):
                settings = head_settings(spec, self._threshold, tile)
                records = kernel.records([settings], source, sizes[tiling.slices(tile)[0]], room)
                row, col = np.divmod(records["cell_id"].astype(np.int64), len(tile.cols))
                anchor = records["anchor"].astype(np.int64) + tile.anchors.start
                cell = (row + tile.rows.start) * spec.cols + col + tile.cols.start
                yield _candidates(records, tile.images.start, first + anchor * spec.cells + cell)


def _candidates(records: Array, first_image: int, row: Array) -> Candidates:
    return Candidates(
        records["image"].astype(np.int32) + first_image,
        row,
        records["class_id"].astype(np.int32),
        records["score"].copy(),
        records["box"].take(BOX_ORDER, axis=1),
    )
