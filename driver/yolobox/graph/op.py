"""An op as a graph knows it: its parameters, and how a call of it is prepared."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import ParamError
from ..ops.dispatch import Call, dispatch
from ..places import Place, is_cpu_place
from ..support import checks
from .functions import Function, fitted, parameter_names
from .tensor import Meta, as_array, checked_dtype

_NUMBER_KINDS = {int: numbers.Integral, float: numbers.Real, bool: bool | np.bool_}
registry: dict[str, Op | None] = {}  # A built-in op has None, since it is made for each node.


@dataclass(frozen=True)
class Param:
    """One parameter of an op.

    Attributes
    ----------
    direction
        "input" or "output" for a tensor, "setting" for a keyword.
    type
        A tensor's dtype or a setting's class. None is any.
    required, default
        An optional input that is left out is None, and an optional setting is `default`. A node
        may leave optional outputs off the end of its list.
    """

    name: str
    direction: str
    type: Any = None
    required: bool = True
    default: Any = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.isidentifier() or self.name == "place":
            raise ParamError(f"a Param's name must be an identifier but place, not {self.name!r}")
        checks.choice("direction", self.direction, ("input", "output", "setting"))
        checks.flag("required", self.required)
        if self.direction != "setting" and self.type is not None:
            checked_dtype(self.type)
        elif not isinstance(self.type, type | None):
            raise ParamError(f"the type of {self.name} must be a class, not {self.type!r}")

    def _check(self, meta: Meta | None) -> None:
        if meta and self.type is not None and meta.dtype != self.type:
            raise ParamError(f"{self.name} must have dtype {np.dtype(self.type)}, not {meta.dtype}")


class Op:
    """Calling an op runs it at once.

    `prepare` takes a place, the Meta of each input and the settings. `kinds` has "cpu", "fpga" or
    both: the kinds of place on which the op can run.
    """

    def __init__(self, name: str, params: Sequence[Param], prepare: Function, kinds: list[str]):
        self.name, self.params, self._make_call, self._kinds = name, tuple(params), prepare, kinds
        self._inputs, self._outputs, self._settings = (
            [param for param in params if param.direction == direction]
            for direction in ("input", "output", "setting")
        )

    def __call__(self, *inputs: Any, place: Any = None, **settings: Any) -> Any:
        """Arrays in give arrays out, and Tensors in give Tensors out: one, or a tuple."""
        given = [*inputs, *(settings.pop(p.name, None) for p in self._inputs[len(inputs) :])]
        prepare = functools.partial(self._prepare, self._complete(settings))
        self._match("input", self._inputs, given)
        named = {param.name: x for param, x in zip(self._inputs, given, strict=True)}
        return dispatch(prepare, place, named, lambda n, x: x if x is None else as_array(n, x))

    def __repr__(self) -> str:
        return f"<Op {self.name} with kernels for {', '.join(self._kinds)}>"

    def _for_node(
        self, inputs: Sequence[Any], outputs: Sequence[Any], settings: dict[str, Any], place: Place
    ) -> Function:
        """Check a node's arguments, and give its `prepare`."""
        self._match("input", self._inputs, inputs)
        self._match("output", self._outputs, outputs)
        self._check_kernel(place)
        settings = self._complete(settings)
        return lambda metas, declared: self._prepare(settings, place, *metas)

    def _check_kernel(self, place: Place) -> None:
        if kind_of(place) not in self._kinds:
            kinds = ", ".join(self._kinds)
            raise ParamError(f"{self.name} has no kernel for {place}, only for {kinds}")

    def _complete(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """All settings, with the defaults. None may be unknown, missing or of another type."""
        known = [param.name for param in self._settings]
        for name in settings:
            if name not in known:
                raise ParamError(f"{self.name} has no setting {name}; it has {known}")
        for param in self._settings:
            if param.required and param.name not in settings:
                raise ParamError(f"{self.name} needs the setting {param.name}")
            value = settings.get(param.name, param.default)
            left_out = value is param.default and not param.required
            kind = _NUMBER_KINDS.get(param.type, param.type or object)
            if not left_out and not isinstance(value, kind):
                raise ParamError(
                    f"{param.name} must be of type {param.type.__name__}, not {checks.show(value)}"
                )
        return {param.name: settings.get(param.name, param.default) for param in self._settings}

    def _match(self, kind: str, params: list[Param], given: Sequence[object]) -> None:
        """Refuse too many inputs or outputs, and a missing one."""
        if len(given) > len(params):
            names = [param.name for param in params]
            raise ParamError(f"{self.name} has the {kind}s {names}, but got {len(given)}")
        for index, param in enumerate(params):
            if param.required and (index >= len(given) or given[index] is None):
                raise ParamError(f"{self.name} needs the {kind} {param.name}")

    def _prepare(self, settings: dict[str, Any], place: Place, *inputs: Any) -> Call:
        self._check_kernel(place)
        metas = [None if x is None else Meta(x.shape, x.dtype) for x in inputs]
        for param, meta in zip(self._inputs, metas, strict=True):
            param._check(meta)
        call: Call = self._make_call(place, *metas, **settings)
        return call


def register_op(
    name: str, params: Sequence[Param], infer: Function, kernels: Mapping[str, Function]
) -> Op:
    """Define an op that graphs know by its name. Calling the result runs it at once.

    Parameters
    ----------
    name
        An op of your own with this name is replaced, for the nodes that are added later.
    params
        Its inputs, outputs and settings.
    infer
        Takes each input's (shape, dtype) and the settings. Gives the (shape, dtype) of the output,
        or a list with one for each. A ValueError refuses the inputs.
    kernels
        A function for "cpu", "fpga" or both. It takes read-only arrays and the settings, and
        returns arrays. Like `infer`, it is given `place` if it has a parameter of that name.
    """
    if not isinstance(name, str) or not name:
        raise ParamError(f"name must be a string, not {checks.show(name)}")
    if name in registry and registry[name] is None:
        raise ParamError(f"name {name!r} is that of a built-in op")
    if not isinstance(params, list | tuple) or not all(isinstance(p, Param) for p in params):
        raise ParamError(f"params must be a list of Param, not {checks.show(params)}")
    if len({param.name for param in params}) < len(params):
        raise ParamError("params must each have another name")
    if not any(param.direction == "output" for param in params):
        raise ParamError("params must have an output")
    if not isinstance(kernels, Mapping) or not kernels:
        raise ParamError(f"kernels must map 'cpu' or 'fpga' to a function: {checks.show(kernels)}")
    for kind in kernels:
        checks.choice("a key of kernels", kind, ("cpu", "fpga"))
    if not all(map(callable, [infer, *kernels.values()])):
        raise ParamError("infer and each of the kernels must be a function")
    outputs = [param for param in params if param.direction == "output"]
    functions = dict(kernels)

    def prepare(place: Place, /, *inputs: Meta | None, **settings: Any) -> Call:
        def given(function: Function) -> Function:
            placed = {"place": place} if "place" in parameter_names(function) else {}
            return functools.partial(function, **settings, **placed)

        metas = _inferred(name, outputs, given(infer)(*inputs))
        kernel = given(functions[kind_of(place)])
        return Call(metas, lambda *arrays: fitted(name, kernel(*arrays), metas), fresh=False)

    op = registry[name] = Op(name, params, prepare, list(kernels))
    return op


def _inferred(name: str, params: list[Param], inferred: Any) -> list[Meta]:
    try:
        pairs = zip(params, [inferred] if len(params) == 1 else inferred, strict=True)
        stated = [(shape, dtype) for _, (shape, dtype) in pairs]
    except (TypeError, ValueError):
        raise ParamError(
            f"the infer of {name} must give a (shape, dtype) for each output, "
            f"not {checks.show(inferred)}"
        ) from None
    outputs = [Meta.checked(*pair) for pair in stated]
    for param, meta in zip(params, outputs, strict=True):
        param._check(meta)
    return outputs


def kind_of(place: Place) -> str:
    return "cpu" if is_cpu_place(place) else "fpga"
