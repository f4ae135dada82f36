"""Users' text, made safe for a terminal, and tables of it."""

from __future__ import annotations

from collections.abc import Sequence


def printable(text: str) -> str:
    """Text with line breaks and terminal controls written as escapes."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def table(rows: Sequence[Sequence[str]]) -> str:
    """Lines whose cells stand in left-aligned columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
