"""Diagonals and triangles of matrices."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend import arrays, views
from s2sad.frontend.registry import implements, intrinsic, method
from s2sad.frontend.scalars import index_of
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Shape, Value
from s2sad.library.axes import flattened, window
from s2sad.library.basis import compile_time, tabulate
from s2sad.library.shapes import read_only


def _diagonal_view(t: Trace, a: Value, offset: Value, axis1: Value, axis2: Value) -> Array:
    b, array, k = t.b, views.as_array(t, a), index_of(t, offset)
    if array.ndim < 2:
        t.fail(ValueError("diag requires an array of at least two dimensions"))
    rows, columns = views.axes_from(t, (axis1, axis2), array.ndim)
    down, right = b.let("max", -k, 0), b.let("max", k, 0)
    count = b.let("max", b.let("min", array.shape[rows] - down, array.shape[columns] - right), 0)
    others = [axis for axis in range(array.ndim) if axis not in (rows, columns)]

    def locate(index: Shape) -> Shape:
        found = dict(zip(others, index[:-1], strict=True))
        found |= {rows: index[-1] + down, columns: index[-1] + right}
        return tuple(found[axis] for axis in range(array.ndim))

    shape = (*(array.shape[axis] for axis in others), count)
    return arrays.view(array, shape, locate, not others or None)


_writable_diagonal = compile_time(_diagonal_view)


@intrinsic(np.diagonal)
@method(np.ndarray, "diagonal")
def _diagonal(t: Trace, a: Value, offset: Value = 0, axis1: Value = 0, axis2: Value = 1) -> Array:
    return read_only(_diagonal_view(t, a, offset, axis1, axis2))


@implements(np.trace)
@method(np.ndarray, "trace", native=False)
def _trace(
    a: Any, offset: Any = 0, axis1: Any = 0, axis2: Any = 1, dtype: Any = None, out: Any = None
) -> Any:
    return np.sum(np.diagonal(a, offset, axis1, axis2), -1, dtype, out)


@implements(np.diag)
def _diag(v: Any, k: Any = 0) -> Any:
    v = np.asarray(v)
    if v.ndim not in (1, 2):
        raise ValueError("Input must be 1- or 2-d.")
    return np.diagonal(v, k) if v.ndim == 2 else np.diagflat(v, k)


@implements(np.diagflat)
def _diagflat(v: Any, k: Any = 0) -> Any:
    v = flattened(v)
    result = np.zeros((len(v) + abs(k), len(v) + abs(k)), v.dtype)
    window(_writable_diagonal(result, k, 0, 1), 0, 0, len(v))[...] = v
    return result


@implements(np.fill_diagonal)
def _fill_diagonal(a: Any, val: Any) -> None:
    if a.ndim < 2:
        raise ValueError("array must be at least 2-d")
    if a.ndim > 2:
        a[np.diag_indices_from(a)] = np.resize(val, len(a))
    else:
        diagonal = _writable_diagonal(a, 0, 0, 1)
        diagonal[...] = val if np.ndim(val) == 0 else np.resize(val, len(diagonal))


@implements(np.diag_indices)
def _diag_indices(n: Any, ndim: Any = 2) -> Any:
    return (np.arange(n),) * ndim


@implements(np.diag_indices_from)
def _diag_indices_from(arr: Any) -> Any:
    if arr.ndim < 2 or arr.shape != (len(arr),) * arr.ndim:
        raise ValueError("the input must have 2 or more dimensions, all of equal length")
    return np.diag_indices(len(arr), arr.ndim)


@implements(np.tri)
def _tri(N: Any, M: Any = None, k: Any = 0, dtype: Any = float) -> Any:
    return tabulate((N, N if M is None else M), lambda i, j: j <= i + k).astype(dtype, copy=False)


def _lower_part(m: Any, k: Any) -> Any:
    return np.tri(m.shape[-2:][0], m.shape[-1], k, bool)


@implements(np.tril)
def _tril(m: Any, k: Any = 0) -> Any:
    m = np.asarray(m)
    return np.where(_lower_part(m, k), m, m.dtype.type(0))


@implements(np.triu)
def _triu(m: Any, k: Any = 0) -> Any:
    m = np.asarray(m)
    return np.where(_lower_part(m, k - 1), m.dtype.type(0), m)


def _staircase(steps: Any, width: Any) -> Any:
    """The sum of `min(step, width)` over the steps from 1."""
    steps = max(steps, 0)
    rising = min(steps, width)
    return rising * (rising + 1) // 2 + (steps - rising) * width


def _triangle_indices(n: Any, k: Any, m: Any, is_lower: bool) -> Any:
    """The number of indices has a formula, so that it is a constant for a short matrix."""
    m = n if m is None else m
    lower, count = np.tri(n, m, k, bool), _staircase(n + k, m) - _staircase(k, m)
    rows, columns = np.nonzero(lower if is_lower else ~lower)
    count = count if is_lower else n * m - count
    return window(rows, 0, 0, count), window(columns, 0, 0, count)


@implements(np.tril_indices)
def _tril_indices(n: Any, k: Any = 0, m: Any = None) -> Any:
    return _triangle_indices(n, k, m, True)


@implements(np.triu_indices)
def _triu_indices(n: Any, k: Any = 0, m: Any = None) -> Any:
    return _triangle_indices(n, k - 1, m, False)


@implements(np.tril_indices_from)
def _tril_indices_from(arr: Any, k: Any = 0) -> Any:
    rows, columns = arr.shape
    return np.tril_indices(rows, k, columns)


@implements(np.triu_indices_from)
def _triu_indices_from(arr: Any, k: Any = 0) -> Any:
    rows, columns = arr.shape
    return np.triu_indices(rows, k, columns)
