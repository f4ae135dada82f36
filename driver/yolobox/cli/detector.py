"""The pipeline of `yolobox detect`: pictures go in, and their detections come out in order."""

from __future__ import annotations

import functools
import sys
from collections.abc import Generator, Iterable
from typing import NamedTuple

from .. import places
from ..detections import Detections
from ..detector.darknet import Backbone
from ..models.darknet import Network
from ..ops.postprocess import Postprocessor
from ..ops.preprocess import Preprocessor
from ..ops.resize import longest_side
from ..profiling import Profile, profile
from ..spec import Array
from ..support.pipeline import Work, pipeline
from ..support.text import printable
from .sources import Picture

_DARKNET_PAD = 128  # This is the nearest byte to the 0.5 with which Darknet fills a letterbox.


class Result(NamedTuple):
    picture: Picture
    heads: list[Array]
    found: Detections
    work: dict[str, Profile]  # It has the profile of each kernel that was simulated.


class Detector:
    """A Preprocessor and a Postprocessor on their place, around a Darknet network."""

    def __init__(
        self, network: Network, backbone: Backbone, post: Postprocessor, letterbox: bool
    ) -> None:
        self._backbone, self._post = backbone, post
        self._size = network.input.width, network.input.height
        pre = functools.partial(Preprocessor, self._size, letterbox=letterbox)
        self._pre_on = functools.cache(lambda place: pre(pad_value=_DARKNET_PAD, place=place))

    def results(self, pictures: Iterable[Picture]) -> Generator[Result, None, None]:
        # A profile counts all threads, so cycles can be told apart only if frames do not overlap.
        depth = 1 if isinstance(self._post.place, places.SimPlace) else 4
        return pipeline(iter(pictures), self._work, depth)

    def _work(self, picture: Picture, slot: int) -> Work:
        place, size = self._post.place, picture.pixels.shape[:2]
        if max(*size, *self._size) > longest_side(place):
            cause = f"since {place} takes sides up to {longest_side(place)}"
            print(
                f"yolobox: {printable(picture.title)} is resized on cpu, {cause}", file=sys.stderr
            )
            place = places.CPUPlace()
        yield
        pre = self._pre_on(place)
        with profile() as resizing:
            x = pre(self._backbone.in_colours(picture.pixels))
        yield
        heads = self._backbone(x)
        yield
        with profile() as decoding:
            (found,) = self._post(heads, size)
        work = {"resize": resizing, "yolo_box": decoding}
        return Result(
            picture, heads, found, {k: p for k, p in work.items() if p.cycles is not None}
        )
