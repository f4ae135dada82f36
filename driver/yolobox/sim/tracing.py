"""The waveform that is being recorded, if any, and its files.

A kernel changes between its usual build and its traced one while it is in reset, since it then
has no state to carry over. So a trace has each driver reset its kernel before the next job.
"""

from __future__ import annotations

import os
import tempfile
import threading
import weakref
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Protocol

from ..errors import ParamError
from ..fpga import hierarchy
from ..fpga.pynq_api import Device
from ..support import checks
from ..support.files import FilePath


class Traced(Protocol):
    """A simulated kernel in its traced build."""

    name: str

    def start_trace(self, file: Path) -> None: ...

    def end_trace(self) -> int: ...


class Trace:
    """The kernels that have run since a trace began. Each writes a draft into `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._drafts: dict[Path, Traced] = {}

    def add(self, kernel: Traced) -> None:
        """Have a kernel write its signals, unless another thread has ended the trace."""
        with _lock:
            if self is current:
                draft = self._folder / f"{len(self._drafts)}.fst"
                kernel.start_trace(draft)
                self._drafts[draft] = kernel

    def deliver(self, target: Path) -> list[Path]:
        """Finish the drafts and name them. A kernel that was only opened yields to one that ran."""
        beats = {draft: kernel.end_trace() for draft, kernel in self._drafts.items()}
        drafts = [draft for draft in beats if beats[draft]] or list(beats)
        drafts.sort(key=lambda draft: self._drafts[draft].name != "yolo_box")
        files: list[Path] = []
        seen: Counter[str] = Counter()
        for draft in drafts:
            name = self._drafts[draft].name
            seen[name] += 1
            suffix = f".{name}-{seen[name]}.fst" if seen[name] > 1 else f".{name}.fst"
            files.append(draft.replace(target.with_suffix(suffix) if files else target))
        return files


current: Trace | None = None
devices: weakref.WeakSet[Device] = weakref.WeakSet()  # These are all the simulated boards.
_lock = threading.Lock()


@contextmanager
def trace(path: FilePath) -> Iterator[list[Path]]:
    """See `yolobox.trace`."""
    global current
    if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() != ".fst":
        raise ParamError(f"trace must name a file that ends in .fst, not {checks.show(path)}")
    target = Path(path).absolute()
    if target.is_dir():
        raise ParamError(f"cannot write the trace {path}: it is a folder")
    files: list[Path] = []
    with ExitStack() as stack:
        try:
            folder = stack.enter_context(tempfile.TemporaryDirectory("", ".trace-", target.parent))
        except OSError as error:
            raise ParamError(f"cannot write the trace {path}: {error.strerror}") from error
        with _lock:
            if current is not None:
                raise ParamError(f"cannot start the trace {path}: another one is running")
            ours = current = Trace(Path(folder))
        try:
            _reset_before_next_job()
            yield files
        finally:
            with _lock:
                current = None
                files += ours.deliver(target)
            _reset_before_next_job()
    if not files:
        raise ParamError(f"the trace {path} was not written, since nothing ran on a sim place")


def _reset_before_next_job() -> None:
    for design in filter(None, map(hierarchy.last_design, list(devices))):
        for kernel in design.opened():
            kernel.forget()
