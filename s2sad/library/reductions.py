"""Sums, extremes and statistics."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend.registry import implements, method
from s2sad.library.basis import floating


@implements(np.sum)
@method(np.ndarray, "sum", native=False)
def _sum(
    a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: Any = False, **more: Any
) -> Any:
    return np.add.reduce(a, axis, dtype, out, keepdims, **more)


@implements(np.prod)
@method(np.ndarray, "prod", native=False)
def _prod(
    a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: Any = False, **more: Any
) -> Any:
    return np.multiply.reduce(a, axis, dtype, out, keepdims, **more)


@implements(np.max, np.amax)
@method(np.ndarray, "max", native=False)
def _max(a: Any, axis: Any = None, out: Any = None, keepdims: Any = False, **more: Any) -> Any:
    return np.maximum.reduce(a, axis, None, out, keepdims, **more)


@implements(np.min, np.amin)
@method(np.ndarray, "min", native=False)
def _min(a: Any, axis: Any = None, out: Any = None, keepdims: Any = False, **more: Any) -> Any:
    return np.minimum.reduce(a, axis, None, out, keepdims, **more)


@implements(np.mean)
@method(np.ndarray, "mean", native=False)
def _mean(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: Any = False) -> Any:
    return np.sum(a, axis, floating(a) if dtype is None else dtype, keepdims=keepdims) / np.size(
        a, axis
    )


@implements(np.var)
@method(np.ndarray, "var", native=False)
def _var(a: Any, axis: Any = None, *, ddof: Any = 0, keepdims: Any = False) -> Any:
    deviation = a - np.mean(a, axis, keepdims=True)
    return np.sum(deviation**2, axis, keepdims=keepdims) / max(np.size(a, axis) - ddof, 0)
