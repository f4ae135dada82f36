"""Results as a CSV file and as a Markdown report. Names from users' files stay text in both."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from ..support.text import printable
from . import table
from .results import OURS, Machine, Result, Simulated

_FORMULA_STARTS = ("=", "+", "-", "@")
_MARKUP = re.compile(r"[\\`*_\[\]<>|&$~#!@]|:(?=//)|(?<=www)\.")
_PROJECTED = ("clock_mhz", "fabric_ms", "cache_ms", "processor_ms", "vart_ms", "call_ms")
_HEADINGS = {
    "dense": "Dense decode",
    "frames": "Heads to detections",
    "sparse": "A batch of heads to detections",
    "resize": "Resize",
    "camera": "A camera frame",
    "stream": "A stream of frames",
}
_FABRIC_COLUMNS: dict[str, Callable[[Simulated], str]] = {
    "Cycles": lambda row: f"{row['cycles']:,}",
    "Of bus": lambda row: f"{row['bus_share'] * 100:.1f} %",
    "Slow DMA": lambda row: f"{row['slow_dma_cycles']:,}",
    "Driver": lambda row: table.figure(row["driver_ms"]),
    "Fabric": lambda row: table.figure(row["fabric_ms"]),
    "Processor": lambda row: table.figure(row["processor_ms"]),
    "VART": lambda row: table.figure(row["vart_ms"]) if row["vart_ms"] else "",
    "Call": lambda row: table.figure(row["call_ms"]),
}


def as_csv(results: Iterable[Result]) -> str:
    """One figure a line, with the label that says how it was found."""
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(["kind", "work", "variant", "contender", "label", "figure", "value"])
    for result in results:
        names = result["kind"], result["name"], result["variant"]
        for row in (*result["measured"], *result["simulated"]):
            for key, value in row.items():
                if key != "name" and value is not None:
                    texts = map(_cell, (*names, row["name"], _label(row, key), key))
                    writer.writerow([*texts, value])
    return file.getvalue()


def as_markdown(machine: Machine, results: Sequence[Result], notes: Sequence[str]) -> str:
    """A whole report: the machine, the tables, what was left out, and the method."""
    parts = ["# yolobox timing report", f"Machine: {text(table.describe(machine))}."]
    for kind, heading in _HEADINGS.items():
        if group := [result for result in results if result["kind"] == kind]:
            parts += [f"## {heading} (measured, ms)", measured_table(group)]
    places = dict.fromkeys(row["name"] for result in results for row in result["simulated"])
    for place in places:
        clock = next(r["clock_mhz"] for x in results for r in x["simulated"] if r["name"] == place)
        parts += [
            f"## {text(place.split()[-1])} (simulated, and projected at {clock:g} MHz)",
            "Nothing in this table has run on a board. Cycles are simulated, the driver's time is "
            "measured on this machine, and the other times are projected. All are in ms.",
            fabric_table(results, place),
            _verdict(results, place),
        ]
    notes = [*notes, *(f"{x['name']} {x['variant']}: {n}" for x in results for n in x["notes"])]
    if notes:
        parts += ["## Notes", "\n".join(f"- {text(note)}" for note in notes)]
    method = [table.LEGEND, *[table.SIMULATED_LEGEND] * bool(places)]
    return "\n\n".join([*parts, "## Method", "```text\n" + "\n".join(method) + "\n```"]) + "\n"


def measured_table(results: Sequence[Result]) -> str:
    """A column for each contender that any of the results has, and ours in more detail."""
    names = dict.fromkeys(row["name"] for result in results for row in result["measured"])
    others = sorted(names, key=lambda name: name.startswith("yolobox"))
    details = {"Its processor time": "processor_ms", "Cold": "cold_ms"} if OURS in names else {}
    rows = []
    for result in results:
        own = {row["name"]: row for row in result["measured"]}
        times = [own[name]["median_ms"] if name in own else None for name in others]
        times += [own[OURS][key] for key in details.values()]  # type: ignore[literal-required]
        rows.append([_work(result), *("" if ms is None else table.figure(ms) for ms in times)])
    return _table(["Work", *map(text, others), *details], rows)


def fabric_table(results: Sequence[Result], place: str) -> str:
    rows = [
        [_work(result), *(cell(row) for cell in _FABRIC_COLUMNS.values())]
        for result in results
        for row in result["simulated"]
        if row["name"] == place
    ]
    return _table(["Work", *_FABRIC_COLUMNS], rows)


def text(words: str) -> str:
    """Words that Markdown shows as they are."""
    return _MARKUP.sub(r"\\\g<0>", printable(words))


def _verdict(results: Sequence[Result], place: str) -> str:
    cpu_wins = [
        next(each for each in result["measured"] if each["name"] == OURS)["median_ms"]
        < row["call_ms"] - row["vart_ms"]
        for result in results
        for row in result["simulated"]
        if row["name"] == place
    ]
    return (
        f"This machine's CPU place is faster than the projected call in {sum(cpu_wins)} of these "
        f"{len(cpu_wins)} rows. A board's own processor is much slower than this one."
    )


def _label(row: Mapping[str, object], key: str) -> str:
    if "cycles" not in row or key in ("driver_ms", "cycles_per_s"):
        return "measured"
    return "projected" if key in _PROJECTED else "simulated"


def _cell(words: str) -> str:
    """A spreadsheet takes a cell that starts with an apostrophe as text."""
    words = printable(words)
    return f"'{words}" if words.lstrip().startswith(_FORMULA_STARTS) else words


def _work(result: Result) -> str:
    return text(f"{result['name']} {result['variant']}")


def _table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    first, *rest = (f"| {' | '.join(cells)} |" for cells in (heading, *rows))
    return "\n".join([first, "|---|" + "--:|" * (len(heading) - 1), *rest])
