"""An op's definition, and a call of it: what an eager call and a graph's node both come down to."""

from __future__ import annotations

import inspect
import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import places
from ..backend import Device
from ..errors import ParamError
from ..places import Place
from ..spec import Array
from ..support import checks
from .storage import Heap
from .tensor import Meta, Tensor, as_array, check_owner, checked_dtype, empty, holding

Function = Callable[..., Any]

_NUMBER_KINDS = {int: numbers.Integral, float: numbers.Real, bool: bool | np.bool_}
_registry: dict[str, Op] = {}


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


class Op:
    """An op's parameters, shape inference and kernels. Calling it runs it at once."""

    _fresh_results = False  # the kernels return arrays that nobody else has
    _needs_fixed_rows = False
    _call_type: type[OpCall] | None = None

    def __init__(
        self, name: str, params: Sequence[Param], infer: Function, kernels: Mapping[str, Function]
    ) -> None:
        self.name, self.params = name, tuple(params)
        self._inputs, self._outputs, self._settings = (
            [param for param in params if param.direction == direction]
            for direction in ("input", "output", "setting")
        )
        self._infer = _given_place(infer)
        self._kernels = {kind: _given_place(kernel) for kind, kernel in kernels.items()}

    def __call__(self, *inputs: Any, place: Any = None, **settings: Any) -> Any:
        """Arrays in give arrays out, and Tensors in give Tensors out: one, or a tuple."""
        named = [settings.pop(p.name, None) for p in self._inputs[len(inputs) :]]
        given, settings = [*inputs, *named], self._complete(settings)
        names = [param.name for param in self._input_params(given)]
        heap = next((x._storage.heap for x in given if isinstance(x, Tensor)), None)
        for name, x in zip(names, given, strict=True):
            if heap is not None and isinstance(x, Tensor):
                check_owner(name, x, heap)
                x._storage.chunk  # noqa: B018 (refuses a virtual tensor, and a closed context)
        operands = [
            x if x is None or isinstance(x, Tensor) else as_array(name, x)
            for name, x in zip(names, given, strict=True)
        ]
        where = places.resolve(place) if heap is None else place_within(heap, place)
        self._check_kernel(where)
        metas = [None if x is None else Meta(x.shape, x.dtype) for x in operands]
        call = self._prepare(metas, settings, where)
        results = call.compute(operands) if heap is None else call.new_tensors(heap, operands)
        return results[0] if len(results) == 1 else tuple(results)

    def __repr__(self) -> str:
        return f"<Op {self.name} with kernels for {', '.join(self._kernels)}>"

    # The rest is for the runtime and the graph.

    def _has_kernel(self, place: Place) -> bool:
        return kind_of(place) in self._kernels

    def _check_kernel(self, place: Place) -> None:
        if not self._has_kernel(place):
            raise ParamError(
                f"{self.name} has no kernel for {place}, only for {', '.join(self._kernels)}"
            )

    def _is_loaded(self, backend: Device) -> bool:
        """Whether the device holds what the op's kernel needs."""
        return True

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

    def _input_params(self, inputs: Sequence[object]) -> list[Param]:
        """The parameter of each of these inputs, if none is missing or too many."""
        return self._matched("input", self._inputs, inputs)

    def _output_params(self, outputs: Sequence[object]) -> list[Param]:
        return self._matched("output", self._outputs, outputs)

    def _matched(self, kind: str, params: list[Param], given: Sequence[object]) -> list[Param]:
        if len(given) > len(params):
            names = [param.name for param in params]
            raise ParamError(f"{self.name} has the {kind}s {names}, but got {len(given)}")
        for index, param in enumerate(params):
            if param.required and (index >= len(given) or given[index] is None):
                raise ParamError(f"{self.name} needs the {kind} {param.name}")
        return params[: len(given)]

    def _prepare(
        self, inputs: Sequence[Meta | None], settings: dict[str, Any], place: Place
    ) -> Call:
        """Check the inputs' types and shapes, and infer those of the outputs."""
        inputs = [*inputs, *[None] * (len(self._inputs) - len(inputs))]
        for param, meta in zip(self._input_params(inputs), inputs, strict=True):
            if meta is not None:
                _check_dtype(param, meta)
                if meta.any_rows and self._needs_fixed_rows:
                    raise ParamError(f"{param.name} must have a fixed shape, not {meta}")
        inferred = self._infer(place, *inputs, **settings)
        pairs = [inferred] if len(self._outputs) == 1 else inferred
        try:
            outputs = [Meta.checked(shape, dtype) for shape, dtype in pairs]
            for param, meta in zip(self._outputs, outputs, strict=True):
                _check_dtype(param, meta)
        except ParamError:
            raise
        except (TypeError, ValueError):
            raise ParamError(
                f"the infer of {self.name} must give a (shape, dtype) for each output, "
                f"not {checks.show(inferred)}"
            ) from None
        return (self._call_type or OpCall)(self, inputs, settings, place, outputs)


class Call:
    """A kernel with checked settings, ready to run on inputs of the shapes it was prepared for."""

    def __init__(self, name: str, kernel: Function, outputs: list[Meta], fresh: bool = False):
        self.name, self.outputs = name, outputs
        self._kernel, self._fresh = kernel, fresh

    @property
    def writes_by_dma(self) -> bool:
        return False

    def compute(self, inputs: Sequence[Tensor | Array | None]) -> list[Array]:
        """The results as arrays, which have the inferred shapes and dtypes."""
        arrays = (x._read() if isinstance(x, Tensor) else x for x in inputs)
        results = as_results(self.name, self._kernel(*arrays), len(self.outputs))
        return [
            meta.fitting(f"result {index} of {self.name}", result)
            for index, (result, meta) in enumerate(zip(results, self.outputs, strict=True))
        ]

    def run(self, inputs: Sequence[Tensor | Array | None], outputs: Sequence[Tensor]) -> None:
        """Put the results into these tensors. Those beyond them are dropped."""
        for tensor, result in zip(outputs, self.compute(inputs), strict=False):
            tensor.write(result)

    def new_tensors(self, heap: Heap, inputs: Sequence[Tensor | Array | None]) -> list[Tensor]:
        if self.writes_by_dma:
            outputs = [empty(heap, meta, for_results=True) for meta in self.outputs]
            self.run(inputs, outputs)
            return outputs
        if not self._fresh:
            return [holding(heap, self.name, result) for result in self.compute(inputs)]
        results = map(np.ascontiguousarray, self.compute(inputs))
        return [Tensor(heap.adopt(x), Meta(x.shape, x.dtype)) for x in results]


class OpCall(Call):
    """A call of an op's kernel on a place."""

    def __init__(
        self,
        op: Op,
        inputs: Sequence[Any],
        keywords: dict[str, Any],
        place: Place,
        outputs: list[Meta],
    ) -> None:
        self.inputs, self.keywords, self.place = inputs, keywords, place
        kernel, left_out = op._kernels[kind_of(place)], [None] * len(inputs)
        super().__init__(
            op.name,
            lambda *arrays: kernel(place, *arrays, *left_out[len(arrays) :], **keywords),
            outputs,
            op._fresh_results,
        )


def as_results(name: str, returned: Any, count: int) -> list[Array]:
    """What a kernel returned, as an array for each of its outputs."""
    if count == 0:
        return []
    several = isinstance(returned, tuple | list)
    if count == 1 and not (several and any(isinstance(x, np.ndarray) for x in returned)):
        returned, several = [returned], True
    if not several or len(returned) != count:
        got = len(returned) if several else f"one {type(returned).__name__}"
        raise ParamError(f"{name} must return {count} array(s), not {got}")
    return [as_array(f"result {index} of {name}", x) for index, x in enumerate(returned)]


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
    if isinstance(_registry.get(name), BuiltIn):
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
    _registry[name] = Op(name, params, infer, kernels)
    return _registry[name]


class BuiltIn(Op):
    """An op whose kernel is a function on arrays. That function's signature gives the settings."""

    _fresh_results = _needs_fixed_rows = True

    def __init__(
        self,
        function: Function,
        tensors: Sequence[Param],
        infer: Function,
        kinds: Sequence[str],
        call_type: type[OpCall] | None = None,
        settings_of: Function | None = None,
    ) -> None:
        skipped = {"place", *(param.name for param in tensors)}
        settings = [
            Param(name, "setting", None, each.default is each.empty, each.default)
            for name, each in inspect.signature(settings_of or function).parameters.items()
            if name not in skipped
        ]
        kernels = dict.fromkeys(kinds, function)
        super().__init__(function.__name__, [*tensors, *settings], infer, kernels)
        self.function, self._call_type = function, call_type
        _registry[self.name] = self

    def _is_loaded(self, backend: Device) -> bool:
        return "fpga" not in self._kernels or backend.has_kernel(self.name)


def find(name: str) -> Op:
    if name not in _registry:
        raise ParamError(f"unknown op {name!r}: choose from {', '.join(sorted(_registry))}")
    return _registry[name]


def behind(function: Function) -> Op | Function:
    """The built-in op of a function such as `yolobox.resize`; any other function as it is."""
    built_in = (op for op in _registry.values() if isinstance(op, BuiltIn))
    return next((op for op in built_in if op.function is function), function)


def kind_of(place: Place) -> str:
    return "cpu" if places.is_cpu_place(place) else "fpga"


def place_within(heap: Heap, place: Any) -> Place:
    """Tensors serve the place of their context, which None stands for, and the CPU."""
    where = heap.place if place is None else places.resolve(place)
    if where not in (heap.place, places.CPUPlace()):
        raise ParamError(f"place must be cpu or that of the context, {heap.place}, not {where}")
    return where


def _check_dtype(param: Param, meta: Meta) -> None:
    if param.type is not None and meta.dtype != param.type:
        raise ParamError(f"{param.name} must have dtype {np.dtype(param.type)}, not {meta.dtype}")


def _given_place(function: Function) -> Function:
    """The function with the place as a first argument, which it may have no use for."""
    try:
        wanted = "place" in inspect.signature(function).parameters
    except ValueError:  # functions in C may have no signature
        wanted = False
    if wanted:
        return lambda place, /, *args, **settings: function(*args, place=place, **settings)
    return lambda place, /, *args, **settings: function(*args, **settings)
