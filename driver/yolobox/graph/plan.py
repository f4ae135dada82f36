"""A verified graph, and the memory on which one frame at a time goes through it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..places import is_cpu_place
from . import buffers, fusion, rules, steps
from .nodes import Bindings, Node, Ref, bound
from .storage import Heap
from .tensor import Tensor, empty


class Plan:
    """Making one checks every rule. It holds no memory, and never changes."""

    def __init__(self, nodes: Sequence[Node], bindings: Bindings, graph: object, fuse: bool):
        self.sources = rules.sources(nodes, bindings, graph)
        self.steps, self.metas = steps.prepare(self.sources, bindings)
        if fuse:
            self.steps = fusion.fuse(self.steps)
        self.buffers = buffers.assign(self.steps, self.metas)
        self.real = [ref for ref in self.metas if not bound(ref, bindings).is_virtual]
        self._signature = self._signature_of(bindings)

    def suits(self, bindings: Bindings) -> bool:
        """Whether these tensors have the shapes and the overlaps that were verified."""
        return self._signature_of(bindings) == self._signature

    def _signature_of(self, bindings: Bindings) -> object:
        return {
            ref: (tensor._meta, [tensor._overlaps(bound(other, bindings)) for other in self.real])
            for ref, tensor in bindings.items()
        }


class Lane:
    """Real tensors for the virtual ones of a plan."""

    def __init__(self, plan: Plan, heap: Heap) -> None:
        self.plan = plan
        homes = {}
        for buffer in plan.buffers:
            if buffer.on_fabric or is_cpu_place(heap.place):
                whole = heap.allocate(buffer.nbytes, True, for_results=not buffer.cpu_writes)
            else:
                whole = heap.adopt(np.empty(buffer.nbytes, np.uint8))
            for storage, at in buffer.ranges.items():
                homes[storage] = heap.share(whole, at.stop), at.start
        self._tensors: dict[Ref, Tensor] = {}
        for ref, meta in plan.metas.items():
            if isinstance(ref, Tensor) and ref._storage in homes:
                home, offset = homes[ref._storage]
                self._tensors[ref] = Tensor(home, meta, offset + ref._offset, ref._strides)
            elif isinstance(ref, Tensor) and ref.is_virtual and meta.any_rows:
                self._tensors[ref] = empty(heap, meta)

    def run(self, bindings: Bindings) -> None:
        """All steps in order. The delays age only if none fails."""
        for step in self.plan.steps:
            self.run_step(step, bindings)
        for delay in {bound(ref, bindings)._storage.delay for ref in self.plan.real} - {None}:
            delay._age()

    def run_step(self, step: steps.Step, bindings: Bindings) -> None:
        def tensor(ref: Ref) -> Tensor:
            return self._tensors.get(ref) or bound(ref, bindings)

        try:
            inputs = [None if ref is None else tensor(ref) for ref in step.inputs]
            step.call.run(inputs, [tensor(ref) for ref in step.outputs])
        except Exception as error:
            if hasattr(error, "add_note"):  # Python 3.11
                error.add_note(f"in node {', '.join(repr(node.name) for node in step.nodes)}")
            raise
