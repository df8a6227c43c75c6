"""Python integers that may outgrow 64 bits, such as a factorial in the denominator of a series.

Such a product is first kept as a float. If anything but another product or floating-point
arithmetic uses it, the function is interpreted again with an integer that is checked instead.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

from s2sad.frontend.arrays import is_numeric
from s2sad.frontend.operators import operate
from s2sad.frontend.scalars import BITS, magnitude, operand_of
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import (
    Huge,
    Site,
    Value,
    is_complex,
    is_static,
    number_dtype,
    python_type,
)
from s2sad.ir.operands import F64

_ON_FLOATS = (float, math.sqrt, math.log, math.log2, math.log10)
_WIDENING = (operator.mul, operator.pow)


def takes_floats(function: Value) -> bool:
    return any(function is other for other in _ON_FLOATS)


def rounded(value: Value) -> Value:
    return value.rounded if isinstance(value, Huge) else value


def made(t: Trace, value: Value, sites: frozenset[Site]) -> Huge:
    refusal = t.refusal("this integer is too large even for a float", "Work with its logarithm.")
    t.require(t.b.let("isfinite", operand_of(t, value, F64)), refusal)
    return Huge(value, sites)


def _is_integer(value: Value) -> bool:
    return isinstance(value, Huge) or python_type(value) is int


def _is_floating(value: Value) -> bool:
    return is_complex(value) or (is_numeric(value) and number_dtype(value).kind == "f")


def _may_overflow(t: Trace, op: Callable[..., Any], left: Value, right: Value) -> bool:
    if op not in _WIDENING or is_static((left, right)):
        return False
    if any(is_static(value) and abs(value) >= 2**BITS for value in (left, right)):
        return True
    sizes = [magnitude(t, operand_of(t, value)) for value in (left, right)]
    if op is operator.mul:
        return sum(sizes) > BITS
    return sizes[0] * right > BITS if is_static(right) else sizes[0] > 0


def arithmetic(t: Trace, site: Site | None, op: Callable[..., Any], *values: Value) -> Value:
    """A binary operator. With no site, it starts no huge integer."""
    sites = frozenset(site for value in values if isinstance(value, Huge) for site in value.sites)
    integers = all(map(_is_integer, values))
    if not sites and integers and site is not None and site not in t.hints.exact_integers:
        sites = frozenset([site] if _may_overflow(t, op, *values) else [])
    if not sites:
        return operate(t, op, *values)
    left, right = map(rounded, values)
    if integers and op in _WIDENING and not (op is operator.pow and isinstance(values[1], Huge)):
        return made(t, operate(t, op, t.call(float, left), right), sites)
    if not (integers and op is operator.truediv) and not any(map(_is_floating, values)):
        t.keep_exact(sites)
    return operate(t, op, left, right)
