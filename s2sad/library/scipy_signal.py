"""Convolutions and filters of `scipy.signal`."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import signal

from s2sad.frontend.registry import implements
from s2sad.library.axes import window
from s2sad.library.basis import is_known, static
from s2sad.library.convolution import convolution

_PADDING: dict[str, Any] = {
    "wrap": "wrap",
    "circular": "wrap",
    "symm": "symmetric",
    "symmetric": "symmetric",
}


def _by_fourier(a: Any, kernel: Any, starts: Any, shape: Any) -> Any:
    """As `convolution`, for a part in which the whole kernel lies over `a`."""
    axes = tuple(range(a.ndim))
    spectrum = np.fft.rfftn(a, a.shape, axes) * np.fft.rfftn(kernel, a.shape, axes)
    result = np.fft.irfftn(spectrum, a.shape, axes)
    for axis in axes:
        result = window(result, axis, starts[axis], shape[axis])
    return result


def _covers(a: Any, b: Any) -> Any:
    return static(all([m >= n for m, n in zip(a.shape, b.shape, strict=True)]), "the larger input")


def _convolution(
    a: Any,
    kernel: Any,
    mode: str,
    boundary: str = "fill",
    fill: Any = 0,
    lead: int = 0,
    way: Any = convolution,
) -> Any:
    """`lead` is 1 where "same" takes the later of the two centres of an even kernel."""
    a, kernel = np.asarray(a), np.asarray(kernel)
    if a.ndim != kernel.ndim or mode not in ("full", "same", "valid"):
        raise ValueError("The inputs need equal ranks, and the mode 'full', 'same' or 'valid'.")
    if mode == "valid":
        a, kernel = (a, kernel) if _covers(a, kernel) else (kernel, a)
        if not _covers(a, kernel):
            raise ValueError("For 'valid' mode, one input must be as large in every dimension.")
    else:
        before = [n - 1 if mode == "full" else (n - lead) // 2 for n in kernel.shape]
        after = [n - 1 if mode == "full" else (n + lead - 1) // 2 for n in kernel.shape]
        widths = tuple(zip(before, after, strict=True))
        a = a.astype(np.result_type(a, kernel))
        if boundary in ("fill", "pad"):
            a = np.pad(a, widths, constant_values=fill)
        else:
            a = np.pad(a, widths, _PADDING[boundary])
    shape = [m - n + 1 for m, n in zip(a.shape, kernel.shape, strict=True)]
    return way(a, kernel, tuple([n - 1 for n in kernel.shape]), tuple(shape))


@implements(signal.convolve)
def _convolve(in1: Any, in2: Any, mode: Any = "full", method: Any = "auto") -> Any:
    return _convolution(in1, in2, mode)


@implements(signal.fftconvolve, signal.oaconvolve)
def _fftconvolve(in1: Any, in2: Any, mode: Any = "full") -> Any:
    way = convolution if is_known(np.size(in2)) else _by_fourier
    return _convolution(np.multiply(in1, 1.0), np.multiply(in2, 1.0), mode, way=way)


@implements(signal.correlate)
def _correlate(in1: Any, in2: Any, mode: Any = "full", method: Any = "auto") -> Any:
    return _convolution(in1, np.conj(np.flip(in2)), mode)


def _matrix(a: Any) -> Any:
    if np.ndim(a) != 2:
        raise ValueError("The inputs must both be 2-D arrays.")
    return a


@implements(signal.convolve2d)
def _convolve2d(
    in1: Any, in2: Any, mode: Any = "full", boundary: Any = "fill", fillvalue: Any = 0
) -> Any:
    return _convolution(_matrix(in1), in2, mode, boundary, fillvalue)


@implements(signal.correlate2d)
def _correlate2d(
    in1: Any, in2: Any, mode: Any = "full", boundary: Any = "fill", fillvalue: Any = 0
) -> Any:
    return _convolution(_matrix(in1), np.conj(np.flip(in2)), mode, boundary, fillvalue, lead=1)


@implements(signal.lfilter)
def _lfilter(b: Any, a: Any, x: Any, axis: Any = -1, zi: Any = None) -> Any:
    b, a, x = np.atleast_1d(b), np.atleast_1d(a), np.moveaxis(np.asarray(x), axis, 0)
    if a.ndim != 1 or b.ndim != 1 or a[0] == 0:
        raise ValueError("The coefficients must be vectors, and a[0] must not be 0.")
    size = max(len(a), len(b))
    dtype = np.result_type(b, a, x, 1.0 if zi is None else np.asarray(zi), 1.0)
    forward, backward = np.zeros(size, dtype), np.zeros(size, dtype)
    forward[: len(b)], backward[: len(a)] = b / a[0], a / a[0]
    y, state = np.zeros(x.shape, dtype), np.zeros((size, *x.shape[1:]), dtype)
    if zi is not None:
        if np.ndim(zi) != x.ndim or np.shape(zi)[axis] != size - 1:
            raise ValueError("Unexpected shape for zi.")
        state[:-1] = np.moveaxis(np.asarray(zi), axis, 0)
    for n in range(len(x)):
        y[n] = state[0] + forward[0] * x[n]
        for k in range(1, size):
            state[k - 1] = state[k] + forward[k] * x[n] - backward[k] * y[n]
    y = np.moveaxis(y, 0, axis)
    return y if zi is None else (y, np.moveaxis(state[:-1], 0, axis))
