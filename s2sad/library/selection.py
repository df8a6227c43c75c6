"""Reading and writing the elements that indices or conditions pick."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend import arrays, indexing, views
from s2sad.frontend.registry import attribute, implements, intrinsic, method
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Value
from s2sad.library.axes import along, flattened, into, lying_along, peek, replaced
from s2sad.library.basis import compile_time, static, tabulate
from s2sad.library.joining import each


def _by_mode(indices: Any, extent: Any, mode: Any) -> Any:
    mode = static(mode, "the mode")
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError("clipmode must be one of 'clip', 'raise', or 'wrap'")
    if mode == "raise":
        return indices
    return np.mod(indices, extent) if mode == "wrap" else np.clip(indices, 0, extent - 1)


def _integers(indices: Any) -> Any:
    """Booleans count as 0 and 1, and are not a mask."""
    return np.asarray(indices, int) if np.asarray(indices).dtype == bool else indices


@implements(np.take)
@method(np.ndarray, "take", native=False)
def _take(a: Any, indices: Any, axis: Any = None, out: Any = None, mode: Any = "raise") -> Any:
    a, axis = along(a, axis)
    chosen = _by_mode(_integers(indices), a.shape[axis], mode)
    result = a[(slice(None),) * axis + (chosen,)]
    return into(out, result if np.ndim(chosen) else result.copy())


def _lanes(a: Any, indices: Any, axis: int) -> tuple[Any, ...]:
    """The shape that `a` and `indices` broadcast to along their other axes."""
    if indices.dtype.kind not in "iu":
        raise IndexError("`indices` must be an integer array")
    if indices.ndim != a.ndim:
        raise ValueError("`indices` and `arr` must have the same number of dimensions")
    return np.broadcast_shapes(replaced(a.shape, axis, 1), indices.shape)


@implements(np.take_along_axis)
def _take_along_axis(arr: Any, indices: Any, axis: Any = -1) -> Any:
    a, axis = along(arr, axis)
    shape = _lanes(a, indices, axis)
    a, chosen = (
        np.broadcast_to(a, replaced(shape, axis, a.shape[axis])),
        np.broadcast_to(indices, shape),
    )
    return tabulate(shape, lambda *at: a[replaced(at, axis, chosen[at])])


@implements(np.put_along_axis)
def _put_along_axis(arr: Any, indices: Any, values: Any, axis: Any) -> None:
    a, axis = along(_aliased_row(arr) if axis is None else arr, axis)
    _lanes(a, indices, axis)
    key = tuple(lying_along(np.arange(a.shape[k]), k, a.ndim) for k in range(a.ndim))
    a[replaced(key, axis, indices)] = values


@compile_time
def _aliased_row(t: Trace, a: Array) -> Array:
    """The elements in C order, as a view whatever their layout."""
    if a.ndim == 1:
        return a
    shape = (arrays.size_of(t, a.shape),)
    return arrays.view(a, shape, lambda index: arrays.unravel(t, index[0], a.shape), True)


class _Flat:
    """What `a.flat` gives."""

    def __init__(self, a: Any) -> None:
        self.row = _aliased_row(np.asarray(a))

    def __len__(self) -> int:
        return len(self.row)

    def __iter__(self) -> Any:
        return self.row

    def __getitem__(self, key: Any) -> Any:
        return self.row[key].copy()

    def __setitem__(self, key: Any, value: Any) -> None:
        self.row[key] = np.resize(value, self.row[key].shape) if np.ndim(value) else value


@attribute(np.ndarray, "flat", native=False)
def _flat(a: Any) -> Any:
    return _Flat(a)


@implements(np.put)
@method(np.ndarray, "put", native=False)
def _put(a: Any, ind: Any, v: Any, mode: Any = "raise") -> None:
    if np.size(v) > 0:
        a.flat[_by_mode(_integers(ind), a.size, mode)] = v


@implements(np.putmask)
def _putmask(a: Any, /, mask: Any, values: Any) -> None:
    source = np.resize(values, a.shape) if np.ndim(values) else values
    a[...] = np.where(np.reshape(mask, a.shape), source, a)


@implements(np.place)
def _place(arr: Any, mask: Any, vals: Any) -> None:
    chosen = np.flatnonzero(np.reshape(mask, arr.shape))
    if np.size(vals) == 0 and len(chosen) > 0:
        raise ValueError("Cannot insert from an empty array!")
    np.put(arr, chosen, vals)


@implements(np.copyto)
def _copyto(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    kind = np.result_type(dst, src) if type(src) in (int, float) else np.asarray(src).dtype
    if not np.can_cast(kind, dst.dtype, casting):
        raise TypeError(f"Cannot cast from {kind} to {dst.dtype} according to the rule {casting!r}")
    dst[...] = src if where is True else np.where(where, src, dst)


@method(np.ndarray, "fill", native=False)
def _fill(a: Any, value: Any) -> None:
    if np.ndim(value) != 0:
        raise ValueError("setting an array element with a sequence")
    a[...] = value


@intrinsic(np.nonzero)
@method(np.ndarray, "nonzero")
def _nonzero(t: Trace, a: Value) -> Value:
    array = views.as_array(t, a)
    if not array.shape:
        t.fail(ValueError("Calling nonzero on 0d arrays is not allowed"))
    return tuple(indexing.nonzero(t, array))


@implements(np.flatnonzero)
def _flatnonzero(a: Any) -> Any:
    return np.nonzero(flattened(a))[0]


@implements(np.argwhere)
def _argwhere(a: Any) -> Any:
    return np.stack(np.nonzero(a), 1)


@implements(np.compress)
def _compress(condition: Any, a: Any, axis: Any = None, out: Any = None) -> Any:
    if np.ndim(condition) != 1:
        raise ValueError("condition must be a 1-d array")
    return np.take(a, np.flatnonzero(condition), axis, out)


@method(np.ndarray, "compress", native=False)
def _compress_method(a: Any, condition: Any, axis: Any = None, out: Any = None) -> Any:
    return np.compress(condition, a, axis, out)


@implements(np.extract)
def _extract(condition: Any, arr: Any) -> Any:
    return np.compress(flattened(condition), arr)


@implements(np.trim_zeros)
def _trim_zeros(filt: Any, trim: Any = "fb") -> Any:
    (kept,), trim = np.nonzero(filt), static(trim, "trim").lower()
    start, stop = (kept[0], kept[-1] + 1) if len(kept) > 0 else (len(filt), 0)
    return filt[start if "f" in trim else None : stop if "b" in trim else None]


@implements(np.choose)
@method(np.ndarray, "choose", native=False)
def _choose(a: Any, choices: Any, out: Any = None, mode: Any = "raise") -> Any:
    dtype = np.result_type(*each(lambda c: c if np.isscalar(c) else np.asarray(c), choices))
    which, *options = np.broadcast_arrays(_by_mode(_integers(a), len(choices), mode), *choices)
    if np.any((which < 0) | (which >= len(options))):
        raise ValueError("invalid entry in choice array")
    table = np.stack(options).astype(dtype, copy=False)
    return into(out, tabulate(which.shape, lambda *at: peek(table, which[at], *at))[()])


@implements(np.select)
def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    if len(condlist) != len(choicelist) or len(condlist) == 0:
        raise ValueError("list of cases must be same length as list of conditions, and not empty")
    conditions, choices = tuple(condlist), tuple(choicelist)
    dtype = np.result_type(
        default, *each(lambda c: c if np.isscalar(c) else np.asarray(c), choices)
    )
    return _first_that_holds(conditions, choices, np.asarray(default, dtype))


def _first_that_holds(conditions: Any, choices: Any, default: Any) -> Any:
    if not conditions:
        return default
    if np.asarray(conditions[0]).dtype != bool:
        raise TypeError("invalid entry in condlist: should be boolean ndarray")
    return np.where(
        conditions[0], choices[0], _first_that_holds(conditions[1:], choices[1:], default)
    )


@implements(np.ravel_multi_index)
def _ravel_multi_index(multi_index: Any, dims: Any, mode: Any = "raise") -> Any:
    position: Any = np.int64(0)
    for given, extent in zip(tuple(multi_index), tuple(dims), strict=True):
        index = np.asarray(_by_mode(given, extent, mode))
        if np.any((index < 0) | (index >= extent)):
            raise ValueError("invalid entry in coordinates array")
        position = position * extent + index
    return position


@implements(np.unravel_index)
def _unravel_index(indices: Any, shape: Any) -> Any:
    rest = np.asarray(indices)
    found: tuple[Any, ...] = ()
    for extent in tuple(shape)[::-1]:
        rest, found = rest // extent, (rest % extent, *found)
    if np.any(rest != 0):
        raise ValueError("index is out of bounds for an array of this shape")
    return found
