"""`multiclass_nms` and `matrix_nms`: Paddle's two NMS ops, with Paddle's defaults."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..cpu.nms import finish
from ..errors import ParamError
from ..places import CPUPlace, Place
from ..spec import BOX_FIELDS, Array, Candidates
from ..spec.frame import FrameSpec, Rows
from ..spec.selection import Selection
from ..support import checks
from .dispatch import Call, dispatch

_FEW_ROWS = 256


def multiclass_nms(
    bboxes: ArrayLike,
    scores: ArrayLike,
    score_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    nms_threshold: float = 0.3,
    normalized: bool = True,
    nms_eta: float = 1.0,
    background_label: int = 0,
) -> tuple[Any, Any, Any]:
    """Greedy NMS within each image and class, as Paddle's `multiclass_nms3`.

    Parameters
    ----------
    bboxes : [N, M, 4]
        x0, y0, x1, y1.
    scores : [N, C, M]
        Only scores above `score_threshold` take part; NaN never does.
    nms_top_k, keep_top_k
        The most boxes of a class that enter, and of an image that leave. -1 is no limit.
    nms_threshold
        A box goes when its IoU with a kept box is above this.
    normalized
        False counts corners as pixels, which adds 1 to each width and height.
    nms_eta
        Below 1, it multiplies the threshold after each kept box, while that is above 0.5.
    background_label
        A class to skip, or -1 for none. The default, as in Paddle, skips class 0.

    Returns
    -------
    out : float32 [K, 6]
        Class, score, x0, y0, x1, y1; by image, then by class, then by falling score.
    counts : int32 [N]
        The rows of each image.
    index : int32 [K]
        image * M + box.
    """
    spec = _checked(
        score_threshold=score_threshold,
        nms_top_k=nms_top_k,
        keep_top_k=keep_top_k,
        nms_threshold=nms_threshold,
        normalized=normalized,
        nms_eta=nms_eta,
        background_label=background_label,
    )
    return _dispatch(spec, bboxes, scores)


def matrix_nms(
    bboxes: ArrayLike,
    scores: ArrayLike,
    score_threshold: float,
    post_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    use_gaussian: bool = False,
    gaussian_sigma: float = 2.0,
    background_label: int = 0,
    normalized: bool = True,
) -> tuple[Any, Any, Any]:
    """Lower each score by its box's overlap with better ones, as Paddle's `matrix_nms`.

    A row stays if its new score is above `post_threshold`. The decay is linear, or with
    `use_gaussian` a Gaussian whose exponent `gaussian_sigma` multiplies. The other arguments and
    the results are those of `multiclass_nms`, but the rows of an image are by falling new score,
    then by class, then by box.
    """
    spec = _checked(
        nms="matrix",
        score_threshold=score_threshold,
        nms_top_k=nms_top_k,
        keep_top_k=keep_top_k,
        normalized=normalized,
        background_label=background_label,
        post_threshold=checks.real("post_threshold", post_threshold),
        use_gaussian=use_gaussian,
        gaussian_sigma=gaussian_sigma,
    )
    return _dispatch(spec, bboxes, scores)


def paddle_outputs(images: int) -> list[tuple[tuple[Any, ...], Any]]:
    """The shapes and dtypes of `out`, `counts` and `index`."""
    return [((None, 6), np.float32), ((images,), np.int32), ((None,), np.int32)]


def select(spec: FrameSpec, bboxes: Array, scores: Array) -> tuple[Array, Array, Array]:
    """The results of either op, for arrays whose shapes are checked."""
    boxes = checks.contiguous(bboxes, np.float32)
    table = scores if scores.dtype == np.float32 else checks.contiguous(scores, np.float32)
    images, boxes_per_image, _ = boxes.shape
    image, class_id, row = _passing(table, spec.selection.score_threshold)
    candidates = Candidates(
        image.astype(np.int32),
        row.astype(np.int64, copy=False),
        class_id.astype(np.int32),
        table[image, class_id, row],
        boxes.reshape(-1, BOX_FIELDS).take(image * boxes_per_image + row, axis=0),
    )
    found = finish(candidates, np.ones((images, 2), np.int32), spec)
    return paddle_results(found, spec.selection, boxes_per_image)


def paddle_results(
    images: Sequence[Rows], settings: Selection, boxes_per_image: int
) -> tuple[Array, Array, Array]:
    """Each image's rows as the `out`, `counts` and `index` of Paddle's NMS, and in its order."""
    counts = [len(rows.score) for rows in images]
    out, index = np.empty((sum(counts), 6), np.float32), np.empty(sum(counts), np.int32)
    stop = 0
    for image, columns in enumerate(images):
        xyxy, score, class_id, row = columns if settings.nms == "matrix" else _by_class(columns)
        start, stop = stop, stop + len(row)
        out[start:stop, 0], out[start:stop, 1], out[start:stop, 2:] = class_id, score, xyxy
        index[start:stop] = row + image * boxes_per_image if image else row
    return out, np.array(counts, np.int32), index


def _by_class(rows: Rows) -> list[Array]:
    keys = rows.class_id
    if len(keys) > _FEW_ROWS:  # NumPy has a radix sort for keys of up to 16 bits.
        keys = keys.astype(np.min_scalar_type(keys.max()))
    order = keys.argsort(kind="stable")
    return [column.take(order, axis=0) for column in rows]


def _checked(**settings: Any) -> FrameSpec:
    try:
        return _remembered(**settings)
    except TypeError:  # A setting, such as a 0-D array, has no hash.
        return _remembered.__wrapped__(**settings)


@functools.lru_cache(maxsize=64, typed=True)
def _remembered(**settings: Any) -> FrameSpec:
    return FrameSpec((), Selection.checked(**settings))


def _dispatch(spec: FrameSpec, bboxes: object, scores: object) -> tuple[Any, Any, Any]:
    prepare, inputs = functools.partial(_prepare, spec), {"bboxes": bboxes, "scores": scores}
    results: tuple[Any, Any, Any] = dispatch(prepare, CPUPlace(), inputs)
    return results


def _prepare(spec: FrameSpec, place: Place, bboxes: Array, scores: Array) -> Call:
    boxes, table = bboxes.shape, scores.shape
    if len(boxes) != 3 or boxes[2] != BOX_FIELDS:
        raise ParamError(f"bboxes must have shape [N, M, 4], not {list(boxes)}")
    images, count, _ = boxes
    if len(table) != 3 or table[::2] != (images, count):
        transposed = len(table) == 3 and table[:2] == (images, count)
        hint = "; pass scores.transpose(0, 2, 1), or in a graph use the op 'nms'" * transposed
        raise ParamError(
            f"scores must have shape [N, C, M] = [{images}, C, {count}] to fit bboxes, "
            f"not {list(table)}{hint}"
        )
    checks.tensor_size("bboxes", images * count * BOX_FIELDS * 4)
    checks.tensor_size("scores", images * count * table[1] * 4)
    return Call(paddle_outputs(images), functools.partial(select, spec))


def _passing(scores: Array, threshold: float) -> tuple[Array, Array, Array]:
    """Image, class and row of each score above the threshold, found in memory order."""
    passing = scores > np.float32(threshold)
    by_row = passing.transpose(0, 2, 1)
    if by_row.flags.c_contiguous:  # These are the scores of `yolo_box`, transposed as a view.
        image, row, class_id = np.unravel_index(np.flatnonzero(by_row), by_row.shape)
    else:
        image, class_id, row = np.unravel_index(np.flatnonzero(passing), passing.shape)
    return image, class_id, row
