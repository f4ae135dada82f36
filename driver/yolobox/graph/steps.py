"""From nodes in order to steps: each one's shapes are inferred, and its kernel is prepared."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ..errors import DeviceError
from ..places import Place, is_cpu_place
from .nodes import Bindings, Node, Ref, bound
from .op import Call
from .storage import VirtualStorage
from .tensor import Meta, Tensor


class Step(NamedTuple):
    """One call at run time: a node, or several that were fused."""

    nodes: list[Node]
    call: Call
    inputs: list[Ref | None]
    outputs: list[Ref]
    place: Place
    note: str = ""  # on fusion

    @property
    def on_fabric(self) -> bool:
        return not is_cpu_place(self.place)


def prepare(nodes: Iterable[Node], bindings: Bindings) -> tuple[list[Step], dict[Ref, Meta]]:
    """A step for each node, and the shape and dtype of everything that they read and write."""
    metas: dict[Ref, Meta] = {}
    steps = []
    for node in nodes:
        for ref in node.reads:
            metas.setdefault(ref, _declared(bound(ref, bindings)) or metas[ref])
        declared = [_declared(bound(ref, bindings)) for ref in node.outputs]
        try:
            call = node.prepare(
                [None if ref is None else metas[ref] for ref in node.inputs], declared
            )
        except DeviceError:
            raise
        except Exception as error:  # a user's function or inference may raise anything
            raise node.error(error if isinstance(error, ValueError) else repr(error)) from error
        for index, (ref, wanted) in enumerate(zip(node.outputs, declared, strict=True)):
            made = call.outputs[index]
            if wanted and not (wanted.admits(made.shape) and wanted.dtype == made.dtype):
                what = "type" if wanted.dtype != made.dtype else "shape"
                raise node.error(
                    f"{what} mismatch: output {index} is {made}, but its tensor is {wanted}"
                )
            metas[ref] = wanted or made
        steps.append(Step([node], call, node.inputs, node.outputs, node.place))
    return steps, metas


def _declared(tensor: Tensor) -> Meta | None:
    storage = tensor._storage
    return None if isinstance(storage, VirtualStorage) and not storage.declared else tensor._meta
