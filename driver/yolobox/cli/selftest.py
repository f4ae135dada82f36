"""`yolobox selftest`."""

from __future__ import annotations

import argparse
from collections.abc import Callable

from .. import places
from ..errors import DeviceError, Error
from ..selftest.checks import MismatchError, checks
from . import info

HELP = "Check a place against the model in every mode, and print a report for a bug ticket."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--place", metavar="P", help="the place to check (default: as for decode)")


def run(args: argparse.Namespace) -> None:
    place = places.resolve(args.place)
    info.show(info.machine())  # first, so that a place that will not open leaves a report too
    info.show(info.opened(place))
    reference = "the accuracy table" if places.is_cpu_place(place) else "the bit-true model"
    print(f"\nChecking {place} against {reference}", flush=True)
    todo: dict[str, Callable[[], str | None]] = {**_clock_check(place), **checks(place)}
    failed = 0
    for name, check in todo.items():
        try:
            finding = check()
        except (MismatchError, DeviceError) as error:
            failed += 1
            print(f"FAILED  {name}: {error}", flush=True)
        else:
            print(f"ok      {name}" + (f": {finding}" if finding else ""), flush=True)
    if failed:
        raise Error(f"{failed} of {len(todo)} checks failed on {place}")
    print(f"All {len(todo)} checks passed.")


def _clock_check(place: places.Place) -> dict[str, Callable[[], str]]:
    """Only a real board has a PLL that may run at another rate than the design expects."""
    if not isinstance(place, places.FPGAPlace):
        return {}
    from ..fpga import clock, overlay  # here, since the CPU place needs NumPy alone

    return {"clock": lambda: clock.check(overlay.open_overlay(place).bitstream)}
