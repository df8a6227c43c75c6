"""Differences and integrals of sampled functions."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend.registry import implements
from s2sad.library.axes import axis_index, axis_tuple, flattened, lying_along, replaced, window
from s2sad.library.basis import floating, static


def _neighbours(a: Any, axis: int) -> tuple[Any, Any]:
    """`a[:-1]` and `a[1:]` along an axis."""
    count = max(a.shape[axis] - 1, 0)
    return window(a, axis, 0, count), window(a, axis, 1, count)


@implements(np.diff)
def _diff(a: Any, n: Any = 1, axis: Any = -1, prepend: Any = None, append: Any = None) -> Any:
    a, n = np.asarray(a), static(n, "the order of a difference")
    if n < 0:
        raise ValueError("order must be non-negative")
    if n == 0:
        return a
    axis = axis_index(axis, a.ndim)
    if prepend is not None or append is not None:
        edge = replaced(a.shape, axis, 1)
        given = [part for part in (prepend, a, append) if part is not None]
        a = np.concatenate([p if np.ndim(p) else np.broadcast_to(p, edge) for p in given], axis)
    before, after = _neighbours(a, axis)
    return np.diff(after != before if a.dtype == bool else after - before, n - 1, axis)


@implements(np.ediff1d)
def _ediff1d(ary: Any, to_end: Any = None, to_begin: Any = None) -> Any:
    steps = np.diff(flattened(ary))
    parts = [part for part in (to_begin, steps, to_end) if part is not None]
    return np.concatenate(parts, None, dtype=steps.dtype)


def _slopes(f: Any, spacing: Any, axis: int, edge_order: int) -> Any:
    """Second-order differences along one axis, from the slopes of the intervals."""
    n = f.shape[axis]
    if n < edge_order + 1:
        raise ValueError("at least (edge_order + 1) elements are required for a gradient")
    result = np.empty(f.shape, f.dtype)
    if np.ndim(spacing) == 0:
        steps = np.broadcast_to(spacing, replaced((1,) * f.ndim, axis, n - 1))
        inside = (window(f, axis, 2, n - 2) - window(f, axis, 0, n - 2)) / (2.0 * spacing)
    else:
        if np.shape(spacing) != (n,):
            raise ValueError("distances must be scalars, or match the length of the dimension")
        steps = lying_along(np.diff(np.asarray(spacing, floating(spacing))), axis, f.ndim)
        left, right = _neighbours(steps, axis)
        before, after = _neighbours(np.diff(f, axis=axis) / steps, axis)
        inside = (right * before + left * after) / (left + right)
    window(result, axis, 1, n - 2)[...] = inside

    def interval(k: Any) -> tuple[Any, Any]:
        step = window(steps, axis, k, 1)
        return (window(f, axis, k + 1, 1) - window(f, axis, k, 1)) / step, step

    for end, outer, inner in ((0, 0, 1), (n - 1, n - 2, n - 3)):
        slope, step = interval(outer)
        if edge_order == 2:
            next_slope, next_step = interval(inner)
            slope = slope + (slope - next_slope) * step / (step + next_step)
        window(result, axis, end, 1)[...] = slope
    return result


@implements(np.gradient)
def _gradient(f: Any, *varargs: Any, axis: Any = None, edge_order: Any = 1) -> Any:
    f, edge_order = np.asarray(f, floating(f)), static(edge_order, "edge_order")
    axes, spacings = axis_tuple(axis, f.ndim), varargs or (1.0,)
    if len(spacings) == 1 and np.ndim(spacings[0]) == 0:
        spacings = spacings * len(axes)
    if len(spacings) != len(axes):
        raise TypeError("invalid number of arguments")
    if edge_order > 2:
        raise ValueError("'edge_order' greater than 2 not supported")
    results = tuple(_slopes(f, spacings[k], axes[k], edge_order) for k in range(len(axes)))
    return results[0] if len(axes) == 1 else results


@implements(np.trapezoid)
def _trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: Any = -1) -> Any:
    y = np.asarray(y)
    k = axis_index(axis, y.ndim)
    if x is not None:
        dx = lying_along(np.diff(x), k, y.ndim) if np.ndim(x) == 1 else np.diff(x, axis=axis)
    before, after = _neighbours(y, k)
    return np.sum(dx * (after + before) / 2.0, axis)


@implements(np.unwrap)
def _unwrap(p: Any, discont: Any = None, axis: Any = -1, *, period: Any = 2 * np.pi) -> Any:
    p = np.asarray(p)
    axis, half = axis_index(axis, p.ndim), period / 2
    steps = np.diff(p, axis=axis)
    folded = (steps + half) % period - half
    folded = np.where((folded == -half) & (steps > 0), half, folded)
    jumps = np.where(abs(steps) < (half if discont is None else discont), 0, folded - steps)
    result = np.array(p, np.result_type(p, period))
    after = _neighbours(result, axis)[1]
    after[...] = after + np.cumsum(jumps, axis)
    return result
