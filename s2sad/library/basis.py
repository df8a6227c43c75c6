"""What plain definitions can use besides NumPy. These names only have meaning while compiling."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from s2sad.frontend import arrays, callbacks, iteration, views
from s2sad.frontend.layouts import Grid
from s2sad.frontend.scalars import operand_of, result_type
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Native, Sequence, Value, is_static, number
from s2sad.ir.operands import F32, F64


def compile_time(function: Callable[..., Value]) -> Any:
    """Makes `function(trace, ...)` callable from plain definitions, without the trace."""
    return Native(function)


@compile_time
def tabulate(t: Trace, shape: Value, element: Value) -> Array:
    """The array of `element(i, j, ...)`, where `element` has no effects."""
    extents = views.shape_from(t, shape)
    return arrays.tabulate(t, extents, lambda index: t.call(element, *map(number, index)))


@compile_time
def elementwise(t: Trace, function: Value, *operands: Value) -> Value:
    """A function of numbers, applied over broadcast arrays."""
    values = (views.as_operand(t, operand) for operand in operands)
    return arrays.elementwise(t, lambda *items: t.call(function, *items), *values)


@compile_time
def operation(t: Trace, op: str, *operands: Value) -> Value:
    """An operation of the IR, elementwise, in the operands' common type."""
    values = [views.as_operand(t, operand) for operand in operands]
    dtype = result_type(*values)

    def element(*items: Value) -> Value:
        return number(t.b.let(op, *(operand_of(t, item, dtype) for item in items)), weak=False)

    return arrays.elementwise(t, element, *values)


@compile_time
def floating(t: Trace, *operands: Value) -> Any:
    """The dtype in which NumPy would do floating-point work on these operands."""
    dtype = result_type(*(views.as_operand(t, operand) for operand in operands))
    return F32 if dtype == F32 else F64


@compile_time
def static(t: Trace, value: Value, what: str) -> Any:
    """The value as a constant. The code is specialised for it."""
    return t.static(value, what)


@compile_time
def is_known(t: Trace, value: Value) -> bool:
    """Whether the value is a constant already, such as a short extent."""
    return is_static(value)


@compile_time
def by_python(t: Trace, function: Value, like: Array, *args: Value) -> Value:
    """Calls back into Python for an array such as `like`. No derivative may pass through."""
    call = callbacks.parcel_of_call(t, function, args, {})
    return callbacks.call_back(t, function.__name__, call, Grid(like.dtype, like.shape, True))


@compile_time
def partly(t: Trace, iterable: Value) -> Value:
    """The same items, for a definition that takes them all where Python might not."""
    if not isinstance(iterable, Sequence):
        return iterable
    return replace(iteration.sequence(t, iterable), endings=())


@compile_time
def refuse(t: Trace, reason: str, way_out: str) -> None:
    t.refuse(reason, way_out)


@compile_time
def require_factorised(t: Trace, succeeded: Value, message: str) -> None:
    """Raises LinAlgError in a way that `try` can catch. What follows must be safe on failure."""
    error, holds = np.linalg.LinAlgError(message), operand_of(t, succeeded)
    for caught, failed in reversed(t.handlers):
        if isinstance(error, caught):
            before = operand_of(t, t.memory.read(failed))
            t.memory.write(failed, number(t.b.let("or", before, t.b.let("not", holds))))
            return
    t.require(holds, error)
