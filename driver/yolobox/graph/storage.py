"""The bytes that a tensor shares with its views."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any

from ..errors import GraphError
from ..memory.chunk import Chunk

if TYPE_CHECKING:
    from .context import Context


class Storage:
    """`nbytes` at the start of a chunk. A delay or a write of other rows exchanges the chunk.

    A virtual tensor's storage has no chunk: each run binds it to one that has.
    """

    def __init__(self, context: Context, chunk: Chunk | None, nbytes: int) -> None:
        self.context, self._chunk, self.nbytes = context, chunk, nbytes
        self.lock = threading.RLock()  # Whoever writes holds it, for the CPU or for the DMA.
        self.delay: Any = None  # It is the Delay of which this is a slot, if any.
        self.graph: object = None  # It is the token of a virtual tensor's graph.
        self.declared = True  # It is False for a virtual tensor that was given no shape.

    @property
    def chunk(self) -> Chunk:
        chunk = self._chunk
        self.context._check()
        if chunk is None:
            raise GraphError("a virtual tensor cannot be read or written from outside its graph")
        return chunk

    def replace(self, chunk: Chunk) -> None:
        with self.context._lock:
            self.context._check()
            self._chunk = chunk
