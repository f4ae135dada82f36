"""The exceptions that yolobox raises, and its warnings."""

import itertools
import sys
import traceback
import warnings


class Error(Exception):
    """Base of every error that yolobox raises on purpose."""


class ParamError(Error, ValueError):
    """An argument or input file is wrong. The message names it."""


class DeviceError(Error, RuntimeError):
    """A board, real or simulated, is missing or has failed."""


class GraphError(Error):
    """A graph breaks one of its rules."""


def warn(message: str) -> None:
    """Issue a UserWarning that points at the caller's line, however deep in the package we are."""
    frames = (
        frame.f_globals.get("__package__") or ""
        for frame, _ in traceback.walk_stack(sys._getframe())
    )
    inside = itertools.takewhile(lambda package: package.partition(".")[0] == __package__, frames)
    warnings.warn(message, stacklevel=len(list(inside)) + 1)
