"""One piece of work, from its contenders to its result."""

from __future__ import annotations

import importlib
import os
import platform
import sys
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType

import numpy as np

from .. import __version__, boards, cpu
from ..errors import Error
from ..places import CPUPlace, Place, SimPlace
from . import agreement, host, stream, timing, with_yolobox
from .results import Machine, Measured, Result, title
from .work import Cells, Contender, Dense, Letterbox, Plan, UnsupportedError, Work

_RIVALS = {
    "NumPy": "numpy",
    "OpenCV": "cv2",
    "Pillow": "PIL",
    "Paddle": "paddle",
    "Ultralytics": "ultralytics",
}


class Bench:
    """Runs work on the CPU place, on `places`, and in each rival library that is installed."""

    def __init__(
        self, places: Sequence[Place], effort: timing.Effort, clock_mhz: float | None = None
    ) -> None:
        self._places = {f"yolobox {place}": place for place in (CPUPlace(), *places)}
        self._effort, self._clock_mhz = effort, clock_mhz
        load = os.getloadavg()[0]
        self._bandwidth = timing.memory_bandwidth()
        self._rivals: dict[str, ModuleType] = {}
        self.notes: list[str] = []
        versions = {"yolobox": __version__, "Python": platform.python_version()}
        for name, package in _RIVALS.items():
            try:
                self._rivals[name] = importlib.import_module(f".with_{name.lower()}", __package__)
            except ImportError as error:
                self.notes.append(f"no {name} rows: {error}")
            else:
                versions[name] = sys.modules[package].__version__
        self.machine = Machine(
            processor=host.processor(),
            cores=host.cores(),
            load=load,
            memory_gb_per_s=self._bandwidth / 1e9,
            cpu_place=cpu.describe(),
            versions=versions,
        )

    def run(self, plan: Plan) -> Result:
        """Check every contender's output, and only then time them. A mismatch is an Error."""
        work = plan.make()
        result = Result(
            kind=plan.kind,
            name=plan.name,
            variant=plan.variant,
            measured=[],
            simulated=[],
            notes=[],
        )
        contenders = dict(self._contenders(work, result["notes"]))
        with np.errstate(over="ignore"):  # exp of a large logit, in the NumPy contender
            for name, each in contenders.items():
                if cause := agreement.mismatch(work, each.read(each.call()), each.levels):
                    raise Error(f"{name} gives a wrong result for {title(result)}: {cause}")
            self._time(work, contenders, result)
        return result

    def _contenders(self, work: Work, notes: list[str]) -> Iterator[tuple[str, Contender]]:
        for name, module in self._rivals.items():
            try:
                if contender := module.contender(work):
                    yield name, contender
            except UnsupportedError as error:
                notes.append(f"no {name} row: {error}")
        for name, place in self._places.items():
            yield name, with_yolobox.contender(work, place)

    def _time(self, work: Work, contenders: dict[str, Contender], result: Result) -> None:
        calls = {name: contender.call for name, contender in contenders.items()}
        simulated = {
            place: calls.pop(name)
            for name, place in self._places.items()
            if isinstance(place, SimPlace)
        }
        for name, times in timing.race({**self._floors(work), **calls}, self._effort).items():
            row = Measured(
                name=name,
                median_ms=1e3 * times.median,
                processor_ms=1e3 * times.processor,
                spread_ms=1e3 * times.spread,
                cold_ms=1e3 * times.cold,
                memory_share=work.nbytes / times.median / self._bandwidth,
                bus_share=None,
                driver_ms=None,
            )
            if self._places.get(name, CPUPlace()) != CPUPlace():
                row["driver_ms"] = _fabric().driver_ms(calls[name], self._effort)
                if board := boards.host():
                    least = (
                        work.bus_limit(board.bus_bytes) / (self._clock_mhz or board.clock_mhz) / 1e6
                    )
                    row["bus_share"] = least / times.median
            result["measured"].append(row)
        for place, call in simulated.items():
            counted = _fabric().simulate(work, call, place, self._effort, self._clock_mhz)
            if counted["cycles"]:
                result["simulated"].append(counted)
            else:
                result["notes"].append(f"no {place} row: it leaves this work to the CPU")

    def _floors(self, work: Work) -> dict[str, Callable[[], object]]:
        """What any way of doing the work must do too, or nearly."""
        if isinstance(work, Dense):
            return {"np.copy(x)": work.x.copy}
        if isinstance(work, Cells):
            flat = np.concatenate([x.ravel() for x in work.taken])
            return {"x.max()": flat.max}
        if isinstance(work, Letterbox) and "OpenCV" in self._rivals:
            cv2, size = sys.modules["cv2"], (work.fit.width, work.fit.height)
            return {"cv2.resize": lambda: cv2.resize(work.image, size)}
        return {}

    def streams(self) -> Iterator[Result]:
        """On each place, how close a stream comes to its slowest stage."""
        for place in self._places.values():
            yield stream.measure(place, 4 * self._effort.rounds).as_row()


def _fabric() -> ModuleType:
    from . import fabric  # here, since the CPU place needs NumPy alone

    return fabric
