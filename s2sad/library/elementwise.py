"""Elementwise functions that are not single operations of the IR."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend import arrays, views
from s2sad.frontend.operators import truth
from s2sad.frontend.registry import implements, implements_ufunc, intrinsic, method
from s2sad.frontend.scalars import operand_of, result_type
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Value, number


@intrinsic(np.where)
def _where(t: Trace, condition: Value, x: Value, y: Value, /) -> Value:
    values = [views.as_operand(t, value) for value in (condition, x, y)]
    dtype = result_type(*values[1:])

    def element(test: Value, yes: Value, no: Value) -> Value:
        chosen = t.b.let(
            "select", truth(t, test), operand_of(t, yes, dtype), operand_of(t, no, dtype)
        )
        return number(chosen, weak=False)

    return arrays.elementwise(t, element, *values)


@implements_ufunc(np.positive, np.conjugate)
def _same(x: Any) -> Any:
    return x


@implements_ufunc(np.logical_and)
def _logical_and(x: Any, y: Any) -> Any:
    return bool(x) & bool(y)


@implements_ufunc(np.logical_or)
def _logical_or(x: Any, y: Any) -> Any:
    return bool(x) | bool(y)


@implements(np.round, np.around)
@method(np.ndarray, "round", native=False)
def _round(a: Any, decimals: Any = 0) -> Any:
    if np.asarray(a).dtype.kind != "f" and decimals >= 0:
        return +np.asarray(a)
    scale = 10.0 ** abs(decimals)
    return (
        np.rint(np.multiply(a, scale)) / scale
        if decimals >= 0
        else np.rint(np.divide(a, scale)) * scale
    )
