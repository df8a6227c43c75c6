"""Frequency responses and spectra of `scipy.signal`."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import signal

from s2sad.frontend.registry import implements
from s2sad.library.basis import refuse


@implements(signal.freqz)
def _freqz(b: Any, a: Any = 1, worN: Any = 512, whole: Any = False, *, fs: Any = 2 * np.pi) -> Any:
    if np.ndim(b) > 1 or np.ndim(a) > 1:
        refuse("`freqz` is only supported for one filter", "Loop over the filters.")
    if isinstance(worN, (int, np.integer)):
        frequencies = np.linspace(0, fs if whole else fs / 2, worN, endpoint=False)
    else:
        frequencies = np.atleast_1d(worN)
    angles = 2 * np.pi / fs * frequencies

    def response(taps: Any) -> Any:
        phases = np.outer(angles, np.arange(len(taps)))
        return np.cos(phases) @ taps - 1j * (np.sin(phases) @ taps)

    return frequencies, response(np.atleast_1d(b)) / response(np.atleast_1d(a))


@implements(signal.detrend)
def _detrend(data: Any, axis: Any = -1, type: Any = "linear") -> Any:
    if type not in ("linear", "l", "constant", "c"):
        raise ValueError("Trend type must be 'linear' or 'constant'.")
    x = np.moveaxis(np.asarray(data), axis, -1)
    x = x - np.mean(x, -1, keepdims=True)
    if type in ("linear", "l") and x.shape[-1] > 1:
        ramp = np.arange(x.shape[-1], dtype=x.dtype) - (x.shape[-1] - 1) / 2
        x = x - np.sum(x * ramp, -1, keepdims=True) / (ramp @ ramp) * ramp
    return np.moveaxis(x, -1, axis)


@implements(signal.periodogram)
def _periodogram(
    x: Any,
    fs: Any = 1.0,
    window: Any = "boxcar",
    *,
    detrend: Any = "constant",
    scaling: Any = "density",
) -> Any:
    if scaling not in ("density", "spectrum"):
        raise ValueError("Unknown scaling")
    x = _detrend(x, -1, detrend) if detrend else np.asarray(x)
    n = x.shape[-1]
    taper = signal.get_window(window, n) if isinstance(window, (str, tuple)) else np.asarray(window)
    spectrum = np.fft.rfft(x * taper)
    power = spectrum.real**2 + spectrum.imag**2
    power[..., 1 : (n + 1) // 2] *= 2  # for the negative frequencies
    scale = fs * np.sum(taper**2) if scaling == "density" else np.sum(taper) ** 2
    return np.arange(n // 2 + 1) * fs / n, power / scale
