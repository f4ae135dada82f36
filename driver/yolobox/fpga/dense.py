"""The dense result of one head: a job for each tile, rearranged into Paddle's order."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from queue import SimpleQueue
from typing import NamedTuple

import numpy as np

from .. import profiling
from ..cpu.layout import copy_into
from ..hw.settings import Tile, head_settings
from ..hw.streams import dense_views
from ..hw.yolo_box import BOX_ORDER, HeadSettings
from ..spec import BOX_FIELDS, Array, HeadSpec
from . import tiling
from .job import Job
from .yolo_box import YoloBox


class _Part(NamedTuple):
    tile: Tile
    head: HeadSettings
    job: Job


def decode(
    kernel: YoloBox, x: Array, sizes: Array, spec: HeadSpec, planar: bool
) -> tuple[Array, Array]:
    """As `backend.Backend.decode`.

    While a job runs, a second thread rearranges the result before it and prepares the next job.
    """
    boxes, box_grid = _result(spec, BOX_FIELDS, planar)
    scores, score_grid = _result(spec, spec.class_num, planar)
    sent, whole, bus_bytes = tiling.on_chip(kernel, spec), Tile.whole(spec), kernel.bus_bytes

    def parts(room: int) -> Iterator[_Part]:
        for turn, (tile, source) in enumerate(tiling.sources(kernel, x, spec, room, dense=True)):
            head = head_settings(sent, None, tile)
            if source.chunk is not None:
                source.flush()
            job = kernel.dense_job(head, source, sizes[tiling.slices(tile)[0]], turn % 2)
            yield _Part(tile, head, job)

    def rearrange(part: _Part) -> None:
        tile, head, job = part
        payload = job.target.part(0, job.payload_bytes)
        payload.invalidate()
        new_boxes, new_scores = dense_views(payload.array.view(np.float32), head.slot, bus_bytes)
        where, grid = tiling.slices(tile), (*map(len, tile), -1)
        with profiling.timed("copy"):
            for edge, column in enumerate(BOX_ORDER):
                box_grid[where][..., edge] = new_boxes.reshape(grid)[..., column]
            copy_into(score_grid[where], new_scores.reshape(grid))
        profiling.count(copied_bytes=new_boxes.nbytes + new_scores.nbytes)

    def run(room: int) -> None:
        coming = parts(room)
        first = next(coming)
        if first.tile == whole:
            kernel.run(first.job)
            rearrange(first)
        else:
            _run_overlapped(kernel, first, coming, rearrange)

    with profiling.timed("cpu"):
        kernel.within_memory(run)
    return boxes, scores


def _run_overlapped(
    kernel: YoloBox, first: _Part, coming: Iterator[_Part], rearrange: Callable[[_Part], None]
) -> None:
    """Run the parts' jobs on this thread, and all the work between them on another."""
    ready: SimpleQueue[_Part | None] = SimpleQueue()
    done: SimpleQueue[_Part | None] = SimpleQueue()
    errors: list[BaseException] = []

    def assist() -> None:
        profiling.stop_timing()
        try:
            ready.put(next(coming, None))
            while part := done.get():
                rearrange(part)  # This comes first, since the next part has the same buffers.
                ready.put(next(coming, None))
        except BaseException as error:
            errors.append(error)
            ready.put(None)

    running: _Part | None = first
    helper = threading.Thread(target=assist, name="yolobox-dense", daemon=True)
    try:
        helper.start()
        while running:
            kernel.run(running.job)
            done.put(running)
            with profiling.timed("copy"):
                running = ready.get()
    finally:
        done.put(None)
        with profiling.timed("copy"):
            if helper.is_alive():
                helper.join()
    if errors:
        raise errors.pop()  # If the list kept it, a cycle would keep the buffers alive.


def _result(spec: HeadSpec, width: int, planar: bool) -> tuple[Array, Array]:
    """An empty result, and a view of it with axes [N, S, H, W, width]."""
    images, anchors, rows, cols = map(len, Tile.whole(spec))
    if planar:
        result = np.empty((images, anchors, width, spec.cells), np.float32)
        return result, np.moveaxis(result.reshape(images, anchors, width, rows, cols), 2, -1)
    result = np.empty((images, spec.boxes, width), np.float32)
    return result, result.reshape(images, anchors, rows, cols, width)
