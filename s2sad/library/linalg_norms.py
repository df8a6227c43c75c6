"""Norms of vectors and matrices."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend.registry import implements
from s2sad.frontend.trace import Trace
from s2sad.library.basis import compile_time, floating, operation, static
from s2sad.library.linalg import inv, svdvals
from s2sad.library.linalg_basis import strict_product, unrolled
from s2sad.transforms.base import ORDER


@compile_time
def _is_higher_order(t: Trace) -> bool:
    return ORDER.get() > 1


def _cusp(x: Any, at_zero: Any) -> Any:
    """Zero, with slope zero. Where `at_zero`, its second derivative is NaN.

    Without it, the zeros that win in the chain rule would make the Hessian of `norm(x)**2` zero.
    """
    zero = operation("graft", 0, np.where(at_zero, x, 0))
    return strict_product(zero, operation("graft", 0, operation("chain", zero, np.inf)))


def power_norm(x: Any, order: Any, axis: Any) -> Any:
    """The p-norm, with the axes kept."""
    total = np.sum(x * x if order == 2 else np.abs(x) ** order, axis, keepdims=True)
    length = np.sqrt(total) if order == 2 else total ** (1 / order)
    if _is_higher_order():
        return length + np.sum(_cusp(x, total == 0), axis, keepdims=True)
    return length


def _of_vectors(x: Any, order: Any, axis: Any) -> Any:
    if isinstance(order, str):
        raise ValueError("Invalid norm order for vectors")
    if order == np.inf:
        return np.max(np.abs(x), axis, keepdims=True, initial=0)
    if order == -np.inf:
        return np.min(np.abs(x), axis, keepdims=True)
    if order in (0, 1):
        return np.sum(np.abs(x) if order else x != 0, axis, x.dtype, keepdims=True)
    return power_norm(x, 2 if order is None else order, axis)


def _of_matrices(x: Any, order: Any, rows: Any, columns: Any) -> Any:
    if order in (None, "fro", "f"):
        return power_norm(x, 2, (rows, columns))
    if order not in ("nuc", 1, -1, 2, -2, np.inf, -np.inf):
        raise ValueError("Invalid norm order for matrices.")
    combine = np.sum if order == "nuc" else np.max if order > 0 else np.min
    if order in ("nuc", 2, -2):
        values = svdvals(np.moveaxis(x, (rows, columns), (-2, -1)))
        return np.expand_dims(combine(values, -1), (rows, columns))
    summed, other = (rows, columns) if abs(order) == 1 else (columns, rows)
    return combine(np.sum(np.abs(x), summed, keepdims=True), other, keepdims=True)


@implements(np.linalg.norm)
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: Any = False) -> Any:
    x, (order, axis) = np.asarray(x, floating(x)), static((ord, axis), "the kind of norm")
    axes = unrolled(x.ndim) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    if axis is None and order is None:
        result = power_norm(x, 2, None)
    elif len(axes) == 1:
        result = _of_vectors(x, order, axes)
    elif len(axes) == 2:
        result = _of_matrices(x, order, *axes)
    else:
        raise ValueError("Improper number of dimensions to norm.")
    return _kept(result, axes, keepdims)


def _kept(result: Any, axes: Any, keepdims: Any) -> Any:
    return result if keepdims else np.squeeze(result, axes)[()]


@implements(np.linalg.vector_norm)
def _vector_norm(x: Any, /, *, axis: Any = None, keepdims: Any = False, ord: Any = 2) -> Any:
    x = np.asarray(x, floating(x))
    return _kept(_of_vectors(x, static(ord, "the kind of norm"), axis), axis, keepdims)


@implements(np.linalg.matrix_norm)
def _matrix_norm(x: Any, /, *, keepdims: Any = False, ord: Any = "fro") -> Any:
    return norm(x, ord, (-2, -1), keepdims)


@implements(np.linalg.cond)
def _cond(x: Any, p: Any = None) -> Any:
    order = static(p, "the kind of norm")
    if order not in (None, 2, -2):
        return _matrix_norm(x, ord=order) * _matrix_norm(inv(x), ord=order)
    values = svdvals(x)
    return values[..., -1] / values[..., 0] if order == -2 else values[..., 0] / values[..., -1]
