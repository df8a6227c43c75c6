"""The shapes of arrays, and the views that rearrange them."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend import arrays, views
from s2sad.frontend.registry import attribute, implements, intrinsic, method
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Shape, Value, number
from s2sad.ir.nodes import Buffer
from s2sad.ir.operands import BOOL
from s2sad.library.axes import axis_index, axis_tuple, replaced
from s2sad.library.basis import compile_time, refuse, static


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


# ---- Orders of axes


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


@intrinsic(np.moveaxis)
def _moveaxis(t: Trace, a: Value, source: Value, destination: Value) -> Array:
    array = views.as_array(t, a)
    origins, places = (views.axes_from(t, axes, array.ndim) for axes in (source, destination))
    if len(origins) != len(places):
        t.fail(ValueError("`source` and `destination` must have the same number of elements"))
    order = [axis for axis in range(array.ndim) if axis not in origins]
    for place, origin in sorted(zip(places, origins, strict=True)):
        order.insert(place, origin)
    return views.transpose(array, tuple(order))


@implements(np.swapaxes)
@method(np.ndarray, "swapaxes", native=False)
def _swapaxes(a: Any, axis1: Any, axis2: Any) -> Any:
    first, second = axis_index(axis1, np.ndim(a)), axis_index(axis2, np.ndim(a))
    order = replaced(replaced(tuple(range(np.ndim(a))), first, second), second, first)
    return np.transpose(a, order)


@implements(np.rollaxis)
def _rollaxis(a: Any, axis: Any, start: Any = 0) -> Any:
    axis = axis_index(axis, a.ndim)
    if static(start, "an axis") != a.ndim:
        start = axis_index(start, a.ndim)
    return np.moveaxis(a, axis, start - (axis < start))


@implements(np.matrix_transpose)
@attribute(np.ndarray, "mT", native=False)
def _matrix_transpose(x: Any, /) -> Any:
    if np.ndim(x) < 2:
        raise ValueError("a matrix transpose needs at least 2 dimensions")
    return np.swapaxes(x, -1, -2)


@implements(np.flip)
def _flip(m: Any, axis: Any = None) -> Any:
    m = np.asarray(m)
    axes = axis_tuple(axis, m.ndim)
    return m[tuple(slice(None, None, -1 if k in axes else 1) for k in range(m.ndim))]


@implements(np.flipud)
def _flipud(m: Any) -> Any:
    return np.flip(m, 0)


@implements(np.fliplr)
def _fliplr(m: Any) -> Any:
    return np.flip(m, 1)


@implements(np.rot90)
def _rot90(m: Any, k: Any = 1, axes: Any = (0, 1)) -> Any:
    first, second = axis_tuple(axes, np.ndim(m))
    turns = static(k % 4, "the number of turns")
    turned = np.flip(m, ((), second, (first, second), first)[turns])
    return np.swapaxes(turned, first, second) if turns % 2 else turned


# ---- Reshaping


def _is_fortran(a: Any, order: Any) -> bool:
    """Whether the first index is to change fastest."""
    order = static(order, "order")
    if order not in (None, "C", "F", "A", "K"):
        raise ValueError("order must be one of 'C', 'F', 'A', or 'K'")
    if order in ("A", "K") and np.ndim(a) > 1:
        refuse(f"order={order!r} depends on the layout in memory", "Use order='C' or order='F'.")
    return bool(order == "F")


@compile_time
def _reshaped(t: Trace, a: Value, shape: Value, fortran: bool) -> Array:
    array, extents = views.as_array(t, a), views.shape_from(t, shape, free_axis=True)
    if not fortran:
        return views.reshape(t, array, extents)
    return _transpose(t, views.reshape(t, _transpose(t, array), extents[::-1]))


@implements(np.reshape)
def _reshape(a: Any, shape: Any, order: Any = "C") -> Any:
    return _reshaped(a, shape, _is_fortran(a, order))


@method(np.ndarray, "reshape", native=False)
def _reshape_method(a: Any, *shape: Any, order: Any = "C") -> Any:
    return np.reshape(a, shape[0] if len(shape) == 1 else shape, order)


@compile_time
def is_packed(t: Trace, a: Array) -> bool:
    """False if the first two elements do not follow each other in memory."""
    axes = [axis for axis, extent in enumerate(a.shape) if extent != 1]
    if not axes or a.prefix is not None:
        return True
    origin = (0,) * a.ndim
    first, second = (
        arrays.flat_index(t, a.locate(index), a.buffer.shape)
        for index in (origin, replaced(origin, axes[-1], 1))
    )
    is_next = t.guess(t.b.let("eq", second - first, 1))
    if is_next is None:
        t.uncertain_views.add(a.buffer)
    return is_next is not False


@implements(np.ravel)
@method(np.ndarray, "ravel", native=False)
def _ravel(a: Any, order: Any = "C") -> Any:
    a = np.transpose(a) if _is_fortran(a, order) else np.asarray(a)
    return a.reshape(-1) if is_packed(a) else a.flatten()


@method(np.ndarray, "flatten", native=False)
def _flatten(a: Any, order: Any = "C") -> Any:
    a = np.transpose(a) if _is_fortran(a, order) else np.asarray(a)
    result = np.empty(a.size, a.dtype)
    result.reshape(a.shape)[...] = a
    return result


@intrinsic(np.squeeze)
@method(np.ndarray, "squeeze")
def _squeeze(t: Trace, a: Value, axis: Value = None) -> Array:
    array, shape = views.as_array(t, a), []
    chosen = views.axes_from(t, axis, array.ndim)
    for k, extent in enumerate(array.shape):
        is_one = t.b.let("eq", extent, 1)
        if k not in chosen:
            shape.append(extent)
        elif axis is not None:
            t.require(is_one, ValueError("cannot squeeze out an axis whose size is not one"))
        elif not t.guess(is_one):
            reason = "the number of axes would depend on a length that is only known here"
            t.require(t.b.let("not", is_one), t.refusal(reason, "Give squeeze an axis."))
            shape.append(extent)
    return views.reshape(t, array, tuple(shape))


@implements(np.expand_dims)
def _expand_dims(a: Any, axis: Any) -> Any:
    a = np.asarray(a)
    ndim, shape = a.ndim + (len(axis) if isinstance(axis, (tuple, list)) else 1), a.shape
    for k in range(ndim):
        if k in axis_tuple(axis, ndim):
            shape = shape[:k] + (1,) + shape[k:]
    return a.reshape(shape)


def _at_least(ndim: int, given: tuple[Any, ...]) -> Any:
    if len(given) != 1:
        return tuple(_at_least(ndim, (a,)) for a in given)
    a = np.asarray(given[0])
    if ndim == 3 and a.ndim < 3:
        return np.expand_dims(np.atleast_2d(a), 2)
    return a.reshape((1,) * (ndim - a.ndim) + a.shape)


@implements(np.atleast_1d)
def _atleast_1d(*arys: Any) -> Any:
    return _at_least(1, arys)


@implements(np.atleast_2d)
def _atleast_2d(*arys: Any) -> Any:
    return _at_least(2, arys)


@implements(np.atleast_3d)
def _atleast_3d(*arys: Any) -> Any:
    return _at_least(3, arys)


# ---- Views that show an element more than once, and so cannot be written to


def read_only(array: Array) -> Array:
    array.writable = False
    return array


@intrinsic(np.broadcast_to)
def _broadcast_to(t: Trace, array: Value, shape: Value) -> Array:
    given, extents = views.as_array(t, array), views.shape_from(t, shape)
    if given.ndim > len(extents):
        t.fail(ValueError("input operand has more dimensions than the shape to broadcast to"))
    extents, (base,) = arrays.broadcast(t, [given], onto=extents)

    def locate(index: Shape) -> Shape:
        own = zip(index[len(index) - base.ndim :], base.shape, strict=True)
        return tuple(0 if extent == 1 else i for i, extent in own)

    return read_only(arrays.view(base, extents, locate, None))


@intrinsic(np.broadcast_shapes)
def _broadcast_shapes(t: Trace, *shapes: Value) -> Value:
    stand_ins = [Array(Buffer(BOOL, ()), views.shape_from(t, shape)) for shape in shapes]
    return tuple(map(number, arrays.broadcast(t, stand_ins)[0]))


@implements(np.broadcast_arrays)
def _broadcast_arrays(*args: Any) -> Any:
    shape = np.broadcast_shapes(*[np.shape(a) for a in args])
    return tuple(np.broadcast_to(a, shape) for a in args)


@intrinsic(np.lib.stride_tricks.sliding_window_view)
def _sliding_window_view(t: Trace, x: Value, window_shape: Value, axis: Value = None) -> Array:
    array, widths = views.as_array(t, x), views.shape_from(t, window_shape)
    axes, shape = views.axes_from(t, axis, array.ndim), array.shape
    if len(axes) != len(widths):
        t.fail(ValueError("window_shape must have one length for each axis"))
    for k, width in zip(axes, widths, strict=True):
        problem = ValueError("window shape cannot be larger than input array shape")
        t.require(t.b.let("le", width, shape[k]), problem)
        shape = replaced(shape, k, shape[k] - width + 1)

    def locate(index: Shape) -> Shape:
        offsets = dict(zip(axes, index[array.ndim :], strict=True))
        return tuple(i + offsets.get(k, 0) for k, i in enumerate(index[: array.ndim]))

    return read_only(arrays.view(array, shape + widths, locate, None))
