"""Looking values up in sorted tables, and counting them."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend.inputs import SHORT
from s2sad.frontend.registry import implements, method
from s2sad.frontend.scalars import demote_inputs
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Value
from s2sad.library.axes import flattened, peek, window
from s2sad.library.basis import compile_time, elementwise, floating, is_known, refuse, static
from s2sad.library.sorting import precedes


def _rank(table: Any, value: Any, counts_equal: bool) -> Any:
    """How many entries come before the value, by bisection."""

    def is_before(position: Any) -> Any:
        entry = peek(table, position)
        return ~precedes(value, entry) if counts_equal else precedes(entry, value)

    low: Any = np.int64(0)
    if is_known(len(table)) and len(table) <= SHORT:
        for position in range(len(table)):
            low += is_before(position)
        return low
    size = np.int64(len(table))
    if len(table) > SHORT:
        # Most tables are evenly spaced, and then proportion finds the place at once.
        first, last = float(peek(table, 0)), float(peek(table, len(table) - 1))
        place = (value - first) * ((len(table) - 1) / (last - first))
        near = np.int64(np.where(place > 0, np.minimum(place, len(table) - 2), 0))
        is_past = (near == 0) | is_before(np.maximum(near - 1, 0))
        if is_past & ((near + 2 == size) | ~is_before(np.minimum(near + 2, size - 1))):
            low, size = near, np.int64(2)
    while size > 1:
        half = size >> 1
        low, size = np.where(is_before(low + half - 1), low + half, low), size - half
    return low + is_before(low) if len(table) > 0 else low


@implements(np.searchsorted)
@method(np.ndarray, "searchsorted", native=False)
def _searchsorted(a: Any, v: Any, side: Any = "left", sorter: Any = None) -> Any:
    table, side = np.asarray(a), static(side, "the side")
    if table.ndim != 1 or side not in ("left", "right"):
        raise ValueError("searchsorted needs a 1-d array, and the side 'left' or 'right'")
    table = table if sorter is None else table[sorter]
    return elementwise(lambda value: _rank(table, value, side == "right"), np.asarray(v))


@implements(np.digitize)
def _digitize(x: Any, bins: Any, right: Any = False) -> Any:
    bins, side = np.asarray(bins), static("left" if right else "right", "`right`")
    if np.all(bins[:-1] <= bins[1:]):
        return np.searchsorted(bins, x, side)
    if not np.all(bins[:-1] >= bins[1:]):
        raise ValueError("bins must be monotonically increasing or decreasing")
    return len(bins) - np.searchsorted(bins[::-1], x, side)


@implements(np.interp)
def _interp(
    x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None
) -> Any:
    x, xp, fp = np.asarray(x, float), np.asarray(xp), np.asarray(fp)
    if xp.ndim != 1 or fp.ndim != 1 or len(xp) != len(fp) or len(xp) == 0:
        raise ValueError("fp and xp must be 1-d, of the same length, and not empty")
    if period is not None:
        return _interp_periodic(x, np.asarray(xp, float), fp, abs(period))
    last = len(xp) - 1
    before, after = (
        float(fp[0] if left is None else left),
        float(fp[last] if right is None else right),
    )

    def value(point: Any, rank: Any) -> Any:
        i, j = np.maximum(rank - 1, 0), np.minimum(rank, last)
        x0, x1 = float(peek(xp, i)), float(peek(xp, j))
        f0, f1 = float(peek(fp, i)), float(peek(fp, j))
        inside = np.where(point == xp[last], f0, (f1 - f0) / (x1 - x0) * (point - x0) + f0)
        return np.where(point > xp[last], after, np.where(point < xp[0], before, inside))

    return elementwise(value, x, np.searchsorted(xp, x, "right"))


def _interp_periodic(x: Any, xp: Any, fp: Any, period: Any) -> Any:
    if period == 0:
        raise ValueError("period must be a non-zero value")
    order = np.argsort(xp % period)
    xp, fp = xp[order] % period, fp[order]
    knots = np.concatenate((xp[-1:] - period, xp, xp[:1] + period))
    return np.interp(x % period, knots, np.concatenate((fp[-1:], fp, fp[:1])))


@compile_time
def _reject_floats(t: Trace, x: Value) -> None:
    demote_inputs(t, x)
    t.fail(TypeError("bincount needs an array of integers"))


def _tally(totals: Any, places: Any, amounts: Any) -> None:
    """`np.add.at`, for places that are in range."""
    for place, amount in zip(places, np.broadcast_to(amounts, places.shape), strict=True):
        total = window(totals, 0, place, 1)
        total += amount


@implements(np.bincount)
def _bincount(x: Any, /, weights: Any = None, minlength: Any = 0) -> Any:
    x = np.asarray(x)
    if x.dtype.kind == "f":
        _reject_floats(x)
    if x.ndim != 1 or (weights is not None and np.shape(weights) != x.shape):
        raise ValueError("bincount needs a 1-d array, and weights of the same length")
    x = np.asarray(x, int)
    if minlength < 0 or np.min(x, initial=0) < 0:
        raise ValueError("bincount needs indices and a minlength that are not negative")
    totals = np.zeros(np.max(x, initial=minlength - 1) + 1, int if weights is None else float)
    _tally(totals, x, 1 if weights is None else weights)
    return totals


@implements(np.histogram_bin_edges)
def _histogram_bin_edges(a: Any, bins: Any = 10, range: Any = None) -> Any:
    if isinstance(bins, str):
        refuse(
            f"the bin rule {bins!r} is not supported", "Give the number of bins, or their edges."
        )
    if np.ndim(bins) != 0:
        if np.any(np.diff(bins) < 0):
            raise ValueError("`bins` must increase monotonically, when an array")
        return np.asarray(bins)
    low, high = (np.min(a), np.max(a)) if range is None else range
    if bins < 1 or not (low <= high and np.isfinite(high - low)):
        raise ValueError("a histogram needs a positive number of bins, and a finite range")
    margin = np.where(low == high, 0.5, 0.0).astype(floating(a, low, high))
    return np.linspace(low - margin, high + margin, bins + 1)


@implements(np.histogram)
def _histogram(
    a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> Any:
    if weights is not None and np.shape(weights) != np.shape(a):
        raise ValueError("weights should have the same shape as a.")
    values, edges = flattened(a), np.histogram_bin_edges(a, bins, range)
    amounts = 1 if weights is None else flattened(weights)
    # The first and the last of the totals take what is out of range.
    totals = np.zeros(len(edges) + 1, np.result_type(amounts))
    _tally(totals, np.searchsorted(edges, values, "right") - (values == edges[-1]), amounts)
    counts = totals[1:-1]
    return counts / np.diff(edges).astype(float) / np.sum(counts) if density else counts, edges


@implements(np.unique)
def _unique(
    ar: Any, return_index: Any = False, return_inverse: Any = False, return_counts: Any = False
) -> Any:
    values = flattened(ar)
    order = np.argsort(values)
    ordered, is_new = values[order], np.ones(len(values), bool)
    is_new[1:] = precedes(ordered[:-1], ordered[1:])
    (starts,) = np.nonzero(is_new)
    results: tuple[Any, ...] = (ordered[starts],)
    if static(return_index, "return_index"):
        results += (order[starts],)
    if static(return_inverse, "return_inverse"):
        inverse = np.empty(len(values), int)
        inverse[order] = np.cumsum(is_new) - 1
        results += (inverse.reshape(np.shape(ar)),)
    if static(return_counts, "return_counts"):
        results += (np.diff(starts, append=len(values)),)
    return results if len(results) > 1 else results[0]


@implements(np.isin)
def _isin(element: Any, test_elements: Any, assume_unique: Any = False, invert: Any = False) -> Any:
    table = np.sort(test_elements, None)
    is_found = np.searchsorted(table, element) < np.searchsorted(table, element, "right")
    return (is_found & ~np.isnan(element)) != invert
