"""Polynomials and series of orthogonal polynomials."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.polynomial import chebyshev, hermite, hermite_e, laguerre, legendre, polynomial

from s2sad.frontend.registry import implements, method
from s2sad.library.basis import elementwise, static
from s2sad.library.instances import constructs, made


@implements(np.polyval)
def _polyval(p: Any, x: Any) -> Any:
    p, x = np.asarray(p), np.asarray(x)

    def horner(point: Any) -> Any:
        y = np.zeros(np.broadcast_shapes(point.shape, p.shape[1:]), np.result_type(p, x))[()]
        for coefficient in p:
            y = y * point + coefficient
        return y

    # Point by point, the backward pass keeps no array for each coefficient.
    return elementwise(horner, x) if p.ndim == 1 else horner(x)


@constructs(np.poly1d)
def _poly1d(c_or_r: Any) -> Any:
    return made(np.poly1d, coeffs=np.atleast_1d(c_or_r))


@method(np.poly1d, "__call__", native=False)
def _call_poly1d(p: Any, x: Any) -> Any:
    return np.polyval(p.coeffs, x)


def _define_class(kind: Any, evaluate: Any) -> None:
    usual = tuple(kind.domain.tolist())

    @constructs(kind)
    def construct(coef: Any, domain: Any = usual, window: Any = usual) -> Any:
        domain, window = np.array(domain, float), np.array(window, float)
        return made(kind, coef=np.atleast_1d(coef) * 1.0, domain=domain, window=window)

    @method(kind, "__call__", native=False)
    def call(series: Any, x: Any) -> Any:
        (a, b), (c, d) = series.domain, series.window
        return evaluate((b * c - a * d) / (b - a) + (d - c) / (b - a) * np.asarray(x), series.coef)


_define_class(np.polynomial.Polynomial, np.polynomial.polynomial.polyval)
_define_class(np.polynomial.Chebyshev, np.polynomial.chebyshev.chebval)
_define_class(np.polynomial.Legendre, np.polynomial.legendre.legval)


def _order(m: Any) -> Any:
    if m < 0:
        raise ValueError("the order must not be negative")
    return static(int(m), "the order")


@implements(np.polyder)
def _polyder(p: Any, m: Any = 1) -> Any:
    p, m = np.asarray(p), _order(m)
    return np.polyder(p[:-1] * np.arange(len(p) - 1, 0, -1), m - 1) if m else p


@implements(np.polyint)
def _polyint(p: Any, m: Any = 1, k: Any = None) -> Any:
    p, m = np.asarray(p), _order(m)
    if m == 0:
        return p
    constants = np.atleast_1d(0.0 if k is None else k)
    constants = np.broadcast_to(constants[:m], m)
    return np.polyint(np.append(p / np.arange(len(p), 0, -1), constants[0]), m - 1, constants[1:])


def _aligned(a1: Any, a2: Any) -> Any:
    a1, a2 = np.atleast_1d(a1), np.atleast_1d(a2)
    length = max(len(a1), len(a2))
    return np.pad(a1, (length - len(a1), 0)), np.pad(a2, (length - len(a2), 0))


@implements(np.polyadd)
def _polyadd(a1: Any, a2: Any) -> Any:
    return np.add(*_aligned(a1, a2))


@implements(np.polysub)
def _polysub(a1: Any, a2: Any) -> Any:
    return np.subtract(*_aligned(a1, a2))


@implements(np.vander)
def _vander(x: Any, N: Any = None, increasing: Any = False) -> Any:
    x = np.asarray(x)
    if x.ndim != 1:
        raise ValueError("x must be a one-dimensional array or sequence.")
    factors = np.where(np.arange(len(x) if N is None else N) > 0, x[:, None], 1)
    powers = np.cumprod(factors, 1, np.promote_types(x.dtype, int))
    return powers if static(increasing, "increasing") else powers[:, ::-1]


def _define_series(evaluate: Any, tabulate: Any, recurrence: Any) -> None:
    """With `a, b = recurrence(k, x)`, the basis has `P[k + 1] = a * P[k] - b * P[k - 1]`."""

    @implements(evaluate)
    def clenshaw(x: Any, c: Any, tensor: Any = True) -> Any:
        c, x = np.atleast_1d(c), x if np.isscalar(x) else np.asarray(x)
        c = c.reshape(c.shape + (1,) * np.ndim(x)) if tensor and c.ndim > 1 else c
        shape, dtype = np.broadcast_shapes(np.shape(x), c.shape[1:]), np.result_type(c, x, 0.0)
        total = previous = np.zeros(shape, dtype)[()]
        for k in range(len(c) - 1, -1, -1):
            a, b = recurrence(k, x)[0], recurrence(k + 1, x)[1]
            total, previous = c[k] + a * total - b * previous, total
        return total

    @implements(tabulate)
    def basis(x: Any, deg: Any) -> Any:
        if deg < 0:
            raise ValueError("deg must be non-negative")
        x = np.atleast_1d(x)
        values = np.zeros((deg + 2, *x.shape), np.result_type(x, 0.0))
        values[1] = 1
        for k in range(deg):
            a, b = recurrence(k, x)
            values[k + 2] = a * values[k + 1] - b * values[k]
        return np.moveaxis(values[1:], 0, -1)


_define_series(polynomial.polyval, polynomial.polyvander, lambda k, x: (x, 0))
_define_series(chebyshev.chebval, chebyshev.chebvander, lambda k, x: ((1 + (k > 0)) * x, 1))
_define_series(hermite.hermval, hermite.hermvander, lambda k, x: (2 * x, 2 * k))
_define_series(hermite_e.hermeval, hermite_e.hermevander, lambda k, x: (x, k))
_define_series(
    legendre.legval, legendre.legvander, lambda k, x: ((2 * k + 1) / (k + 1) * x, k / (k + 1))
)
_define_series(
    laguerre.lagval, laguerre.lagvander, lambda k, x: ((2 * k + 1 - x) / (k + 1), k / (k + 1))
)
