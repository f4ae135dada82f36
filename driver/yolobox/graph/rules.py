"""The rules on a graph's structure, and the order of its nodes that follows from its data."""

from __future__ import annotations

import graphlib
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from .nodes import Bindings, Node, bound
from .storage import Storage, VirtualStorage
from .tensor import Tensor

_Writes = dict[Storage, list[tuple[Node, Tensor]]]


def sources(nodes: Sequence[Node], bindings: Bindings, graph: object) -> dict[Node, list[Node]]:
    """For each node, those that write what it reads. The keys are in an order that can run."""
    for node in nodes:
        for ref in (*node.reads, *node.outputs):
            storage = bound(ref, bindings)._storage
            if isinstance(storage, VirtualStorage) and storage.graph is not graph:
                raise node.error("it uses a virtual tensor of another graph")
    writes = _single_writers(nodes, bindings)
    before = {node: _writers_for(node, writes, bindings) for node in nodes}
    try:
        return {node: before[node] for node in graphlib.TopologicalSorter(before).static_order()}
    except graphlib.CycleError as error:
        cycle = error.args[1]
        path = " -> ".join(repr(node.name) for node in cycle)
        raise cycle[0].error(f"it is on a cycle that no delay breaks: {path}") from None


def _single_writers(nodes: Sequence[Node], bindings: Bindings) -> _Writes:
    writes: _Writes = defaultdict(list)
    for node in nodes:
        for index, ref in enumerate(node.outputs):
            tensor = bound(ref, bindings)
            for other, written in writes[tensor._storage]:
                if tensor._overlaps(written):
                    raise node.error(
                        f"output {index} has two writers: node {other.name!r} writes it too, "
                        "or a view that overlaps it"
                    )
            writes[tensor._storage].append((node, tensor))
    return writes


def _writers_for(node: Node, writes: _Writes, bindings: Bindings) -> list[Node]:
    writers: dict[Node, None] = {}
    for index, ref in enumerate(node.inputs):
        if ref is None:
            continue
        tensor = bound(ref, bindings)
        found = [each for each in writes[tensor._storage] if tensor._overlaps(each[1])]
        if tensor.is_virtual and not _is_covered(tensor, [written for _, written in found]):
            part = "a part of " if found else ""
            raise node.error(f"{part}input {index} is a virtual tensor with no source")
        writers.update(dict.fromkeys(writer for writer, _ in found))
    return list(writers)


def _is_covered(tensor: Tensor, written: Sequence[Tensor]) -> bool:
    if not written or any(each._is_whole() for each in written):
        return bool(written)
    marks = np.zeros(tensor._storage.nbytes, np.uint8)
    for each in written:
        each._array(marks)[...] = 1
    return bool(tensor._array(marks).all())
