"""Means, variances and covariances."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend.registry import implements, method
from s2sad.library.axes import axis_tuple, into
from s2sad.library.basis import floating


def _count(a: Any, axis: Any, keepdims: Any, where: Any) -> Any:
    """How many elements go into each total, in a type that keeps float32 as it is."""
    if where is True:
        return np.size(a, axis)
    return np.sum(np.broadcast_to(where, np.shape(a)), axis, floating(a), keepdims=keepdims)


@implements(np.mean)
@method(np.ndarray, "mean", native=False)
def _mean(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: Any = False,
    *,
    where: Any = True,
) -> Any:
    a = np.asarray(a)
    total = np.sum(a, axis, floating(a) if dtype is None else dtype, None, keepdims, where=where)
    return into(out, (total / _count(a, axis, keepdims, where)).astype(total.dtype, copy=False))


@implements(np.nanmean)
def _nanmean(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: Any = False,
    *,
    where: Any = True,
) -> Any:
    return np.mean(a, axis, dtype, out, keepdims, where=~np.isnan(a) & where)


def _define_spread(name: str, from_variance: Any) -> None:
    @implements(getattr(np, name))
    @method(np.ndarray, name, native=False)
    def spread(
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        ddof: Any = 0,
        keepdims: Any = False,
        *,
        where: Any = True,
        mean: Any = None,
        correction: Any = None,
    ) -> Any:
        a = np.asarray(a, dtype)
        centre = np.mean(a, axis, keepdims=True, where=where) if mean is None else mean
        total = np.sum((a - centre) ** 2, axis, keepdims=keepdims, where=where)
        freedom = _count(a, axis, keepdims, where) - (ddof if correction is None else correction)
        return into(out, from_variance(total / np.maximum(freedom, 0).astype(total.dtype)))

    @implements(getattr(np, f"nan{name}"))
    def nan_spread(
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        ddof: Any = 0,
        keepdims: Any = False,
        *,
        where: Any = True,
    ) -> Any:
        known = ~np.isnan(a) & where
        result = spread(a, axis, dtype, None, ddof, keepdims, where=known)
        return into(out, np.where(_count(a, axis, keepdims, known) > ddof, result, np.nan))


_define_spread("var", np.positive)
_define_spread("std", np.sqrt)


@implements(np.average)
def _average(
    a: Any, axis: Any = None, weights: Any = None, returned: Any = False, *, keepdims: Any = False
) -> Any:
    a = np.asarray(a)
    if weights is None:
        mean, total = np.mean(a, axis, keepdims=keepdims), np.size(a, axis)
    else:
        weights = _aligned(np.asarray(weights, floating(a, weights)), a, axis)
        total = np.sum(weights, axis, keepdims=keepdims)
        if np.any(total == 0):
            raise ZeroDivisionError("Weights sum to zero, can't be normalized")
        mean = np.sum(a * weights, axis, keepdims=keepdims) / total
    return (mean, total + np.zeros_like(mean)) if returned else mean


def _aligned(weights: Any, a: Any, axis: Any) -> Any:
    """Weights that have the shape of `a`, or of its chosen axes, ready to broadcast."""
    if weights.ndim == a.ndim and (axis is None or weights.shape == a.shape):
        axes = tuple(range(a.ndim))
    elif axis is None:
        raise TypeError("Axis must be specified when shapes of a and weights differ.")
    else:
        axes = axis_tuple(axis, a.ndim)
    if weights.shape != tuple(a.shape[k] for k in axes):
        raise ValueError("Shape of weights must be consistent with shape of a along the axis.")
    lifted = weights.reshape(weights.shape + (1,) * (a.ndim - weights.ndim))
    return np.moveaxis(lifted, tuple(range(weights.ndim)), axes)


def _variables(m: Any, rowvar: Any) -> Any:
    """One row for each variable."""
    if np.ndim(m) > 2:
        raise ValueError("m has more than 2 dimensions")
    return np.atleast_2d(m) if rowvar or np.ndim(m) < 2 else np.transpose(m)


@implements(np.cov)
def _cov(
    m: Any,
    y: Any = None,
    rowvar: Any = True,
    bias: Any = False,
    ddof: Any = None,
    fweights: Any = None,
    aweights: Any = None,
    *,
    dtype: Any = None,
) -> Any:
    rows = _variables(m, rowvar)
    if y is not None:
        rows = np.concatenate((rows, _variables(y, rowvar or len(y) == 1)))
    rows = np.asarray(rows, float if dtype is None else dtype)
    ddof = (0 if bias else 1) if ddof is None else ddof
    if fweights is None and aweights is None:
        centred = rows - np.mean(rows, 1, keepdims=True)
        weighted, freedom = centred, rows.shape[1] - ddof
    else:
        reliability = 1.0 if aweights is None else np.asarray(aweights, float)
        weights = reliability * (1.0 if fweights is None else np.asarray(fweights, float))
        if np.any(weights < 0):
            raise ValueError("weights cannot be negative")
        centred = rows - np.average(rows, 1, weights, keepdims=True)
        weighted, total = centred * weights, np.sum(weights)
        freedom = total - ddof * np.sum(weights * reliability) / total
    return np.squeeze(centred @ weighted.T / np.maximum(freedom, 0).astype(centred.dtype))


@implements(np.corrcoef)
def _corrcoef(x: Any, y: Any = None, rowvar: Any = True, *, dtype: Any = None) -> Any:
    c = np.cov(x, y, rowvar, dtype=dtype)
    if c.ndim == 0:
        return c / c
    deviation = np.sqrt(np.diag(c))
    return np.clip(c / deviation[:, None] / deviation, -1, 1)
