"""Calls from the compiled code back into Python, for values that the host cannot compute.

The host makes a callable for each such call, and the compiled code gets its address.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from s2sad.errors import UnsupportedError
from s2sad.frontend import arrays
from s2sad.frontend.host import Recipe, call_python, complex_from
from s2sad.frontend.layouts import Grid, Group, Layout, Number, leaves_of, unflatten
from s2sad.frontend.scalars import operand_of
from s2sad.frontend.source import rebuild
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import (
    Array,
    Complex,
    Dict,
    DictView,
    Function,
    List,
    Method,
    Partial,
    Range,
    Rows,
    Scalar,
    Text,
    Value,
    is_static,
    number,
    remake_tuple,
)
from s2sad.ir.nodes import Call, Routine, Slab
from s2sad.ir.operands import INT, Var

CALL_BACK = Routine("call_back", effectful=True)

Maker = Callable[[Sequence[Any], Sequence[Any]], Any]  # from the host's values and the inputs


def emit_callback(
    t: Trace,
    function: Recipe,
    inputs: Sequence[Value],
    outputs: Sequence[Array] = (),
    routine: Routine = CALL_BACK,
) -> None:
    """Emits `function(*inputs, *outputs)`, which fills the outputs and keeps no array.

    The outputs are fresh arrays with at least one axis. Derivatives pass through arrays only.
    `routine` is CALL_BACK with a label or rules; the rules see the handle as the first input.
    """
    handle = Var(INT, "callback")
    t.host.parameters[handle] = f"id({t.run(function)})"
    given = [arrays.slab_of(t, x) if isinstance(x, Array) else operand_of(t, x) for x in inputs]
    for output in outputs:
        t.will_write(output)
    slabs = tuple(Slab(output.buffer, output.prefix or ()) for output in outputs)
    t.b.emit(Call(routine, (handle, *given), slabs, location=t.b.location))


class Untransferable(Exception):  # noqa: N818
    """A value has no Python object that could stand for it."""


class Parcel:
    """A value, split into what the host has, what the compiled code has, and how to join them."""

    def __init__(self, t: Trace, value: Value) -> None:
        self.t = t
        self.hosted: list[Recipe] = []
        self.inputs: list[Value] = []
        self.make = self._maker(value)

    def _maker(self, value: Value) -> Maker:
        t = self.t
        if is_static(value) and not isinstance(value, (tuple, Recipe)):
            return lambda hosted, inputs: value
        if isinstance(value, (Scalar, Array)):
            return self._numeric(value)
        state = t.memory.read(value.state) if isinstance(value, (List, Dict)) else None
        if isinstance(state, Rows):
            weak = isinstance(state.item, Number) and state.item.weak
            return self._apply(np.ndarray.tolist if weak else list, t.call(np.array, value))
        if isinstance(state, dict):
            return self._apply(dict, tuple(state.items()))
        if state is not None:
            return self._apply(list, state)
        if isinstance(value, tuple):
            kind, makers = type(value), [self._maker(item) for item in value]
            return lambda *given: remake_tuple(kind, [make(*given) for make in makers])
        if isinstance(value, DictView):
            return self._apply(getattr(dict, value.method), value.table)
        if isinstance(value, Complex):
            return self._apply(complex_from, value.real, value.imag)
        if isinstance(value, Text):
            return self._apply(value.render, *value.values)
        if isinstance(value, Method):
            return self._apply(getattr, value.receiver, value.name)
        if isinstance(value, Partial):
            return self._apply(_partial, value.function, value.args, tuple(value.keywords.items()))
        if isinstance(value, slice):
            return self._apply(slice, value.start, value.stop, value.step)
        if isinstance(value, Range):
            return self._apply(range, *map(number, (value.start, value.stop, value.step)))
        recipe, position = t.recipes.of(value), len(self.hosted)
        if not isinstance(recipe, Recipe) or recipe.active:
            if isinstance(value, Function) and (parts := t.recipes.parts_of(value)):
                with t.recipes.opening(value):
                    return self._apply(rebuild, *parts)
            raise Untransferable
        self.hosted.append(recipe)
        return lambda hosted, inputs: hosted[position]

    def _apply(self, function: Callable[..., Any], *values: Value) -> Maker:
        make = self._maker(values)
        return lambda *given: function(*make(*given))

    def _numeric(self, value: Scalar | Array) -> Maker:
        t, position, kind = self.t, len(self.inputs), value.dtype.type
        if isinstance(value, Array) and value.shape:
            self.inputs.append(value)
            return lambda hosted, inputs: np.array(inputs[position])
        item, weak = arrays.read(t, value), isinstance(value, Scalar) and value.weak
        if value.dtype.kind == "f":
            item = arrays.tabulate(t, (1,), lambda _: item)
        self.inputs.append(item)

        def make(hosted: Sequence[Any], inputs: Sequence[Any]) -> Any:
            found = kind(np.asarray(inputs[position]).item())
            return found.item() if weak else found

        return make


def _partial(function: Any, args: tuple[Any, ...], keywords: tuple[tuple[str, Any], ...]) -> Any:
    return functools.partial(function, *args, **dict(keywords))


def parcel_of_call(
    t: Trace, function: Value, args: tuple[Value, ...], keywords: dict[str, Value]
) -> Parcel:
    return Parcel(t, (function, args, tuple(keywords.items())))


@dataclass(frozen=True, eq=False)
class _Invocation:
    """The Python side of one callback."""

    make: Maker
    input_count: int
    result: Layout | None
    refusal: UnsupportedError

    def __call__(self, hosted: Sequence[Any], *arguments: Any) -> None:
        function, args, keywords = self.make(hosted, arguments)
        if self.result is None:
            function(*args, **dict(keywords))
            return
        result = call_python(function, *args, **dict(keywords))
        outputs = iter(arguments[self.input_count :])
        self._deliver(self.result, result, outputs.__next__)

    def _deliver(self, layout: Layout, result: Any, next_output: Callable[[], Any]) -> None:
        if isinstance(layout, Group):
            if not isinstance(result, tuple) or len(result) != len(layout.members):
                raise self.refusal
            for member, item in zip(layout.members, result, strict=True):
                self._deliver(member, item, next_output)
        elif isinstance(layout, (Number, Grid)):
            output, result = next_output(), np.asarray(result)
            shape = output.shape if isinstance(layout, Grid) else ()
            if result.shape != shape or not np.can_cast(result.dtype, output.dtype):
                raise self.refusal
            output[...] = result
        elif result is not None:
            raise self.refusal


def call_back(
    t: Trace,
    name: str,
    call: Parcel,
    result: Layout | None = None,
    refusal: UnsupportedError | None = None,
) -> Value:
    """Emits a call from `parcel_of_call`. Its result must fit the layout, or is ignored if None."""
    mismatch = t.refusal(
        f"`{name}` runs as Python here, and the type or shape of its result is not predictable",
        "Call it before the loop or the branch, or write it with supported functions.",
    )
    no_derivative = refusal or t.refusal(
        f"`{name}` is not supported on differentiated values",
        "Write it with supported functions, or give it a rule with s2sad.custom_vjp.",
    )

    def refuse(*_: object) -> NoReturn:
        raise no_derivative

    invocation = _Invocation(call.make, len(call.inputs), result, mismatch)
    function = t.recipes.combine("{0}({1}, {2})", functools.partial, invocation, (*call.hosted,))
    assert isinstance(function, Recipe)
    leaves = list(leaves_of(result)) if result else []
    outputs = [arrays.new_array(t, leaf.dtype, getattr(leaf, "shape", (1,))) for leaf in leaves]
    routine = replace(CALL_BACK, label=name, pullback=refuse, pushforward=refuse)
    emit_callback(t, function, call.inputs, outputs, routine)
    values = (
        Scalar(t.b.load(output.buffer, (0,)), leaf.weak) if isinstance(leaf, Number) else output
        for leaf, output in zip(leaves, outputs, strict=True)
    )
    return result and unflatten(t, result, values, None)
