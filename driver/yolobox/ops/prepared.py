"""What `Preprocessor` and `Postprocessor` have in common."""

from __future__ import annotations

import inspect

from .. import places


class Prepared:
    """An op whose settings are checked once, when it is made, and are fixed from then on."""

    _place: places.Place

    @property
    def place(self) -> places.Place:
        return self._place

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_"):
            (op,) = (cls for cls in type(self).__mro__ if Prepared in cls.__bases__)
            if name in inspect.signature(op).parameters and type(self) is op:
                raise AttributeError(f"{name} is fixed: make another {op.__name__} to change it")
        super().__setattr__(name, value)
