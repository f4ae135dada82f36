"""The three stages of a Detector's frame, and the buffers that pass between them."""

from __future__ import annotations

import copy
import dataclasses
import functools
import inspect
import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from ..backend import Step
from ..detections import Detections
from ..errors import ParamError
from ..ops.frame_cache import ReadyFrame
from ..ops.postprocess import Postprocessor
from ..ops.preprocess import Preprocessor
from ..ops.resize import longest_side
from ..places import CPUPlace
from ..spec import Array
from ..support import checks
from ..support.images import checked_image, is_pil
from ..support.optional import require
from .network import Network

Op = TypeVar("Op", Preprocessor, Postprocessor)

_OUTPUTS = "the network's outputs"
_slot_numbers = itertools.count()


def altered(op: Op, **settings: Any) -> Op:
    """A copy of an op with other values of its checked settings. It has prepared nothing yet."""
    other = copy.copy(op)
    vars(other).update(settings)
    return other


class Slot:
    """The memory of one frame in flight: the network's input and its outputs."""

    def __init__(self) -> None:
        self.number = next(_slot_numbers)
        self.x: Array | None = None
        self.outputs: tuple[ReadyFrame, list[Array]] | None = None


class Stages:
    """Different stages may run at once, on different slots. `infer` needs its caller's lock."""

    def __init__(
        self, network: Callable[..., Any], pre: Preprocessor, post: Postprocessor, bgr: bool
    ) -> None:
        self.pre, self.post, self.slot = pre, post, Slot()
        self._network, self._bgr = network, bgr
        self._known = network if isinstance(network, Network) else None
        # With the input size it reads exports too, and it refuses grids of another size.
        sized = dataclasses.replace(post._settings, input_size=pre.size)
        self._post = altered(post, _settings=sized)
        self._pre_for = functools.cache(self._altered_pre)
        shape = (*pre.size[::-1], self._known.channels if self._known else 3)
        self._latest: tuple[Preprocessor, tuple[int, ...]] = pre, shape  # `steps` tells of these.
        self._outputs: object = None  # These are the shapes and dtypes that `_ready` is for.
        self._ready: ReadyFrame | None = None
        out = _out_parameter(network)
        self._fills = out is not None
        if self._known:
            self._expect(tuple(self._known.shapes), tuple(self._known.dtypes))
        elif out and out.default is out.empty:
            shapes = sized.usual_shapes()
            self._expect(shapes, (sized.usual_dtype(),) * len(shapes))

    def feed(self, photo: object, slot: Slot) -> tuple[Array, tuple[int, int]]:
        """The network's input for a photo, and the photo's height and width."""
        bgr = self._bgr and not is_pil(photo)
        pixels = checked_image("photo", photo)
        if self._known and min(pixels.shape[2], 3) != self._known.channels:
            pixels = _in_channels(pixels, self._known.channels, bgr)
        height, width, _ = pixels.shape
        pre = self._pre_for(bgr, max(height, width, *self.pre.size) > longest_side(self.pre.place))
        self._latest = pre, pixels.shape
        if slot.x is None or slot.x.shape != pre.output_shape(pixels.shape):
            slot.x = pre.output_buffer(pixels.shape)
        return pre(pixels, out=slot.x), (height, width)

    def infer(self, x: Array, slot: Slot, keep: bool) -> Sequence[Array]:
        """The network's outputs. With `keep`, they stay good when the network runs again."""
        if self._fills and self._ready:
            out = self._buffers(slot)
            returned = self._network(x, out=list(out))
            tensors = out if returned is None else _arrays(returned)
            if len(tensors) == len(out) and all(map(operator.is_, tensors, out)):
                return out
        else:
            tensors = _arrays(self._network(x))
        self._expect(tuple(each.shape for each in tensors), tuple(each.dtype for each in tensors))
        if self._known or not keep:
            return tensors
        for buffer, tensor in zip(out := self._buffers(slot), tensors, strict=True):
            np.copyto(buffer, tensor)
        return out

    def decode(self, tensors: Sequence[Array], size: tuple[int, int]) -> Detections:
        return self._post(tensors, size)[0]

    def steps(self) -> list[Step]:
        pre, shape = self._latest
        network = self._known.runs_on if self._known else ("its own", "a Python function")
        return [*pre.steps(shape), Step("network", *network), *self._post._steps()]

    def _altered_pre(self, bgr: bool, too_long: bool) -> Preprocessor:
        """The CPU resizes a photo that is too long for the fabric, to the same bytes."""
        place = CPUPlace() if too_long else self.pre.place
        return altered(self.pre, _swap_rb=self.pre._swap_rb != bgr, _place=place)

    def _expect(self, shapes: tuple[Any, ...], dtypes: tuple[Any, ...]) -> None:
        """Prepare for such outputs, if they are of one image of the Preprocessor's size."""
        if (shapes, dtypes) == self._outputs:
            return
        ready, (width, height) = self._post._prepare(_OUTPUTS, shapes, dtypes), self.pre.size
        if ready.spec.images != 1:
            raise ParamError(f"{_OUTPUTS} must be of one image, not of {ready.spec.images}")
        for head in ready.spec.heads:
            ratio = head.downsample_ratio
            if max(abs(head.cols * ratio - width), abs(head.rows * ratio - height)) >= ratio:
                raise ParamError(
                    f"pre has size={self.pre.size}, but {_OUTPUTS} are of an input of "
                    f"{head.cols * ratio, head.rows * ratio}: give pre that (width, height)"
                )
        self._outputs, self._ready = (shapes, dtypes), ready

    def _buffers(self, slot: Slot) -> list[Array]:
        assert self._ready is not None
        if slot.outputs is None or slot.outputs[0] is not self._ready:
            slot.outputs = self._ready, self._post._cache.buffers(self._ready, slot.number)
        return slot.outputs[1]


def _out_parameter(network: Callable[..., Any]) -> inspect.Parameter | None:
    try:
        _, *others = inspect.signature(network).parameters.values()
    except ValueError:  # A function that is written in C may not tell its parameters.
        return None
    return next((each for each in others if each.name == "out"), None)


def _arrays(returned: object) -> list[Array]:
    listed = returned if isinstance(returned, list | tuple) else [returned]
    return [checks.array(f"output {index} of the network", x) for index, x in enumerate(listed)]


def _in_channels(pixels: Array, channels: int, bgr: bool) -> Array:
    """A grey photo in colour, or a colour photo in grey."""
    if channels == 3:
        return pixels.repeat(3, axis=2)
    cv2 = require("cv2", "feeding a colour photo to a grey network")
    code = cv2.COLOR_BGR2GRAY if bgr else cv2.COLOR_RGB2GRAY
    grey: Array = cv2.cvtColor(np.ascontiguousarray(pixels[..., :3]), code)
    return grey[..., None]
