"""A verified graph as a table of text, and as a picture."""

from __future__ import annotations

import html
from collections.abc import Iterator
from typing import NamedTuple

from ..support.text import printable
from ..support.text import table as text_table
from .nodes import Node
from .plan import Plan

_CHAR, _LINE, _PAD, _GAP = 7.3, 16, 8, 36  # These are pixels, for a monospace font of 12.
_CPU_FILL, _FABRIC_FILL, _NOTICE_FILL = "#e8eef7", "#fde9c8", "#fbdcdc"


class _Row(NamedTuple):
    node: str
    place: str
    gives: str
    why: str


def table(plan: Plan) -> str:
    rows = [_Row("node", "runs on", "gives", "why"), *_rows(plan).values()]
    tensors = sum(len(buffer.ranges) for buffer in plan.buffers)
    nbytes = sum(buffer.nbytes for buffer in plan.buffers)
    footer = f"{tensors} virtual tensor(s) in {len(plan.buffers)} buffer(s) of {nbytes:,} bytes"
    return f"{text_table(rows)}\n{footer}"


def svg(plan: Plan) -> str:
    """A box for each node, below all of those that feed it."""
    rows = _rows(plan)
    texts = {n: [f"{r.node} on {r.place}", r.gives, *r.why.split("; ")] for n, r in rows.items()}
    width = max((len(line) for text in texts.values() for line in text), default=0) * _CHAR
    height = max(map(len, texts.values()), default=0) * _LINE
    width, height = width + 2 * _PAD, height + 2 * _PAD
    level: dict[Node, int] = {}
    levels: dict[int, list[Node]] = {}
    for node, sources in plan.sources.items():
        level[node] = max((level[source] + 1 for source in sources), default=0)
        levels.setdefault(level[node], []).append(node)
    columns = max(map(len, levels.values()), default=0)
    corners = {
        node: ((index + (columns - len(nodes)) / 2) * (width + _GAP), depth * (height + _GAP))
        for depth, nodes in levels.items()
        for index, node in enumerate(nodes)
    }
    shapes = []
    for node, sources in plan.sources.items():
        for source in sources:
            (x0, y0), (x1, y1) = corners[source], corners[node]
            # An arrow that skips a level goes round the boxes in between.
            bend = (width + _GAP) * (level[node] - level[source] > 1) * 0.9
            x0, y0, x1 = x0 + width / 2, y0 + height, x1 + width / 2
            shapes.append(
                f'<path d="M{x0:.0f},{y0} C{x0 + bend:.0f},{y0 + _GAP // 2} '
                f'{x1 + bend:.0f},{y1 - _GAP // 2} {x1:.0f},{y1 - 6} m-4,0 h8 l-4,6 z" '
                'fill="none" stroke="#888"/>'
            )
    for node, (x, y) in corners.items():
        fill = _CPU_FILL if rows[node].place == "cpu" else _FABRIC_FILL
        shapes += _box(texts[node], x, y, width, height, fill)
    return _page(shapes, columns * (width + _GAP) + _GAP, len(levels) * (height + _GAP))


def notice(text: str) -> str:
    """A picture that says why there is none of the graph."""
    line = printable(text)
    width, height = len(line) * _CHAR + 2 * _PAD, _LINE + 2 * _PAD
    return _page(list(_box([line], 0, 0, width, height, _NOTICE_FILL)), width, height)


def _rows(plan: Plan) -> dict[Node, _Row]:
    rows = {}
    for stage in plan.stages:
        steps = stage.call.steps
        for node in stage.nodes:
            # Of fused nodes, the last one is the NMS and the others decode.
            own = steps if len(stage.nodes) == 1 else [steps[-(node is stage.nodes[-1])]]
            parts = [f"{step.name} on {step.place}: {step.why}" for step in own]
            rows[node] = _Row(
                printable(node.name),
                ", ".join(dict.fromkeys(step.place for step in own)) or str(node.place),
                ", ".join(str(plan.metas[ref]) for ref in node.outputs),
                printable("; ".join(filter(None, [*(parts or [node.why]), stage.note]))),
            )
    return rows


def _box(
    lines: list[str], x: float, y: float, width: float, height: float, fill: str
) -> Iterator[str]:
    yield (
        f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height:.0f}" rx="6" '
        f'fill="{fill}" stroke="#555"/>'
    )
    for index, line in enumerate(lines):
        weight = "normal" if index else "bold"
        yield (
            f'<text x="{x + _PAD:.0f}" y="{y + _PAD + 12 + index * _LINE:.0f}" '
            f'font-weight="{weight}">{html.escape(line)}</text>'
        )


def _page(shapes: list[str], width: float, height: float) -> str:
    # The classes stop Jupyter from typesetting a name with dollar signs as a formula.
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" class="tex2jax_ignore mathjax_ignore" '
        f'width="{width + 2:.0f}" height="{height + 2:.0f}" '
        f'viewBox="-1 -1 {width + 2:.0f} {height + 2:.0f}" font-family="monospace" font-size="12">'
        f"{''.join(shapes)}</svg>"
    )
