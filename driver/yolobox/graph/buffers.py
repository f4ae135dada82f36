"""Puts virtual tensors into buffers. Those whose lifetimes do not meet share one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .fusion import FusedCall
from .nodes import Ref
from .steps import Step
from .storage import Storage
from .tensor import Meta, Tensor


@dataclass
class Buffer:
    """Memory for some virtual storages."""

    ranges: dict[Storage, range]  # of bytes
    steps: set[int] = field(default_factory=set)  # during which it holds live data
    on_fabric: bool = False  # a kernel in the fabric reads or writes it
    cpu_writes: bool = False

    @property
    def nbytes(self) -> int:
        return max(each.stop for each in self.ranges.values())

    def take(self, other: Buffer) -> None:
        self.ranges |= other.ranges
        self.steps |= other.steps
        self.on_fabric |= other.on_fabric
        self.cpu_writes |= other.cpu_writes


def assign(steps: Sequence[Step], metas: Mapping[Ref, Meta]) -> list[Buffer]:
    """Buffers for the virtual tensors of fixed shape that these steps use."""
    needs = _needs(steps, metas)
    groups = [_adjoin(step, needs) for step in steps]
    buffers: list[Buffer] = []
    for need in sorted([*filter(None, groups), *needs.values()], key=lambda each: min(each.steps)):
        free = [b for b in buffers if b.on_fabric == need.on_fabric and not b.steps & need.steps]
        if free:
            min(free, key=lambda each: abs(each.nbytes - need.nbytes)).take(need)
        else:
            buffers.append(need)
    return buffers


def _needs(steps: Sequence[Step], metas: Mapping[Ref, Meta]) -> dict[Storage, Buffer]:
    """A buffer of its own for each virtual storage."""
    needs: dict[Storage, Buffer] = {}
    for index, step in enumerate(steps):
        for ref in (*step.inputs, *step.outputs):
            if not (isinstance(ref, Tensor) and ref.is_virtual) or metas[ref].any_rows:
                continue
            storage = ref._storage
            nbytes = storage.nbytes or metas[ref].nbytes
            need = needs.setdefault(storage, Buffer({storage: range(nbytes)}))
            need.steps.update(range(min(need.steps, default=index), index + 1))
            written = ref in step.outputs
            need.on_fabric |= step.call.writes_by_dma if written else step.on_fabric
            need.cpu_writes |= written and not step.call.writes_by_dma
    return needs


def _adjoin(step: Step, needs: dict[Storage, Buffer]) -> Buffer | None:
    """Take a fused step's heads out of `needs`, into one buffer that the DMA reads in one go."""
    if not isinstance(step.call, FusedCall) or step.call.head_offsets is None:
        return None
    heads = [x._storage for x in step.inputs[:-1] if isinstance(x, Tensor) and x._is_whole()]
    if len(needs.keys() & heads) < len(step.call.head_offsets):
        return None
    group = Buffer({})
    for storage, offset in zip(heads, step.call.head_offsets, strict=True):
        need = needs.pop(storage)
        need.ranges[storage] = range(offset, offset + need.nbytes)
        group.take(need)
    return group
