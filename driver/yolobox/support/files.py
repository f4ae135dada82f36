"""Reading users' files as they really save them, with a one-line error for one that is wrong."""

from __future__ import annotations

import codecs
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ..errors import ParamError
from . import checks

FilePath = str | os.PathLike[str]

_MAX_TEXT_BYTES = 2**22  # This is a hundred times the largest published cfg.
_NAME_COMMENT = re.compile(r"^\s*#.*|\s#(\s.*)?$")  # "C#" and "player #1" are names.


@contextmanager
def reading(what: str, path: FilePath) -> Iterator[BinaryIO]:
    """The open file. `what` says what it should be, for the error when it cannot be read."""
    if not isinstance(path, str | os.PathLike):
        raise ParamError(f"{what} must be the path of a file, not {checks.show(path)}")
    try:
        with Path(path).open("rb") as file:
            yield file
    except OSError as error:
        raise ParamError(f"cannot read {what} {path}: {error.strerror or error}") from error


def text_lines(what: str, path: FilePath) -> list[str]:
    """The lines of a file in UTF-8, or in UTF-16 with a BOM. An invalid byte becomes U+FFFD."""
    with reading(what, path) as file:
        data = file.read(_MAX_TEXT_BYTES + 1)
    encoding = "utf-16" if data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig"
    text = io.TextIOWrapper(io.BytesIO(data), encoding, "replace").read()
    if "\0" in text:
        raise ParamError(f"{what} {path} is not a text file in UTF-8, or in UTF-16 with a BOM")
    if len(data) > _MAX_TEXT_BYTES:
        raise ParamError(f"{what} {path} is larger than {_MAX_TEXT_BYTES // 2**20} MiB")
    return text.split("\n")


def read_names(path: FilePath, class_num: int) -> list[str]:
    """The class names of a file with one to a line. Blank lines and comments are skipped."""
    names = []
    for number, line in enumerate(text_lines("names file", path), 1):
        name = _NAME_COMMENT.sub("", line).strip()
        if "\ufffd" in name:
            raise ParamError(f"{path}, line {number}: not UTF-8 text; save the file as UTF-8")
        if name:
            names.append(name)
    if len(names) != class_num:
        raise ParamError(f"{path} has {len(names)} names, but the network has {class_num} classes")
    return names
