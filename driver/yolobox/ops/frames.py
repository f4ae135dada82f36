"""The one way from a frame's description to something that runs it."""

from __future__ import annotations

import dataclasses
import itertools
import logging
from collections.abc import Sequence

from ..backend import Backend, Frame, Step
from ..spec import Array
from ..spec.frame import FrameSpec, Rows

log = logging.getLogger(__name__)


def prepare_frame(backend: Backend, spec: FrameSpec) -> Frame:
    """The prepared frame that `Postprocessor`, the graph and the commands all call."""
    log.debug("preparing %s", spec)
    if all(head.nbytes for head in spec.inputs):
        return backend.prepare(spec)
    return _WithEmptyHeads(backend, spec)


class _WithEmptyHeads:
    """A frame that keeps its heads without cells from the back end."""

    def __init__(self, backend: Backend, spec: FrameSpec) -> None:
        self._filled = [head.nbytes > 0 for head in spec.heads]
        heads = tuple(itertools.compress(spec.heads, self._filled))
        self._rest = backend.prepare(dataclasses.replace(spec, heads=heads)) if heads else None

    def __call__(self, tensors: Sequence[Array], sizes: Array) -> list[Rows]:
        if self._rest is None:
            return [Rows.none() for _ in sizes]
        return self._rest(list(itertools.compress(tensors, self._filled)), sizes)

    def steps(self) -> list[Step]:
        return self._rest.steps() if self._rest else []
