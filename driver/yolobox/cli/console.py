"""The command's two streams: results on stdout, and errors and notices on stderr, a line each."""

from __future__ import annotations

import io
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any, TextIO, cast

from ..errors import ParamError
from ..support.text import printable


class ReaderLeftError(Exception):
    """The program that read stdout has closed it, as `head` does."""


class _Stdout:
    """It writes at once, so that a full disk is an error of the command and not of its exit."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            _discard(self._stream)
            if isinstance(error, BrokenPipeError):
                raise ReaderLeftError from error
            raise ParamError(f"cannot write to stdout: {error.strerror}") from error
        return len(text)


@contextmanager
def guarded() -> Iterator[None]:
    """In this block, a failed `print` raises a ParamError, and a warning becomes a notice."""
    if sys.stdout is None:
        raise ParamError("cannot write to stdout: it is closed")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A class name may be in any script.
    with redirect_stdout(cast(TextIO, _Stdout(sys.stdout))), warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: notice(message)
        yield


def notice(text: object) -> None:
    if sys.stderr is not None:  # Given None, print would write to stdout.
        try:
            print(f"yolobox: {printable(str(text))}", file=sys.stderr, flush=True)
        except OSError:
            _discard(sys.stderr)


def error(cause: object) -> None:
    notice(f"error: {cause}")


def _discard(stream: TextIO) -> None:
    """Python would otherwise fail once more, when it flushes the stream at exit."""
    with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
