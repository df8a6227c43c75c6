"""Random draws that involve differentiated values, written as NumPy itself computes them.

The standard draw runs as Python, so the stream and the values are the same as without s2sad.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend.registry import FUNCTIONS, method
from s2sad.frontend.values import Partial


def _size(size: Any, *parameters: Any) -> Any:
    """One draw is made for each element of the broadcast parameters."""
    if size is not None:
        return size
    return np.shape(sum(np.asarray(parameter) for parameter in parameters)) or None


def _checked(scale: Any) -> Any:
    if np.any(np.less(scale, 0)):
        raise ValueError("scale < 0")
    return _as_double(scale)


def _as_double(x: Any) -> Any:
    return np.asarray(x, float) if np.ndim(x) else float(x)


def _normal(source: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    return _as_double(loc) + _checked(scale) * source.standard_normal(_size(size, loc, scale))


def _lognormal(source: Any, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
    return _as_double(np.exp(_normal(source, mean, sigma, size)))


def _uniform(source: Any, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
    low = _as_double(low)
    return low + (_as_double(high) - low) * source.random(_size(size, low, high))


def _exponential(source: Any, scale: Any = 1.0, size: Any = None) -> Any:
    return _checked(scale) * source.standard_exponential(_size(size, scale))


def _gamma(source: Any, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
    return _checked(scale) * source.standard_gamma(shape, _size(size, shape, scale))


def _shuffle(source: Any, x: Any) -> None:
    order = source.permutation(len(x))
    x[:] = x[order] if isinstance(x, np.ndarray) else [x[i] for i in order]


for _definition in (_normal, _lognormal, _uniform, _exponential, _gamma, _shuffle):
    _name = _definition.__name__.lstrip("_")
    method(np.random.Generator, _name, native=False)(_definition)
    method(np.random.RandomState, _name, native=False)(_definition)
    FUNCTIONS[getattr(np.random, _name)] = Partial(_definition, (np.random,))
