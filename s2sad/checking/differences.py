"""Compares a gradient with finite differences of the function, as Python runs it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

Floats = np.ndarray[Any, Any]
MOST_ELEMENTS = 40  # of one array; a larger one is sampled, and checked along random directions
_DIRECTIONS = 3
_STEPS = (1e-4, 1e-6, 1e-2, 1e-8)  # relative; the next is tried only if one does not agree


@dataclass(frozen=True)
class Comparison:
    """One derivative, along one element or one direction."""

    name: str
    derived: float
    differences: float
    agrees: bool

    @property
    def error(self) -> float:
        scale = max(abs(self.derived), abs(self.differences))
        return abs(self.derived - self.differences) / scale if scale else 0.0


def directions(name: str, value: Floats, gradient: Floats) -> Iterator[tuple[str, Floats]]:
    noise, chosen = np.random.default_rng(0), np.arange(value.size)
    if value.size > MOST_ELEMENTS:
        for number in range(_DIRECTIONS):
            yield (
                f"{name}, random direction {number + 1}",
                np.asarray(noise.normal(size=value.shape)),
            )
        sample = noise.choice(value.size, MOST_ELEMENTS // 4, replace=False)
        chosen = np.unique([0, value.size - 1, np.argmax(np.abs(gradient)), *sample])
    for position in chosen:
        direction = np.zeros(value.shape)
        direction.flat[position] = 1.0
        index = ", ".join(map(str, np.unravel_index(position, value.shape))) if value.ndim else ""
        yield f"{name}[{index}]" if index else name, direction


def compare(
    name: str,
    function: Callable[[Floats], float],
    value: Floats,
    gradient: Floats,
    direction: Floats,
    tolerance: float,
) -> Comparison:
    """`function` takes the array in place of `value`."""
    moved = direction != 0
    terms = gradient[moved] * direction[moved]
    derived, size = float(np.sum(terms)), float(np.max(np.abs(value[moved])))
    attempts: list[Comparison] = []
    for step in (
        relative * scale for relative in _STEPS for scale in dict.fromkeys((size or 1.0, 1.0))
    ):
        estimate, noise = _central(lambda h: function(value + h * direction), step)
        allowed = tolerance * max(abs(estimate), float(np.linalg.norm(terms)))
        # Rounding excuses a difference only where the step is large enough to resolve the slope.
        agrees = abs(derived - estimate) <= allowed + (noise if not attempts else 0.0)
        attempts.append(Comparison(name, derived, estimate, bool(agrees and np.isfinite(derived))))
        if attempts[-1].agrees:
            return attempts[-1]
    return next((a for a in attempts if np.isfinite(a.differences)), attempts[0])


def _central(along: Callable[[float], float], step: float) -> tuple[float, float]:
    """A slope of the fourth order, and how much of it rounding could account for."""
    try:
        with np.errstate(all="ignore"):
            values = np.array([along(k * step) for k in (-2, -1, 1, 2)])
    except (ArithmeticError, ValueError, AssertionError):  # the step has left the function's domain
        return np.nan, 0.0
    slope = (8 * (values[2] - values[1]) - (values[3] - values[0])) / (12 * step)
    return float(slope), float(8 * np.finfo(float).eps * np.max(np.abs(values)) / step)
