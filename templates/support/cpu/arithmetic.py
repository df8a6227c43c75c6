"""Scalar operations that are not elementary functions."""

from functools import partial

import numpy as np
from numba import types

from .elementary_formulas import either, scalar_formula
from .kernel import inlined


@partial(scalar_formula, keeps_integers=True)
def add(total, term):
    """An addition that may change places with the others of its sum, and so vectorises."""
    if not total.is_float:
        return total + term
    return total.emit("fadd", total.value, term.value, flags=("reassoc", "nsz"))


@scalar_formula
def chain(a, b):
    """A product in which an exact zero beats an infinity or NaN."""
    return either((a == 0) | (b == 0), 0, a * b)


@scalar_formula
def maximum(a, b):
    return a.call("maximum", a, b, fastmath=("nsz",))


@scalar_formula
def minimum(a, b):
    return a.call("minimum", a, b, fastmath=("nsz",))


@scalar_formula
def sign(x):
    return either(x == 0, 0, either(x > 0, 1, either(x < 0, -1, x)))


@scalar_formula
def copysign(x, y):
    return x.call("copysign", x, y)


@scalar_formula
def floor(x):
    return x.call("floor", x)


@scalar_formula
def ceil(x):
    return x.call("ceil", x)


@scalar_formula
def trunc(x):
    return x.call("trunc", x)


@scalar_formula
def rint(x):
    return x.call("rint", x)


@scalar_formula
def sqrt(x):
    return x.call("sqrt", x)


@scalar_formula
def fmod(x, y):
    return x.apply("rem", x, y)


@partial(scalar_formula, result=types.boolean)
def isnan(x):
    return ~(x == x)


@partial(scalar_formula, result=types.boolean)
def isinf(x):
    return abs(x) == np.inf


@partial(scalar_formula, result=types.boolean)
def isfinite(x):
    return abs(x) < np.inf


@partial(scalar_formula, result=types.boolean)
def signbit(x):
    return x.reinterpreted() < 0


@inlined
def int_power(base, exponent):
    return np.power(base, exponent)
