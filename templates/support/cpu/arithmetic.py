"""Scalar operations that are not elementary functions."""

from functools import partial

import numpy as np
from numpy import (
    ceil,
    copysign,
    floor,
    isfinite,
    isinf,
    isnan,
    maximum,
    minimum,
    rint,
    sign,
    signbit,
    sqrt,
    trunc,
)

from .kernel import inlined


@partial(inlined, fastmath={"reassoc", "nsz"})
def add(total, term):
    """An addition that may change places with the others of its sum, and so vectorises."""
    return total + term


@inlined
def chain(a, b):
    """A product in which an exact zero beats an infinity or NaN."""
    product = a * b
    return type(product)(0) if (a == 0) | (b == 0) else product


@inlined
def int_power(base, exponent):
    return np.power(base, exponent)
