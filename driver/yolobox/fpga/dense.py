"""The dense result of one head: a job for each tile, rearranged into Paddle's order."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from .. import profiling
from ..cpu.layout import copy_into
from ..hw.settings import Tile, head_settings
from ..hw.yolo_box import BOX_ORDER
from ..spec import BOX_FIELDS, Array, HeadSpec
from . import tiling
from .yolo_box import YoloBox


def decode(
    kernel: YoloBox, x: Array, sizes: Array, spec: HeadSpec, planar: bool
) -> tuple[Array, Array]:
    """As `backend.Backend.decode`. A thread rearranges each result while the next job runs."""
    boxes, box_grid = _result(spec, BOX_FIELDS, planar)
    scores, score_grid = _result(spec, spec.class_num, planar)
    on_chip, ends = tiling.on_chip(kernel, spec), [axis.stop for axis in Tile.whole(spec)]

    def rearrange(tile: Tile, new_boxes: Array, new_scores: Array) -> None:
        where, grid = tiling.slices(tile), (*map(len, tile), -1)
        with profiling.timed("copy"):
            for edge, sent in enumerate(BOX_ORDER):
                box_grid[where][..., edge] = new_boxes.reshape(grid)[..., sent]
            copy_into(score_grid[where], new_scores.reshape(grid))
        profiling.count(copied_bytes=new_boxes.nbytes + new_scores.nbytes)

    def run(room: int) -> None:
        earlier: Future[None] | None = None
        with ThreadPoolExecutor(1, "yolobox-dense") as helper:
            for turn, (tile, source) in enumerate(tiling.sources(kernel, x, spec, room, True)):
                settings = head_settings(on_chip, None, tile)
                result = kernel.dense(settings, source, sizes[tiling.slices(tile)[0]], turn % 2)
                if earlier is not None:
                    with profiling.timed(None):
                        earlier.result()  # The next job writes the buffer that it reads.
                if [axis.stop for axis in tile] == ends:
                    rearrange(tile, *result)
                else:
                    earlier = helper.submit(rearrange, tile, *result)

    with profiling.timed("cpu"):
        kernel.within_memory(run)
    return boxes, scores


def _result(spec: HeadSpec, width: int, planar: bool) -> tuple[Array, Array]:
    """An empty result, and a view of it with axes [N, S, H, W, width]."""
    images, anchors, rows, cols = map(len, Tile.whole(spec))
    if planar:
        result = np.empty((images, anchors, width, spec.cells), np.float32)
        return result, np.moveaxis(result.reshape(images, anchors, width, rows, cols), 2, -1)
    result = np.empty((images, spec.boxes, width), np.float32)
    return result, result.reshape(images, anchors, rows, cols, width)
