"""The default solvers of `root` and `fixed_point`. They are compiled, or run as they stand."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

Function = Callable[[Any], Any]
MOST_NEWTON_STEPS = 200
MOST_ITERATIONS = 100_000
_SHORTEST_STEP = 1e-6  # as a part of Newton's


def own(x: Any) -> Any:
    """A floating-point copy, which the user's function may write to."""
    return np.multiply(x, 1.0)


def _size(x: Any) -> Any:
    return np.max(np.abs(x))


def _tolerance(x: Any) -> Any:
    return 1e-6 if np.asarray(x).dtype == np.float32 else 1e-13


def newton_step(slope: Any, residual: Any, x: Any) -> Any:
    if np.size(residual) != np.size(x):
        raise ValueError("there must be as many equations as unknowns")
    if np.ndim(x) == 0:
        return np.sum(residual) / np.sum(slope)
    matrix = np.reshape(slope, (np.size(x), np.size(x)))
    return np.reshape(np.linalg.solve(matrix, np.ravel(residual)), np.shape(x))


def newton(function: Function, slope: Function, guess: Any) -> Any:
    """Halves each step until it brings the residual down."""
    x, steps, converged = own(guess), 0, False
    while not converged:
        residual = function(own(x))
        step, scale, steps = newton_step(slope(x), residual, x), 1.0, steps + 1
        if steps > MOST_NEWTON_STEPS:
            raise RuntimeError("Newton's method did not converge; try another guess or solver")
        small = _tolerance(x) ** 0.7  # the error after a step is about the square of the step
        converged = _size(step) <= small * _size(x)
        while not converged and scale > _SHORTEST_STEP:
            if _size(function(x - scale * step)) < _size(residual):
                break
            scale = scale / 2
        # Near a root at 0, rounding keeps the step from ever being small beside `x`.
        converged = converged or (scale <= _SHORTEST_STEP and _size(step) <= small)
        x = x - scale * step
    return x


def iterate(function: Function, guess: Any) -> Any:
    x, steps, converged = own(guess), 0, False
    while not converged:
        following, steps = own(function(own(x))), steps + 1
        if steps > MOST_ITERATIONS or not np.isfinite(_size(following)):
            raise RuntimeError("the iteration did not converge; try another guess or solver")
        converged = _size(following - x) <= _tolerance(x) * _size(following) + 1e-30
        x = following
    return x
