"""Support code for `target="python"`: NumPy's and SciPy's own functions."""

import numpy as np
from numpy import (
    arccos,
    arccosh,
    arcsin,
    arcsinh,
    arctan,
    arctan2,
    arctanh,
    cbrt,
    ceil,
    copysign,
    cos,
    cosh,
    empty,
    exp,
    exp2,
    expm1,
    floor,
    fmod,
    hypot,
    isfinite,
    isinf,
    isnan,
    log,
    log1p,
    log2,
    log10,
    logaddexp,
    maximum,
    minimum,
    power,
    rint,
    sign,
    signbit,
    sin,
    sinh,
    sqrt,
    tan,
    tanh,
    trunc,
    zeros,
)


def kernel(function):
    """Runs a function as it is, with NumPy's silent infinities and NaNs."""
    return np.errstate(all="ignore")(function)


task = kernel


def add(total, term):
    return total + term


def chain(a, b):
    """A product in which an exact zero beats an infinity or NaN."""
    return np.result_type(a, b).type(0) if a == 0 or b == 0 else a * b


def int_power(base, exponent):
    return np.power(base, exponent)


def clear(array):
    array[...] = 0


def grown(array, shape):
    """The array, or a larger one that starts with its contents."""
    if all(wanted <= room for wanted, room in zip(shape, array.shape, strict=True)):
        return array
    extra = [
        0 if wanted <= room else max(wanted - room, room)
        for wanted, room in zip(shape, array.shape, strict=True)
    ]
    return np.pad(array, [(0, more) for more in extra])
