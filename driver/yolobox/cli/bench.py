"""`yolobox bench`."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from types import ModuleType

import numpy as np

from .. import demo, places
from ..bench import table, timing, work
from ..bench.run import Bench
from ..errors import Error, ParamError
from ..models import recording
from ..models.anchor_free import AnchorFree
from ..ops.backends import open_backend
from ..support.text import printable
from . import outputs, progress

HELP = "Time yolobox beside NumPy, OpenCV, Pillow and Paddle, after checking every output."

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")
_FIRST_VERSION = {"wh_mode", "letterbox"}  # A recording of version 1 has these options.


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


def run(args: argparse.Namespace) -> None:
    kinds = args.work or work.KINDS
    if args.heads and "frames" not in kinds:
        raise ParamError("recordings are for frames, which --work leaves out")
    chosen = [places.resolve(place) for place in args.place or [None]]
    recordings = [(Path(path).stem, _load(path)) for path in args.heads or [demo.HEADS]]
    plot = None if args.plot is None else _plotter(Path(args.plot), args.heads)
    for place in chosen:
        open_backend(place)

    bench = Bench(chosen, timing.QUICK if args.quick else timing.FULL)
    if args.json:
        print(json.dumps({"machine": bench.machine, "notes": bench.notes}), flush=True)
    else:
        print(table.describe(bench.machine), *map(printable, bench.notes), sep="\n", flush=True)
    plans, results = work.plans(kinds, recordings, args.quick), []
    with progress.bar(len(plans), "work") as done:
        for plan in plans:
            results.append(bench.run(plan))
            done(json.dumps(results[-1]) if args.json else f"\n{table.text(results[-1])}")
    if not args.json:
        print(f"\n{table.LEGEND}")
        if any(result["simulated"] for result in results):
            print(table.SIMULATED_LEGEND)
    if plot:
        path = Path(args.plot)
        outputs.write(path, plot.picture(bench.machine, results, path.suffix[1:].lower()))


def _load(path: str | Path) -> recording.Recording:
    heads = recording.load(path)
    if isinstance(heads.model.heads, AnchorFree) or set(heads.model.options) != _FIRST_VERSION:
        raise ParamError(f"{path}: bench needs a recording of version 1")
    # The other libraries each treat these in a way of their own.
    for x in heads.tensors:
        if x.ndim != 4 or x.size == 0 or not (np.abs(x) <= np.finfo(np.float32).max).all():
            raise ParamError(f"{path}: bench needs 4-D heads, none empty, with no NaN or infinity")
    return heads


def _plotter(path: Path, inputs: list[str]) -> ModuleType:
    """The module that draws, once it is known that the picture can be written."""
    if path.suffix.lower() not in _PLOT_SUFFIXES or path.is_dir():
        raise ParamError(f"--plot must name a file that ends in {', '.join(_PLOT_SUFFIXES)}")
    outputs.refuse_clashes(outputs.plan("--plot", str(path), [], path.suffix), inputs)
    try:
        from ..bench import plot
    except ImportError as error:
        raise Error(
            f"--plot needs Matplotlib ({error}): pip install 'pynq-yolobox[bench]'"
        ) from error
    return plot
