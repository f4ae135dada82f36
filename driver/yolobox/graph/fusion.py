"""Fuses yolo_box nodes with the NMS that they feed, so that only passing scores are ever made."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ..ops.backends import open_device
from ..ops.frames import prepare_frame
from ..ops.nms import NmsCall, paddle_results
from ..ops.yolo_box import YoloBoxCall
from ..spec import Array
from ..spec.frame import FrameSpec
from ..spec.head_checks import image_sizes
from ..support import checks
from .op import Call
from .steps import Step
from .storage import Storage
from .tensor import Tensor


class FusedCall(Call):
    """Takes the heads and then `img_size`, and gives what the NMS node would have."""

    def __init__(self, decodes: Sequence[Step], nms: NmsCall) -> None:
        specs = [step.call.spec for step in decodes if isinstance(step.call, YoloBoxCall)]
        backend = open_device(decodes[0].place)
        spec = FrameSpec(tuple(specs), nms.settings)
        frame = prepare_frame(backend, spec)
        on_fabric = decodes[0].on_fabric
        self.head_offsets = backend.layout([s.nbytes for s in specs])[0] if on_fabric else None

        def kernel(*arrays: Array) -> tuple[Array, Array, Array]:
            heads = [checks.contiguous(x, specs[0].dtype) for x in arrays[:-1]]
            return paddle_results(frame(heads, image_sizes(arrays[-1], spec.images)), spec)

        super().__init__(nms.name, kernel, nms.outputs)


def fuse(steps: Sequence[Step]) -> list[Step]:
    """The steps with each NMS fused where that changes no result, and a note where it is not."""
    reads = Counter(x._storage for step in steps for x in step.inputs if isinstance(x, Tensor))
    decoders: dict[object, Step] = {
        tuple(s.outputs): s for s in steps if isinstance(s.call, YoloBoxCall)
    }
    result: list[Step] = []
    for step in steps:
        if isinstance(nms := step.call, NmsCall):
            pairs = zip(step.inputs[::2], step.inputs[1::2], strict=True)
            found = [decoders.get(pair) for pair in pairs]
            decodes = [each for each in found if each is not None]
            obstacle = _obstacle(decodes, reads) if all(found) else "an input is not from yolo_box"
            if obstacle:
                step = step._replace(note=f"not fused: {obstacle}")
            else:
                result = [each for each in result if not any(each is d for d in decodes)]
                step = Step(
                    [*(each.nodes[0] for each in decodes), *step.nodes],
                    FusedCall(decodes, nms),
                    [*(each.inputs[0] for each in decodes), decodes[0].inputs[1]],
                    step.outputs,
                    decodes[0].place,
                    f"fused into the sparse path of {step.nodes[0].name}",
                )
        result.append(step)
    return result


def _obstacle(decodes: Sequence[Step], reads: Counter[Storage]) -> str | None:
    for ref in (ref for step in decodes for ref in step.outputs):
        if not (isinstance(ref, Tensor) and ref.is_virtual):
            return "boxes or scores are not virtual"
        if reads[ref._storage] > 1:
            return "boxes or scores have another reader"
    if len({step.inputs[1] for step in decodes}) > 1:
        return "the heads do not share one img_size tensor"
    specs = [step.call.spec for step in decodes if isinstance(step.call, YoloBoxCall)]
    if len({step.place for step in decodes}) > 1 or len({spec.dtype for spec in specs}) > 1:
        return "the heads differ in place or dtype"
    return None if all(spec.nbytes for spec in specs) else "a head is empty"
