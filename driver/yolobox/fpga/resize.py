"""The driver of the resize kernel, and a prepared resize as one job or several."""

from __future__ import annotations

import contextlib
import functools
import logging
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from .. import profiling
from ..backend import Step
from ..cpu.resize import CpuResizer, paint_step, painter
from ..errors import DeviceError
from ..golden import resize as golden
from ..hw import resize_jobs
from ..hw.control import TRAILER, KernelId
from ..hw.resize import INTERFACE_VERSION, MAX_SIDE, REGISTERS
from ..hw.resize_jobs import Band, Limit, packet_bytes
from ..places import Place
from ..spec import Array
from ..spec.resize import ResizeSpec
from .buffers import SPARE_BYTES, Recent, Span, Staging, locate, owner
from .job import Job, Trial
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

    def trial(self) -> Trial:
        spec = ResizeSpec(5, 7, 3, 4, 4)  # The result is a whole number of beats.
        image = (np.arange(spec.nbytes) * 37).astype(np.uint8).reshape(spec.shape)
        limit = Limit(self.max_transfer)
        (band,) = resize_jobs.bands(spec, limit, limit, self.bus_bytes)
        return Trial(band.writes, image.tobytes(), golden.resize(image, spec).tobytes())

    def resize(self, image: Array, spec: ResizeSpec) -> Array:
        """As `fill`, into a new array."""
        out = np.empty(spec.out_shape, np.uint8)
        self.fill(image, out, spec)
        return out

    def fill(self, image: Array, out: Array, spec: ResizeSpec) -> Job | None:
        """As `backend.Resizer`, for a spec that the kernel can do alone.

        If that took one job on the caller's own buffers, the job is returned for `repeat`.
        """
        return self.within_memory(lambda most: self._resize(image, out, spec, most))

    def target_bytes(self, spec: ResizeSpec) -> int:
        """The length that `resize_into` needs of its target: the result and up to 31 bytes more."""
        return packet_bytes(spec.out_nbytes, self.bus_bytes)

    def resize_into(
        self, source: Span, target: Span, spec: ResizeSpec, unread: bool = False
    ) -> None:
        """Resize the image at the start of `source` to the start of `target`, with no copy.

        Both are aligned and do not overlap. All `target_bytes(spec)` of the target are written.
        With `unread`, it is left to the caller to invalidate them.
        """
        if source.nbytes < spec.nbytes or target.nbytes < self.target_bytes(spec):
            raise DeviceError(
                f"{self.name} needs buffers of {spec.nbytes:,} and {self.target_bytes(spec):,} "
                f"bytes, not {source.nbytes:,} and {target.nbytes:,}"
            )
        _, _, bands = self._bands(spec, [(source, target)], self.max_transfer)
        with self.lock:
            self._load(spec.lookup)
            for band in bands:
                rows = source.part(band.source.start, len(band.source)) if band.rows else None
                nbytes = packet_bytes(len(band.result), self.bus_bytes)
                into = target.part(band.result.start, nbytes)
                self.run(Job(band.writes, rows, into, nbytes - TRAILER.itemsize, unread=unread))

    def repeat(self, job: Job, spec: ResizeSpec) -> None:
        with self.lock:
            self._load(spec.lookup)
            self.run(job)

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

    def _resize(self, image: Array, out: Array, spec: ResizeSpec, most: int) -> Job | None:
        """An array with no span goes through a staging buffer, of `most` bytes at the most."""
        found, into = self.locate(image), self.locate(out, SPARE_BYTES)
        fits = into and into.nbytes >= self.target_bytes(spec)
        # In place, a band starts at an aligned row, which a short transfer may not allow.
        choices = [(found, into if fits else None), (found, None), (None, None)]
        source, target, bands = self._bands(spec, choices, most)
        _log.debug("%s in %d jobs", spec, len(bands))
        self._load(spec.lookup)
        if source is None:
            _cpu_reading(image)
        with target.chunk.device_write() if target and target.chunk else contextlib.nullcontext():
            for band in bands:  # In this order, each overwrites the trailer of the one before.
                job = self._run_band(image, out, band, source, target)
        return job if len(bands) == 1 and source and target and not target.chunk else None

    def _bands(
        self, spec: ResizeSpec, choices: list[tuple[Span | None, Span | None]], most: int
    ) -> tuple[Span | None, Span | None, Sequence[Band]]:
        """The first source and target of `choices` that the DMA can work with, and their bands."""
        for source, target in choices:
            sent = self._limit(source, spec.row_bytes, most)
            taken = self._limit(target, spec.out_row_bytes, most)
            if bands := resize_jobs.bands(spec, sent, taken, self.bus_bytes):
                return source, target, bands
        raise DeviceError(
            f"cannot resize {spec.cols}x{spec.rows} to {spec.out_cols}x{spec.out_rows} in "
            f"transfers of {most:,} bytes: the overlay's DMA needs a wider length register"
        )

    def _limit(self, span: Span | None, row_bytes: int, most: int) -> Limit:
        if span is None:
            return Limit(most)
        return Limit(self.max_transfer, self.alignment // math.gcd(self.alignment, row_bytes))

    def _load(self, lookup: bytes | None) -> None:
        self.recover()
        if lookup is None:
            return
        if self.on_chip.pop("lookup", None) != lookup:
            source = self._source.fill(resize_jobs.lookup_words(lookup))
            self.run(Job(resize_jobs.LOAD_WRITES, source, self._target.reserve(TRAILER.itemsize)))
        self.on_chip["lookup"] = lookup

    def _run_band(
        self, image: Array, out: Array, band: Band, source: Span | None, target: Span | None
    ) -> Job:
        nbytes = packet_bytes(len(band.result), self.bus_bytes)
        into = target.part(band.result.start, nbytes) if target else self._target.reserve(nbytes)
        if not band.rows:  # The band lies wholly in a bar.
            source = None
        elif source:
            source = source.part(band.source.start, len(band.source))
        else:
            source = self._source.fill(image[band.rows.start : band.rows.stop])
        unread = bool(target and target.chunk)
        job = Job(band.writes, source, into, nbytes - TRAILER.itemsize, unread=unread)
        self.run(job)
        if target is None:
            with self.cpu_writing(out), profiling.timed("copy"):
                part: Array = np.ndarray(len(band.result), np.uint8, out, band.result.start)
                part[:] = into.array[: part.nbytes]
            profiling.count(copied_bytes=part.nbytes)
        return job


class FpgaResizer:
    """Implements `backend.Resizer`. The arrays may be views of a pool's chunks, in any state.

    What the kernel can do is asked at each call, since a download may bring another build.
    """

    def __init__(self, kernel: Callable[[], Resize], place: Place, spec: ResizeSpec) -> None:
        self._kernel, self._place, self._spec = kernel, place, spec
        self._recent: Recent[tuple[Resize, Job]] = Recent(kernel().device)
        self.again = self._recent.again  # This repeats a call for arrays that it has had before.

    def __call__(self, image: Array, out: Array) -> None:
        kernel, spec = self._kernel(), self._spec
        recent = self._recent.get((image, out))
        if recent and recent[0] is kernel:
            kernel.repeat(recent[1], spec)
        elif self._too_wide(kernel):
            _cpu_reading(image)
            with kernel.cpu_writing(out):
                self._on_cpu(image, out)
        elif self._cannot_paint(kernel):
            pixels = kernel.resize(image, spec.bare())
            with kernel.cpu_writing(out), profiling.timed("cpu"):
                self._paint(pixels, out)
        elif job := kernel.fill(image, out, spec):
            tables = {} if spec.lookup is None else {"lookup": spec.lookup}
            self._recent.put((image, out), (kernel, job), kernel.shortcut(job, None, b"", **tables))

    def steps(self) -> list[Step]:
        kernel, place = self._kernel(), str(self._place)
        if why := self._too_wide(kernel):
            resize, *others = self._on_cpu.steps()
            return [resize._replace(why=f"{resize.why}, since {why}"), *others]
        resize = Step("resize", place, "the kernel takes rows this long")
        if why := self._cannot_paint(kernel):
            return [resize, paint_step(f", since {why}")]
        paint = Step("scale and pad", place, "in the same job")
        return [resize] if self._spec == self._spec.bare() else [resize, paint]

    @functools.cached_property
    def _on_cpu(self) -> CpuResizer:
        return CpuResizer(self._spec)

    @functools.cached_property
    def _paint(self) -> Callable[[Array, Array], object]:
        return painter(self._spec)

    def _too_wide(self, kernel: Resize) -> str | None:
        """The reason, if the kernel cannot take the image's rows."""
        most = 4 * kernel.capacity  # It counts pixels of four channels.
        if self._spec.row_bytes > most:
            return f"this build of the kernel takes rows of up to {most:,} bytes"
        return None

    def _cannot_paint(self, kernel: Resize) -> str | None:
        """The reason, if the kernel cannot make the whole result."""
        if self._spec.planar:
            return "the kernel makes no float32"
        if kernel.version < 3 and (self._spec.has_bars or self._spec.drop_alpha):
            return "a kernel of interface 2 paints no bars and drops no channel"
        return None


def _cpu_reading(image: Array) -> None:
    if chunk := owner(image)[1]:
        chunk.refresh()
