"""Tools for definitions that work along axes. Those that check nothing keep inner loops clean."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend import arrays, views
from s2sad.frontend.scalars import index_of
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Shape, Value, number
from s2sad.library.basis import compile_time

axis_index = compile_time(views.axis_from)
axis_tuple = compile_time(views.axes_from)


def replaced(items: tuple[Any, ...], position: int, *new: Any) -> tuple[Any, ...]:
    """A shape or an index, with any number of items in the place of one."""
    return items[:position] + new + items[position + 1 :]


@compile_time
def as_count(t: Trace, value: Value) -> Value:
    """A Python integer, for a value that must be an integer of some type."""
    return number(index_of(t, value))


@compile_time
def window(t: Trace, a: Array, axis: int, start: Value, length: Value) -> Array:
    """The view `start : start + length` along an axis, which the caller knows to be in range."""
    first = index_of(t, start)

    def locate(index: Shape) -> Shape:
        return replaced(index, axis, index[axis] + first)

    return arrays.view(a, replaced(a.shape, axis, index_of(t, length)), locate, a.ndim < 2 or None)


@compile_time
def peek(t: Trace, a: Array, *index: Value) -> Value:
    """`a[index]`, for an index that is in range and not negative. It broadcasts."""
    return arrays.read(t, a, tuple(index_of(t, i) for i in index))


def split_axis(a: Any, axis: int, outer: Any, inner: Any) -> Any:
    """A view with two axes in the place of one. Writing through it needs no division."""
    return a.reshape(replaced(a.shape, axis, outer, inner))


def flattened(a: Any) -> Any:
    """The elements in C order, to be read: unlike `ravel`, it needs no division to find them."""
    a = np.asarray(a)
    return a.reshape(-1) if a.ndim < 2 else a.flatten()


def along(a: Any, axis: Any) -> tuple[Any, int]:
    """The array and the axis that NumPy works along, where None means all elements in a row."""
    a = np.asarray(a)
    if axis is None or a.ndim == 0:
        a, axis = flattened(a), 0 if axis is None else axis
    return a, axis_index(axis, a.ndim)


def lying_along(vector: Any, axis: int, ndim: int) -> Any:
    """A vector that broadcasts along one axis of `ndim`."""
    return vector.reshape(replaced((1,) * ndim, axis, len(vector)))


def into(out: Any, result: Any) -> Any:
    """What a function with `out=` returns."""
    if out is None:
        return result
    if out.shape != np.shape(result):
        raise ValueError("the output array has the wrong shape")
    np.copyto(out, result)
    return out
