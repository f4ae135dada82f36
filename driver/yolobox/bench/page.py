"""Fills the tables of docs/performance.md from the output of `yolobox bench --json`.

Run as `yolobox bench ... --json | python -m yolobox.bench.page docs/performance.md`.
"""

from __future__ import annotations

import argparse
import json
import re
import sys
from pathlib import Path

from ..errors import ParamError
from . import report
from .results import Result, title
from .table import describe

_BLOCK = re.compile(r"<!-- bench: (\w+) -->\n.*?<!-- end -->", re.DOTALL)
_BOARDS = {"kv260": "yolobox sim:kv260", "z2": "yolobox sim:pynq-z2"}
_ROWS = (  # These are the rows that decide something.
    "camera 1920x1080 to a 640x640 int8 input",
    "camera YOLOv8 640x640 int8 heads at 0.25",
    "camera YOLOv8 640x640 float32 export at 0.25",
    "frames grace_hopper float32 NCHW at 0.25",
    "frames grace_hopper int8 NHWC at 0.25",
    "frames grace_hopper int8 NHWC at 0.01",
    "dense [8,255,38,38] all live",
    "dense [8,255,38,38] 1 % live",
    "resize 3840x2400 to 1920x1200",
)


def fill(page: str, output: str) -> str:
    """The page, with new text between each `<!-- bench: NAME -->` and its `<!-- end -->`."""
    first, *lines = [json.loads(line) for line in output.splitlines()] or [{}]
    results: list[Result] = [x for name in _ROWS for x in lines if title(x) == name]
    places = [row["name"] for result in results[:1] for row in result["simulated"]]
    if len(results) != len(_ROWS) or places != list(_BOARDS.values()):
        raise ParamError("the page needs a whole run of the demo's heads, on kv260 and pynq-z2")
    on_fabric = [x for x in results if x["simulated"] and "1 % live" not in x["variant"]]
    blocks = {
        "machine": f"{describe(first['machine'])}.",
        "cpu": report.measured_table(results),
        "stream": report.measured_table([x for x in lines if x["kind"] == "stream"]),
        **{name: report.fabric_table(on_fabric, place) for name, place in _BOARDS.items()},
    }

    def filled(block: re.Match[str]) -> str:
        text = blocks.get(block[1])
        return block[0] if text is None else f"<!-- bench: {block[1]} -->\n{text}\n<!-- end -->"

    return _BLOCK.sub(filled, page)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    path = parser.parse_args().page
    try:
        path.write_text(fill(path.read_text("utf-8"), sys.stdin.read()), "utf-8")
    except ParamError as error:
        sys.exit(str(error))
