"""Report Verilator's line and branch coverage of the RTL from a folder of co-simulation runs."""

from __future__ import annotations

import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from yolobox.sim import toolchain

LEAST_PERCENT = 95


class Point(NamedTuple):
    """A block of statements, or one way of a branch, in all instances of its module."""

    kind: str  # This is "line" or "branch".
    file: str
    line: int
    column: int
    way: str


def count(runs: list[Path]) -> Counter[Point]:
    """How often each point was reached, by Verilator's coverage.dat files."""
    counts: Counter[Point] = Counter()
    for run in runs:
        for entry in run.read_text("utf-8").splitlines()[1:]:
            _, *pairs = entry[: entry.rindex("'")].split("\x01")
            fields = dict(pair.split("\x02") for pair in pairs)
            kind = fields["page"].partition("/")[0].removeprefix("v_")
            where = Path(fields["f"]).name, int(fields["l"]), int(fields["n"])
            counts[Point(kind, *where, fields["o"])] += int(entry.split()[-1])
    return counts


def report(folder: Path, whole: bool = True) -> bool:
    """Print the coverage. A run of all the tests lists the holes too, and fails on too many."""
    runs = sorted(folder.glob("*/coverage.dat"))
    if not runs:
        print(f"RTL coverage: {folder} holds none")
        return not whole
    counts, enough = count(runs), True
    for kind in ("line", "branch"):
        reached = [times > 0 for point, times in counts.items() if point.kind == kind]
        percent = 100 * sum(reached) / len(reached)
        low = whole and percent < LEAST_PERCENT
        verdict = f", which is below {LEAST_PERCENT} %" if low else ""
        print(f"RTL {kind} coverage: {percent:.1f} % ({sum(reached)} of {len(reached)}){verdict}")
        enough &= not low
    for point in sorted(counts):
        if whole and not counts[point]:
            print(f"  never reached: {point.file}:{point.line} ({point.kind}, {point.way})")
    info = folder / "coverage.info"
    program = toolchain.verilator().with_name("verilator_coverage")
    toolchain.run([*map(str, (program, "--write-info", info, *runs))], env=toolchain.environment())
    print(f"coverage for lcov: {info}")
    return enough


if __name__ == "__main__":
    sys.exit(0 if report(Path(sys.argv[1])) else 1)
