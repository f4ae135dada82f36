"""The driver of the resize kernel, and a prepared resize as one job or several."""

from __future__ import annotations

import contextlib
import logging
import math
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numpy as np

from .. import profiling
from ..backend import Step
from ..errors import DeviceError
from ..golden.resize import paint
from ..hw import resize_jobs
from ..hw.control import TRAILER, KernelId
from ..hw.resize import INTERFACE_VERSION, MAX_SIDE, REGISTERS
from ..hw.resize_jobs import Band, Limit, packet_bytes
from ..places import Place
from ..spec import Array
from ..spec.resize import ResizeSpec
from .buffers import SPARE_BYTES, Span, Staging, locate, owner
from .job import Job
from .kernel import StreamKernel

_log = logging.getLogger(__name__)


class Resize(StreamKernel):
    """The resize kernel. Several threads may call it."""

    bindto: ClassVar[list[str]] = [
        "xilinx.com:hls:resize:1.0",
        "xilinx.com:module_ref:resize_ip:1.0",
    ]
    kernel_id = KernelId.RESIZE
    registers = REGISTERS
    oldest_version = 2
    newest_version = INTERFACE_VERSION
    least_room = 4 * 4 * MAX_SIDE  # Half of that must hold two of the longest rows.

    def __init__(self, description: dict[str, Any]) -> None:
        super().__init__(description)
        self._source, self._target = Staging(self.device), Staging(self.device, for_results=True)

    def resize(self, image: Array, out: Array, spec: ResizeSpec) -> None:
        """As `backend.Resizer`, for a spec that the kernel can do alone."""
        self.within_memory(lambda most: self._resize(image, out, spec, most))

    @contextlib.contextmanager
    def cpu_writing(self, out: Array) -> Iterator[None]:
        """Keep what the CPU writes to device memory from being lost to an invalidation."""
        chunk = owner(out)[1]
        with chunk.block.lock if chunk else contextlib.nullcontext():
            if chunk:
                chunk.will_write(0, chunk.nbytes)
            yield
        if not chunk and (span := locate(out, self.device)):
            span.flush()

    def _resize(self, image: Array, out: Array, spec: ResizeSpec, most: int) -> None:
        """An array with no span goes through a staging buffer, of `most` bytes at the most."""
        found, into = self.locate(image), self.locate(out, SPARE_BYTES)
        fits = into and into.nbytes >= packet_bytes(spec.out_nbytes, self.bus_bytes)
        # In place, a band starts at an aligned row, which a short transfer may not allow.
        for source, target in ((found, into if fits else None), (found, None), (None, None)):
            sent = self._limit(source, spec.row_bytes, most)
            taken = self._limit(target, spec.out_row_bytes, most)
            if bands := resize_jobs.bands(spec, sent, taken, self.bus_bytes):
                break
        else:
            raise DeviceError(
                f"cannot resize {spec.cols}x{spec.rows} to {spec.out_cols}x{spec.out_rows} in "
                f"transfers of {most:,} bytes: the overlay's DMA needs a wider length register"
            )
        _log.debug("%s in %d jobs", spec, len(bands))
        self._load(spec.lookup)
        if source is None and (chunk := owner(image)[1]):
            chunk.refresh()
        with target.chunk.device_write() if target and target.chunk else contextlib.nullcontext():
            for band in bands:  # In this order, each overwrites the trailer of the one before.
                self._run_band(image, out, band, source, target)

    def _limit(self, span: Span | None, row_bytes: int, most: int) -> Limit:
        if span is None:
            return Limit(most)
        return Limit(self.max_transfer, self.alignment // math.gcd(self.alignment, row_bytes))

    def _load(self, lookup: bytes | None) -> None:
        self.recover()
        if lookup is not None and self.on_chip.get("lookup") != lookup:
            self.on_chip.pop("lookup", None)
            source = self._source.fill(resize_jobs.lookup_words(lookup))
            self.run(Job(resize_jobs.LOAD_WRITES, source, self._target.reserve(TRAILER.itemsize)))
            self.on_chip["lookup"] = lookup

    def _run_band(
        self, image: Array, out: Array, band: Band, source: Span | None, target: Span | None
    ) -> None:
        nbytes = packet_bytes(len(band.result), self.bus_bytes)
        into = target.part(band.result.start, nbytes) if target else self._target.reserve(nbytes)
        if source:
            source = source.part(band.source.start, len(band.source))
        else:
            source = self._source.fill(image[band.rows.start : band.rows.stop])
        unread = bool(target and target.chunk)
        self.run(Job(band.writes, source, into, nbytes - TRAILER.itemsize, unread=unread))
        if target is None:
            with self.cpu_writing(out):
                part: Array = np.ndarray(len(band.result), np.uint8, out, band.result.start)
                part[:] = into.array[: part.nbytes]
            profiling.count(copied_bytes=part.nbytes)


class FpgaResizer:
    """Implements `backend.Resizer`. The arrays may be views of a pool's chunks, in any state."""

    def __init__(self, kernel: Callable[[], Resize], place: Place, spec: ResizeSpec) -> None:
        self._kernel, self._place, self._spec = kernel, place, spec
        self._paints = spec.planar or any(spec.bars[:4])

    def __call__(self, image: Array, out: Array) -> None:
        spec = self._spec
        if not self._paints:
            return self._kernel().resize(image, out, spec)
        pixels = np.empty(spec.bare().out_shape, np.uint8)
        self._kernel().resize(image, pixels, spec.bare())
        with self._kernel().cpu_writing(out):
            paint(pixels, out, spec)

    def steps(self) -> list[Step]:
        painting = [Step("scale and pad", "cpu", "the kernel makes no floats and no bars")]
        return [Step("resize", str(self._place), "it has the kernel"), *painting * self._paints]
