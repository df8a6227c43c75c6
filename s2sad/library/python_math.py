"""The `math` module. Domain errors give NaN or an infinity, as with NumPy scalars."""

from __future__ import annotations

import math
import statistics
from typing import Any

import numpy as np

from s2sad.frontend import huge
from s2sad.frontend.opaque import call_opaque
from s2sad.frontend.registry import implements, intrinsic
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Value, is_static
from s2sad.library.basis import compile_time, operation

_OPERATIONS = {
    **{name: name for name in "exp exp2 expm1 log2 log10 log1p sqrt cbrt erf erfc".split()},
    **{name: name for name in "sin cos tan sinh cosh tanh copysign fmod".split()},
    **{f"a{name}": f"arc{name}" for name in "sin cos tan tan2 sinh cosh tanh".split()},
    "fabs": "abs",
    "lgamma": "gammaln",
}


def _detached(x: Any) -> Any:
    return float(operation("detach", x)) if isinstance(x, float) else x


def _define(function: Any, op: str) -> None:
    @implements(function)
    def definition(*args: Any) -> float:
        return float(operation(op, *[float(x) for x in args]))


for _name, _op in _OPERATIONS.items():
    _define(getattr(math, _name), _op)


@implements(math.log)
def _log(x: Any, base: Any = None) -> float:
    return float(np.log(float(x)) if base is None else np.log(float(x)) / np.log(float(base)))


@implements(math.pow)
def _pow(x: Any, y: Any) -> float:
    return float(np.power(float(x), float(y)))


def _define_by_ufunc(function: Any, ufunc: Any, kind: type) -> None:
    @implements(function)
    def definition(x: Any) -> Any:
        return kind(ufunc(x if kind is int else float(x)))


for _names, _kind in (
    ("floor ceil trunc", int),
    ("isnan isinf isfinite", bool),
    ("degrees radians", float),
):
    for _name in _names.split():
        _define_by_ufunc(getattr(math, _name), getattr(np, _name), _kind)


@implements(round)
def _round(number: Any, ndigits: Any = None) -> Any:
    if ndigits is None:
        return int(number if isinstance(number, (int, np.integer)) else np.rint(number))
    if isinstance(number, (np.generic, np.ndarray)):
        return np.round(number, ndigits)
    return type(number)(_as_python(round, _detached(number), ndigits))


@compile_time
def _as_python(t: Trace, function: Value, *args: Value) -> Value:
    """Python rounds the exact decimal expansion, which scaling by a power of ten does not."""
    return call_opaque(t, function, args, {})


@implements(math.hypot)
def _hypot(*coordinates: Any) -> float:
    length = float(coordinates[0]) if len(coordinates) > 1 else 0.0
    for x in coordinates[len(coordinates) > 1 :]:
        length = float(np.hypot(length, float(x)))
    return length


@implements(math.dist)
def _dist(p: Any, q: Any) -> float:
    return math.hypot(*[a - b for a, b in zip(p, q, strict=True)])


@implements(math.fsum)
def _fsum(iterable: Any) -> float:
    """Neumaier's sum, which is as good as one made in twice the precision."""
    total, lost = 0.0, 0.0
    for item in iterable:
        x = float(item)
        new = total + x
        a, b, rounded = _detached(total), _detached(x), _detached(new)
        lost += (a - rounded) + b if abs(a) >= abs(b) else (b - rounded) + a
        total = new
    return total + lost if math.isfinite(total) else total


@implements(math.prod)
def _prod(iterable: Any, *, start: Any = 1) -> Any:
    for item in iterable:
        start = start * item
    return start


@implements(statistics.fmean, statistics.mean)
def _mean(data: Any) -> float:
    items = list(data)
    if not items:
        raise statistics.StatisticsError("mean requires at least one data point")
    return math.fsum(items) / len(items)


@implements(math.isclose)
def _isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> bool:
    near = abs(a - b) <= max(rel_tol * max(abs(a), abs(b)), abs_tol)
    return bool((a == b) | (near & math.isfinite(a) & math.isfinite(b)))


@implements(math.modf)
def _modf(x: Any) -> tuple[float, float]:
    whole = float(np.trunc(float(x)))
    return float(x) - whole, whole


@implements(math.ldexp)
def _ldexp(x: Any, i: Any) -> float:
    return float(float(x) * 2.0 ** (i // 2) * 2.0 ** (i - i // 2))


@implements(math.frexp)
def _frexp(x: Any) -> tuple[float, int]:
    exponent = _as_python(math.frexp, _detached(float(x)))[1]
    return _ldexp(x, -exponent), exponent


@implements(math.remainder)
def _remainder(x: Any, y: Any) -> float:
    rest = math.fmod(x, 2 * y)  # exact, and it keeps the parity of the quotient
    return rest - float(np.rint(rest / y) * y)


@implements(math.gamma)
def _gamma(x: Any) -> float:
    x = float(x)
    if x == math.floor(x) and 0 < x < len(_FACTORIALS):
        exact = float(_FACTORIALS[int(x) - 1])
        return exact * math.exp(math.lgamma(x) - _detached(math.lgamma(x)))
    return (-1.0 if x < 0 and math.floor(x) % 2 else 1.0) * math.exp(math.lgamma(x))


_FACTORIALS = np.array([float(math.factorial(n)) for n in range(171)])


def _rounded_factorial(n: Any) -> float:
    if n < 0:
        raise ValueError("factorial() not defined for negative values")
    return float(_FACTORIALS[n]) if n < len(_FACTORIALS) else math.inf


@intrinsic(math.factorial)
def _factorial(t: Trace, n: Value) -> Value:
    site = t.site("factorial")
    if is_static(n) or site in t.hints.exact_integers:
        return call_opaque(t, math.factorial, (n,), {})
    return huge.made(t, t.call(_rounded_factorial, n), frozenset([site]))
