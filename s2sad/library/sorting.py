"""Sorting and order statistics. A sort finds a permutation, and derivatives follow its gather."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend.inputs import SHORT
from s2sad.frontend.registry import implements, method
from s2sad.library.axes import along, axis_tuple, flattened, into, peek, replaced
from s2sad.library.basis import floating, is_known, refuse, static, tabulate
from s2sad.library.routines import routine

_order_rows = routine("order_rows")


def precedes(x: Any, y: Any) -> Any:
    """`x < y`, with NaN after every number."""
    return (x < y) | (np.isnan(y) & ~np.isnan(x))


def _order_of_short(lanes: Any) -> Any:
    """Counts what comes before each element, which needs no branch and no call."""
    places = np.arange(lanes.shape[-1])
    others, own = lanes[..., None, :], lanes[..., None]
    is_before = np.where(places < places[:, None], ~precedes(own, others), precedes(others, own))
    ranks = np.sum(is_before, -1)
    return np.sum((ranks[..., None, :] == places[:, None]) * places, -1)


def _order(a: Any, axis: int, first: Any, last: Any) -> Any:
    """A stable argsort, of which only the ranks from `first` to `last` need be in order."""
    lanes, n = np.moveaxis(a, axis, -1), a.shape[axis]
    if is_known(n) and n <= SHORT:
        return np.moveaxis(_order_of_short(lanes), -1, axis)
    order = np.empty(lanes.size, int)
    _order_rows((flattened(lanes), n, first, last), (order,))
    return np.moveaxis(order.reshape(lanes.shape), -1, axis)


def _gathered(a: Any, order: Any, axis: int) -> Any:
    return tabulate(order.shape, lambda *at: peek(a, *replaced(at, axis, order[at])))


@implements(np.argsort)
@method(np.ndarray, "argsort", native=False)
def _argsort(a: Any, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> Any:
    a, axis = along(a, axis)
    return _order(a, axis, 0, a.shape[axis])


@implements(np.sort)
def _sort(a: Any, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> Any:
    a, axis = along(a, axis)
    return _gathered(a, np.argsort(a, axis), axis)


@method(np.ndarray, "sort", native=False)
def _sort_in_place(a: Any, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> None:
    a[...] = np.sort(a, axis)


@implements(np.argpartition)
@method(np.ndarray, "argpartition", native=False)
def _argpartition(a: Any, kth: Any, axis: Any = -1) -> Any:
    a, axis = along(a, axis)
    ranks = np.asarray(kth) + a.shape[axis] * np.less(kth, 0)
    if np.min(ranks) < 0 or np.max(ranks) >= a.shape[axis]:
        raise ValueError("kth is out of bounds")
    return _order(a, axis, np.min(ranks), np.max(ranks))


@implements(np.partition)
def _partition(a: Any, kth: Any, axis: Any = -1) -> Any:
    a, axis = along(a, axis)
    return _gathered(a, np.argpartition(a, kth, axis), axis)


@method(np.ndarray, "partition", native=False)
def _partition_in_place(a: Any, kth: Any, axis: Any = -1) -> None:
    a[...] = np.partition(a, kth, axis)


@implements(np.lexsort)
def _lexsort(keys: Any, axis: Any = -1) -> Any:
    first, axis = along(keys[0], axis)
    order = np.argsort(first, axis)
    for key in tuple(keys)[1:]:
        order = np.take_along_axis(
            order, np.argsort(np.take_along_axis(np.asarray(key), order, axis), axis), axis
        )
    return order


def _lanes(a: Any, axis: Any) -> tuple[Any, tuple[Any, ...]]:
    """The array with the reduced axes merged into its last, and the shape for `keepdims`."""
    a = np.asarray(a)
    axes = axis_tuple(axis, a.ndim)
    kept = tuple(1 if k in axes else a.shape[k] for k in range(a.ndim))
    lanes = np.moveaxis(a, axes, tuple(range(-len(axes), 0)))
    if len(axes) != 1:
        lanes = lanes.flatten().reshape((*lanes.shape[: a.ndim - len(axes)], np.size(a, axes)))
    return lanes, kept


def _around(lanes: Any, q: Any, skips_nan: bool) -> tuple[Any, Any, Any]:
    """The position of each quantile in each sorted lane, and the values on either side of it."""
    n, shape = lanes.shape[-1], q.shape + lanes.shape[:-1]
    if n == 0:
        raise IndexError("an empty array has no quantiles")
    gaps = np.sum(np.isnan(lanes), -1)
    last = np.maximum(n - 1 - gaps, 0) if skips_nan else n - 1
    position = q.reshape(q.shape + (1,) * (lanes.ndim - 1)) * last
    below = np.floor(position).astype(int)
    above = np.minimum(below + 1, last)
    order = _order(lanes, lanes.ndim - 1, np.min(below, initial=n), np.max(above, initial=0))

    def values(ranks: Any) -> Any:
        ranks = np.asarray(ranks)

        def value(*at: Any) -> Any:
            lane = at[q.ndim :]
            return peek(lanes, *lane, peek(order, *lane, peek(ranks, *at)))

        found = tabulate(shape, value)
        return found if skips_nan or lanes.dtype.kind != "f" else np.where(gaps > 0, np.nan, found)

    return position, values(below), values(above)


def _between(position: Any, low: Any, high: Any, method: str) -> Any:
    whole = np.floor(position)
    if method == "lower":
        return low[()]
    if method in ("higher", "nearest"):
        rounded = np.ceil(position) if method == "higher" else np.rint(position)
        return np.where(rounded > whole, high, low)
    if method not in ("linear", "midpoint"):
        way_out = "Use 'linear', 'lower', 'higher', 'nearest' or 'midpoint'."
        refuse(f"the quantile method {method!r} is not supported", way_out)
    share = position - whole if method == "linear" else 0.5 * (position > whole)
    return np.where(share < 0.5, low + (high - low) * share, high - (high - low) * (1 - share))


def _define_quantiles(prefix: str) -> None:
    skips_nan = prefix == "nan"

    @implements(getattr(np, f"{prefix}median"))
    def median(a: Any, axis: Any = None, out: Any = None, *, keepdims: Any = False) -> Any:
        lanes, kept = _lanes(np.asarray(a, floating(a)), axis)
        if lanes.shape[-1] == 0:
            result = np.full(lanes.shape[:-1], np.nan, lanes.dtype)[()]
        else:
            position, low, high = _around(lanes, np.asarray(0.5), skips_nan)
            result = np.where(position == np.floor(position), low, (low + high) / 2)
        return into(out, result.reshape(kept) if keepdims else result)

    def define(name: str, whole: int) -> None:
        @implements(getattr(np, prefix + name))
        def quantile(
            a: Any,
            q: Any,
            axis: Any = None,
            out: Any = None,
            *,
            method: Any = "linear",
            keepdims: Any = False,
        ) -> Any:
            (lanes, kept), shares = _lanes(a, axis), np.asarray(np.asarray(q, float) / whole)
            if not np.all((shares >= 0) & (shares <= 1)):
                raise ValueError(f"{name.capitalize()}s must be in the range [0, {whole}]")
            method = static(method, "the method")
            result = _between(*_around(lanes, shares, skips_nan), method)
            if method in ("linear", "midpoint"):
                result = result.astype(floating(lanes, q), copy=False)
            return into(out, result.reshape(shares.shape + kept) if keepdims else result)

    define("quantile", 1)
    define("percentile", 100)


_define_quantiles("")
_define_quantiles("nan")
