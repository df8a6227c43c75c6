"""Convolutions. Each element of the kernel adds a shifted copy of the signal, which vectorises."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend.registry import implements
from s2sad.library.axes import peek, window
from s2sad.library.basis import is_known, static


def _add_shifted(total: Any, signal: Any, kernel: Any, starts: Any, tap: tuple[Any, ...]) -> None:
    axis = len(tap)
    if axis == kernel.ndim:
        total += signal * peek(kernel, *tap)
        return
    for k in range(kernel.shape[axis]):
        shift = np.int64(starts[axis]) - k
        low = np.maximum(-shift, 0)
        count = np.maximum(np.minimum(total.shape[axis], signal.shape[axis] - shift) - low, 0)
        part, source = window(total, axis, low, count), window(signal, axis, low + shift, count)
        _add_shifted(part, source, kernel, starts, (*tap, k))


def convolution(a: Any, v: Any, starts: tuple[Any, ...], shape: tuple[Any, ...]) -> Any:
    """The part of the full convolution that has this shape, from these indices on."""
    dtype = np.result_type(a, v)
    # Single precision is summed in double, as in `np.sum`.
    total = np.zeros(shape, float if dtype.kind == "f" else dtype)
    signal, kernel = (v, a) if is_known(a.size) and not is_known(v.size) else (a, v)
    _add_shifted(total, signal, kernel, starts, ())
    return total.astype(dtype, copy=False)


def _of_vectors(a: Any, v: Any, mode: Any, is_correlation: bool) -> Any:
    a, v, mode = np.atleast_1d(a), np.atleast_1d(v), static(mode, "the mode")
    if a.ndim != 1 or v.ndim != 1 or len(a) == 0 or len(v) == 0:
        raise ValueError("the arrays must be 1-d, and not empty")
    if mode not in ("full", "same", "valid"):
        raise ValueError("mode must be one of 'valid', 'same', or 'full'")
    shorter, longer = min(len(a), len(v)), max(len(a), len(v))
    start, count = {
        "full": (0, len(a) + len(v) - 1),
        "same": ((shorter - 1 + (is_correlation & (len(a) < len(v)))) // 2, longer),
        "valid": (shorter - 1, longer - shorter + 1),
    }[mode]
    return convolution(a, v[::-1] if is_correlation else v, (start,), (count,))


@implements(np.convolve)
def _convolve(a: Any, v: Any, mode: Any = "full") -> Any:
    return _of_vectors(a, v, mode, False)


@implements(np.correlate)
def _correlate(a: Any, v: Any, mode: Any = "valid") -> Any:
    return _of_vectors(a, v, mode, True)
