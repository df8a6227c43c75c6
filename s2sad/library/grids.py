"""Grids of coordinates, and the objects that build arrays from a subscript."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from s2sad.frontend import registry
from s2sad.frontend.registry import F, implements
from s2sad.library.axes import flattened, lying_along
from s2sad.library.basis import refuse, static
from s2sad.library.joining import as_columns, each


def _open_grid(vectors: tuple[Any, ...]) -> tuple[Any, ...]:
    ndim = len(vectors)
    return tuple(each(lambda k: lying_along(vectors[k], k, ndim), range(ndim)))


@implements(np.meshgrid)
def _meshgrid(*xi: Any, copy: Any = True, sparse: Any = False, indexing: Any = "xy") -> Any:
    if static(indexing, "indexing") not in ("xy", "ij"):
        raise ValueError("Valid values for `indexing` are 'xy' and 'ij'.")
    grids = _open_grid(each(flattened, xi))
    if indexing == "xy" and len(xi) > 1:
        grids = each(lambda grid: np.swapaxes(grid, 0, 1), grids)
    grids = grids if sparse else np.broadcast_arrays(*grids)
    return each(lambda grid: grid.copy(), grids) if copy else grids


@implements(np.ix_)
def _ix(*args: Any) -> Any:
    def positions(given: Any) -> Any:
        vector = np.asarray(given)
        if vector.ndim != 1:
            raise ValueError("Cross index must be 1 dimensional")
        return np.flatnonzero(vector) if vector.dtype == bool else vector

    return _open_grid(each(positions, args))


@implements(np.indices)
def _indices(dimensions: Any, dtype: Any = int, sparse: Any = False) -> Any:
    grids = _open_grid(each(lambda n: np.arange(n, dtype=dtype), dimensions))
    return grids if sparse else np.array(np.broadcast_arrays(*grids))


def _all_indices(shape: tuple[Any, ...]) -> Any:
    if not shape:
        return [()]
    return [(*start, i) for start in _all_indices(shape[:-1]) for i in range(shape[-1])]


@implements(np.ndindex)
def _ndindex(*shape: Any) -> Any:
    is_nested = len(shape) == 1 and isinstance(shape[0], tuple)
    return (index for index in _all_indices(shape[0] if is_nested else shape))


@implements(np.ndenumerate)
def _ndenumerate(arr: Any) -> Any:
    a = np.asarray(arr)
    return zip(np.ndindex(a.shape), a.flat, strict=True)


@implements(np.fromfunction)
def _fromfunction(function: Any, shape: Any, *, dtype: Any = float, **kwargs: Any) -> Any:
    axes = each(lambda n: np.arange(n, dtype=dtype), shape)
    return function(*np.meshgrid(*axes, indexing="ij"), **kwargs)


def _subscript(owner: Any) -> Callable[[F], F]:
    """Registers what `owner[key]` does."""
    registry.CONSTANTS[id(owner)] = owner
    return registry.method(type(owner), "__getitem__", native=False)


def _points(part: Any) -> Any:
    """The numbers that a slice stands for. An imaginary step is their count."""
    start, step = 0 if part.start is None else part.start, 1 if part.step is None else part.step
    if isinstance(step, complex):
        return np.linspace(start, part.stop, int(abs(step)))
    return np.arange(start, part.stop, step)


def _grid(key: Any, sparse: bool) -> Any:
    if isinstance(key, slice):
        return _points(key)
    vectors = each(_points, key)
    grids = _open_grid(each(lambda vector: vector.astype(np.result_type(*vectors)), vectors))
    return grids if sparse else np.array(np.broadcast_arrays(*grids))


@_subscript(np.mgrid)
def _mgrid(owner: Any, key: Any) -> Any:
    return _grid(key, False)


@_subscript(np.ogrid)
def _ogrid(owner: Any, key: Any) -> Any:
    return _grid(key, True)


def _joined(key: Any, shaped: Any, axis: int) -> Any:
    def piece(item: Any) -> Any:
        if isinstance(item, str):
            refuse("np.r_ and np.c_ take no directives here", "Use np.concatenate or np.stack.")
        if isinstance(item, slice):
            return _points(item)
        return item if np.isscalar(item) else np.asarray(item)

    pieces = each(piece, key if isinstance(key, tuple) else (key,))
    return np.concatenate(each(shaped, pieces), axis, dtype=np.result_type(*pieces))


@_subscript(np.r_)
def _r(owner: Any, key: Any) -> Any:
    return _joined(key, np.atleast_1d, 0)


@_subscript(np.c_)
def _c(owner: Any, key: Any) -> Any:
    return _joined(key, as_columns, -1)


@_subscript(np.s_)
def _s(owner: Any, key: Any) -> Any:
    return (key,) if owner.maketuple and not isinstance(key, tuple) else key
