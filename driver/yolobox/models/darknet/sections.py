"""The syntax of a cfg file: [sections] of key=value lines."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ...errors import ParamError
from ...support import checks
from ...support.files import FilePath, text_lines

_ALIASES = {"network": "net", "conv": "convolutional", "max": "maxpool", "avg": "avgpool"}
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)

MAX_NUMBER = 2**20
_MAX_DIGITS = 100
_MAX_LINE_LETTERS = 10_000
_MAX_SECTIONS = 10_000


@dataclass
class Section:
    kind: str
    where: str  # Errors start with this: the file and the line of the heading.
    values: dict[str, str] = field(default_factory=dict)

    def error(self, message: str) -> ParamError:
        return ParamError(f"{self.where}: [{self.kind}] {message}")

    def word(self, key: str, default: str) -> str:
        value = self.values.get(key, default)
        if not re.fullmatch(r"\w+", value, re.ASCII):
            raise self.error(f"{key} must be one word, not {checks.show(value)}")
        return value.lower()

    def numbers(self, key: str) -> list[float]:
        """A list of numbers with commas between them."""
        if key not in self.values:
            raise self.error(f"has no {key}")
        items = [item.strip() for item in self.values[key].rstrip(", \t").split(",")]
        for item in items:
            if not _NUMBER.fullmatch(item):
                raise self.error(f"{key} has {checks.show(item)} where a number should be")
            if len(item) > _MAX_DIGITS or abs(float(item)) > MAX_NUMBER:
                raise self.error(
                    f"{key} has {checks.show(item)}; "
                    f"the limit is {MAX_NUMBER:,}, in up to {_MAX_DIGITS} digits"
                )
        return [float(item) for item in items]

    def integers(self, key: str) -> list[int]:
        numbers = self.numbers(key)
        if not all(number.is_integer() for number in numbers):
            raise self.error(f"{key} takes whole numbers, not {checks.show(self.values[key])}")
        return [int(number) for number in numbers]

    def number(self, key: str, default: float | None = None) -> float:
        if default is not None and key not in self.values:
            return default
        first, *rest = self.numbers(key)
        if rest:
            raise self.error(f"{key} must be one number, not {checks.show(self.values[key])}")
        return first

    def integer(self, key: str, default: int | None = None, low: int = 1) -> int:
        value = self.number(key, default)
        if value % 1 or value < low:
            raise self.error(f"{key} must be a whole number from {low} up, not {value:g}")
        return int(value)


def read_sections(path: FilePath) -> list[Section]:
    sections: list[Section] = []
    for number, whole in enumerate(text_lines("cfg", path), 1):
        where = f"{path}, line {number}"
        line = re.split(r"#|^\s*;|\s;", whole)[0].strip()
        if len(line) > _MAX_LINE_LETTERS:
            raise ParamError(
                f"{where}: {checks.show(line)} has {len(line):,} letters; "
                f"the limit is {_MAX_LINE_LETTERS:,}"
            )
        key, equals, value = (part.strip() for part in line.partition("="))
        if heading := re.fullmatch(r"\[\s*(\w+)\s*\]", line):
            if len(sections) == _MAX_SECTIONS:
                raise ParamError(f"{path} has more than {_MAX_SECTIONS:,} sections")
            kind = heading[1].lower()
            sections.append(Section(_ALIASES.get(kind, kind), where))
        elif sections and equals and re.fullmatch(r"[\w.-]+", key, re.ASCII):
            sections[-1].values.setdefault(key.lower(), value)  # Darknet takes the first of two.
        elif line:
            expected = "key=value or a [section]" if sections else "[net]"
            raise ParamError(f"{where}: expected {expected}, not {checks.show(line)}")
    return sections
