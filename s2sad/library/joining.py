"""Joining and splitting arrays."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np

from s2sad.frontend import arrays, containers, indexing, iteration, views
from s2sad.frontend.registry import implements
from s2sad.frontend.scalars import result_type
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, List, Rows, Value
from s2sad.library.axes import along, axis_index, flattened, into, replaced, split_axis, window
from s2sad.library.basis import compile_time, static


@compile_time
def _is_stacked(t: Trace, parts: Value) -> bool:
    """Whether the parts lie in one array, so that their number need not be a constant."""
    state = t.memory.read(parts.state) if isinstance(parts, List) else parts
    return isinstance(state, (Array, Rows))


@compile_time
def each(t: Trace, function: Value, parts: Value) -> tuple[Value, ...]:
    """A comprehension that is written out in full, so that its items may differ in shape."""
    return tuple(t.call(function, part) for part in iteration.listed(t, parts))


def _reshaped_parts(reshape: Any, parts: Any) -> Any:
    if not _is_stacked(parts):
        return each(reshape, parts)
    whole = np.asarray(parts)
    return whole.reshape((len(whole), *reshape(np.empty(whole.shape[1:])).shape))


@compile_time
def _join_listed(t: Trace, listed: Value, axis: Value) -> Array:
    parts = [views.as_array(t, part) for part in iteration.listed(t, listed)]
    if len({part.ndim for part in parts}) != 1:
        t.fail(ValueError("all the input arrays must have the same number of dimensions"))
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
            moved = replaced(index, axis, index[axis] + offset)
            arrays.write(t, result, moved, arrays.read(t, part, index))
        offset += part.shape[axis]
    return result


def _join_stacked(whole: Any, axis: Any) -> Any:
    count, shape = len(whole), whole.shape[1:]
    axis = axis_index(axis, len(shape))
    result = np.empty(replaced(shape, axis, count * shape[axis]), whole.dtype)
    np.moveaxis(split_axis(result, axis, count, shape[axis]), axis, 0)[...] = whole
    return result


@implements(np.concatenate, np.concat)
def _concatenate(parts: Any, /, axis: Any = 0, out: Any = None, *, dtype: Any = None) -> Any:
    if len(parts) == 0:
        raise ValueError("need at least one array to concatenate")
    if _is_stacked(parts):
        whole = np.asarray(parts)
        result = whole.flatten() if axis is None else _join_stacked(whole, axis)
    else:
        result = (
            _join_listed(each(flattened, parts), 0) if axis is None else _join_listed(parts, axis)
        )
    return into(out, np.asarray(result, dtype))


@implements(np.stack)
def _stack(arrays: Any, axis: Any = 0, out: Any = None, *, dtype: Any = None) -> Any:
    if len(arrays) == 0:
        raise ValueError("need at least one array to stack")
    if static(axis, "an axis") == 0:
        return into(out, np.array(arrays, dtype))
    parts = _reshaped_parts(lambda part: np.expand_dims(part, axis), arrays)
    return np.concatenate(parts, axis, out, dtype=dtype)


@implements(np.hstack)
def _hstack(tup: Any, *, dtype: Any = None) -> Any:
    parts = _reshaped_parts(np.atleast_1d, tup)
    return np.concatenate(parts, 0 if len(parts) == 0 or parts[0].ndim == 1 else 1, dtype=dtype)


@implements(np.vstack)
def _vstack(tup: Any, *, dtype: Any = None) -> Any:
    return np.concatenate(_reshaped_parts(np.atleast_2d, tup), dtype=dtype)


@implements(np.dstack)
def _dstack(tup: Any) -> Any:
    return np.concatenate(_reshaped_parts(np.atleast_3d, tup), 2)


def as_columns(a: Any) -> Any:
    a = np.asarray(a)
    return a.reshape(a.size, 1) if a.ndim < 2 else a


@implements(np.column_stack)
def _column_stack(tup: Any) -> Any:
    return np.concatenate(_reshaped_parts(as_columns, tup), 1)


def _leaves(blocks: Any) -> tuple[int, int]:
    """How deep the nested lists are, and the most axes that an array in them has."""
    if isinstance(blocks, tuple):
        raise TypeError("only lists can be used to arrange blocks")
    if not isinstance(blocks, list):
        return 0, np.ndim(blocks)
    depths, ranks = zip(*each(_leaves, blocks))  # noqa: B905
    if min(depths) != max(depths):
        raise ValueError("list depths are mismatched")
    return depths[0] + 1, max(ranks)


def _assembled(blocks: Any, depth: int, ndim: int) -> Any:
    if depth == 0:
        return np.array(blocks, copy=None, ndmin=ndim)
    return np.concatenate(each(lambda block: _assembled(block, depth - 1, ndim), blocks), -depth)


@implements(np.block)
def _block(arrays: Any) -> Any:
    depth, ndim = _leaves(arrays)
    return _assembled(arrays, depth, max(depth, ndim)) if depth else np.array(arrays)


@implements(np.append)
def _append(arr: Any, values: Any, axis: Any = None) -> Any:
    return np.concatenate((arr, values), axis)


def _position(index: Any, extent: Any, limit: Any) -> Any:
    """An index that may count from the end, as one from the start that is under `limit`."""
    position = index + extent * (index < 0)
    if (
        np.any((position < 0) | (position >= limit))
        if np.ndim(index)
        else not 0 <= position < limit
    ):
        raise IndexError("index is out of bounds for the axis")
    return position


@implements(np.insert)
def _insert(arr: Any, obj: Any, values: Any, axis: Any = None) -> Any:
    a, axis = along(arr, axis)
    n = a.shape[axis]
    obj = np.arange(n)[obj] if isinstance(obj, slice) else obj
    if np.ndim(obj) == 0 or static(np.size(obj) == 1, "whether there is one index"):
        at = _position(np.ravel(obj)[0] if np.ndim(obj) else obj, n, n + 1)
        new = np.array(values, a.dtype, copy=None, ndmin=a.ndim)
        new = new if np.ndim(obj) else np.moveaxis(new, 0, axis)
        new = np.broadcast_to(new, replaced(a.shape, axis, new.shape[axis]))
        return np.concatenate((window(a, axis, 0, at), new, window(a, axis, at, n - at)), axis)
    places = _position(np.asarray(obj), n, n + 1)
    places[np.argsort(places, kind="stable")] += np.arange(len(places))
    is_old = np.ones(n + len(places), bool)
    is_old[places] = False
    result, before = np.empty(replaced(a.shape, axis, len(is_old)), a.dtype), (slice(None),) * axis
    result[(*before, places)] = values
    result[(*before, is_old)] = a
    return result


@implements(np.delete)
def _delete(arr: Any, obj: Any, axis: Any = None) -> Any:
    a, axis = along(arr, axis)
    n = a.shape[axis]
    if isinstance(obj, (int, np.integer)):
        at = _position(obj, n, n)
        result = np.empty(replaced(a.shape, axis, n - 1), a.dtype)
        window(result, axis, 0, at)[...] = window(a, axis, 0, at)
        window(result, axis, at, n - 1 - at)[...] = window(a, axis, at + 1, n - 1 - at)
        return result
    stays = np.ones(n, bool)
    stays[obj if isinstance(obj, slice) else (obj,)] = False
    return np.compress(stays, a, axis)


@compile_time
def _cut(t: Trace, a: Array, axis: int, cuts: Value) -> Value:
    ends = pairwise([None, *iteration.listed(t, cuts), None])
    pieces = (indexing.get_item(t, a, (*[slice(None)] * axis, slice(*pair))) for pair in ends)
    return containers.make_list(t, tuple(pieces))


@implements(np.array_split)
def _array_split(ary: Any, indices_or_sections: Any, axis: Any = 0) -> Any:
    a, cuts = np.asarray(ary), indices_or_sections
    axis = axis_index(axis, a.ndim)
    if np.ndim(cuts) != 0:
        return _cut(a, axis, cuts)
    count = static(int(cuts), "the number of sections")
    if count <= 0:
        raise ValueError("number sections must be larger than 0")
    size, longer = divmod(a.shape[axis], count)
    return _cut(a, axis, each(lambda k: k * size + min(k, longer), range(1, count)))


@implements(np.split)
def _split(ary: Any, indices_or_sections: Any, axis: Any = 0) -> Any:
    a, cuts = np.asarray(ary), indices_or_sections
    axis = axis_index(axis, a.ndim)
    if np.ndim(cuts) != 0:
        return _cut(a, axis, cuts)
    count = static(int(cuts), "the number of sections")
    if a.shape[axis] % count:
        raise ValueError("array split does not result in an equal division")
    size = a.shape[axis] // count
    return list(each(lambda k: window(a, axis, k * size, size), range(count)))


@implements(np.hsplit)
def _hsplit(ary: Any, indices_or_sections: Any) -> Any:
    return np.split(ary, indices_or_sections, 1 if np.ndim(ary) > 1 else 0)


@implements(np.vsplit)
def _vsplit(ary: Any, indices_or_sections: Any) -> Any:
    if np.ndim(ary) < 2:
        raise ValueError("vsplit only works on arrays of 2 or more dimensions")
    return np.split(ary, indices_or_sections, 0)


@implements(np.dsplit)
def _dsplit(ary: Any, indices_or_sections: Any) -> Any:
    return np.split(ary, indices_or_sections, 2)


@implements(np.unstack)
def _unstack(x: Any, /, *, axis: Any = 0) -> Any:
    return tuple(np.moveaxis(x, axis, 0))
