"""A prepared frame on an FPGA place: from the tensors to jobs, and from their records to rows."""

from __future__ import annotations

import functools
import logging
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .. import profiling
from ..backend import Frame, Step
from ..cpu import CpuBackend
from ..cpu.nms import finish
from ..hw.settings import Tile, head_settings
from ..hw.streams import head_offsets
from ..places import Place
from ..spec import Array, Candidates
from ..spec.frame import FrameSpec, Rows
from . import records, tiling
from .buffers import Recent, Span
from .job import Job, Reader
from .plan import Plan
from .yolo_box import YoloBox

_log = logging.getLogger(__name__)


class _Repeat(NamedTuple):
    """The job of tensors that are read in place, for as long as the last two fields hold."""

    kernel: YoloBox
    job: Job
    reader: Reader
    sizes: bytes
    placements: int


class FpgaFrame:
    """A frame is one job if its tensors lie one after another, or all need a copy anyway."""

    def __init__(self, kernel: Callable[[], YoloBox], place: Place, spec: FrameSpec) -> None:
        self._kernel, self._place, self._spec = kernel, place, spec
        self._plan = Plan(kernel(), spec)
        self._repeats: Recent[_Repeat] = Recent(self._plan.kernel.device)
        self.again = self._repeats.again  # This is a call for tensors that it has had before.

    def __call__(self, tensors: Sequence[Array], sizes: Array) -> list[Rows]:
        rows: list[Rows] | None = self.again(tensors, sizes)
        if rows is None and (repeat := self._repeats.get(tensors)) is not None:
            kernel, job, reader, same_sizes, placements = repeat
            unchanged = sizes.tobytes() == same_sizes and kernel.placements == placements
            if unchanged and not kernel.download.has_ended():
                rows = kernel.run(job, reader)
        if rows is not None:
            return rows
        with profiling.timed("cpu"):
            plan = self._current_plan()
            if plan.decode_obstacle:
                profiling.count(cpu_finished=len(sizes))
                return self._on_cpu(tensors, sizes)
            return plan.kernel.within_memory(functools.partial(self._run, plan, tensors, sizes))

    def steps(self) -> list[Step]:
        return self._current_plan().steps(str(self._place))

    def candidates(self, tensors: Sequence[Array], sizes: Array, room: int) -> Candidates:
        """The candidates of anchored heads that are decoded for `sizes`, from a job a tile."""
        parts = self._tile_by_tile(self._current_plan(), tensors, sizes, room)
        return Candidates(*map(np.concatenate, zip(*parts, strict=True)))

    @functools.cached_property
    def _on_cpu(self) -> Frame:
        return CpuBackend().prepare(self._spec)

    def _current_plan(self) -> Plan:
        """A download brings another kernel, which may have been built otherwise."""
        if (kernel := self._kernel()) is not self._plan.kernel:
            self._plan = Plan(kernel, self._spec)
        return self._plan

    def _run(self, plan: Plan, tensors: Sequence[Array], sizes: Array, room: int) -> list[Rows]:
        kernel, spec = plan.kernel, self._spec
        source, in_place = _source(plan, tensors, room) if plan.slots else (None, False)
        if source is None:
            found = self.candidates(tensors, spec.decode_sizes(sizes), room)
            profiling.count(cpu_finished=len(sizes))
            return finish(found, sizes, spec)
        writes, reader = plan.for_photos(sizes)
        job = kernel.record_job(plan.slots, writes, source, room)
        _log.debug("images %s, heads %s", sizes.tolist(), plan.slots)
        if in_place:
            repeat = _Repeat(kernel, job, reader, sizes.tobytes(), kernel.placements)
            self._repeats.put(tensors, repeat, kernel.shortcut(job, reader, repeat.sizes))
        rows: list[Rows] = kernel.run(job, reader)
        return rows

    def _tile_by_tile(
        self, plan: Plan, tensors: Sequence[Array], sizes: Array, room: int
    ) -> Iterator[Candidates]:
        kernel, threshold = plan.kernel, self._spec.selection.score_threshold
        for x, spec, (first, _) in zip(tensors, self._spec.heads, plan.heads, strict=True):
            for tile, source in tiling.sources(kernel, x, spec, room, dense=False):
                settings = head_settings(tiling.on_chip(kernel, spec), threshold, tile)
                found = kernel.records([settings], source, sizes[tiling.slices(tile)[0]], room)
                row, col = np.divmod(found["cell_id"].astype(np.int64), len(tile.cols))
                anchor = found["anchor"].astype(np.int64) + tile.anchors.start
                cell = (row + tile.rows.start) * spec.cols + col + tile.cols.start
                yield records.candidates(
                    found, tile.images.start, first + anchor * spec.cells + cell
                )


def _source(plan: Plan, tensors: Sequence[Array], room: int) -> tuple[Span | None, bool]:
    """The span of all the tensors, if one job can have them, and whether they lie there already."""
    kernel = plan.kernel
    offsets, nbytes = head_offsets([x.nbytes for x in tensors], kernel.bus_bytes)
    spans = [None] if plan.rearranged else [kernel.locate(x) for x in tensors]
    first = spans[0]
    if first is not None and all(
        span is not None
        and span.buffer is first.buffer
        and span.chunk is first.chunk
        and span.offset == first.offset + at
        for span, at in zip(spans, offsets, strict=True)
    ):
        return first._replace(nbytes=nbytes) if nbytes <= kernel.max_transfer else None, True
    if any(spans) or nbytes > min(room, tiling.STAGED_BATCH_BYTES):
        return None, False

    def fill(frame: Array) -> None:
        for index, (at, x) in enumerate(zip(offsets, tensors, strict=True)):
            if index in plan.rearranged:
                spec, piece = plan.rearranged[index]
                tiling.copy_tile(x, spec, Tile.whole(spec), piece, frame[at : at + x.nbytes])
            else:
                frame[at : at + x.nbytes] = np.asarray(x).reshape(-1).view(np.uint8)
                profiling.count(copied_bytes=x.nbytes)

    return kernel.source.write(nbytes, fill), False
