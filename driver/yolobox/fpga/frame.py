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
from ..hw.free import WAITING_HITS
from ..hw.settings import Tile, head_settings
from ..hw.streams import head_offsets
from ..hw.yolo_box import selects_word
from ..places import Place
from ..spec import Array, Candidates
from ..spec.frame import FrameSpec, Rows
from . import records, tiling
from .buffers import Recent, Span
from .job import Job, Reader
from .plan import SEVERAL_JOBS, Plan, on_cpu
from .yolo_box import YoloBox

_log = logging.getLogger(__name__)

_APART = "the tensors lie apart, or do not fit one transfer"


class _Repeat(NamedTuple):
    """The job of tensors that are read in place, for as long as the last two fields hold."""

    kernel: YoloBox
    job: Job
    reader: Reader
    sizes: bytes
    placements: int


class FpgaFrame:
    """Implements `backend.Frame`.

    A frame is one job if its tensors lie one after another, or all need a copy anyway.
    """

    def __init__(self, kernel: Callable[[], YoloBox], place: Place, spec: FrameSpec) -> None:
        self._kernel, self._place, self._spec = kernel, place, spec
        self._plan = Plan(kernel(), spec)
        self._one_image = FpgaFrame(kernel, place, spec.for_images(1)) if spec.images > 1 else None
        self._detour: list[Step] = []  # These were the latest call's steps, if not the plan's.
        self._repeats: Recent[_Repeat] = Recent(self._plan.kernel.device)
        self.again = self._repeats.again

    def __call__(self, tensors: Sequence[Array], sizes: Array) -> list[Rows]:
        rows: list[Rows] | None = self.again(tensors, sizes)
        if rows is None:
            with profiling.timed("cpu"):
                rows = self._repeat(tensors, sizes) or self._anew(tensors, sizes)
        return rows

    def steps(self) -> list[Step]:
        plan = self._current_plan()
        if self._detour:
            return self._detour
        if single := self._image_by_image(plan, ()):
            return single._detour or single._plan.steps(str(self._place), "a job for each image")
        return plan.steps(str(self._place))

    def candidates(self, tensors: Sequence[Array], sizes: Array, room: int) -> Candidates:
        """The candidates of anchored heads that are decoded for `sizes`, from a job a tile."""
        parts = self._tile_by_tile(self._current_plan(), tensors, sizes, room)
        return Candidates(*map(np.concatenate, zip(*parts, strict=True)))

    @functools.cached_property
    def _cpu_frame(self) -> Frame:
        return CpuBackend().prepare(self._spec)

    def _current_plan(self) -> Plan:
        """A download brings another kernel, which may have been built otherwise."""
        if (kernel := self._kernel()) is not self._plan.kernel:
            self._plan, self._detour = Plan(kernel, self._spec), []
        return self._plan

    def _repeat(self, tensors: Sequence[Array], sizes: Array) -> list[Rows] | None:
        """The rows from the job that these very tensors had before, if that still holds."""
        if (repeat := self._repeats.get(tensors)) is None:
            return None
        kernel, job, reader, same_sizes, placements = repeat
        if sizes.tobytes() != same_sizes or kernel.placements != placements:
            return None
        return None if kernel.download.has_ended() else kernel.run(job, reader)

    def _anew(self, tensors: Sequence[Array], sizes: Array) -> list[Rows]:
        plan, self._detour = self._current_plan(), []
        if plan.decode_obstacle:
            return self._on_cpu(tensors, sizes, plan.decode_obstacle)
        if single := self._image_by_image(plan, tensors):
            shares = [slice(image, image + 1) for image in range(len(sizes))]
            return [single([x[share] for x in tensors], sizes[share])[0] for share in shares]
        if self._one_image:
            self._detour = plan.steps(str(self._place))
        return plan.kernel.within_memory(functools.partial(self._run, plan, tensors, sizes))

    def _image_by_image(self, plan: Plan, tensors: Sequence[Array]) -> FpgaFrame | None:
        """The frame of one image, if a batch goes through that.

        An image's tensors lie apart in a batch, so its job needs a copy of them. Anchored heads
        that can be read in place are not worth one.
        """
        if (single := self._one_image) is None:
            return None
        selects = single._current_plan().selects and not any(map(plan.kernel.locate, tensors))
        return single if selects or self._spec.levels else None

    def _on_cpu(self, tensors: Sequence[Array], sizes: Array, why: str) -> list[Rows]:
        self._detour = on_cpu(why)
        profiling.count(cpu_finished=len(sizes))
        return self._cpu_frame(tensors, sizes)

    def _run(self, plan: Plan, tensors: Sequence[Array], sizes: Array, room: int) -> list[Rows]:
        kernel, spec = plan.kernel, self._spec
        source, in_place = _source(plan, tensors, room, bool(spec.levels))
        if source is None and spec.levels:
            return self._on_cpu(tensors, sizes, f"a job can have {room:,} bytes, and needs more")
        if source is None and plan.selects and _fit_jobs(plan, tensors, room):
            return self._piece_by_piece(plan, tensors, sizes, room)
        if source is None:
            found = self.candidates(tensors, spec.decode_sizes(sizes), room)
            if plan.selects or plan.is_one_job:
                decode = Step("decode", str(self._place), f"several jobs, since {_APART}")
                self._detour = [decode, Step("select", "cpu", SEVERAL_JOBS)]
            profiling.count(cpu_finished=len(sizes))
            return finish(found, sizes, spec)
        writes, reader = plan.for_photos(sizes)
        job = kernel.record_job(plan.slots, writes, source, room, plan.mode)
        _log.debug("images %s, heads %s", sizes.tolist(), plan.slots)
        rows: list[Rows] | None = kernel.run(job, reader)
        if rows is None:
            self._repeats.release()
            why = f"over {WAITING_HITS:,} candidates of one level had to wait for their boxes"
            return self._on_cpu(tensors, sizes, why)
        if in_place:
            repeat = _Repeat(kernel, job, reader, sizes.tobytes(), kernel.placements)
            self._repeats.put(tensors, repeat, kernel.shortcut(job, reader, repeat.sizes))
        return rows

    def _piece_by_piece(
        self, plan: Plan, tensors: Sequence[Array], sizes: Array, room: int
    ) -> list[Rows]:
        """The rows from a job for each head or tile. The chip keeps the candidates meanwhile."""
        kernel, (writes, reader), count = plan.kernel, plan.for_photos(sizes), len(plan.pieces)
        self._detour = plan.steps(str(self._place), f"a job for each head, since {_APART}")

        def job(number: int) -> Job:
            index, piece = plan.pieces[number]
            source = tiling.source(kernel, tensors[index], self._spec.heads[index], piece, True)
            selects = selects_word(number, count) | plan.mode
            own = writes if number == 0 else ()  # The frame's settings stay on chip.
            return kernel.record_job(plan.slots[number : number + 1], own, source, room, selects)

        spilled = b"".join(kernel.run(job(number)) for number in range(count - 1))
        rows: list[Rows] = kernel.run(job(count - 1), records.after(spilled, reader))
        return rows

    def _tile_by_tile(
        self, plan: Plan, tensors: Sequence[Array], sizes: Array, room: int
    ) -> Iterator[Candidates]:
        kernel, threshold = plan.kernel, self._spec.selection.score_threshold
        for x, spec, (first, _) in zip(tensors, self._spec.heads, plan.first_rows, strict=True):
            for tile, source in tiling.sources(kernel, x, spec, room, dense=False):
                settings = head_settings(tiling.on_chip(kernel, spec), threshold, tile)
                found = kernel.records([settings], source, sizes[tiling.slices(tile)[0]], room)
                row, col = np.divmod(found["cell_id"].astype(np.int64), len(tile.cols))
                anchor = found["anchor"].astype(np.int64) + tile.anchors.start
                cell = (row + tile.rows.start) * spec.cols + col + tile.cols.start
                yield records.candidates(
                    found, tile.images.start, first + anchor * spec.cells + cell
                )


def _fit_jobs(plan: Plan, tensors: Sequence[Array], room: int) -> bool:
    """Whether each piece fits one transfer where it lies, or else a buffer of `room` bytes."""
    kernel = plan.kernel
    return all(
        piece.spec.nbytes
        <= (kernel.max_transfer if piece.is_slice and kernel.locate(tensors[index]) else room)
        for index, piece in plan.pieces
    )


def _source(
    plan: Plan, tensors: Sequence[Array], room: int, only_whole: bool
) -> tuple[Span | None, bool]:
    """The span of all the tensors, if one job can have them, and whether they lie there already.

    Tensors that lie apart on the device are copied together only if they can go `only_whole`.
    """
    if not plan.is_one_job:
        return None, False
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
    if (any(spans) and not only_whole) or nbytes > min(room, tiling.STAGED_BATCH_BYTES):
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
