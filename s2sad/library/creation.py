"""Making arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend import arrays, views
from s2sad.frontend.registry import implements, intrinsic, method
from s2sad.frontend.trace import Trace
from s2sad.frontend.ufuncs import dtype_from
from s2sad.frontend.values import Array, Value
from s2sad.ir.operands import F64
from s2sad.library.basis import tabulate


@intrinsic(np.zeros, np.empty)
def _zeros(t: Trace, shape: Value, dtype: Value = None) -> Array:
    """`np.empty` too, so that results repeat; the fill goes wherever it is not needed."""
    return arrays.new_array(t, dtype_from(t, dtype) or F64, views.shape_from(t, shape), zeroed=True)


@intrinsic(np.array)
def _array(
    t: Trace, object: Value, dtype: Value = None, *, copy: Value = True, ndmin: int = 0
) -> Array:
    result = views.as_array(t, object, dtype_from(t, dtype), copy=bool(copy))
    return views.reshape(t, result, (1,) * (ndmin - result.ndim) + result.shape)


@intrinsic(np.asarray, np.asanyarray)
def _asarray(t: Trace, a: Value, dtype: Value = None) -> Array:
    return views.as_array(t, a, dtype_from(t, dtype))


@intrinsic(np.copy)
@method(np.ndarray, "copy")
def _copy(t: Trace, a: Value) -> Array:
    return arrays.copy(t, views.as_operand(t, a))


@method(np.ndarray, "astype")
def _astype(t: Trace, a: Value, dtype: Value, copy: Value = True) -> Value:
    result = views.as_array(t, a, dtype_from(t, dtype), copy=bool(copy))
    return result if isinstance(a, Array) else arrays.read(t, result)


@implements(np.full)
def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    result = np.empty(shape, np.asarray(fill_value).dtype if dtype is None else dtype)
    result[...] = fill_value
    return result


@implements(np.ones)
def _ones(shape: Any, dtype: Any = float) -> Any:
    return np.full(shape, 1, float if dtype is None else dtype)


@implements(np.zeros_like, np.empty_like)
def _zeros_like(a: Any, dtype: Any = None, shape: Any = None) -> Any:
    a = np.asarray(a)
    return np.zeros(a.shape if shape is None else shape, a.dtype if dtype is None else dtype)


@implements(np.full_like)
def _full_like(a: Any, fill_value: Any, dtype: Any = None, shape: Any = None) -> Any:
    result = np.empty_like(a, dtype, shape=shape)
    result[...] = fill_value
    return result


@implements(np.ones_like)
def _ones_like(a: Any, dtype: Any = None, shape: Any = None) -> Any:
    return np.full_like(a, 1, dtype, shape=shape)


@implements(np.eye)
def _eye(N: Any, M: Any = None, k: Any = 0, dtype: Any = float) -> Any:  # noqa: N803
    return tabulate((N, N if M is None else M), lambda i, j: j == i + k).astype(dtype)


@implements(np.identity)
def _identity(n: Any, dtype: Any = float) -> Any:
    return np.eye(n, dtype=dtype)


@implements(np.arange)
def _arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    if stop is None:
        start, stop = 0, start
    if isinstance(start + stop + step, (int, np.integer)):
        result = tabulate(len(range(start, stop, step)), lambda i: start + i * step)
    else:
        count = max(int(np.ceil((stop - start) / step)), 0)
        result = tabulate(count, lambda i: start + i * float((start + step) - start))
    return result if dtype is None else result.astype(dtype)
