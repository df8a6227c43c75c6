"""The updates, each in one pass over flat arrays and in their own precision."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

Vector = NDArray[Any]
Kernel = Callable[..., Any]

_compiled: Callable[[Kernel], Kernel] = numba.njit(error_model="numpy", nogil=True)
_compiled_sum: Callable[[Kernel], Kernel] = numba.njit(fastmath={"reassoc"}, nogil=True)


@_compiled_sum
def sum_of_squares(gradient: Vector) -> float:
    total = 0.0
    for i in range(gradient.size):
        total += float(np.float64(gradient[i]) * gradient[i])
    return total


@_compiled
def _flushed(value: Any, like: Vector) -> Any:
    """An average that decays would stay subnormal for ever, which processors are slow at."""
    return value if abs(value) >= np.finfo(like.dtype).tiny else like.dtype.type(0)


@_compiled
def descent(weight: Vector, gradient: Vector, state: Vector, settings: Vector) -> None:
    scale, rate = settings.astype(weight.dtype)
    for i in range(weight.size):
        weight[i] -= rate * (scale * gradient[i])


@_compiled
def momentum(weight: Vector, gradient: Vector, state: Vector, settings: Vector) -> None:
    scale, rate, inertia = settings.astype(weight.dtype)
    velocity = state[0]
    for i in range(weight.size):
        speed = _flushed(inertia * velocity[i] + scale * gradient[i], weight)
        velocity[i] = speed
        weight[i] -= rate * speed


@_compiled
def adam(weight: Vector, gradient: Vector, state: Vector, settings: Vector) -> None:
    scale, rate, fresh1, beta2, fresh2, correction2, eps, kept = settings.astype(weight.dtype)
    means, squares = state[0], state[1]
    for i in range(weight.size):
        slope = scale * gradient[i]
        mean = _flushed(means[i] + fresh1 * (slope - means[i]), weight)
        square = _flushed(beta2 * squares[i] + fresh2 * slope * slope, weight)
        means[i], squares[i] = mean, square
        weight[i] = kept * weight[i] - rate * mean / (np.sqrt(square) * correction2 + eps)
