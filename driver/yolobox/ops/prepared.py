"""What `Preprocessor` and `Postprocessor` have in common."""

from __future__ import annotations

import functools
import inspect
from typing import Any

from .. import places
from ..backend import Backend
from .backends import open_backend


class Prepared:
    """An op whose settings are checked once, when it is made, and are fixed from then on.

    A pickle holds the settings alone. What a subclass keeps in a `functools.cached_property`, such
    as the back end, is made again in the process that first uses the copy.
    """

    _place: places.Place

    @property
    def place(self) -> places.Place:
        return self._place

    @functools.cached_property
    def _backend(self) -> Backend:
        return open_backend(self._place)

    def __getstate__(self) -> dict[str, Any]:
        def is_cached(name: str) -> bool:
            return isinstance(getattr(type(self), name, None), functools.cached_property)

        return {name: value for name, value in vars(self).items() if not is_cached(name)}

    def __setattr__(self, name: str, value: object) -> None:
        op = type(self)  # A caller's subclass may keep attributes of any name.
        if name[0] != "_" and Prepared in op.__bases__ and name in inspect.signature(op).parameters:
            raise AttributeError(f"{name} is fixed: make another {op.__name__} to change it")
        super().__setattr__(name, value)
