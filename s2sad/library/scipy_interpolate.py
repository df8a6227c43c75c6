"""`scipy.interpolate`: piecewise polynomials, made beforehand or from differentiated values."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.interpolate import (
    Akima1DInterpolator,
    CubicHermiteSpline,
    CubicSpline,
    PchipInterpolator,
    PPoly,
    interp1d,
)

from s2sad.frontend.registry import method
from s2sad.frontend.scalars import operand_of
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Value
from s2sad.library.axes import axis_index, lying_along, peek
from s2sad.library.basis import compile_time, refuse, static, tabulate
from s2sad.library.instances import constructs, made


def _samples(x: Any, y: Any, axis: Any) -> tuple[Any, Any, int]:
    """The knots, the values with the knots' axis first, and that axis."""
    axis = axis_index(axis, np.ndim(y))
    x, y = np.asarray(x, float), np.moveaxis(np.asarray(y, float), axis, 0)
    if x.ndim != 1 or len(x) != len(y) or len(x) < 2:
        raise ValueError("`x` must be 1-D, as long as `y` along `axis`, with at least 2 elements")
    return x, y, axis


def _widths(x: Any, y: Any) -> Any:
    if not np.all(np.diff(x) > 0):
        raise ValueError("`x` must be strictly increasing sequence.")
    return lying_along(np.diff(x), 0, y.ndim)


def _hermite(x: Any, y: Any, slopes: Any) -> Any:
    """The coefficients of the cubics with these values and slopes, highest power first."""
    h = _widths(x, y)
    secants = np.diff(y, axis=0) / h
    excess = (slopes[:-1] + slopes[1:] - 2 * secants) / h
    return np.stack((excess / h, (secants - slopes[:-1]) / h - excess, slopes[:-1], y[:-1]))


def _spline_slopes(x: Any, y: Any, ends: Any) -> Any:
    """Continuity of the second derivative is a tridiagonal system, solved by elimination."""
    n, h = len(x), np.diff(x)
    secants = np.diff(y, axis=0) / _widths(x, y)
    below, diagonal, above, s = np.zeros(n), np.ones(n), np.zeros(n), np.zeros(y.shape)
    below[1:-1], diagonal[1:-1], above[1:-1] = h[1:], 2 * (h[:-1] + h[1:]), h[:-1]
    widths = lying_along(h, 0, y.ndim)
    s[1:-1] = 3 * (widths[1:] * secants[:-1] + widths[:-1] * secants[1:])
    diagonal[0], above[0], s[0] = _end_row(ends[0], h, secants, -1)
    diagonal[-1], below[-1], s[-1] = _end_row(ends[1], h[::-1], secants[::-1], 1)
    if n == 3 and ends[0] == ends[1] == "not-a-knot":  # one condition twice: take the parabola
        diagonal[0], above[0], s[0] = 1, 1, 2 * secants[0]
    for i in range(1, n):
        factor = below[i] / diagonal[i - 1]
        diagonal[i] -= factor * above[i - 1]
        s[i] -= factor * s[i - 1]
    s[-1] /= diagonal[-1]
    for i in range(n - 2, -1, -1):
        s[i] = (s[i] - above[i] * s[i + 1]) / diagonal[i]
    return s


def _end_row(end: Any, h: Any, secants: Any, outward: int) -> tuple[Any, Any, Any]:
    """The factors of the slope at one end and of its neighbour, and what they sum to."""
    if end == "not-a-knot":
        if len(h) == 1:
            return 1.0, 0.0, secants[0]
        span = h[0] + h[1]
        return h[1], span, ((h[0] + 2 * span) * h[1] * secants[0] + h[0] ** 2 * secants[1]) / span
    if isinstance(end, str) and end not in ("clamped", "natural"):
        refuse(f"bc_type={end!r} is not supported", "Use 'not-a-knot', 'natural' or 'clamped'.")
    order, value = {"clamped": (1, 0.0), "natural": (2, 0.0)}[end] if isinstance(end, str) else end
    if static(order, "the order of an end condition") == 1:
        return 1.0, 0.0, value
    if order != 2:
        raise ValueError("The specified derivative order must be 1 or 2.")
    return 2.0, 1.0, 3 * secants[0] + outward * h[0] * np.asarray(value) / 2


def _piecewise(kind: type, x: Any, c: Any, axis: int, extrapolate: Any) -> Any:
    return made(kind, x=x, c=c, axis=axis, extrapolate=extrapolate is None or extrapolate)


@constructs(CubicSpline)
def _cubic_spline(
    x: Any, y: Any, axis: Any = 0, bc_type: Any = "not-a-knot", extrapolate: Any = None
) -> Any:
    x, y, axis = _samples(x, y, axis)
    slopes = _spline_slopes(x, y, (bc_type, bc_type) if isinstance(bc_type, str) else bc_type)
    return _piecewise(CubicSpline, x, _hermite(x, y, slopes), axis, extrapolate)


@constructs(CubicHermiteSpline)
def _hermite_spline(x: Any, y: Any, dydx: Any, axis: Any = 0, extrapolate: Any = None) -> Any:
    slopes, (x, y, axis) = _samples(x, dydx, axis)[1], _samples(x, y, axis)
    return _piecewise(CubicHermiteSpline, x, _hermite(x, y, slopes), axis, extrapolate)


def _derivative_coefficients(c: Any, nu: Any) -> Any:
    for _ in range(static(nu, "the order of a derivative")):
        powers = lying_along(np.arange(len(c) - 1, 0, -1), 0, c.ndim)
        c = c[:-1] * powers if len(c) > 1 else 0 * c
    return c


def _evaluated(knots: Any, c: Any, points: Any) -> Any:
    """Shaped as `points`, followed by the axes that `c` has after its first two."""
    pieces = np.asarray(np.clip(np.searchsorted(knots, points, "right") - 1, 0, len(knots) - 2))

    def value(*at: Any) -> Any:
        piece, rest = pieces[at[: points.ndim]], at[points.ndim :]
        offset, total = points[at[: points.ndim]] - peek(knots, piece), peek(c, 0, piece, *rest)
        for power in range(1, len(c)):
            total = total * offset + peek(c, power, piece, *rest)
        return total

    return tabulate(points.shape + c.shape[2:], value)


def _in_place_of_axis(values: Any, points: Any, axis: Any) -> Any:
    axis = static(axis, "an axis")
    return np.moveaxis(values, tuple(range(points.ndim)), tuple(range(axis, axis + points.ndim)))


@compile_time
def _require_ascending(t: Trace, holds: Value) -> None:
    t.require(
        operand_of(t, holds), t.refusal("the breakpoints descend", "Put them in ascending order.")
    )


def _call(spline: Any, x: Any, nu: Any = 0, extrapolate: Any = None) -> Any:
    knots, points = spline.x, np.asarray(x, float)
    extrapolate = spline.extrapolate if extrapolate is None else extrapolate
    if nu < 0:
        raise ValueError("Order of derivative cannot be negative")
    _require_ascending(knots[0] <= knots[-1])
    if extrapolate == "periodic":
        points = np.asarray(knots[0] + (points - knots[0]) % (knots[-1] - knots[0]))
    values = _evaluated(knots, _derivative_coefficients(spline.c, nu), points)
    if not extrapolate:
        outside = np.asarray((points < knots[0]) | (points > knots[-1]))
        values = np.where(
            outside.reshape(points.shape + (1,) * (spline.c.ndim - 2)), np.nan, values
        )
    return _in_place_of_axis(values, points, spline.axis)


def _derivative(spline: Any, nu: Any = 1) -> Any:
    if nu < 0:
        refuse("antiderivatives of splines are not supported", "Integrate the coefficients, `.c`.")
    c = _derivative_coefficients(spline.c, nu)
    return _piecewise(PPoly, spline.x, c, spline.axis, spline.extrapolate)


for _kind in (PPoly, CubicHermiteSpline, CubicSpline, PchipInterpolator, Akima1DInterpolator):
    method(_kind, "__call__", native=False)(_call)
    method(_kind, "derivative", native=False)(_derivative)


@constructs(interp1d)
def _interp1d(
    x: Any,
    y: Any,
    kind: Any = "linear",
    axis: Any = -1,
    *,
    bounds_error: Any = None,
    fill_value: Any = np.nan,
    assume_sorted: Any = False,
) -> Any:
    if kind not in ("linear", "cubic"):
        refuse(f"interp1d(kind={kind!r}) is not supported", "Use 'linear' or 'cubic'.")
    x, y, axis = _samples(x, y, axis)
    if not assume_sorted:
        order = np.argsort(x)
        x, y = x[order], y[order]
    raises = not isinstance(fill_value, str) if bounds_error is None else bounds_error
    y = np.moveaxis(y, 0, axis)
    return made(
        interp1d, x=x, y=y, axis=axis, _kind=kind, bounds_error=raises, fill_value=fill_value
    )


@method(interp1d, "__call__", native=False)
def _call_interp1d(table: Any, x: Any) -> Any:
    (knots, y, axis), points = _samples(table.x, table.y, table.axis), np.asarray(x, float)
    if table._kind == "linear":
        c = np.stack((np.diff(y, axis=0) / lying_along(np.diff(knots), 0, y.ndim), y[:-1]))
    elif table._kind == "cubic" or (table._kind == "spline" and static(table._spline.k, "k") == 3):
        c = _hermite(knots, y, _spline_slopes(knots, y, ("not-a-knot", "not-a-knot")))
    else:
        refuse("this kind of interp1d is not supported", "Use 'linear' or 'cubic'.")
    values, fill = _evaluated(knots, c, points), table.fill_value
    if not isinstance(fill, str):
        lifted = points.reshape(points.shape + (1,) * (y.ndim - 1))
        if table.bounds_error and np.any((points < knots[0]) | (points > knots[-1])):
            raise ValueError("A value in x_new is outside of the interpolation range.")
        before, after = fill if isinstance(fill, tuple) else (fill, fill)
        values = np.where(lifted < knots[0], before, np.where(lifted > knots[-1], after, values))
    return _in_place_of_axis(values, points, axis)
