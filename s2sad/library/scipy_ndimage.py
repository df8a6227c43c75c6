"""`scipy.ndimage`: the linear filters."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import ndimage

from s2sad.frontend.registry import implements
from s2sad.library.axes import axis_index, lying_along
from s2sad.library.basis import refuse, static
from s2sad.library.convolution import convolution

_PADDING: dict[str, Any] = {
    **{"reflect": "symmetric", "grid-mirror": "symmetric", "mirror": "reflect", "nearest": "edge"},
    **{"wrap": "wrap", "grid-wrap": "wrap", "constant": "constant", "grid-constant": "constant"},
}


def _filtered(image: Any, kernel: Any, mode: Any, cval: Any, is_correlation: bool) -> Any:
    image, kernel = np.asarray(image), np.asarray(kernel, float)
    if image.dtype.kind != "f":
        refuse("scipy.ndimage filters only floats here", "Convert the input with astype(float).")
    if kernel.ndim != image.ndim or kernel.size == 0 or static(mode, "the mode") not in _PADDING:
        raise RuntimeError("the filter weights have an incorrect shape, or the mode is unknown")
    # An even kernel has two centres, and flipping it exchanges them.
    widths = [((n - 1 + is_correlation) // 2, (n - is_correlation) // 2) for n in kernel.shape]
    padded = np.pad(image, widths, _PADDING[mode], constant_values=cval)
    starts = tuple([n - 1 for n in kernel.shape])
    result = convolution(padded, np.flip(kernel) if is_correlation else kernel, starts, image.shape)
    return result.astype(image.dtype, copy=False)


def _define(whole: Any, one_axis: Any, is_correlation: bool) -> None:
    @implements(whole)
    def over_all_axes(input: Any, weights: Any, *, mode: Any = "reflect", cval: Any = 0.0) -> Any:
        return _filtered(input, weights, mode, cval, is_correlation)

    @implements(one_axis)
    def over_one_axis(
        input: Any, weights: Any, axis: Any = -1, *, mode: Any = "reflect", cval: Any = 0.0
    ) -> Any:
        ndim = np.ndim(input)
        kernel = lying_along(np.asarray(weights), axis_index(axis, ndim), ndim)
        return _filtered(input, kernel, mode, cval, is_correlation)


_define(ndimage.convolve, ndimage.convolve1d, False)
_define(ndimage.correlate, ndimage.correlate1d, True)


def _per_axis(given: Any, ndim: int) -> Any:
    if np.ndim(given) != 0 and len(given) != ndim:
        raise RuntimeError("sequence argument must have length equal to input rank")
    return tuple(given) if np.ndim(given) else (given,) * ndim


@implements(ndimage.gaussian_filter1d)
def _gaussian_filter1d(
    input: Any,
    sigma: Any,
    axis: Any = -1,
    *,
    mode: Any = "reflect",
    cval: Any = 0.0,
    truncate: Any = 4.0,
    radius: Any = None,
) -> Any:
    radius = int(truncate * float(sigma) + 0.5) if radius is None else radius
    bell = np.exp(-0.5 / float(sigma) ** 2 * (np.arange(2 * radius + 1) - radius) ** 2)
    return ndimage.correlate1d(input, bell / np.sum(bell), axis, mode=mode, cval=cval)


@implements(ndimage.gaussian_filter)
def _gaussian_filter(
    input: Any, sigma: Any, *, mode: Any = "reflect", cval: Any = 0.0, truncate: Any = 4.0
) -> Any:
    result = np.asarray(input)
    for axis, width in enumerate(_per_axis(sigma, result.ndim)):
        # SciPy skips an axis with no width, and so does a kernel of one element.
        width = np.maximum(width, 1e-15)
        result = ndimage.gaussian_filter1d(
            result, width, axis, mode=mode, cval=cval, truncate=truncate
        )
    return result


@implements(ndimage.uniform_filter1d)
def _uniform_filter1d(
    input: Any, size: Any, axis: Any = -1, *, mode: Any = "reflect", cval: Any = 0.0
) -> Any:
    return ndimage.correlate1d(input, np.full(size, 1 / size), axis, mode=mode, cval=cval)


@implements(ndimage.uniform_filter)
def _uniform_filter(input: Any, size: Any = 3, *, mode: Any = "reflect", cval: Any = 0.0) -> Any:
    result = np.asarray(input)
    for axis, width in enumerate(_per_axis(size, result.ndim)):
        result = ndimage.uniform_filter1d(result, max(width, 1), axis, mode=mode, cval=cval)
    return result


@implements(ndimage.laplace)
def _laplace(input: Any, *, mode: Any = "reflect", cval: Any = 0.0) -> Any:
    total = 0
    for axis in range(np.ndim(input)):
        total = total + ndimage.correlate1d(input, (1, -2, 1), axis, mode=mode, cval=cval)
    return total


@implements(ndimage.sobel)
def _sobel(input: Any, axis: Any = -1, *, mode: Any = "reflect", cval: Any = 0.0) -> Any:
    axis = axis_index(axis, np.ndim(input))
    result = ndimage.correlate1d(input, (-1, 0, 1), axis, mode=mode, cval=cval)
    for other in range(result.ndim):
        if other != axis:
            result = ndimage.correlate1d(result, (1, 2, 1), other, mode=mode, cval=cval)
    return result


@implements(ndimage.map_coordinates)
def _map_coordinates(
    input: Any, coordinates: Any, *, order: Any = 3, mode: Any = "constant", cval: Any = 0.0
) -> Any:
    image, points = np.asarray(input), np.asarray(coordinates)
    order, mode = static((order, mode), "the kind of interpolation")
    if order != 1 or mode not in ("constant", "nearest") or image.dtype.kind != "f":
        refuse(
            "`map_coordinates` is only supported for linear interpolation of floats",
            'Give order=1, and mode="constant" or "nearest".',
        )
    if len(points) != image.ndim:
        raise RuntimeError("invalid shape for coordinate array")

    def blended(corner: Any) -> Any:
        if len(corner) == image.ndim:
            return image[corner]
        last = image.shape[len(corner)] - 1
        x = np.clip(points[len(corner)], 0, last)
        low = np.clip(np.floor(x).astype(int), 0, max(last - 1, 0))
        below, above = blended((*corner, low)), blended((*corner, np.minimum(low + 1, last)))
        return below + (x - low) * (above - below)

    result = blended(())
    for axis in range(image.ndim if mode == "constant" else 0):
        is_inside = (points[axis] >= 0) & (points[axis] <= image.shape[axis] - 1)
        result = np.where(is_inside, result, cval)
    return result.astype(image.dtype)
