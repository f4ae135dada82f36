"""`multiclass_nms` and `matrix_nms`: Paddle's two NMS ops, and the graph's "nms" over heads."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..cpu.nms import suppress
from ..errors import ParamError
from ..graph.op import BuiltIn, Function, OpCall, Param
from ..graph.tensor import Meta, Tensor
from ..spec import BOX_FIELDS, Array, Candidates
from ..spec.frame import FrameSpec, Rows
from ..spec.selection import Selection
from ..support import checks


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
    if isinstance(bboxes, Tensor) or isinstance(scores, Tensor):
        return tuple(_MULTICLASS(**locals(), place="cpu"))
    settings = Selection.checked(
        score_threshold=score_threshold,
        nms_top_k=nms_top_k,
        keep_top_k=keep_top_k,
        nms_threshold=nms_threshold,
        normalized=normalized,
        nms_eta=nms_eta,
        background_label=background_label,
    )
    return _run(bboxes, scores, settings)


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
    if isinstance(bboxes, Tensor) or isinstance(scores, Tensor):
        return tuple(_MATRIX(**locals(), place="cpu"))
    settings = Selection.checked(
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
    return _run(bboxes, scores, settings)


def frame_settings(
    *,
    score_threshold: float = Selection.score_threshold,
    nms: str = Selection.nms,
    nms_threshold: float = Selection.nms_threshold,
    nms_top_k: int = Selection.nms_top_k,
    keep_top_k: int = Selection.keep_top_k,
    normalized: bool = Selection.normalized,
    post_threshold: float | None = None,
    use_gaussian: bool = Selection.use_gaussian,
    gaussian_sigma: float = Selection.gaussian_sigma,
) -> Selection:
    """The settings of the op "nms", which has no background class."""
    return Selection.checked(**locals())


def nms(*pairs: Array, **settings: Any) -> tuple[Array, Array, Array]:
    """NMS over the boxes and scores of each head, as `yolo_box` gives them."""
    boxes, scores = (np.concatenate(pairs[first::2], axis=1) for first in (0, 1))
    return _run(boxes, scores.transpose(0, 2, 1), frame_settings(**settings))


def _run(bboxes: object, scores: object, settings: Selection) -> tuple[Array, Array, Array]:
    boxes, table = _tensors(bboxes, scores)
    images, boxes_per_image, _ = boxes.shape
    image, class_id, row = _passing(table, settings.score_threshold)
    candidates = Candidates(
        image.astype(np.int32),
        row.astype(np.int64, copy=False),
        class_id.astype(np.int32),
        table[image, class_id, row],
        boxes.reshape(-1, BOX_FIELDS).take(image * boxes_per_image + row, axis=0),
    )
    out, counts, rows = suppress(candidates, images, settings)
    index = rows + np.repeat(np.arange(images) * boxes_per_image, counts)
    return out, counts, index.astype(np.int32)


def paddle_results(images: Sequence[Rows], spec: FrameSpec) -> tuple[Array, Array, Array]:
    """A frame's rows as the `out`, `counts` and `index` of Paddle's NMS, and in its order."""
    counts = np.array([len(rows.score) for rows in images], np.int32)
    image = np.repeat(np.arange(len(images)), counts)
    xyxy, score, class_id, row = map(np.concatenate, zip(Rows.none(), *images, strict=True))
    order = np.lexsort((image,) if spec.selection.nms == "matrix" else (class_id, image))
    index = row + image * sum(head.boxes for head in spec.heads)
    out = np.column_stack([class_id.astype(np.float32), score, xyxy])
    return out[order], counts, index[order].astype(np.int32)


def _tensors(bboxes: object, scores: object) -> tuple[Array, Array]:
    boxes, table = checks.array("bboxes", bboxes), checks.array("scores", scores)
    _check_shapes(boxes.shape, table.shape)
    checks.tensor_size("bboxes", boxes.size * 4)
    checks.tensor_size("scores", table.size * 4)
    if table.dtype != np.float32:
        table = checks.contiguous(table, np.float32)
    return checks.contiguous(boxes, np.float32), table


def _check_shapes(boxes: tuple[int, ...], table: tuple[int, ...]) -> None:
    if len(boxes) != 3 or boxes[2] != BOX_FIELDS:
        raise ParamError(f"bboxes must have shape [N, M, 4], not {list(boxes)}")
    images, count, _ = boxes
    if len(table) != 3 or table[::2] != (images, count):
        transposed = len(table) == 3 and table[:2] == (images, count)
        hint = (
            "; pass scores.transpose(0, 2, 1), or in a graph use the op 'nms'" if transposed else ""
        )
        raise ParamError(
            f"scores must have shape [N, C, M] = [{images}, C, {count}] to fit bboxes, "
            f"not {list(table)}{hint}"
        )


def _passing(scores: Array, threshold: float) -> tuple[Array, Array, Array]:
    """Image, class and row of each score above the threshold, found in memory order."""
    passing = scores > np.float32(threshold)
    by_row = passing.transpose(0, 2, 1)
    if by_row.flags.c_contiguous:  # the scores of `yolo_box`, transposed as a view
        image, row, class_id = np.unravel_index(np.flatnonzero(by_row), by_row.shape)
    else:
        image, class_id, row = np.unravel_index(np.flatnonzero(passing), passing.shape)
    return image, class_id, row


_RESULTS = [
    Param("out", "output", np.float32),
    Param("counts", "output", np.int32, required=False),
    Param("index", "output", np.int32, required=False),
]


def _result_metas(images: int) -> list[tuple[object, object]]:
    return [((None, 6), np.float32), ((images,), np.int32), ((None,), np.int32)]


def _paddle_op(function: Function) -> BuiltIn:
    def infer(bboxes: Meta, scores: Meta, **settings: Any) -> list[tuple[object, object]]:
        function(np.empty((0, 0, BOX_FIELDS)), np.empty((0, 0, 0)), **settings)  # checks these
        _check_shapes(bboxes.shape, scores.shape)
        return _result_metas(bboxes.shape[0])

    inputs = [Param("bboxes", "input"), Param("scores", "input")]
    return BuiltIn(function, [*inputs, *_RESULTS], infer, ["cpu"])


def _infer_heads(*pairs: Meta, **settings: Any) -> list[tuple[object, object]]:
    frame_settings(**settings)
    first = pairs[1].shape
    for boxes, scores in zip(pairs[::2], pairs[1::2], strict=True):
        fits = len(scores.shape) == 3 and scores.shape[::2] == first[::2]
        if not fits or boxes.shape != (*scores.shape[:2], BOX_FIELDS):
            raise ParamError(
                "each head must give boxes [N, M, 4] and scores [N, M, C], with the same N and C, "
                f"not {boxes} and {scores}"
            )
    return _result_metas(first[0])


class NmsCall(OpCall):
    @functools.cached_property
    def settings(self) -> Selection:
        return frame_settings(**self.keywords)


class _OverHeads(BuiltIn):
    """Its two inputs come once for each head."""

    def _input_params(self, inputs: Sequence[object]) -> list[Param]:
        return self._matched("input", self._inputs * max(-(-len(inputs) // 2), 1), inputs)


_MULTICLASS, _MATRIX = _paddle_op(multiclass_nms), _paddle_op(matrix_nms)
_OverHeads(
    nms,
    [Param("boxes", "input", np.float32), Param("scores", "input", np.float32), *_RESULTS],
    _infer_heads,
    ["cpu"],
    NmsCall,
    settings_of=frame_settings,
)
