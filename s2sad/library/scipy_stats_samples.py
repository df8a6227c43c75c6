"""Statistics of samples in `scipy.stats`."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

from s2sad.frontend.registry import implements


class Correlation(NamedTuple):
    statistic: Any
    pvalue: Any


class Line(NamedTuple):
    slope: Any
    intercept: Any
    rvalue: Any
    pvalue: Any
    stderr: Any


def _centred(a: Any, axis: Any) -> Any:
    return np.asarray(a) - np.mean(a, axis, keepdims=True)


@implements(stats.zscore)
def _zscore(a: Any, axis: Any = 0, ddof: Any = 0) -> Any:
    return _centred(a, axis) / np.std(a, axis, ddof=ddof, keepdims=True)


@implements(stats.sem)
def _sem(a: Any, axis: Any = 0, ddof: Any = 1) -> Any:
    return np.std(a, axis, ddof=ddof) / np.size(a, axis) ** 0.5


@implements(stats.gmean)
def _gmean(a: Any, axis: Any = 0, *, weights: Any = None) -> Any:
    return np.exp(np.average(np.log(a), axis, weights))


def _standard_moment(a: Any, order: int, axis: Any) -> Any:
    return np.mean(_centred(a, axis) ** order, axis) / np.var(a, axis) ** (order / 2)


@implements(stats.skew)
def _skew(a: Any, axis: Any = 0) -> Any:
    return _standard_moment(a, 3, axis)


@implements(stats.kurtosis)
def _kurtosis(a: Any, axis: Any = 0, fisher: Any = True) -> Any:
    return _standard_moment(a, 4, axis) - (3 if fisher else 0)


@implements(stats.pearsonr)
def _pearsonr(x: Any, y: Any) -> Any:
    if len(x) != len(y) or len(x) < 2:
        raise ValueError("`x` and `y` must have the same length, of at least 2.")
    r = np.clip(np.mean(_zscore(x) * _zscore(y), 0), -1, 1)
    half = len(x) / 2 - 1
    return Correlation(r, np.where(half, 2 * special.betainc(half, half, (1 - abs(r)) / 2), 1)[()])


@implements(stats.linregress)
def _linregress(x: Any, y: Any) -> Any:
    if np.max(x) == np.min(x):
        raise ValueError("Cannot calculate a linear regression if all x values are identical")
    r, pvalue = _pearsonr(x, y)
    slope = np.mean(_centred(x, 0) * _centred(y, 0)) / np.var(x)
    stderr = np.sqrt((1 - r * r) * np.var(y) / np.var(x) / max(len(x) - 2, 1))
    return Line(slope, np.mean(y) - slope * np.mean(x), r, pvalue, stderr)
