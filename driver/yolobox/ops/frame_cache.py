"""What a `Postprocessor` keeps between calls: its prepared frames, and their input buffers."""

from __future__ import annotations

import math
import threading
import weakref
from collections.abc import Callable, Hashable, MutableMapping, Sequence

import numpy as np

from ..backend import Backend
from ..detections import Detections
from ..errors import ParamError
from ..native import extension
from ..spec import MAX_IMAGE_SIDE, Array, head_checks
from ..spec.codings import Finished
from ..spec.frame import Rows
from . import first_look
from .frame_settings import Dtypes, Fitted, Shapes
from .frames import prepare_frame

_KEPT_FRAMES = 4  # This many sets of shapes stay prepared.


class ReadyFrame:
    """A prepared frame, and how a call's tensors reach it. Several threads may share one."""

    def __init__(self, backend: Backend, shapes: Shapes, fitted: Fitted, blank: Detections) -> None:
        self.spec, self.order, self.dtypes, self.roles = fitted
        self.frame = prepare_frame(backend, self.spec)
        self.inputs = list(zip(shapes, self.dtypes, strict=True))
        self.has_extras = bool(self.roles and self.roles.parts[0].keys() & {"masks", "keypoints"})
        self.sizes: tuple[object, Array] = (object(), np.empty(0))  # These are the last call's.
        # This does a whole call of a Postprocessor, or gives None and leaves it to Python.
        self.shortcut: Callable[[object, object], list[Detections] | None] | None = None
        self._backend, self._blank, self._has_looked = backend, blank, False

    def checked_sizes(self, img_size: object) -> Array:
        sizes = head_checks.image_sizes(img_size, self.spec.images, shared=True)
        sizes.flags.writeable = False
        if type(img_size) is tuple and all(type(side) is int for side in img_size):
            self.sizes = img_size, sizes
        return sizes

    def layout(self) -> tuple[list[int], int]:
        """Where each tensor of a call is read best in one buffer, and the size of that buffer."""
        order = list(dict.fromkeys([*self.order, *range(len(self.inputs))]))
        sizes = [math.prod(shape) * dtype.itemsize for shape, dtype in self.inputs]
        offsets, nbytes = self._backend.layout([sizes[index] for index in order])
        return [offsets[order.index(index)] for index in range(len(order))], nbytes

    def run(self, tensors: Sequence[Array], sizes: Array) -> list[Rows]:
        """Call the frame. Where nothing more is needed, it then takes this method's place."""
        taken = [tensors[index] for index in self.order]
        if not self._has_looked and first_look.look(list(map(np.asarray, taken)), self.spec):
            self._has_looked = True
            self._make_shortcut()
            if self.order == tuple(range(len(tensors))) and not self._has_class_numbers():
                self.run = self.frame  # type: ignore[method-assign]
        if self._has_class_numbers() and taken[0].size:
            highest = self.spec.tensors[0].values(np.asarray(taken[0])[..., -1].max())
            if highest >= self.spec.class_num:
                raise ParamError(
                    f"the export's rows name class {highest:g}, but class_num is "
                    f"{self.spec.class_num}: give the network's own class_num"
                )
        return self.frame(taken, sizes)

    def _make_shortcut(self) -> None:
        again = getattr(self.frame, "again", None)
        if extension and again and not (self.has_extras or self._has_class_numbers()):
            inputs = [(shape, dtype.char) for shape, dtype in self.inputs]
            made = extension.Shortcut(again, inputs, self.order, self._blank, MAX_IMAGE_SIDE)
            self.shortcut = made.call

    def _has_class_numbers(self) -> bool:
        return any(isinstance(level.coding, Finished) for level in self.spec.levels)


class FrameCache:
    """The frames that were used last, and the buffers that a caller still holds.

    `blank` is a result with no rows.
    """

    def __init__(
        self, backend: Backend, fit: Callable[[str, Shapes, Dtypes], Fitted], blank: Detections
    ) -> None:
        self._backend, self._fit, self._blank = backend, fit, blank
        self.last: ReadyFrame | None = None
        self._frames: dict[tuple[Shapes, Dtypes], ReadyFrame] = {}  # The newest comes last.
        self._buffers: MutableMapping[Hashable, Array] = weakref.WeakValueDictionary()
        self._lock = threading.RLock()

    def ready(self, name: str, shapes: Shapes, dtypes: Dtypes) -> ReadyFrame:
        with self._lock:
            ready = self._frames.pop((shapes, dtypes), None)
            if ready is None:
                fitted = self._fit(name, shapes, dtypes)
                ready = ReadyFrame(self._backend, shapes, fitted, self._blank)
            self._frames[shapes, dtypes] = self.last = ready
            if len(self._frames) > _KEPT_FRAMES:
                del self._frames[next(iter(self._frames))]
            return ready

    def buffers(self, ready: ReadyFrame, slot: int) -> list[Array]:
        offsets, nbytes = ready.layout()
        key = (*ready.inputs, slot)
        with self._lock:
            if (memory := self._buffers.get(key)) is None:
                memory = self._buffers[key] = self._backend.allocate(nbytes)
        return [
            memory[at : at + math.prod(shape) * dtype.itemsize].view(dtype).reshape(shape)
            for at, (shape, dtype) in zip(offsets, ready.inputs, strict=True)
        ]
