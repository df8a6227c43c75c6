"""Predicts the type and shape of what a Python call returns, by trying it on made-up inputs.

The prediction is checked whenever the call really runs.
"""

from __future__ import annotations

import copy
import random
import warnings
from typing import Any

import numpy as np

from s2sad.frontend.callbacks import Parcel, Untransferable
from s2sad.frontend.layouts import Fixed, Grid, Group, Layout, Number
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Value, number_dtype
from s2sad.ir.operands import F32, F64, INT, Index, is_constant, offset_of, terms_of


class _Probe:
    """One trial call. Every run-time integer has a made-up value, the same wherever it appears."""

    def __init__(self, t: Trace, call: Parcel, base: int) -> None:
        self.sizes: dict[Index, int] = {}
        self._base, self._chosen = base, dict[Index, int]()
        self._noise = np.random.default_rng(base)
        inputs = [self._example(value) for value in call.inputs]
        hosted = [t.host.value(t.run(recipe)) for recipe in call.hosted]
        states = np.random.get_state(), random.getstate()
        try:
            function, args, keywords = copy.deepcopy(call.make(hosted, inputs))
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                self.result = function(*args, **dict(keywords))
        except Exception:
            raise Untransferable from None
        finally:
            np.random.set_state(states[0])
            random.setstate(states[1])

    def _size(self, index: Index) -> int:
        size = offset_of(index)
        for var, factor in terms_of(index):
            size += factor * self._chosen.setdefault(var, self._base + len(self._chosen))
        if not is_constant(index):
            self.sizes[index] = size
        return size

    def _example(self, value: Value) -> Any:
        dtype = number_dtype(value)
        if not isinstance(value, Array):
            return self._size(value.operand) if dtype == INT else dtype.type(1)
        shape = tuple(max(self._size(extent), 1) for extent in value.shape)
        if dtype.kind != "f":
            return np.ones(shape, dtype)
        # Sorted probabilities, and positive definite matrices, suit nearly every function.
        if len(shape) == 2 and shape[0] == shape[1]:
            return (np.eye(shape[0]) + 0.1).astype(dtype)
        weights = np.sort(self._noise.uniform(0.5, 1.0, shape))
        return (weights / weights.sum(-1, keepdims=True) if shape[-1] > 1 else weights / 2).astype(
            dtype
        )


def predicted(t: Trace, call: Parcel) -> Layout:
    """The layout of the result of a call that has no effects, except on random generators."""
    first, second = _Probe(t, call, 10), _Probe(t, call, 13)

    def extent(a: int, b: int) -> Index:
        if a == b:
            return a
        for index, size in first.sizes.items():
            if a - size == b - second.sizes[index]:
                return t.b.let("max", index + (a - size), 0)
        raise Untransferable

    def layout(a: Any, b: Any) -> Layout:
        if a is None:
            return Fixed(None)
        if isinstance(a, tuple) and (type(a) is tuple or hasattr(a, "_make")):
            return Group(type(a), None, tuple(map(layout, a, b)))
        if not isinstance(a, (int, float, np.generic, np.ndarray)):
            raise Untransferable
        dtype = np.asarray(a).dtype
        if dtype.kind not in "biu" and dtype not in (F32, F64):
            raise Untransferable
        if np.ndim(a):
            return Grid(dtype, tuple(map(extent, np.shape(a), np.shape(b))), True)
        return Number(dtype, not isinstance(a, (np.generic, np.ndarray)))

    return layout(first.result, second.result)
