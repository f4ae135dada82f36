"""`yolobox.Detector`: from a photo to its detections, around a network."""

from __future__ import annotations

import functools
import threading
import uuid
from collections.abc import Callable, Generator, Iterable
from typing import Any

from numpy.typing import ArrayLike

from .. import places
from ..detections import Detections
from ..errors import ParamError
from ..models.darknet import read_cfg
from ..models.model import Model
from ..ops.postprocess import Postprocessor
from ..ops.preprocess import Preprocessor
from ..spec import Array
from ..support import checks, forks
from ..support.files import FilePath
from ..support.pipeline import Work, pipeline
from ..support.text import table
from . import settings
from .darknet import Backbone
from .network import Network
from .onnx import OnnxNetwork
from .stages import Slot, Stages, altered
from .vart import RunnerNetwork

# The resize, the network, the decode and the caller each have a frame. A live camera gets fewer,
# since a frame that waits for its turn grows stale.
_DEPTH, _LIVE_DEPTH = 4, 2
_DARKNET = {"nms_top_k": -1, "keep_top_k": -1, "pad_value": 128}  # Darknet's bars are 0.5.

_last_unpickled: Detector | None = None


class Detector:
    """Finds the objects in photos. Several threads may call one, and they take turns.

    Parameters
    ----------
    network
        A function from what `pre` gives to the tensors that `post` takes. If it has a parameter
        `out`, it is given a list of arrays to fill. It never runs twice at once.
    pre
        It turns an RGB photo into the network's input.
    post
        Its `letterbox`, and its `input_size` if it has one, must be those of `pre`.
    bgr
        Arrays come in OpenCV's order of colours. A PIL image is RGB all the same.
    """

    def __init__(
        self, network: Callable[..., Any], pre: Preprocessor, post: Postprocessor, bgr: bool = False
    ) -> None:
        _check_parts(network, pre, post)
        self._network, self._ops, self._bgr = network, (pre, post), checks.flag("bgr", bgr)
        self._model: Model | None = None  # This and the next are set by the `from_` methods.
        self._wanted_place: places.Place | None = None
        self._identity = uuid.uuid4()
        self._lock = threading.RLock()
        self._opened: Stages | None = None
        forks.watch(self, "_lock")

    @classmethod
    def from_onnx(
        cls,
        path: FilePath,
        preset: str | None = None,
        place: places.PlaceLike = None,
        *,
        size: tuple[int, int] | None = None,
        **options: Any,
    ) -> Detector:
        """For an ONNX file, which onnxruntime runs on the CPU.

        The file's shapes and metadata give the input size, the class names and the kind of head.
        `preset` and `size` (width, height) are for where they do not. `options` are `bgr`, the
        keywords of `Postprocessor`, and `mean`, `scale`, `swap_rb` and `pad_value`.
        """
        network = OnnxNetwork(path, size)
        return cls._around(network, *settings.for_network(network, preset, options), place)

    @classmethod
    def from_darknet(
        cls,
        cfg: FilePath,
        weights: FilePath,
        place: places.PlaceLike = None,
        *,
        size: tuple[int, int] | None = None,
        **options: Any,
    ) -> Detector:
        """For a Darknet network, which OpenCV runs. `size` replaces the cfg's (width, height).

        `options` are as for `from_onnx`. There is no limit on the number of detections.
        """
        described = read_cfg(cfg, None if size is None else settings.checked_size(size))
        return cls._around(Backbone(described, weights), described.model, _DARKNET | options, place)

    @classmethod
    def from_runner(
        cls, runner: Any, preset: str | None = None, place: places.PlaceLike = None, **options: Any
    ) -> Detector:
        """For a VART runner, whose tensors give the shapes and the scales.

        `options` are as for `from_onnx`. With `heads` among them, no preset is needed.
        """
        network = RunnerNetwork(runner)
        return cls._around(network, *settings.for_network(network, preset, options), place)

    @classmethod
    def _around(
        cls, network: Network, model: Model, options: dict[str, Any], place: places.PlaceLike
    ) -> Detector:
        """Every setting is checked here, on the CPU. The place is opened by the first frame."""
        bgr = options.pop("bgr", False)
        pre, post, model = settings.ops(network, model, options)
        detector = cls(network, pre, post, bgr)
        detector._model = model
        detector._wanted_place = None if place is None else places.resolve(place)
        return detector

    @property
    def network(self) -> Callable[..., Any]:
        return self._network

    @property
    def pre(self) -> Preprocessor:
        return self._stages().pre

    @property
    def post(self) -> Postprocessor:
        return self._stages().post

    @property
    def place(self) -> places.Place:
        """Where the heads are decoded."""
        if self._model is None or self._opened:
            return self.post.place
        return places.resolve(self._wanted_place)

    def __call__(self, photo: ArrayLike) -> Detections:
        """The objects in one photo: uint8 [H, W] or [H, W, C], or a PIL image."""
        with self._lock:
            stages = self._stages()
            x, size = stages.feed(photo, stages.slot)
            return stages.decode(stages.infer(x, stages.slot, keep=False), size)

    def stream(
        self, frames: Iterable[Any], latest: bool = False
    ) -> Generator[tuple[Any, Detections], None, None]:
        """Give each frame with its detections, in order, as soon as they are ready.

        The resize, the network, the decode and the caller work on different frames at once. With
        `latest`, frames are read as fast as they come, and only the newest is taken.
        """
        if not isinstance(frames, Iterable):
            raise ParamError(f"frames must be iterable, not {type(frames).__name__}")
        latest, stages = checks.flag("latest", latest), self._stages()
        slots = functools.cache(lambda _: Slot())

        def work(frame: Any, index: int) -> Work:
            x, size = stages.feed(frame, slots(index))
            yield
            with self._lock:
                tensors = stages.infer(x, slots(index), keep=True)
            yield
            return frame, stages.decode(tensors, size)

        return pipeline(iter(frames), work, _LIVE_DEPTH if latest else _DEPTH, latest)

    def describe(self) -> str:
        """A table of the steps for the latest photo: where each one runs, and why."""
        return table([("step", "runs on", "why"), *self._stages().steps()])

    def __repr__(self) -> str:
        width, height = self._ops[0].size
        return f"<Detector on {self.place}: {width}x{height}, {self._ops[1]._class_num} classes>"

    def __reduce__(self) -> tuple[Any, ...]:
        state = {name: value for name, value in vars(self).items() if name != "_lock"}
        return _unpickled, (type(self), state | {"_opened": None})

    def _input(self, photo: ArrayLike) -> Array:
        """The network's input for a photo, in new memory."""
        return self._stages().feed(photo, Slot())[0]

    def _stages(self) -> Stages:
        if self._opened is None:
            with self._lock:
                pre, post = self._ops
                if self._model is not None:
                    place = places.resolve(self._wanted_place)
                    pre, post = altered(pre, _place=place), altered(post, _place=place)
                self._opened = self._opened or Stages(self._network, pre, post, self._bgr)
        return self._opened


def _unpickled(cls: type[Detector], state: dict[str, Any]) -> Detector:
    """A worker may be sent one Detector with every task, and must not load its network for each."""
    global _last_unpickled
    detector = _last_unpickled
    if detector is None or detector._identity != state["_identity"]:
        detector = cls.__new__(cls)
        vars(detector).update(state, _lock=threading.RLock())
        forks.watch(detector, "_lock")
        if state["_model"] is not None:  # A user's own network may have changed between pickles.
            _last_unpickled = detector
    return detector


def _check_parts(network: object, pre: object, post: object) -> None:
    if not callable(network):
        raise ParamError(f"network must be a function, not {checks.show(network)}")
    if not isinstance(pre, Preprocessor):
        raise ParamError(f"pre must be a Preprocessor, not {checks.show(pre)}")
    if not isinstance(post, Postprocessor):
        raise ParamError(f"post must be a Postprocessor, not {checks.show(post)}")
    if pre._letterbox != post._letterbox:
        raise ParamError(
            f"pre has letterbox={pre._letterbox!r} and post has letterbox={post._letterbox!r}, "
            "which would move every box: give both the same"
        )
    if post._input_size not in (None, pre.size):
        raise ParamError(
            f"pre has size={pre.size} and post has input_size={post._input_size}: "
            "give both the (width, height) of the network's input"
        )
