"""Elementwise functions that are not single operations of the IR."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from s2sad.frontend import arrays, views
from s2sad.frontend.operators import truth
from s2sad.frontend.registry import implements, implements_ufunc, intrinsic, method
from s2sad.frontend.scalars import operand_of, result_type
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Value, number
from s2sad.library.axes import into
from s2sad.library.basis import floating, operation, static

_LOG_2 = math.log(2)


@intrinsic(np.where)
def _where(t: Trace, condition: Value, x: Value = None, y: Value = None, /) -> Value:
    if x is None and y is None:
        return t.call(np.nonzero, condition)
    if x is None or y is None:
        t.fail(ValueError("either both or neither of x and y should be given"))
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


@implements_ufunc(np.logical_xor)
def _logical_xor(x: Any, y: Any) -> Any:
    return bool(x) ^ bool(y)


@implements_ufunc(np.logical_not)
def _logical_not(x: Any) -> Any:
    return not x


@implements_ufunc(np.deg2rad, np.radians)
def _deg2rad(x: Any) -> Any:
    return x * (np.pi / 180)


@implements_ufunc(np.rad2deg, np.degrees)
def _rad2deg(x: Any) -> Any:
    return x * (180 / np.pi)


@implements_ufunc(np.reciprocal)
def _reciprocal(x: Any) -> Any:
    return 1 / x


@implements_ufunc(np.float_power)
def _float_power(x: Any, y: Any) -> Any:
    return x**y


@implements_ufunc(np.logaddexp2)
def _logaddexp2(x: Any, y: Any) -> Any:
    return np.logaddexp(x * _LOG_2, y * _LOG_2) / _LOG_2


@implements_ufunc(np.fmax)
def _fmax(x: Any, y: Any) -> Any:
    return np.where(np.isnan(y), x, np.where(np.isnan(x), y, np.maximum(x, y)))


@implements_ufunc(np.fmin)
def _fmin(x: Any, y: Any) -> Any:
    return np.where(np.isnan(y), x, np.where(np.isnan(x), y, np.minimum(x, y)))


@implements_ufunc(np.heaviside)
def _heaviside(x: Any, at_zero: Any) -> Any:
    return np.where(x == 0, at_zero, np.maximum(np.sign(x), 0))


@implements_ufunc(np.gcd)
def _gcd(x: Any, y: Any) -> Any:
    while y != 0:
        x, y = y, x % y
    return abs(x)


@implements_ufunc(np.lcm)
def _lcm(x: Any, y: Any) -> Any:
    return abs(x) // np.maximum(np.gcd(x, y), 1) * abs(y)


@implements_ufunc(np.bitwise_count)
def _bitwise_count(x: Any) -> Any:
    count, x = 0, abs(x)
    while x != 0:
        count, x = count + 1, x & (x - 1)
    return count


@implements(np.divmod)
def _divmod(x: Any, y: Any, /) -> Any:
    return np.floor_divide(x, y), np.remainder(x, y)


@implements(np.modf)
def _modf(x: Any, /) -> Any:
    whole = np.trunc(np.asarray(x, floating(x)))
    return np.where(np.isinf(x), 0, x - whole), whole


@implements_ufunc(np.ldexp)
def _ldexp(x: Any, exponent: Any) -> Any:
    # In three steps, because the power of two may be out of range where the product is not.
    exponent = np.clip(np.float64(exponent), -3000, 3000)
    third = np.trunc(exponent / 3)
    return x * np.exp2(third) * np.exp2(third) * np.exp2(exponent - 2 * third)


@implements(np.frexp)
def _frexp(x: Any, /) -> Any:
    size, is_regular = np.abs(np.asarray(x, float)), np.isfinite(x) & np.not_equal(x, 0)
    rough = np.where(is_regular, np.floor(np.log2(size)) + 1, 0).astype(np.int32)
    scaled = np.ldexp(size, -rough)  # the logarithm can be rounded across a power of two
    exponent = rough + (is_regular & (scaled >= 1)) - (is_regular & (scaled < 0.5))
    return np.ldexp(np.asarray(x, floating(x)), -exponent), exponent


def _gap(x: Any, towards_zero: Any) -> Any:
    """The distance from a finite number to its neighbour, which has no slope."""
    limits = np.finfo(x.dtype)
    fraction, exponent = np.frexp(operation("detach", x))
    exponent = exponent - (int(limits.nmant) + 1) - (towards_zero & (abs(fraction) == 0.5))
    return np.maximum(np.ldexp(x.dtype.type(x != 0), exponent), limits.smallest_subnormal)


@implements_ufunc(np.spacing)
def _spacing(x: Any) -> Any:
    return np.where(np.isfinite(x), np.where(x < 0, -1, 1) * _gap(x, False), np.nan)


@implements_ufunc(np.nextafter)
def _nextafter(x: Any, y: Any) -> Any:
    moved = x + np.sign(y - x) * _gap(x, (y < x) == (x > 0))
    return np.where(x == y, x, np.where(np.isinf(x), np.sign(x - y) * np.finfo(x.dtype).max, moved))


@implements(np.round, np.around)
@method(np.ndarray, "round", native=False)
def _round(a: Any, decimals: Any = 0, out: Any = None) -> Any:
    a, decimals = np.asarray(a), static(decimals, "the number of decimals")
    if a.dtype.kind != "f" and decimals >= 0:
        return into(out, a.copy()[()])
    scale = 10.0 ** abs(decimals)
    rounded = np.rint(a * scale) / scale if decimals >= 0 else np.rint(a / scale) * scale
    return into(out, rounded.astype(a.dtype, copy=False))


@implements(np.fix)
def _fix(x: Any, out: Any = None) -> Any:
    return np.trunc(x, out=out)


@implements(np.clip)
def _clip(
    a: Any,
    a_min: Any = None,
    a_max: Any = None,
    out: Any = None,
    *,
    min: Any = None,
    max: Any = None,
) -> Any:
    low, high = a_min if min is None else min, a_max if max is None else max
    raised = np.positive(a) if low is None else np.maximum(a, low)
    return into(out, raised if high is None else np.minimum(raised, high))


@method(np.ndarray, "clip", native=False)
def _clip_method(a: Any, min: Any = None, max: Any = None, out: Any = None) -> Any:
    return np.clip(a, min, max, out)


@implements(np.nan_to_num)
def _nan_to_num(
    x: Any, copy: Any = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    x = np.asarray(x)
    result = x.copy()[()]
    if x.dtype.kind == "f":
        limits = np.finfo(x.dtype)
        result = np.where(x == np.inf, limits.max if posinf is None else posinf, result)
        result = np.where(x == -np.inf, limits.min if neginf is None else neginf, result)
        result = np.where(np.isnan(x), nan, result).astype(x.dtype, copy=False)
    return into(None if copy else x, result)


@implements(np.isposinf)
def _isposinf(x: Any) -> Any:
    return np.equal(x, np.inf)


@implements(np.isneginf)
def _isneginf(x: Any) -> Any:
    return np.equal(x, -np.inf)


@implements(np.isclose)
def _isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: Any = False) -> Any:
    b = np.asarray(b, floating(a, b))
    is_near = (np.abs(a - b) <= atol + rtol * np.abs(b)) & np.isfinite(b) | (a == b)
    return is_near | np.isnan(a) & np.isnan(b) if equal_nan else is_near


@implements(np.allclose)
def _allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: Any = False) -> bool:
    return bool(np.all(np.isclose(a, b, rtol, atol, equal_nan)))


@implements(np.array_equal)
def _array_equal(a1: Any, a2: Any, equal_nan: Any = False) -> bool:
    if np.shape(a1) != np.shape(a2):
        return False
    return bool(np.all(np.equal(a1, a2) | np.isnan(a1) & np.isnan(a2) & bool(equal_nan)))


@implements(np.array_equiv)
def _array_equiv(a1: Any, a2: Any) -> bool:
    for first, second in zip(np.shape(a1)[::-1], np.shape(a2)[::-1]):  # noqa: B905
        if first != second and first != 1 and second != 1:
            return False
    return bool(np.all(np.equal(a1, a2)))


@implements(np.sinc)
def _sinc(x: Any) -> Any:
    angle = np.pi * np.asarray(x)
    # Near zero the derivatives of the quotient cancel, and those of its series do not.
    series, square = 1.0, angle * angle
    for k in (10, 8, 6, 4, 2):
        series = 1.0 - series * square / (k * (k + 1))
    return np.where(square < 0.01, series, np.sin(angle) / angle)
