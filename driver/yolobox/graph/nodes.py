"""What a graph is made of: nodes, and the tensors and parameters between them."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .. import places
from ..errors import GraphError, ParamError
from ..places import Place
from ..support import checks
from .op import Call, Function, Op, as_results
from .storage import Heap
from .tensor import Meta, Tensor, check_owner


class Parameter:
    """A place in a graph for a tensor that may be swapped between runs."""

    def __init__(self, heap: Heap, tensor: Tensor) -> None:
        self._heap = heap
        self.set(tensor)

    @property
    def tensor(self) -> Tensor:
        return self._tensor

    def set(self, tensor: Tensor) -> None:
        """Use this tensor in the runs that are asked for from now on."""
        if not isinstance(tensor, Tensor) or tensor.is_virtual:
            raise ParamError(f"tensor must be a Tensor that is not virtual: {checks.show(tensor)}")
        check_owner("tensor", tensor, self._heap)
        self._tensor = tensor


Ref = Tensor | Parameter
Bindings = Mapping[Ref, Tensor]  # what stands in for each parameter in one run


def bound(ref: Ref, bindings: Bindings) -> Tensor:
    return ref if isinstance(ref, Tensor) and ref not in bindings else bindings[ref]


@dataclass(eq=False)
class Node:
    name: str
    work: Op | Function
    inputs: list[Ref | None]  # None is an optional input that was left out
    outputs: list[Ref]
    settings: dict[str, Any]
    place: Place
    why: str  # it runs there
    _probed: tuple[object, list[Meta]] | None = field(default=None, repr=False)

    @property
    def reads(self) -> list[Ref]:
        return [ref for ref in self.inputs if ref is not None]

    def error(self, problem: object) -> GraphError:
        return GraphError(f"node {self.name!r}: {problem}")

    def prepare(self, inputs: Sequence[Meta | None], declared: Sequence[Meta | None]) -> Call:
        """The call for inputs of these shapes. `declared` has what is known of each output."""
        if isinstance(self.work, Op):
            return self.work._prepare(inputs, self.settings, self.place)
        function = functools.partial(self.work, **self.settings)
        outputs = [
            meta or self._probe(function, inputs)[index] for index, meta in enumerate(declared)
        ]
        return Call(f"node {self.name!r}", function, outputs)

    def _probe(self, function: Function, inputs: Sequence[Meta | None]) -> list[Meta]:
        """A plain function has no shape inference, so it is tried on zeros."""
        if self._probed is None or self._probed[0] != inputs:
            zeros = [m and np.zeros([n or 0 for n in m.shape], m.dtype) for m in inputs]
            with np.errstate(all="ignore"):
                results = as_results("it", function(*zeros), len(self.outputs))
            self._probed = inputs, [Meta.checked(x.shape, x.dtype) for x in results]
        return self._probed[1]


def placed(work: Op | Function, heap: Heap, asked: Place | None) -> tuple[Place, str]:
    """Where a node runs, and why."""
    cpu = places.CPUPlace()
    choice: tuple[Place, str]
    if not isinstance(work, Op):
        choice = cpu, "a Python function"
    elif asked is not None:
        choice = asked, "as asked"
    elif not work._has_kernel(heap.place):
        choice = cpu, f"no kernel for {heap.place}"
    elif not work._is_loaded(heap.backend):
        choice = cpu, "the overlay lacks its kernel"
    else:
        choice = heap.place, "the context's place"
    if asked not in (None, choice[0]):
        raise ParamError(f"place must be cpu for a Python function, not {asked}")
    return choice
