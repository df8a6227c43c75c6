"""Python's built-in functions."""

from __future__ import annotations

import operator
from dataclasses import replace
from typing import Any

import numba

from s2sad.frontend import arrays, containers, iteration, operators
from s2sad.frontend.branches import choose
from s2sad.frontend.opaque import call_opaque
from s2sad.frontend.operators import truth
from s2sad.frontend.positions import range_length
from s2sad.frontend.registry import implements, intrinsic
from s2sad.frontend.scalars import index_of, operand_of, select
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import (
    Array,
    Complex,
    Dict,
    DictView,
    Function,
    Instance,
    List,
    Method,
    Native,
    Partial,
    Range,
    Sequence,
    Text,
    Value,
    is_number,
    is_static,
    number,
    number_dtype,
    python_type,
)
from s2sad.ir.operands import F64, INT, Index, Operand
from s2sad.library.basis import compile_time, partly

_NOTHING: Any = object()


@intrinsic(len)
def _len(t: Trace, value: Value) -> Value:
    if isinstance(value, (List, Dict, tuple)):
        return containers.length_of(t, value)
    if isinstance(value, DictView):
        return _len(t, value.table)
    if isinstance(value, Complex):
        return _len(t, value.real)
    if isinstance(value, Range):
        return number(range_length(t, value))
    if isinstance(value, Array) and value.shape:
        return number(value.shape[0])
    if arrays.is_numeric(value):
        t.fail(TypeError("len() of unsized object"))
    found = operators.special_method(t, value, "len")
    return t.call(found) if found else call_opaque(t, len, (value,), {})


@intrinsic(range, numba.prange)
def _range(t: Trace, *bounds: Value) -> Value:
    if is_static(bounds):
        with t.as_program():
            return range(*bounds)
    given = [index_of(t, bound) for bound in bounds]
    return Range(*([0, *given] if len(given) == 1 else given), *[1] * (len(given) < 3))


@intrinsic(tuple)
def _tuple(t: Trace, iterable: Value = ()) -> Value:
    return tuple(iteration.listed(t, iterable))


@intrinsic(slice)
def _slice(t: Trace, *parts: Value) -> slice:
    return slice(*parts)


@intrinsic(zip)
def _zip(t: Trace, *iterables: Value, strict: Value = False) -> Sequence:
    parts = [iteration.sequence(t, iterable) for iterable in iterables]
    count, *others = [iteration.length(t, part) for part in parts] or [0]
    first = count
    for other in others:
        if strict:
            t.require(t.b.let("eq", count, other), ValueError("zip() arguments differ in length"))
        count = t.b.let("min", count, other)

    def item(i: Index) -> Value:
        return tuple(part.item(part.start + i) for part in parts)

    def ending(used_up: Operand) -> None:
        """Unless it is strict, `zip` only finds the end of the first of its shortest parts."""
        reached = t.b.let("and", used_up, t.b.let("eq", first, count))
        for part in parts if strict else parts[:1]:
            for end in part.endings:
                end(reached)

    checks = tuple(check for part in parts for check in part.checks)
    endings = (ending,) if any(part.endings for part in parts) else ()
    static = any(part.static for part in parts)
    return iteration.iterator(t, Sequence(0, count, item, static, checks=checks, endings=endings))


@intrinsic(enumerate)
def _enumerate(t: Trace, iterable: Value, start: Value = 0) -> Sequence:
    items, first = iteration.sequence(t, iterable), index_of(t, start)

    def item(i: Index) -> Value:
        return number(i - items.start + first), items.item(i)

    return iteration.iterator(t, replace(items, item=item))


@intrinsic(reversed)
def _reversed(t: Trace, iterable: Value) -> Sequence:
    items = iteration.sequence(t, iterable)
    backward = Sequence(
        0, items.stop - items.start, lambda i: items.item(items.stop - 1 - i), items.static
    )
    return iteration.iterator(t, backward)


@implements(map)
def _map(function: Any, *iterables: Any) -> Any:
    return (function(*items) for items in zip(*iterables))  # noqa: B905


@implements(filter)
def _filter(function: Any, iterable: Any) -> Any:
    return (item for item in iterable if (item if function is None else function(item)))


@implements(sum)
def _sum(iterable: Any, /, start: Any = 0) -> Any:
    for item in iterable:
        start = start + item
    return start


@implements(any)
def _any(iterable: Any) -> bool:
    found = False
    for item in partly(iterable):
        found |= bool(item)
    return found


@implements(all)
def _all(iterable: Any) -> bool:
    return not any(not item for item in iterable)


@compile_time
def _either(t: Trace, test: Value, yes: Value, no: Value) -> Value:
    if is_number(yes) and is_number(no):
        return select(t, truth(t, test), yes, no)
    return choose(t, t.site("either"), truth(t, test), lambda: yes, lambda: no)


def _extreme(beats: Any, args: Any, key: Any, default: Any) -> Any:
    """The first of the best items, as in Python."""
    items = list(args[0] if len(args) == 1 else args)
    if not items:
        if default is _NOTHING:
            raise ValueError("the iterable is empty")
        return default
    best = items[0]
    score = best if key is None else key(best)
    for position in range(1, len(items)):
        rival = items[position] if key is None else key(items[position])
        wins = beats(rival, score)
        best = _either(wins, items[position], best)
        score = best if key is None else _either(wins, rival, score)
    return best


@implements(max)
def _max(*args: Any, key: Any = None, default: Any = _NOTHING) -> Any:
    return _extreme(operator.gt, args, key, default)


@implements(min)
def _min(*args: Any, key: Any = None, default: Any = _NOTHING) -> Any:
    return _extreme(operator.lt, args, key, default)


def _single(t: Trace, value: Value) -> Value:
    if isinstance(value, Array) and value.shape:
        t.fail(TypeError("only 0-dimensional arrays can be converted to Python scalars"))
    return arrays.read(t, value)


@intrinsic(float)
def _float(t: Trace, value: Value = 0.0) -> Value:
    if not arrays.is_numeric(value):
        return call_opaque(t, float, (value,), {})
    return number(operand_of(t, _single(t, value), F64))


@intrinsic(int)
def _int(t: Trace, value: Value = 0) -> Value:
    if is_static(value) or not arrays.is_numeric(value):
        return call_opaque(t, int, (value,), {})
    value, b = _single(t, value), t.b
    if number_dtype(value).kind == "f":
        size = b.let("abs", operand_of(t, value, F64))
        t.require(b.let("eq", size, size), ValueError("cannot convert float NaN to integer"))
        t.require(
            b.let("lt", size, 2.0**62), OverflowError("this float is too large for an integer")
        )
    return number(operand_of(t, value, INT))


@intrinsic(bool)
def _bool(t: Trace, value: Value = False) -> Value:
    return number(truth(t, value))


@intrinsic(str)
def _str(t: Trace, value: Value = "") -> Value:
    return call_opaque(t, str, (value,), {}) if is_static(value) else Text(str, (value,))


@intrinsic(format)
def _format(t: Trace, value: Value, spec: Value = "") -> Value:
    if is_static((value, spec)):
        return call_opaque(t, format, (value, spec), {})
    return Text(format, (value, spec))


@implements(divmod)
def _divmod(x: Any, y: Any) -> Any:
    return x // y, x % y


@intrinsic(type)
def _type(t: Trace, value: Value) -> type:
    return python_type(value)


@intrinsic(isinstance)
def _isinstance(t: Trace, value: Value, kinds: Value) -> bool:
    with t.as_program():
        return issubclass(python_type(value), kinds)


@intrinsic(callable)
def _callable(t: Trace, value: Value) -> bool:
    if isinstance(value, Instance):
        return any("__call__" in vars(base) for base in value.kind.__mro__)
    return isinstance(value, (Function, Partial, Method, Native)) or callable(value)
