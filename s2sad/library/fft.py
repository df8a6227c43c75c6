"""Functions of `numpy.fft`, all built on one complex transform along an axis."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend.registry import implements, implements_complex
from s2sad.library.basis import floating, static
from s2sad.library.complex_basis import component, is_complex, joined
from s2sad.library.linalg_basis import blank, unrolled
from s2sad.library.routines import routine


def _fourier_rule(inputs: Any, outputs: Any, d_outputs: Any) -> Any:
    """Exchanging the parts before and after a transform gives its adjoint."""
    d_real, d_imag = [np.zeros_like(inputs[0]) if d is None else d for d in d_outputs]
    imag, real = _of_parts(d_imag, d_real, *inputs[2:])
    return real, imag, None, None


_fourier = routine("fourier_transform", _fourier_rule)


def _of_parts(real: Any, imag: Any, n: Any, inner: Any) -> Any:
    spectrum = blank(real.shape, real.dtype), blank(real.shape, real.dtype)
    _fourier((real, imag, n, inner), spectrum)
    return spectrum


def _axis_of(a: Any, axis: Any) -> Any:
    axis = static(axis, "an axis")
    if not -a.ndim <= axis < a.ndim:
        raise IndexError("the axis is out of bounds for this array")
    return axis % a.ndim


def _along(axis: int, part: Any) -> Any:
    return (slice(None),) * axis + (part,)


def _resized(a: Any, n: Any, axis: int) -> Any:
    """Cut, or padded with zeros."""
    result = np.zeros((*a.shape[:axis], n, *a.shape[axis + 1 :]), a.dtype)
    shared = _along(axis, slice(min(n, a.shape[axis])))
    result[shared] = a[shared]
    return result


def _transform(a: Any, n: Any, axis: Any, norm: Any, inverse: bool) -> Any:
    a = np.asarray(a)
    axis, dtype = _axis_of(a, axis), floating(component(a, False))
    real, imag = np.asarray(component(a, False), dtype), np.asarray(component(a, True), dtype)
    length, inner = a.shape[axis] if n is None else n, 1
    if length < 1:
        raise ValueError("Invalid number of FFT data points specified.")
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError('Invalid norm value; should be "backward", "ortho" or "forward".')
    if n is not None:
        real, imag = _resized(real, n, axis), _resized(imag, n, axis)
    for extent in a.shape[axis + 1 :]:
        inner *= extent
    if inverse:
        imag, real = _of_parts(imag, real, real.shape[axis], inner)
    else:
        real, imag = _of_parts(real, imag, real.shape[axis], inner)
    if norm != "ortho" and inverse == (norm == "forward"):
        return joined(real, imag)
    scale = 1 / float(np.sqrt(length) if norm == "ortho" else length)
    return joined(real * scale, imag * scale)


def fft(a: Any, n: Any = None, axis: Any = -1, norm: Any = None) -> Any:
    return _transform(a, n, axis, norm, False)


def ifft(a: Any, n: Any = None, axis: Any = -1, norm: Any = None) -> Any:
    return _transform(a, n, axis, norm, True)


def _first_half(a: Any, n: Any, axis: Any, norm: Any, inverse: bool) -> Any:
    if is_complex(a):
        raise TypeError("this transform takes real input")
    whole = _transform(a, n, axis, norm, inverse)
    axis = _axis_of(whole, axis)
    return whole[_along(axis, slice(whole.shape[axis] // 2 + 1))].copy()


def rfft(a: Any, n: Any = None, axis: Any = -1, norm: Any = None) -> Any:
    return _first_half(a, n, axis, norm, False)


def ihfft(a: Any, n: Any = None, axis: Any = -1, norm: Any = None) -> Any:
    return _first_half(a, n, axis, norm, True)


def _of_half(a: Any, n: Any, axis: Any, norm: Any, inverse: bool) -> Any:
    """In the real part of the transform, a doubled term stands for itself and its conjugate."""
    a = np.asarray(a)
    axis = _axis_of(a, axis)
    n = 2 * (a.shape[axis] - 1) if n is None else n
    if n < 1:
        raise ValueError("Invalid number of FFT data points specified.")
    k = np.arange(a.shape[axis])[(slice(None),) + (None,) * (a.ndim - 1 - axis)]
    real, imag = component(a, False), component(a, True)
    paired, dtype = (k > 0) & (2 * k < n), floating(real)
    real = np.where(paired, 2 * real, np.where(2 * k <= n, real, 0)).astype(dtype)
    imag = np.where(paired, 2 * imag, 0).astype(dtype)
    return _transform(joined(real, imag), n, axis, norm, inverse).real


def irfft(a: Any, n: Any = None, axis: Any = -1, norm: Any = None) -> Any:
    return _of_half(a, n, axis, norm, True)


def hfft(a: Any, n: Any = None, axis: Any = -1, norm: Any = None) -> Any:
    return _of_half(a, n, axis, norm, False)


def _plan(a: Any, s: Any, axes: Any) -> Any:
    """The length, or None, and the axis of each transform."""
    axes = unrolled(-(np.ndim(a) if s is None else len(s)), 0) if axes is None else tuple(axes)
    if s is not None and len(s) != len(axes):
        raise ValueError("Shape and axes have different lengths.")
    steps = []
    for k in unrolled(len(axes)):
        whole = s is None or static(s[k] == -1, "whether this length is -1")
        steps.append((None if s is None else np.shape(a)[axes[k]] if whole else s[k], axes[k]))
    return tuple(steps)


def _in_turn(transform: Any, a: Any, steps: Any, norm: Any) -> Any:
    for k in unrolled(len(steps) - 1, -1, -1):
        a = transform(a, *steps[k], norm)
    return a


def fftn(a: Any, s: Any = None, axes: Any = None, norm: Any = None) -> Any:
    return _in_turn(fft, a, _plan(a, s, axes), norm)


def ifftn(a: Any, s: Any = None, axes: Any = None, norm: Any = None) -> Any:
    return _in_turn(ifft, a, _plan(a, s, axes), norm)


def rfftn(a: Any, s: Any = None, axes: Any = None, norm: Any = None) -> Any:
    steps = _plan(a, s, axes)
    return _in_turn(fft, _in_turn(rfft, a, steps[-1:], norm), steps[:-1], norm)


def irfftn(a: Any, s: Any = None, axes: Any = None, norm: Any = None) -> Any:
    steps = _plan(a, s, axes)
    return _in_turn(irfft, _in_turn(ifft, a, steps[:-1], norm), steps[-1:], norm)


def _of_planes(transform: Any) -> Any:
    def definition(a: Any, s: Any = None, axes: Any = (-2, -1), norm: Any = None) -> Any:
        return transform(a, s, axes, norm)

    return definition


TRANSFORMS: dict[str, Any] = {
    **{f.__name__: f for f in (fft, ifft, rfft, irfft, hfft, ihfft)},
    **{f.__name__: f for f in (fftn, ifftn, rfftn, irfftn)},
    **{f"{f.__name__[:-1]}2": _of_planes(f) for f in (fftn, ifftn, rfftn, irfftn)},
}
for _name, _definition in TRANSFORMS.items():
    implements(getattr(np.fft, _name))(implements_complex(getattr(np.fft, _name))(_definition))


def _rolled(x: Any, axes: Any, direction: int) -> Any:
    x = np.asarray(x)
    axes = unrolled(x.ndim) if axes is None else axes if isinstance(axes, (tuple, list)) else [axes]
    return np.roll(x, tuple([direction * (x.shape[k] // 2) for k in tuple(axes)]), tuple(axes))


@implements(np.fft.fftshift)
def _fftshift(x: Any, axes: Any = None) -> Any:
    return _rolled(x, axes, 1)


@implements(np.fft.ifftshift)
def _ifftshift(x: Any, axes: Any = None) -> Any:
    return _rolled(x, axes, -1)


@implements(np.fft.fftfreq)
def fftfreq(n: Any, d: Any = 1.0) -> Any:
    k = np.arange(n)
    return np.where(2 * k < n, k, k - n) * (1.0 / (n * d))


@implements(np.fft.rfftfreq)
def rfftfreq(n: Any, d: Any = 1.0) -> Any:
    return np.arange(n // 2 + 1) * (1.0 / (n * d))
