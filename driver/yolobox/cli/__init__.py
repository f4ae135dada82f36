"""The `yolobox` command. A subcommand is a module with `HELP`, `add_arguments` and `run`."""

from __future__ import annotations

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from .. import __version__
from ..errors import Error, ParamError
from ..support.text import printable
from . import bench, decode, detect, info, selftest

_SUBCOMMANDS = {
    "bench": bench,
    "decode": decode,
    "detect": detect,
    "info": info,
    "selftest": selftest,
}
_FAILED, _BAD_INPUT, _SIGNALLED = 1, 2, 128


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ParamError(f"{message} (see {self.prog} --help)")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and give its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A class name may be in any script.
    try:
        args = _parser().parse_args(argv)
        _SUBCOMMANDS[args.subcommand].run(args)
    except ParamError as error:
        return _fail(error, _BAD_INPUT)
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _SIGNALLED + signal.SIGPIPE
    except (Error, OSError) as error:
        return _fail(error, _FAILED)
    except MemoryError as error:
        return _fail(f"out of memory. {error}", _FAILED)
    except KeyboardInterrupt:
        return _SIGNALLED + signal.SIGINT
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="yolobox", description="YOLO post-processing on a PYNQ board.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"yolobox {__version__}")
    subparsers = parser.add_subparsers(dest="subcommand", required=True)
    for name, module in _SUBCOMMANDS.items():
        module.add_arguments(
            subparsers.add_parser(
                name, help=module.HELP, description=module.HELP, allow_abbrev=False
            )
        )
    return parser


def _fail(cause: object, status: int) -> int:
    print(f"yolobox: error: {printable(str(cause))}", file=sys.stderr)
    return status
