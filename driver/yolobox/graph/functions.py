"""A user's function as a node: the shapes of its results, and how they reach their tensors."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..errors import ParamError
from ..ops.dispatch import Call
from ..spec import Array
from .tensor import Meta, as_array

Function = Callable[..., Any]


class FunctionNode:
    """Prepares the calls of a plain function, which has no shape inference of its own."""

    def __init__(self, name: str, function: Function, inputs: int, settings: dict[str, Any]):
        self._name, self._function = name, functools.partial(function, **settings)
        # NumPy's own functions cast by other rules when they are given `out`.
        from_numpy = str(getattr(function, "__module__", "numpy")).startswith("numpy")
        self._fills = "out" in parameter_names(function)[inputs:] and not (
            "out" in settings or from_numpy
        )
        self._needs_out = self._fills and (
            inspect.signature(function).parameters["out"].default is inspect.Parameter.empty
        )
        self._probed: dict[Sequence[Meta], list[Meta]] = {}

    def __call__(self, inputs: Sequence[Any], declared: Sequence[Meta | None]) -> Call:
        inputs = tuple(inputs)
        if not all(declared) and self._needs_out:
            raise ParamError(
                "it needs out, so give each of its virtual outputs a shape and a dtype"
            )
        if not all(declared) and inputs not in self._probed:
            zeros = [np.zeros([side or 0 for side in shape], dtype) for shape, dtype in inputs]
            with np.errstate(all="ignore"):
                results = _listed("it", self._function(*zeros), len(declared))
            self._probed[inputs] = [Meta.checked(x.shape, x.dtype) for x in results]
        outputs = [meta or self._probed[inputs][index] for index, meta in enumerate(declared)]

        def kernel(*arrays: Array) -> list[Array]:
            return fitted(self._name, self._function(*arrays), outputs)

        def fill(*arrays: Array, out: list[Array]) -> None:
            returned = self._function(*arrays, out=out[0] if len(out) == 1 else out)
            results = out if returned is None else fitted(self._name, returned, outputs)
            for target, result in zip(out, results, strict=True):
                if result is not target:
                    target[...] = result

        fills = self._fills and outputs and not any(meta.any_rows for meta in outputs)
        return Call(outputs, kernel, fill=fill if fills else None)


def parameter_names(function: Function) -> list[str]:
    """The names of a function's parameters. One that is written in C may not tell them."""
    try:
        return list(inspect.signature(function).parameters)
    except ValueError:
        return []


def _listed(name: str, returned: Any, count: int) -> list[Array]:
    """What a function returned, as an array for each of its outputs."""
    if count == 0:
        return []
    several = isinstance(returned, tuple | list)
    if count == 1 and not (several and any(isinstance(x, np.ndarray) for x in returned)):
        returned, several = [returned], True
    if not several or len(returned) != count:
        got = len(returned) if several else f"one {type(returned).__name__}"
        raise ParamError(f"{name} must return {count} array(s), not {got}")
    return [as_array(f"result {index} of {name}", x) for index, x in enumerate(returned)]


def fitted(name: str, returned: Any, outputs: Sequence[Meta]) -> list[Array]:
    pairs = enumerate(zip(_listed(name, returned, len(outputs)), outputs, strict=True))
    return [meta.fitting(f"result {index} of {name}", x) for index, (x, meta) in pairs]
