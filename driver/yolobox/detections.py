"""`yolobox.Detections`: the objects found in one image."""

from __future__ import annotations

import html
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .support.checks import Array
from .support.text import printable

_COLUMNS = ("class", "confidence", "x0", "y0", "x1", "y1")
_SHOWN = 20  # A repr shows this many rows.


class Detections:
    """The objects found in one image, best first.

    An index, slice, list of indices or mask selects another Detections. Iteration gives
    `(xyxy, confidence, class_id)`.

    Attributes
    ----------
    xyxy : float32 [K, 4]
        x0, y0, x1, y1 in image pixels.
    confidence : float32 [K]
    class_id : int32 [K]
    class_names
        The name of every class of the network, or None.
    """

    __slots__ = ("class_id", "class_names", "confidence", "xyxy")

    def __init__(
        self,
        xyxy: Array,
        confidence: Array,
        class_id: Array,
        class_names: Sequence[str] | None = None,
    ) -> None:
        self.xyxy = xyxy
        self.confidence = confidence
        self.class_id = class_id
        self.class_names = class_names

    @property
    def labels(self) -> list[str]:
        """Each detection's class name, or its number when the classes have no names."""
        names = self.class_names
        return [str(index) if names is None else names[index] for index in self.class_id.tolist()]

    def __len__(self) -> int:
        return len(self.confidence)

    def __getitem__(self, index: Any) -> Detections:
        rows = np.atleast_1d(np.arange(len(self))[index])
        if rows.ndim != 1:
            raise IndexError("Detections have one axis")
        return Detections(
            self.xyxy[rows], self.confidence[rows], self.class_id[rows], self.class_names
        )

    def __iter__(self) -> Iterator[tuple[Array, float, int]]:
        return zip(self.xyxy, self.confidence.tolist(), self.class_id.tolist(), strict=True)

    def __repr__(self) -> str:
        return "\n".join([f"Detections: {len(self)}", *text_table(self[:_SHOWN]), *self._more()])

    def _repr_html_(self) -> str:
        rows = [_html_row("th", _COLUMNS), *(_html_row("td", row) for row in _cells(self[:_SHOWN]))]
        rows += [f'<tr><td colspan="{len(_COLUMNS)}">{more}</td></tr>' for more in self._more()]
        # These classes stop Jupyter from typesetting a name with dollar signs as a formula.
        return (
            '<table class="tex2jax_ignore mathjax_ignore">'
            f"<caption>Detections: {len(self)}</caption>{''.join(rows)}</table>"
        )

    def _more(self) -> list[str]:
        return [f"  ... and {len(self) - _SHOWN} more"] if len(self) > _SHOWN else []


def text_table(found: Detections) -> list[str]:
    """Indented lines with a heading and a row a detection; none when there are no detections."""
    if not found:
        return []
    rows = [_COLUMNS, *_cells(found)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(["", label.ljust(widths[0]), *map(str.rjust, numbers, widths[1:])])
        for label, *numbers in rows
    ]


def _cells(found: Detections) -> list[tuple[str, ...]]:
    return [
        (printable(label), f"{confidence:.3f}", *(f"{edge:.1f}" for edge in xyxy))
        for label, (xyxy, confidence, _) in zip(found.labels, found, strict=True)
    ]


def _html_row(tag: str, cells: Sequence[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"
