"""Reading and writing users' files, with a one-line error for one that is wrong."""

from __future__ import annotations

import codecs
import io
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ..errors import ParamError
from . import checks

FilePath = str | os.PathLike[str]

# The largest published cfg is a hundred times smaller, and has some 2,000 lines.
_MAX_TEXT_BYTES = 2**22
_MAX_LINES = 100_000
_NAME_COMMENT = re.compile(r"^\s*#.*|\s#(\s.*)?$")  # "C#" and "player #1" are names.


@contextmanager
def trying(action: str) -> Iterator[None]:
    """Turn an OSError into a ParamError that says "cannot", the action, and why."""
    try:
        yield
    except OSError as error:
        raise ParamError(f"cannot {action}: {error.strerror or error}") from error


@contextmanager
def reading(what: str, path: FilePath, regular: bool = False) -> Iterator[BinaryIO]:
    """The open file. `what` names its kind in errors. `regular` refuses pipes and devices."""
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise ParamError(f"{what} must be the path of a file, not {checks.show(path)}")
    with trying(f"read {what} {path}"), open(path, "rb", opener=_open_at_once) as file:
        if regular and not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            raise OSError("it is not a regular file")
        yield file


def _open_at_once(path: str, flags: int) -> int:
    """A named pipe that nobody writes to then reads as empty, where `open` would wait for ever."""
    descriptor = os.open(path, flags | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    return descriptor


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """The name of a draft, which becomes `path` if the block succeeds and is removed if not."""
    with trying(f"write {path}"):
        path.parent.mkdir(exist_ok=True)
        target = Path(os.path.realpath(path))  # A symbolic link stays one.
        # Nothing can be renamed to a device, to a pipe, or into a folder that is read-only.
        by_copy = path.exists() and not (path.is_file() and os.access(target.parent, os.W_OK))
        beside = None if by_copy else target.parent
        with tempfile.TemporaryDirectory(prefix=".yolobox-", dir=beside) as folder:
            draft = Path(folder, "draft").with_suffix(path.suffix)
            yield draft
            with draft.open("rb") as written:
                if by_copy:
                    with path.open("wb") as file:
                        shutil.copyfileobj(written, file)
                    return
                os.fsync(written.fileno())  # Some file systems report a full disk only here.
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)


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
    if text.count("\n") > _MAX_LINES:
        raise ParamError(f"{what} {path} has more than {_MAX_LINES:,} lines")
    return text.split("\n")


def read_names(path: FilePath, class_num: int | None = None) -> list[str]:
    """The class names of a file with one to a line. Blank lines and comments are skipped."""
    names = []
    for number, line in enumerate(text_lines("names file", path), 1):
        name = _NAME_COMMENT.sub("", line).strip()
        if "\ufffd" in name:
            raise ParamError(f"{path}, line {number}: not UTF-8 text; save the file as UTF-8")
        if name:
            names.append(checks.class_name(f"{path}, line {number}", name))
    if class_num not in (None, len(names)):
        raise ParamError(f"{path} has {len(names)} names, but the network has {class_num} classes")
    return names
