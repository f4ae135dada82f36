"""The extension that src/module.cpp defines. Settings are dicts of a spec's fields, by name."""

from collections.abc import Sequence
from typing import Any

from ..spec import Array
from ..spec.frame import Rows

Fields = dict[str, Any]

class Decoder:
    def __call__(self, x: Array, sizes: Array, boxes: Array, scores: Array, planar: bool) -> None:
        """Fill `boxes` and `scores` with the dense result of `yolo_box`."""

class Selector:
    """`found` holds the columns of a `Candidates`, contiguous and of their stated dtypes."""

    def finish(self, found: Sequence[Array], sizes: Array) -> list[Rows]: ...

class Frame:
    def run(self, tensors: Sequence[Array], sizes: Array) -> list[Rows]: ...

class Kernels:
    """The inner loops for one instruction set."""

    name: str
    def decoder(self, head: Fields) -> Decoder: ...
    def selector(self, selection: Fields) -> Selector: ...
    def frame(self, inputs: list[Fields], levels: list[Fields], selection: Fields) -> Frame: ...
    def copy(self, dst: Array, src: Array) -> None: ...

def variants() -> list[Kernels]:
    """The kernels that this CPU can run, fastest first."""
