"""Attributes of arrays, and functions that rearrange or join them."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend import arrays, iteration, views
from s2sad.frontend.registry import attribute, implements, intrinsic, method
from s2sad.frontend.scalars import result_type
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Value, number, number_dtype
from s2sad.library.basis import tabulate


@intrinsic(np.shape)
@attribute(np.ndarray, "shape")
def _shape(t: Trace, a: Value) -> Value:
    return tuple(map(number, arrays.shape_of(views.as_operand(t, a))))


@intrinsic(np.ndim)
@attribute(np.ndarray, "ndim")
def _ndim(t: Trace, a: Value) -> int:
    return len(arrays.shape_of(views.as_operand(t, a)))


@intrinsic(np.size)
@attribute(np.ndarray, "size")
def _size(t: Trace, a: Value, axis: Value = None) -> Value:
    shape = arrays.shape_of(views.as_operand(t, a))
    return number(arrays.size_of(t, tuple(shape[k] for k in views.axes_from(t, axis, len(shape)))))


@attribute(np.ndarray, "dtype")
def _dtype(t: Trace, a: Value) -> Any:
    return number_dtype(a)


@intrinsic(np.transpose, np.permute_dims)
@attribute(np.ndarray, "T")
def _transpose(t: Trace, a: Value, axes: Value = None) -> Array:
    array = views.as_array(t, a)
    order = views.axes_from(t, axes, array.ndim)
    if len(order) != array.ndim:
        t.fail(ValueError("axes don't match array"))
    return views.transpose(array, order[::-1] if axes is None else order)


@method(np.ndarray, "transpose", native=False)
def _transpose_method(a: Any, *axes: Any) -> Any:
    return np.transpose(a, axes[0] if len(axes) == 1 else axes or None)


@intrinsic(np.reshape)
def _reshape(t: Trace, a: Value, shape: Value) -> Array:
    return views.reshape(t, views.as_array(t, a), views.shape_from(t, shape, free_axis=True))


@method(np.ndarray, "reshape", native=False)
def _reshape_method(a: Any, *shape: Any) -> Any:
    return np.reshape(a, shape[0] if len(shape) == 1 else shape)


@implements(np.ravel)
@method(np.ndarray, "ravel", native=False)
def _ravel(a: Any) -> Any:
    return np.reshape(a, -1)


@intrinsic(np.concatenate, np.concat)
def _concatenate(t: Trace, arrays_: Value, /, axis: Value = 0) -> Array:
    parts = [views.as_array(t, part) for part in iteration.listed(t, arrays_)]
    if axis is None:
        parts, axis = [views.reshape(t, part, (-1,)) for part in parts], 0
    if len({part.ndim for part in parts}) != 1 or not parts[0].ndim:
        t.fail(
            ValueError(
                "the arrays to concatenate must have the same number of dimensions, and some"
            )
        )
    axis, shape = views.axis_from(t, axis, parts[0].ndim), list(parts[0].shape)
    problem = "all the input array dimensions except for the concatenation axis must match exactly"
    for part in parts[1:]:
        for k, extent in enumerate(part.shape):
            shape[k] = (
                shape[k] + extent if k == axis else arrays.same_extent(t, shape[k], extent, problem)
            )
    result, offset = arrays.new_array(t, result_type(*parts), tuple(shape)), 0
    for part in parts:
        with arrays.elements(t, part.shape) as index:
            moved = (*index[:axis], index[axis] + offset, *index[axis + 1 :])
            arrays.write(t, result, moved, arrays.read(t, part, index))
        offset += part.shape[axis]
    return result


@implements(np.diag)
def _diag(v: Any, k: Any = 0) -> Any:
    v = np.asarray(v)
    down, right = max(-k, 0), max(k, 0)
    if v.ndim == 2:
        count = max(min(v.shape[0] - down, v.shape[1] - right), 0)
        return tabulate(count, lambda i: v[i + down, i + right])
    result = np.zeros((len(v) + abs(k), len(v) + abs(k)), v.dtype)
    for i in range(len(v)):
        result[i + down, i + right] = v[i]
    return result
