"""`yolobox bench`."""

from __future__ import annotations

import argparse
import itertools
import json
from pathlib import Path
from types import ModuleType

import numpy as np

from .. import demo, places
from ..bench import report, table, timing, work
from ..bench.run import Bench
from ..errors import ParamError
from ..models import recording
from ..ops.backends import open_backend
from ..support import checks
from ..support.optional import require
from ..support.text import printable
from . import outputs, progress

HELP = "Time yolobox beside NumPy, OpenCV, Paddle and others, after checking every output."

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")
_MAX_CLOCK_MHZ = 10_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "heads", nargs="*", metavar="HEADS.npz", help="recordings for frames (default: the demo's)"
    )
    parser.add_argument(
        "--place",
        action="append",
        metavar="P",
        help="a place to run beside cpu; may be repeated (default: as for decode)",
    )
    parser.add_argument(
        "--work",
        action="append",
        choices=work.KINDS,
        help="run only this kind of work; may be repeated",
    )
    parser.add_argument("--quick", action="store_true", help="the smallest sizes, and few calls")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    parser.add_argument("--plot", metavar="FILE", help="draw into this .png, .svg or .pdf file")
    parser.add_argument("--csv", metavar="FILE", help="write every figure to this file")
    parser.add_argument("--markdown", metavar="FILE", help="write a whole report to this file")
    parser.add_argument(
        "--clock", type=float, metavar="MHZ", help="project at this clock (default: the board's)"
    )
    parser.add_argument(
        "--conf",
        type=float,
        action="append",
        metavar="T",
        help="the frames' threshold; may be repeated (default: 0.25 and 0.01)",
    )


def run(args: argparse.Namespace) -> None:
    kinds = args.work or work.KINDS
    if args.heads and "frames" not in kinds:
        raise ParamError("recordings are for frames, which --work leaves out")
    chosen = [places.resolve(place) for place in args.place or [None]]
    if args.clock is not None:
        checks.real("--clock", args.clock, 1, _MAX_CLOCK_MHZ)
    for conf in args.conf or ():
        if not 0 < checks.real("--conf", conf) < 1:
            raise ParamError(f"--conf must lie between 0 and 1, not {conf}")
    recordings = [(Path(path).stem, _load(path)) for path in args.heads or [demo.HEADS]]
    files = [
        outputs.plan_file(f"--{name}", vars(args)[name]) for name in ("csv", "markdown", "plot")
    ]
    outputs.refuse_clashes(files, args.heads)
    csv, markdown, picture = files
    plot = None if picture is None else _plotter(picture)
    for place in chosen:
        open_backend(place)

    bench = Bench(chosen, timing.QUICK if args.quick else timing.FULL, args.clock)
    if args.json:
        print(json.dumps({"machine": bench.machine, "notes": bench.notes}), flush=True)
    else:
        print(table.describe(bench.machine), *map(printable, bench.notes), sep="\n", flush=True)
    plans, results = work.plans(kinds, recordings, args.quick, args.conf or work.THRESHOLDS), []
    streams = len({places.CPUPlace(), *chosen}) if "stream" in kinds else 0
    with progress.bar(len(plans) + streams, "work") as done:
        for result in itertools.chain(map(bench.run, plans), bench.streams() if streams else ()):
            results.append(result)
            done(json.dumps(result) if args.json else f"\n{table.text(result)}")
    if not args.json:
        print(f"\n{table.LEGEND}")
        if any(result["simulated"] for result in results):
            print(table.SIMULATED_LEGEND)
    if csv:
        outputs.write(csv, report.as_csv(results).encode())
    if markdown:
        outputs.write(markdown, report.as_markdown(bench.machine, results, bench.notes).encode())
    if plot and picture:
        outputs.write(picture, plot.picture(bench.machine, results, picture.suffix[1:].lower()))


def _load(path: str | Path) -> recording.Recording:
    heads = recording.load(path)
    # The other libraries each treat these in a way of their own.
    for x in heads.tensors:
        if x.size == 0 or not (np.abs(x) <= np.finfo(np.float32).max).all():
            raise ParamError(
                f"{path}: bench needs heads that are not empty, and no NaN or infinity"
            )
        if x.ndim != 4 and work.is_plain(heads):
            raise ParamError(f"{path}: bench needs 4-D heads in a recording of version 1")
    if not work.is_plain(heads):
        try:
            work.cells(heads, work.THRESHOLDS[0])  # It checks the settings against the tensors.
        except ParamError as error:
            raise ParamError(f"{path}: {error}") from error
    return heads


def _plotter(path: Path) -> ModuleType:
    """The module that draws, once it is known that it can."""
    if path.suffix.lower() not in _PLOT_SUFFIXES:
        raise ParamError(f"--plot must name a file that ends in {', '.join(_PLOT_SUFFIXES)}")
    require("matplotlib", "--plot")
    from ..bench import plot

    return plot
