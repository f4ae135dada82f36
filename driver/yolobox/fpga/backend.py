"""The FPGA place, real or simulated: tensors to jobs, and their output to results."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from .. import profiling
from ..backend import Step
from ..cpu.layout import copy_into
from ..cpu.nms import finish
from ..hw.control import TRAILER
from ..hw.settings import Tile, head_settings
from ..hw.streams import anchor_floats, head_offsets
from ..hw.yolo_box import BOX_ORDER, SLOTS
from ..memory.pool import Pool
from ..places import Place
from ..spec import BOX_FIELDS, Array, Candidates, HeadSpec, Layout
from ..spec.frame import FrameSpec, Rows
from ..spec.resize import ResizeSpec
from . import buffers, hierarchy, tiling
from .buffers import OutOfMemoryError, Span
from .overlay import open_overlay
from .resize import Resize
from .yolo_box import YoloBox

# A batch that must be copied anyway goes in jobs of this size, to leave the board its CMA.
_STAGED_BATCH_BYTES = 16 * 2**20


class FpgaBackend:
    def __init__(self, place: Place) -> None:
        self._place = place
        self._device = open_overlay(place).device

    def decode(self, x: Array, sizes: Array, spec: HeadSpec, planar: bool) -> tuple[Array, Array]:
        kernel = open_overlay(self._place).kernel(YoloBox)
        boxes, box_grid = _result(spec, BOX_FIELDS, planar)
        scores, score_grid = _result(spec, spec.class_num, planar)

        def run(room: int) -> None:
            for tile, source in _sources(kernel, x, spec, room, dense=True):
                where = tiling.slices(tile)
                settings = head_settings(spec, None, tile)
                new_boxes, new_scores = kernel.dense(settings, source, sizes[where[0]])
                grid = (*map(len, tile), -1)
                for edge, sent in enumerate(BOX_ORDER):
                    box_grid[where][..., edge] = new_boxes.reshape(grid)[..., sent]
                copy_into(score_grid[where], new_scores.reshape(grid))
                profiling.count(copied_bytes=new_boxes.nbytes + new_scores.nbytes)

        kernel.within_memory(run)
        return boxes, scores

    def prepare(self, spec: FrameSpec) -> FpgaFrame:
        return FpgaFrame(self._place, spec)

    def resize(self, image: Array, spec: ResizeSpec) -> Array:
        return open_overlay(self._place).kernel(Resize).resize(image, spec)

    def resize_in_place(self, image: Array, room: Array, spec: ResizeSpec) -> bool:
        return open_overlay(self._place).kernel(Resize).resize_in_place(image, room, spec)

    def layout(self, sizes: Sequence[int]) -> tuple[list[int], int]:
        return head_offsets(sizes, open_overlay(self._place).kernel(YoloBox).bus_bytes)

    def allocate(self, nbytes: int) -> Array:
        try:
            memory: Array = buffers.allocate(self._device, nbytes).buffer
        except OutOfMemoryError:
            self.release()
            memory = buffers.allocate(self._device, nbytes).buffer
        return memory

    def has_kernel(self, op: str) -> bool:
        return open_overlay(self._place).has({"resize": Resize, "yolo_box": YoloBox}[op])

    def pool(self) -> Pool:
        return buffers.pool(self._device)

    def release(self) -> None:
        if design := hierarchy.last_design(self._device):
            design.release()


class FpgaFrame:
    """A frame is one job if its heads lie one after another, or all need a copy anyway."""

    def __init__(self, place: Place, spec: FrameSpec) -> None:
        self._spec, specs, score_threshold = spec, spec.heads, spec.selection.score_threshold
        self._place, self._specs, self._threshold = place, specs, score_threshold
        self._bus_bytes = self._kernel().bus_bytes
        self._offsets, self._nbytes = head_offsets([s.nbytes for s in specs], self._bus_bytes)
        self._first_rows = np.array([0, *itertools.accumulate(s.boxes for s in specs)], np.int64)
        self._cells = np.array([spec.cells for spec in specs], np.int64)
        self._one_job = len(specs) <= SLOTS and all(map(tiling.fits_chip, specs))
        self._heads = [head_settings(s, score_threshold) for s in specs] if self._one_job else []

    def __call__(self, tensors: Sequence[Array], sizes: Array) -> list[Rows]:
        return finish(self.candidates(tensors, self._spec.decode_sizes(sizes)), sizes, self._spec)

    def steps(self) -> list[Step]:
        why = "one job" if self._one_job else "a job for each tile, since the chip holds no more"
        return [Step("decode", str(self._place), why), Step("select", "cpu", "it has no kernel")]

    def candidates(self, tensors: Sequence[Array], sizes: Array) -> Candidates:
        kernel = self._kernel()

        def run(room: int) -> Candidates:
            source = self._whole_frame(kernel, tensors, room)
            if source is not None:
                records = kernel.records(self._heads, source, sizes, room)
                head = records["head"]
                row = self._first_rows[head] + records["anchor"] * self._cells[head]
                return _candidates(records, 0, row + records["cell_id"])
            parts = [
                found
                for head, x in enumerate(tensors)
                for found in self._tile_by_tile(kernel, head, x, sizes, room)
            ]
            return Candidates(*map(np.concatenate, zip(*parts, strict=True)))

        return kernel.within_memory(run)

    def _kernel(self) -> YoloBox:
        return open_overlay(self._place).kernel(YoloBox)

    def _whole_frame(self, kernel: YoloBox, tensors: Sequence[Array], room: int) -> Span | None:
        laid_out = kernel.bus_bytes == self._bus_bytes  # a later download may have another bus
        if not (self._one_job and laid_out) or self._nbytes > kernel.max_transfer:
            return None
        spans = [kernel.locate(x) for x in tensors]
        first = spans[0]
        if first is not None and all(
            span is not None
            and span.buffer is first.buffer
            and span.chunk is first.chunk
            and span.offset == first.offset + at
            for span, at in zip(spans, self._offsets, strict=True)
        ):
            return first._replace(nbytes=self._nbytes)
        if any(span is not None for span in spans) or self._nbytes > min(room, _STAGED_BATCH_BYTES):
            return None
        staged = kernel.source.reserve(self._nbytes)
        with staged.writing() as frame:
            for target, x in zip(self._views(frame), tensors, strict=True):
                np.copyto(target, x)
                profiling.count(copied_bytes=x.nbytes)
        return staged

    def _views(self, frame: Array) -> list[Array]:
        return [
            frame[at : at + spec.nbytes].view(spec.dtype).reshape(spec.shape)
            for at, spec in zip(self._offsets, self._specs, strict=True)
        ]

    def _tile_by_tile(
        self, kernel: YoloBox, head: int, x: Array, sizes: Array, room: int
    ) -> Iterator[Candidates]:
        spec = self._specs[head]
        for tile, source in _sources(kernel, x, spec, room, dense=False):
            settings = head_settings(spec, self._threshold, tile)
            records = kernel.records([settings], source, sizes[tiling.slices(tile)[0]], room)
            row, col = np.divmod(records["cell_id"].astype(np.int64), len(tile.cols))
            anchor = records["anchor"].astype(np.int64) + tile.anchors.start
            cell = (row + tile.rows.start) * spec.cols + col + tile.cols.start
            first = self._first_rows[head]
            yield _candidates(records, tile.images.start, first + anchor * spec.cells + cell)


def _result(spec: HeadSpec, width: int, planar: bool) -> tuple[Array, Array]:
    """An empty result, and a view of it with axes [N, S, H, W, width]."""
    images, anchors, rows, cols = map(len, Tile.whole(spec))
    if planar:
        result = np.empty((images, anchors, width, spec.cells), np.float32)
        return result, np.moveaxis(result.reshape(images, anchors, width, rows, cols), 2, -1)
    result = np.empty((images, spec.boxes, width), np.float32)
    return result, result.reshape(images, anchors, rows, cols, width)


def _candidates(records: Array, first_image: int, row: Array) -> Candidates:
    profiling.count(copied_bytes=records.nbytes)
    return Candidates(
        records["image"].astype(np.int32) + first_image,
        row,
        records["class_id"].astype(np.int32),
        records["score"].copy(),
        records["box"].take(BOX_ORDER, axis=1),
    )


def _sources(
    kernel: YoloBox, x: Array, spec: HeadSpec, room: int, dense: bool
) -> Iterator[tuple[Tile, Span]]:
    """Each tile of a head, and where the DMA finds it until the next one is asked for."""
    in_place = kernel.locate(x) is not None

    def fits_memory(piece: HeadSpec) -> bool:
        needed = piece.nbytes
        if dense:
            interleaved = piece.layout is not Layout.NCHW
            floats = anchor_floats(piece.cells, piece.class_num, interleaved, kernel.bus_bytes)
            needed = max(needed, 4 * floats * piece.images * len(piece.anchors) + TRAILER.itemsize)
        elif in_place and piece == spec:
            return needed <= kernel.max_transfer
        return needed <= (room if in_place or piece.images == 1 else min(room, _STAGED_BATCH_BYTES))

    for tile in tiling.tiles(spec, fits_memory):
        whole_images = tile[1:] == Tile.whole(spec)[1:]
        source = kernel.locate(x[tiling.slices(tile)[0]]) if in_place and whole_images else None
        if source is None:
            piece = tiling.part(spec, tile)
            source = kernel.source.reserve(piece.nbytes)
            with source.writing() as staged:
                tiling.copy_tile(staged.view(spec.dtype).reshape(piece.shape), x, spec, tile)
            profiling.count(copied_bytes=piece.nbytes)
        yield tile, source
