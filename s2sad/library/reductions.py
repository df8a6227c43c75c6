"""Sums, products, extremes and scans, and the forms of them that skip NaN."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend.registry import implements, method
from s2sad.library.axes import along, into, lying_along, replaced
from s2sad.library.basis import static


def _without_nan(a: Any, substitute: Any) -> Any:
    a = np.asarray(a)
    return np.where(np.isnan(a), substitute, a) if a.dtype.kind == "f" else a


def _define_totals(ufunc: Any, name: str) -> None:
    """For "sum": `sum`, `nansum`, `cumsum`, `nancumsum` and `cumulative_sum`."""
    identity = ufunc.identity

    @implements(getattr(np, name))
    @method(np.ndarray, name, native=False)
    def total(
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        keepdims: Any = False,
        initial: Any = None,
        where: Any = True,
    ) -> Any:
        return ufunc.reduce(a, axis, dtype, out, keepdims, initial, where)

    @implements(getattr(np, f"nan{name}"))
    def nan_total(
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        keepdims: Any = False,
        initial: Any = None,
        where: Any = True,
    ) -> Any:
        return total(_without_nan(a, identity), axis, dtype, out, keepdims, initial, where)

    @implements(getattr(np, f"cum{name}"))
    @method(np.ndarray, f"cum{name}", native=False)
    def scan(a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
        a, axis = along(a, axis)
        return into(out, ufunc.accumulate(a, axis, dtype))

    @implements(getattr(np, f"nancum{name}"))
    def nan_scan(a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
        return scan(_without_nan(a, identity), axis, dtype, out)

    @implements(getattr(np, f"cumulative_{name}"))
    def cumulative(
        x: Any, /, *, axis: Any = None, dtype: Any = None, include_initial: Any = False
    ) -> Any:
        if axis is None and np.ndim(x) > 1:
            raise ValueError("for arrays with more than one dimension, axis is required")
        x, axis = along(x, axis)
        result = scan(x, axis, dtype)
        first = np.full(replaced(x.shape, axis, 1), identity, result.dtype)
        return np.concatenate((first, result), axis) if include_initial else result


_define_totals(np.add, "sum")
_define_totals(np.multiply, "prod")


def _define_extremes(ufunc: Any, name: str, worst: float) -> None:
    """For "max": `max`, `amax`, `nanmax`, `argmax` and `nanargmax`."""

    @implements(getattr(np, name), getattr(np, f"a{name}"))
    @method(np.ndarray, name, native=False)
    def extreme(
        a: Any,
        axis: Any = None,
        out: Any = None,
        keepdims: Any = False,
        initial: Any = None,
        where: Any = True,
    ) -> Any:
        return ufunc.reduce(a, axis, None, out, keepdims, initial, where)

    @implements(getattr(np, f"nan{name}"))
    def nan_extreme(
        a: Any,
        axis: Any = None,
        out: Any = None,
        keepdims: Any = False,
        initial: Any = None,
        where: Any = True,
    ) -> Any:
        best = extreme(_without_nan(a, worst), axis, None, keepdims, initial, where)
        if best.dtype.kind == "f" and initial is None:
            best = np.where(np.all(np.isnan(a), axis, keepdims=keepdims), np.nan, best)
        return into(out, best)

    @implements(getattr(np, f"arg{name}"))
    @method(np.ndarray, f"arg{name}", native=False)
    def position(a: Any, axis: Any = None, out: Any = None, *, keepdims: Any = False) -> Any:
        # Two sweeps that vectorise, where one that carries the best so far would not.
        values, k = along(a, axis)
        wins = (values == extreme(values, k, None, True)) | np.isnan(values)
        places = lying_along(np.arange(values.shape[k]), k, values.ndim)
        first = np.min(np.where(wins, places, values.shape[k]), k)
        if static(keepdims, "keepdims"):
            first = np.expand_dims(first, tuple(range(np.ndim(a))) if axis is None else k)
        return into(out, first)

    @implements(getattr(np, f"nanarg{name}"))
    def nan_position(a: Any, axis: Any = None, out: Any = None, *, keepdims: Any = False) -> Any:
        if np.any(np.all(np.isnan(a), axis)):
            raise ValueError("All-NaN slice encountered")
        return position(_without_nan(a, worst), axis, out, keepdims=keepdims)


_define_extremes(np.maximum, "max", -np.inf)
_define_extremes(np.minimum, "min", np.inf)


def _define_test(ufunc: Any, name: str) -> None:
    @implements(getattr(np, name))
    @method(np.ndarray, name, native=False)
    def test(
        a: Any, axis: Any = None, out: Any = None, keepdims: Any = False, *, where: Any = True
    ) -> Any:
        return ufunc.reduce(a, axis, None, out, keepdims, where=where)


_define_test(np.logical_or, "any")
_define_test(np.logical_and, "all")


@implements(np.ptp)
def _ptp(a: Any, axis: Any = None, out: Any = None, keepdims: Any = False) -> Any:
    return into(out, np.max(a, axis, keepdims=keepdims) - np.min(a, axis, keepdims=keepdims))


@implements(np.count_nonzero)
def _count_nonzero(a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    return np.sum(np.asarray(a, bool), axis, keepdims=keepdims)
