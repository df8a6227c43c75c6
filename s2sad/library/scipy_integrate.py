"""The rules of `scipy.integrate` that work on samples."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import integrate

from s2sad.frontend.registry import implements


@implements(integrate.trapezoid)
def _trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: Any = -1) -> Any:
    return np.trapezoid(y, x, dx, axis)


def _along_last_axis(y: Any, x: Any, dx: Any, axis: Any) -> tuple[Any, Any]:
    """The samples, and the steps between them."""
    y = np.moveaxis(np.asarray(y), axis, -1)
    if x is None:
        return y, np.full(y.shape[-1] - 1, dx, np.result_type(y, dx, 1.0))
    x = np.asarray(x)
    x = x if x.ndim == 1 else np.moveaxis(x, axis, -1)
    if x.ndim not in (1, y.ndim) or x.shape[-1] != y.shape[-1]:
        raise ValueError("If given, x must be 1-D or like y, and as long as y along the axis.")
    return y, np.diff(x)


@implements(integrate.cumulative_trapezoid)
def _cumulative_trapezoid(
    y: Any, x: Any = None, dx: Any = 1.0, axis: Any = -1, initial: Any = None
) -> Any:
    y, steps = _along_last_axis(y, x, dx, axis)
    totals = np.cumsum(steps * (y[..., 1:] + y[..., :-1]) / 2.0, axis=-1)
    if initial is not None:
        if initial != 0:
            raise ValueError("`initial` must be `None` or `0`.")
        totals = np.concatenate([np.zeros((*totals.shape[:-1], 1), totals.dtype), totals], axis=-1)
    return np.moveaxis(totals, -1, axis)


def _quotient(a: Any, b: Any) -> Any:
    """As in SciPy, repeated points give 0."""
    return np.where(b == 0, 0, a / b)


@implements(integrate.simpson)
def _simpson(y: Any, x: Any = None, *, dx: Any = 1.0, axis: Any = -1) -> Any:
    y, steps = _along_last_axis(y, x, dx, axis)
    count = y.shape[-1]
    if count < 3:
        return np.sum(steps * (y[..., 1:] + y[..., :-1]) / 2.0, axis=-1)
    total = np.zeros(y.shape[:-1], np.result_type(y, steps, 1.0))
    for pair in range((count - 1) // 2):
        i = 2 * pair
        a, b = steps[..., i], steps[..., i + 1]
        ends = y[..., i] * (2 - _quotient(b, a)) + y[..., i + 2] * (2 - _quotient(a, b))
        total += (a + b) / 6 * (ends + y[..., i + 1] * _quotient((a + b) ** 2, a * b))
    if count % 2 == 0:  # the last step lies under the parabola through the last three points
        a, b = steps[..., -2], steps[..., -1]
        total += y[..., -1] * _quotient(b * (2 * b + 3 * a), 6 * (a + b))
        total += y[..., -2] * _quotient(b * (b + 3 * a), 6 * a)
        total -= y[..., -3] * _quotient(b**3, 6 * a * (a + b))
    return total[()]
