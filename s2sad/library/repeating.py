"""Copies of an array that are repeated, shifted or padded."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend.registry import implements, method
from s2sad.library.axes import (
    along,
    as_count,
    axis_index,
    flattened,
    lying_along,
    peek,
    replaced,
    split_axis,
    window,
)
from s2sad.library.basis import is_known, refuse, static, tabulate


def _items(given: Any) -> tuple[Any, ...]:
    return tuple(given) if np.ndim(given) else (given,)


def _repeated(a: Any, axis: int, count: Any, is_tiled: bool) -> Any:
    """`count` times the whole axis, or else each of its elements."""
    n = a.shape[axis]
    result = np.empty(replaced(a.shape, axis, count * n), a.dtype)
    copies = split_axis(result, axis, *((count, n) if is_tiled else (n, count)))
    copies[...] = np.expand_dims(a, axis if is_tiled else axis + 1)
    return result


@implements(np.tile)
def _tile(A: Any, reps: Any) -> Any:
    counts = _items(reps)
    result = np.array(A, ndmin=len(counts))
    for back in range(1, len(counts) + 1):
        result = _repeated(result, result.ndim - back, as_count(counts[-back]), True)
    return result


@implements(np.repeat)
@method(np.ndarray, "repeat", native=False)
def _repeat(a: Any, repeats: Any, axis: Any = None) -> Any:
    a, axis = along(a, axis)
    if np.ndim(repeats) == 0:
        return _repeated(a, axis, as_count(repeats), False)
    counts = np.broadcast_to(np.asarray(repeats, int), a.shape[axis])
    if np.any(counts < 0):
        raise ValueError("repeats may not contain negative values")
    sources, end = np.empty(np.sum(counts), int), np.int64(0)
    for i in range(len(counts)):
        window(sources, 0, end, counts[i])[...] = i
        end += counts[i]
    return np.take(a, sources, axis)


@implements(np.resize)
def _resize(a: Any, new_shape: Any) -> Any:
    source, result = flattened(a), np.zeros(new_shape, np.asarray(a).dtype)
    if len(source) > 0:
        result.reshape(-1)[...] = tabulate(result.size, lambda i: peek(source, i % len(source)))
    return result


def _rolled(a: Any, shift: Any, axis: int) -> Any:
    """Two block copies, which vectorise where an index that wraps around would not."""
    n = a.shape[axis]
    is_small = -n <= shift <= n
    if is_known(shift) and is_known(is_small) and is_small:
        shift = shift + n if shift < 0 else shift
    else:
        shift = shift % max(n, 1)
    result = np.empty(a.shape, a.dtype)
    window(result, axis, 0, shift)[...] = window(a, axis, n - shift, shift)
    window(result, axis, shift, n - shift)[...] = window(a, axis, 0, n - shift)
    return result


@implements(np.roll)
def _roll(a: Any, shift: Any, axis: Any = None) -> Any:
    a = np.asarray(a)
    if axis is None:
        return np.roll(flattened(a), shift, 0).reshape(a.shape)
    shifts, axes = _items(shift), _items(axis)
    (count,) = np.broadcast_shapes(len(shifts), len(axes))
    for k in range(count):
        a = _rolled(a, shifts[k % len(shifts)], axis_index(axes[k % len(axes)], a.ndim))
    return a


_STATISTICS: dict[str, Any] = {
    "maximum": np.max,
    "minimum": np.min,
    "mean": np.mean,
    "median": np.median,
}


def _pairs(given: Any, ndim: int) -> tuple[Any, ...]:
    """One (before, after) for each axis."""
    np.broadcast_to(given, (ndim, 2))  # raises for any other shape
    rows = tuple(given) if np.ndim(given) == 2 else (given,)
    return tuple((_items(row)[0], _items(row)[-1]) for row in rows) * (ndim // len(rows))


def _mirrored(positions: Any, n: Any, mode: str) -> Any:
    """The elements of an axis that stand in for positions outside of it."""
    if mode == "edge":
        return np.clip(positions, 0, n - 1)
    if mode == "wrap":
        return positions % n
    period = 2 * n if mode == "symmetric" else max(2 * n - 2, 1)
    phase = positions % period
    return np.where(phase < n, phase, period - phase - (mode == "symmetric"))


def _border(inner: Any, axis: int, positions: Any, mode: str, value: Any) -> Any:
    n = inner.shape[axis]
    if mode in ("constant", "empty"):
        return value
    if n == 0 and len(positions) > 0:
        raise ValueError("can't extend empty axis using modes other than 'constant' or 'empty'")
    if mode in _STATISTICS:
        statistic = _STATISTICS[mode](inner, axis, keepdims=True)
        return statistic if inner.dtype.kind == "f" else np.rint(statistic)
    if mode in ("edge", "wrap", "reflect", "symmetric"):
        return np.take(inner, _mirrored(positions, n, mode), axis)
    if mode != "linear_ramp":
        raise ValueError(f"mode {mode!r} is not supported")
    nearest = _mirrored(positions, n, "edge")
    steps = lying_along(len(positions) - abs(positions - nearest), axis, inner.ndim)
    edge = np.take(inner, nearest, axis)
    ramp = steps * ((edge - value) / len(positions)) + value
    return ramp if inner.dtype.kind == "f" else np.floor(ramp)


def _fill_padded(target: Any, a: Any, axis: int, widths: Any, mode: str, values: Any) -> None:
    """Fills `target`, which is padded along the axes up to `axis`."""
    if axis < 0:
        target[...] = a
        return
    (before, after), n = widths[axis], a.shape[axis]
    inner = window(target, axis, before, n)
    _fill_padded(inner, a, axis - 1, widths, mode, values)
    for start, width, value in ((-before, before, values[axis][0]), (n, after, values[axis][1])):
        border = _border(inner, axis, np.arange(width) + start, mode, value)
        window(target, axis, before + start, width)[...] = border


@implements(np.pad)
def _pad(
    array: Any,
    pad_width: Any,
    mode: Any = "constant",
    *,
    constant_values: Any = 0,
    end_values: Any = 0,
) -> Any:
    a = np.asarray(array)
    if callable(mode):
        refuse("np.pad does not take a function here", "Pad with zeros, and assign the borders.")
    mode, widths = static(mode, "the mode"), _pairs(pad_width, a.ndim)
    for before, after in widths:
        if before < 0 or after < 0:
            raise ValueError("index can't contain negative values")
    values = _pairs(end_values if mode == "linear_ramp" else constant_values, a.ndim)
    result = np.empty(tuple(a.shape[k] + sum(widths[k]) for k in range(a.ndim)), a.dtype)
    _fill_padded(result, a, a.ndim - 1, widths, mode, values)
    return result
