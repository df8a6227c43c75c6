"""Making arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend import arrays, views
from s2sad.frontend.registry import implements, intrinsic, method
from s2sad.frontend.trace import Trace
from s2sad.frontend.ufuncs import dtype_from
from s2sad.frontend.values import Array, Value, number
from s2sad.ir.operands import F64
from s2sad.library.axes import as_count, lying_along
from s2sad.library.basis import floating, refuse, tabulate
from s2sad.library.shapes import is_packed


def _in_order(t: Trace, array: Array, order: Value) -> Array:
    """All buffers are in C order. Another only tells that a reshape may copy in NumPy."""
    if t.static(order, "order") == "F" and array.ndim > 1:
        array.contiguous = None
    return array


@intrinsic(np.zeros, np.empty)
def _zeros(t: Trace, shape: Value, dtype: Value = None, order: Value = "C") -> Array:
    """`np.empty` too, so that results repeat; the fill goes wherever it is not needed."""
    extents = views.shape_from(t, shape)
    return _in_order(t, arrays.new_array(t, dtype_from(t, dtype) or F64, extents, True), order)


@intrinsic(np.array)
def _array(
    t: Trace,
    object: Value,
    dtype: Value = None,
    *,
    copy: Value = True,
    order: Value = "K",
    ndmin: Value = 0,
) -> Array:
    copy, order, ndmin = t.static((copy, order, ndmin), "this option")
    result = views.as_array(t, object, dtype_from(t, dtype), copy=bool(copy))
    if order in ("C", "F") and result is object and result.ndim > 1:
        result = _perhaps_copied(t, result, order)
    elif order in ("C", "F") and result is not object:
        result.contiguous = True
        _in_order(t, result, order)
    return views.reshape(t, result, (1,) * (ndmin - result.ndim) + result.shape)


def _perhaps_copied(t: Trace, array: Array, order: str) -> Array:
    """Whether NumPy copies depends on the layout, and matters only if the program writes."""
    if order == "C" and array.contiguous:
        return array
    result = arrays.copy(t, array) if t.versions.get(array.buffer) else array
    t.uncertain_views.update((array.buffer, result.buffer))
    return result


@intrinsic(np.asarray, np.asanyarray)
def _asarray(t: Trace, a: Value, dtype: Value = None, order: Value = None) -> Array:
    return _array(t, a, dtype, copy=False, order=order)


@implements(np.asarray_chkfinite)
def _asarray_chkfinite(a: Any, dtype: Any = None) -> Any:
    a = np.asarray(a, dtype)
    if not np.all(np.isfinite(a)):
        raise ValueError("array must not contain infs or NaNs")
    return a


@implements(np.ascontiguousarray)
def _ascontiguousarray(a: Any, dtype: Any = None) -> Any:
    a = np.atleast_1d(a)
    return np.array(a, dtype, copy=not is_packed(a), order="C")


@implements(np.asfortranarray)
def _asfortranarray(a: Any, dtype: Any = None) -> Any:
    return np.ascontiguousarray(np.transpose(a), dtype).T


@intrinsic(np.copy)
def _copy(t: Trace, a: Value, order: Value = "K") -> Array:
    return _array(t, a, order=order)


@method(np.ndarray, "copy")
def _copy_method(t: Trace, a: Value, order: Value = "C") -> Value:
    return _array(t, a, order=order) if isinstance(a, Array) else a


@implements(np.fromiter)
def _fromiter(iter: Any, dtype: Any, count: Any = -1) -> Any:
    items = np.array(list(iter), dtype)
    if count > len(items):
        raise ValueError("iterator too short")
    return items[: len(items) if count < 0 else count]


@implements(np.full)
def _full(shape: Any, fill_value: Any, dtype: Any = None, order: Any = "C") -> Any:
    result = np.empty(shape, np.asarray(fill_value).dtype if dtype is None else dtype, order)
    result[...] = fill_value
    return result


@implements(np.ones)
def _ones(shape: Any, dtype: Any = float, order: Any = "C") -> Any:
    return np.full(shape, 1, float if dtype is None else dtype, order)


@intrinsic(np.zeros_like, np.empty_like)
def _zeros_like(
    t: Trace, a: Value, dtype: Value = None, order: Value = "K", *, shape: Value = None
) -> Array:
    like, order = views.as_array(t, a), t.static(order, "order")
    shape = tuple(map(number, like.shape)) if shape is None else shape
    order = "F" if like.flipped and order != "C" else order
    return _zeros(t, shape, like.dtype if dtype is None else dtype, order)


@implements(np.full_like)
def _full_like(
    a: Any, fill_value: Any, dtype: Any = None, order: Any = "K", *, shape: Any = None
) -> Any:
    result = np.empty_like(a, dtype, order, shape=shape)
    result[...] = fill_value
    return result


@implements(np.ones_like)
def _ones_like(a: Any, dtype: Any = None, order: Any = "K", *, shape: Any = None) -> Any:
    return np.full_like(a, 1, dtype, order, shape=shape)


@implements(np.eye)
def _eye(N: Any, M: Any = None, k: Any = 0, dtype: Any = float) -> Any:
    return tabulate((N, N if M is None else M), lambda i, j: j == i + k).astype(dtype)


@implements(np.identity)
def _identity(n: Any, dtype: Any = float) -> Any:
    return np.eye(n, dtype=dtype)


@implements(np.arange)
def _arange(start: Any = 0, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    if stop is None:
        start, stop = 0, start
    if isinstance(start + stop + step, (int, np.integer)):
        result = tabulate(len(range(start, stop, step)), lambda i: int(start) + i * int(step))
    else:
        count = max(int(np.ceil((stop - start) / step)), 0)
        result = tabulate(count, lambda i: float(start) + i * float((start + step) - start))
    return np.asarray(result, dtype)


@implements(np.linspace)
def _linspace(
    start: Any,
    stop: Any,
    num: Any = 50,
    endpoint: Any = True,
    retstep: Any = False,
    dtype: Any = None,
    axis: Any = 0,
) -> Any:
    if (num := as_count(num)) < 0:
        raise ValueError("Number of samples must be non-negative")
    start, stop = np.asarray(start, floating(start, stop)), np.asarray(stop, floating(start, stop))
    intervals = num - 1 if endpoint else num
    step = (stop - start) / max(intervals, 1)
    k = lying_along(np.arange(num), 0, np.ndim(step) + 1)
    points = np.where((k == intervals) & (k > 0), stop, k.astype(step.dtype) * step + start)
    if dtype is not None:
        points = (np.floor(points) if np.issubdtype(dtype, np.integer) else points).astype(dtype)
    points = np.moveaxis(points, 0, axis)
    return (points, np.where(intervals > 0, step, np.nan)[()]) if retstep else points


@implements(np.logspace)
def _logspace(
    start: Any, stop: Any, num: Any = 50, endpoint: Any = True, base: Any = 10.0, dtype: Any = None
) -> Any:
    if np.ndim(base) != 0:
        refuse("logspace takes one number as its base here", "Use np.linspace and a power.")
    return np.asarray(base ** np.linspace(start, stop, num, endpoint), dtype)


@implements(np.geomspace)
def _geomspace(
    start: Any, stop: Any, num: Any = 50, endpoint: Any = True, dtype: Any = None
) -> Any:
    start, stop = np.asarray(start, float), np.asarray(stop, float)
    if np.any((start == 0) | (stop == 0)):
        raise ValueError("Geometric sequence cannot include zero")
    sign = np.sign(start)
    points = sign * np.logspace(np.log10(sign * start), np.log10(sign * stop), num, endpoint)
    points[:1] = start
    if endpoint and num > 1:
        points[-1] = stop
    return np.asarray(points, dtype)
