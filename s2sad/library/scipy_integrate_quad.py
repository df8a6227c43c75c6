"""`quad`: SciPy's value, with the derivatives of an adaptive Clenshaw-Curtis sum."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import integrate

from s2sad.frontend.registry import implements
from s2sad.library.delegation import (
    as_arguments,
    implements_solver,
    refuse_options,
    solved,
    with_derivatives,
)

_TOLERANCE = 1e-13  # for each panel, as a part of the whole
_WIDEST, _NARROWEST = 2.0**-3, 2.0**-27  # a kink is resolved well before the latter; a jump is not
_EDGE = 1e-3  # this near an end, rounding of the points can look like a jump


def _rule(points: Any) -> Any:
    """The weights on [0, 1] that are exact for polynomials."""
    moments = [0 if k % 2 else 1 / (1 - k * k) for k in range(len(points))]
    return np.linalg.solve(
        np.polynomial.chebyshev.chebvander(2 * points - 1, len(points) - 1).T, moments
    )


# The points include both ends, so that no jump hides between two panels.
_POINTS = (1 - np.cos(np.linspace(0, np.pi, 33))) / 2
_WEIGHTS = _rule(_POINTS)
_ERROR_WEIGHTS = _WEIGHTS - np.insert(_rule(_POINTS[::2]), range(1, 17), 0)


def _point(u: Any, a: Any, b: Any) -> Any:
    """The point between `a < b` for `u` in [0, 1], and its slope. Points crowd at the ends."""
    s, rest = u**3 * (10 - 15 * u + 6 * u * u), (1 - u) ** 3 * (1 + 3 * u + 6 * u * u)
    slope = 30 * (u * (1 - u)) ** 2
    if np.isinf(a) and np.isinf(b):
        return s / rest - rest / s, slope * (1 / rest**2 + 1 / s**2)
    if np.isinf(b):
        return a + s / rest, slope / rest**2
    if np.isinf(a):
        return b - rest / s, slope / s**2
    return a + (b - a) * s if u < 0.5 else b - (b - a) * rest, (b - a) * slope


def _integral(function: Any, a: Any, b: Any, size: Any) -> Any:
    total, left, width, reached = 0.0, 0.0, _WIDEST, 0.0
    while left < 1:
        panel, error, magnitude = 0.0, 0.0, 0.0
        for k in range(len(_POINTS)):
            u = left + width * _POINTS[k]
            if 0 < u < 1:
                x, slope = _point(u, a, b)
                if a < x < b or a == b:
                    term = width * slope * np.sum(function(x))
                    if np.isfinite(term):  # as in a tail that overflows; the caller checks the sum
                        panel, error = panel + _WEIGHTS[k] * term, error + _ERROR_WEIGHTS[k] * term
                        magnitude += _WEIGHTS[k] * abs(term)
        is_resolved = abs(error) <= _TOLERANCE * max(size, reached + magnitude)
        if is_resolved or width <= _NARROWEST:
            if not is_resolved and _EDGE < left < 1 - _EDGE:
                raise RuntimeError("quad: the integrand jumps or is singular; split it there")
            total, reached, left = total + panel, reached + magnitude, left + width
            width = min(2 * width, _WIDEST, 1 - left)
        else:
            width /= 2
    return total, reached


@implements_solver(integrate.quad)
def _quad(solver: Any, func: Any, a: Any, b: Any, args: Any = (), **options: Any) -> Any:
    refuse_options(solver, options, ("full_output", "weight", "complex_func"))
    value, error = solved(np.zeros(2), np.array, solver, func, a, b, args, **options)
    low, high, sign = (1.0 * a, 1.0 * b, 1.0) if a <= b else (1.0 * b, 1.0 * a, -1.0)
    total, magnitude = _integral(lambda x: func(x, *as_arguments(args)), low, high, abs(value))
    agrees = abs(sign * total - value) <= 10 * error + 1e-7 * magnitude
    return float(with_derivatives(value, sign * total, agrees)), float(error)


@implements(integrate.fixed_quad)
def _fixed_quad(func: Any, a: Any, b: Any, args: Any = (), n: Any = 5) -> Any:
    if np.isinf(a) or np.isinf(b):
        raise ValueError("Gaussian quadrature is only available for finite limits.")
    points, weights = np.polynomial.legendre.leggauss(n)
    return (b - a) / 2 * np.sum(weights * func(a + (b - a) * (points + 1) / 2, *args), -1), None
