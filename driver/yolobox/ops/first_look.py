"""A cheap look at a first frame's scores, for a sigmoid too many or too few."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..errors import warn
from ..spec import BOX_FIELDS, Array
from ..spec.codings import Finished
from ..spec.frame import FrameSpec
from ..spec.head import dequantised

_SAMPLED_CELLS = 64


def look(tensors: Sequence[Array], spec: FrameSpec) -> bool:
    """Warn if the scores are not what `activated` says. False means that they tell nothing yet.

    Most logits of a real frame are far below zero, and no sigmoid is.
    """
    activated = (spec.heads or spec.levels)[0].activated
    low, high, step = _extremes(tensors, spec, sample=True)
    if low >= 0 and not activated:  # This is rare, so it may cost a look at them all.
        low, high, step = _extremes(tensors, spec, sample=False)
    if activated and (low < -step or high > 1 + step):  # Bytes may overshoot by a step.
        warn(
            "the scores are taken to have been through the sigmoid, but some lie outside 0 to 1: "
            "leave out activated=True for logits, and check input_scale and zero_point"
        )
    elif not activated and low >= 0 and 0 < high <= 1 + step:
        warn(
            "all scores of this frame lie between 0 and 1, so the heads seem to have been through "
            "the sigmoid already: pass activated=True, or take the logits from before it"
        )
    return not low == high == 0


def _extremes(
    tensors: Sequence[Array], spec: FrameSpec, sample: bool
) -> tuple[float, float, float]:
    """The first image's least and greatest score, and the largest step between two bytes."""
    ends, step = [], 1e-6
    for scores, index in _scores(tensors, spec):
        if scores.size:
            scores = scores[:: max(len(scores) // _SAMPLED_CELLS, 1)] if sample else scores
            scale, zero_point = spec.inputs[index].input_scale, spec.inputs[index].zero_point
            ends += [float(dequantised(x, scale, zero_point)) for x in (scores.min(), scores.max())]
            step = max(step, scale or 0)
    return min(ends, default=0), max(ends, default=0), step


def _scores(tensors: Sequence[Array], spec: FrameSpec) -> Iterator[tuple[Array, int]]:
    """Views of the scores, with cells on their first axis, and the number of each one's tensor."""
    for index, head in enumerate(spec.heads):
        fields, _ = head.split(tensors[index])
        yield fields[:1, :, BOX_FIELDS:].transpose(3, 4, 0, 1, 2)[:, :: head.cols // 8 + 1], index
    for level in spec.levels:
        part = level.classes
        part = part._replace(width=1) if isinstance(level.coding, Finished) else part
        cells = spec.tensors[part.tensor].by_cell(tensors[part.tensor])
        yield cells[:1, level.span, part.channels].swapaxes(0, 1), part.tensor
