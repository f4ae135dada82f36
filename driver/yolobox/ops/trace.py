"""`yolobox.trace`: the waveform of what the simulated boards run."""

from __future__ import annotations

from contextlib import AbstractContextManager
from pathlib import Path

from ..support.files import FilePath


def trace(path: FilePath) -> AbstractContextManager[list[Path]]:
    """Write the signals of the kernels that run on a sim place, inside a `with` block, as FST.

    Each kernel has its own clock, and so its own file. yolo_box gets `path`, and another kernel
    beside it gets its name added, as in "frame.resize.fst". The block is given a list, which holds
    the files once it has ended.
    """
    from ..sim import tracing  # The CPU place needs NumPy alone.

    return tracing.trace(path)
