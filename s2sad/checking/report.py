"""`check`, and the report that it returns."""

from __future__ import annotations

import copy
import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from s2sad.api import vjp
from s2sad.checking.differences import Comparison, Floats, compare, directions
from s2sad.checking.probes import Findings, Origin, Probe
from s2sad.derivative import Derivative
from s2sad.errors import Location
from s2sad.nested import map_leaves, paired_leaves
from s2sad.transforms.inputs import Wrt, each_of, positional_names

_MOST_SHOWN = 5


@dataclass(frozen=True, repr=False)
class Report:
    """True if the derivative agrees with finite differences. Print it for the details."""

    name: str
    comparisons: tuple[Comparison, ...]
    is_finite: bool
    _probe: Callable[[], Findings]  # compiles, so it waits until it is needed

    def __bool__(self) -> bool:
        return self.is_finite and all(comparison.agrees for comparison in self.comparisons)

    @property
    def origin(self) -> Origin | None:
        """Where an infinity or NaN in the gradient began."""
        return None if self.is_finite else self._probe().origin

    @property
    def adjoints(self) -> dict[str, float]:
        """The largest magnitude of the adjoint of each named variable."""
        return self._probe().adjoints

    @property
    def iterations(self) -> dict[tuple[Location, str], Floats]:
        """The same for each iteration, by outermost loop and variable."""
        return self._probe().iterations

    def __repr__(self) -> str:
        failed = sorted((c for c in self.comparisons if not c.agrees), key=lambda c: -c.error)
        count = len(self.comparisons)
        verdict = (
            f"differs from finite differences in {len(failed)} of"
            if failed
            else "agrees with finite differences in all"
        )
        lines = [f"The derivative of {self.name} {verdict} {count} comparisons."]
        lines += [
            f"  {c.name}: {c.derived:.9g}, but differences give {c.differences:.9g}"
            for c in failed[:_MOST_SHOWN]
        ]
        if not self.is_finite:
            lines += [
                "The gradient is not finite.",
                *([self.origin.describe()] if self.origin else []),
            ]
        lines.append("Largest adjoints:")
        lines += [f"  {name}: {size:.3g}" for name, size in self.adjoints.items()]
        for (loop, name), sizes in self.iterations.items():
            shown = np.unique(
                np.linspace(0, len(sizes) - 1, min(len(sizes), _MOST_SHOWN), dtype=int)
            )
            listed = ", ".join(f"{sizes[k]:.3g} in iteration {k}" for k in shown)
            lines += [f"  {name} in the loop at {loop}: {listed}"] if listed else []
        return "\n".join(lines)


def check(
    fn: Callable[..., Any],
    *args: Any,
    wrt: Wrt = 0,
    tolerance: float | None = None,
    target: str = "cpu",
) -> Report:
    """Compares the derivative of `fn` at `args` with finite differences of `fn` itself.

    Several results are summed with random weights. `tolerance` is relative: by default 1e-5, or
    1e-3 for float32.
    """
    derivative = vjp(fn, wrt, target=target)
    bound = derivative.__signature__.bind(*args)
    bound.apply_defaults()
    args, names = bound.args, positional_names(bound.signature.parameters)
    value, pullback = derivative(*args)
    noise, scalar = np.random.default_rng(0), np.isscalar(value)
    weights = map_leaves(lambda x: 1.0 if scalar else noise.uniform(0.5, 1.5, np.shape(x)), value)
    found = pullback(weights)
    comparisons, is_finite = [], True
    for one, gradients in zip(
        each_of(wrt), found if isinstance(wrt, tuple) else (found,), strict=True
    ):
        position = names.index(one) if isinstance(one, str) else one % len(args)
        label = names[position] if position < len(names) else f"args[{position}]"
        leaves = list(paired_leaves(args[position], gradients, label))
        for number, (name, leaf, gradient) in enumerate(leaves):
            if gradient is None:
                continue
            limit = tolerance or (1e-3 if np.asarray(leaf).dtype == np.float32 else 1e-5)
            function = functools.partial(_weighted, fn, args, position, number, weights)
            point, gradient = np.asarray(leaf, float), np.asarray(gradient, float)
            is_finite &= bool(np.all(np.isfinite(gradient)))
            for place, direction in directions(name, point, gradient):
                comparisons.append(compare(place, function, point, gradient, direction, limit))
    kept = _copied(args)
    probe = functools.cache(lambda: Derivative(fn, Probe(wrt), target)(*kept))
    return Report(getattr(fn, "__name__", type(fn).__name__), tuple(comparisons), is_finite, probe)


def _copied(args: tuple[Any, ...], widen: bool = False) -> Any:
    def own(leaf: Any) -> Any:
        single = widen and getattr(leaf, "dtype", None) == np.float32
        return leaf.astype(float) if single else copy.copy(leaf)

    return map_leaves(own, args)


def _weighted(
    fn: Callable[..., Any],
    args: tuple[Any, ...],
    position: int,
    number: int,
    weights: Any,
    moved: Floats,
) -> float:
    """The function in double precision, on copies, with one leaf of one argument replaced."""
    own, numbers = list(_copied(args, widen=True)), itertools.count()
    own[position] = map_leaves(
        lambda leaf: moved[()] if next(numbers) == number else leaf, own[position]
    )
    return float(sum(np.sum(x * w) for _, x, w in paired_leaves(fn(*own), weights)))
