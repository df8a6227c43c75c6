"""Functions of `scipy.spatial.distance`."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.spatial
from scipy.spatial import distance

from s2sad.frontend.registry import implements
from s2sad.library.basis import refuse, static
from s2sad.library.linalg_norms import norm

# Each metric works along the last axis, and broadcasts the others.


def _weighted_sum(terms: Any, w: Any) -> Any:
    return np.sum(terms if w is None else np.asarray(w) * terms, axis=-1)


@implements(distance.minkowski)
def _minkowski(u: Any, v: Any, p: Any = 2, w: Any = None) -> Any:
    gap, p = np.subtract(u, v), static(p, "`p`")
    if p <= 0:
        raise ValueError("p must be greater than 0")
    if w is not None:
        gap = gap * (np.not_equal(w, 0) if p == np.inf else np.power(w, 1 / p))
    return norm(gap, p, -1)


@implements(distance.euclidean)
def _euclidean(u: Any, v: Any, w: Any = None) -> Any:
    return _minkowski(u, v, 2, w)


@implements(distance.cityblock)
def _cityblock(u: Any, v: Any, w: Any = None) -> Any:
    return _weighted_sum(np.abs(np.subtract(u, v)), w)


@implements(distance.chebyshev)
def _chebyshev(u: Any, v: Any, w: Any = None) -> Any:
    return _minkowski(u, v, np.inf, w)


@implements(distance.sqeuclidean)
def _sqeuclidean(u: Any, v: Any, w: Any = None) -> Any:
    return _weighted_sum(np.subtract(u, v) ** 2, w)


@implements(distance.seuclidean)
def _seuclidean(u: Any, v: Any, V: Any) -> Any:
    return norm(np.subtract(u, v) / np.sqrt(V), axis=-1)


@implements(distance.mahalanobis)
def _mahalanobis(u: Any, v: Any, VI: Any) -> Any:
    gap = np.subtract(u, v)
    return np.sqrt(np.sum(gap @ np.asarray(VI) * gap, axis=-1))


@implements(distance.cosine)
def _cosine(u: Any, v: Any, w: Any = None) -> Any:
    u, v = np.asarray(u), np.asarray(v)
    lengths = np.sqrt(_weighted_sum(u * u, w)) * np.sqrt(_weighted_sum(v * v, w))
    return 1 - _weighted_sum(u * v, w) / lengths


@implements(distance.correlation)
def _correlation(u: Any, v: Any) -> Any:
    return _cosine(u - np.mean(u, -1, keepdims=True), v - np.mean(v, -1, keepdims=True))


_METRICS: dict[str, Any] = {
    "chebyshev": _chebyshev,
    "cityblock": _cityblock,
    "correlation": _correlation,
    "cosine": _cosine,
    "euclidean": _euclidean,
    "mahalanobis": _mahalanobis,
    "minkowski": _minkowski,
    "seuclidean": _seuclidean,
    "sqeuclidean": _sqeuclidean,
}


def _metric(metric: Any, options: Any, *samples: Any) -> Any:
    """A function of two arrays of points."""
    if isinstance(metric, str) and metric not in _METRICS:
        refuse(f"the metric {metric!r} is not supported", "Pass a function of two points.")
    if metric == "seuclidean" and "V" not in options:
        options["V"] = np.var(np.concatenate(samples), axis=0, ddof=1)
    if metric == "mahalanobis" and "VI" not in options:
        options["VI"] = np.linalg.inv(np.atleast_2d(np.cov(np.concatenate(samples).T)))
    function = _METRICS[metric] if isinstance(metric, str) else metric
    return lambda u, v: function(u, v, **options)


def _points(x: Any) -> Any:
    if np.ndim(x) != 2:
        raise ValueError("A 2-dimensional array must be passed.")
    return np.asarray(x, np.float64)


@implements(distance.cdist)
def _cdist(XA: Any, XB: Any, metric: Any = "euclidean", **options: Any) -> Any:
    a, b = _points(XA), _points(XB)
    if a.shape[1] != b.shape[1]:
        raise ValueError("XA and XB must have the same number of columns")
    between = _metric(metric, options, a, b)
    if isinstance(metric, str):
        return between(a[:, None], b)
    result = np.empty((len(a), len(b)))
    for i in range(len(a)):
        for j in range(len(b)):
            result[i, j] = between(a[i], b[j])
    return result


@implements(scipy.spatial.distance_matrix)
def _distance_matrix(x: Any, y: Any, p: Any = 2) -> Any:
    return _cdist(x, y, "minkowski", p=p)


def _row_start(i: Any, n: Any) -> Any:
    """The pair `i < j` has this position, plus `j`, in a condensed matrix."""
    return n * i - (i + 1) * (i + 2) // 2


@implements(distance.pdist)
def _pdist(X: Any, metric: Any = "euclidean", **options: Any) -> Any:
    points = _points(X)
    n, between = len(points), _metric(metric, options, points)
    result = np.empty(n * (n - 1) // 2)
    for i in range(n):
        for j in range(i + 1, n):
            result[_row_start(i, n) + j] = between(points[i], points[j])
    return result


@implements(distance.squareform)
def _squareform(X: Any, *, checks: Any = True) -> Any:
    given = np.asarray(X)
    if given.ndim == 1:
        n = int(np.ceil(np.sqrt(2 * len(given)))) if len(given) else 1
        if n * (n - 1) != 2 * len(given):
            raise ValueError("Incompatible vector size. It must be n choose 2 for some integer n.")
        square = np.zeros((n, n), given.dtype)
        for i in range(n):
            for j in range(i + 1, n):
                square[i, j] = square[j, i] = given[_row_start(i, n) + j]
        return square
    n = len(given)
    if given.ndim != 2 or n != given.shape[1]:
        raise ValueError("The first argument must be a vector or a square matrix.")
    if checks and (np.any(given != given.T) or np.any(np.diag(given) != 0)):
        raise ValueError("The distance matrix must be symmetric, with a zero diagonal.")
    condensed = np.empty(n * (n - 1) // 2, given.dtype)
    for i in range(n):
        for j in range(i + 1, n):
            condensed[_row_start(i, n) + j] = given[i, j]
    return condensed
