"""The graph of `yolobox detect`: pictures go in, and their detections come out in order."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from .. import places
from ..detections import Detections
from ..detector.darknet import Backbone
from ..graph.context import Context
from ..graph.graph import Graph
from ..models.darknet import Network
from ..ops.postprocess import Postprocessor
from ..ops.preprocess import Preprocessor
from ..ops.resize import longest_side
from ..profiling import Profile, profile
from ..spec import Array
from ..support.text import printable
from .sources import Picture

_DARKNET_PAD = 128  # the nearest byte to the 0.5 with which Darknet fills a letterbox


class Result(NamedTuple):
    picture: Picture
    heads: list[Array]
    found: Detections
    work: dict[str, Profile]  # of each kernel that was simulated


class Detector:
    """Its nodes are a Preprocessor and a Postprocessor on their place, around the network.

    Those two know letterboxes, and cut up a photo that the board's memory cannot hold. So the
    tensors between the nodes are the host's.
    """

    def __init__(
        self, network: Network, backbone: Backbone, post: Postprocessor, letterbox: bool
    ) -> None:
        self._network, self._backbone, self._post = network, backbone, post
        self._letterbox = letterbox
        self._size = network.input.width, network.input.height
        self._work: dict[str, Profile] = {}
        self._names: Sequence[str] | None = None

    def results(self, pictures: Iterable[Picture]) -> Generator[Result, None, None]:
        waiting: deque[Picture] = deque()

        def frames() -> Iterator[tuple[Array, list[tuple[int, ...]]]]:
            for picture in pictures:
                if self._place_for(picture.pixels) != self._post.place:
                    cause = f"{self._post.place} takes sides up to {longest_side(self._post.place)}"
                    title = printable(picture.title)
                    print(f"yolobox: {title} is resized on cpu, since {cause}", file=sys.stderr)
                waiting.append(picture)
                yield self._backbone.in_colours(picture.pixels), [picture.pixels.shape[:2]]

        # A profile counts all threads, so cycles can be told apart only if frames do not overlap.
        depth = 1 if isinstance(self._post.place, places.SimPlace) else None
        with Context("cpu") as ctx, closing(self._graph(ctx).stream(frames(), depth)) as stream:
            for *heads, xyxy, confidence, class_id in stream:
                found = Detections(xyxy, confidence, class_id, self._names)
                work = {name: each for name, each in self._work.items() if each.cycles is not None}
                yield Result(waiting.popleft(), heads, found, work)

    def _graph(self, ctx: Context) -> Graph:
        g, layers = ctx.graph(), self._network.layers
        photo = g.parameter(ctx.empty((1, 1, 3), np.uint8))
        img_size = g.parameter(ctx.empty((1, 2), np.int32))
        x = g.virtual((1, *self._network.input), np.float32)
        heads = [ctx.empty((1, *each.output)) for each in layers if each.section.kind == "yolo"]
        found = [ctx.empty((None, 4)), ctx.empty([None]), ctx.empty([None], np.int32)]
        g.node(self._preprocess, [photo], [x], name="resize")
        g.node(self._backbone, [x], heads, name="network")
        g.node(self._postprocess, [img_size, *heads], found, name="decode and NMS")
        return g

    def _place_for(self, photo: Array) -> places.Place:
        """The CPU for a photo that is too large for the fabric. The bytes are the same."""
        place = self._post.place
        fits = max(*photo.shape[:2], *self._size) <= longest_side(place)
        return place if fits else places.CPUPlace()

    def _preprocess(self, photo: Array) -> Array:
        pre = Preprocessor(
            self._size,
            letterbox=self._letterbox,
            pad_value=_DARKNET_PAD,
            place=self._place_for(photo),
        )
        with profile() as self._work["resize"]:
            return pre(photo)

    def _postprocess(self, img_size: Array, *heads: Array) -> tuple[Array, Array, Array]:
        with profile() as self._work["yolo_box"]:
            (found,) = self._post(heads, img_size)
        self._names = found.class_names
        return found.xyxy, found.confidence, found.class_id
