"""The error function and its relatives."""

from math import lgamma as gammaln

import numpy as np

from .arithmetic import copysign
from .elementary import exact_product, exp, long_exp
from .elementary_formulas import either, estrin, fma, scalar_formula
from .elementary_tables import ERF_SERIES, ERFCX_SERIES


def erf_near_zero(x):
    return fma(x, estrin(x * x, ERF_SERIES), x)


def erfcx_of_positive(x):
    """(1 + 2x) erfcx(x) is close to 1 throughout, and smooth in t."""
    t = either(x > 2.0**60, 1, (x - 3) / (x + 3))
    return fma(estrin(t, ERFCX_SERIES), 0.5, 0.5) / (x + 0.5)


@scalar_formula
def erf(x):
    far = fma(exp(-(x * x)), -erfcx_of_positive(abs(x)), 1)
    return either(abs(x) < 1, erf_near_zero(x), copysign(far, x))


@scalar_formula
def erfc(x):
    tail = long_exp(*exact_product(x, -x)) * erfcx_of_positive(abs(x))
    return either(abs(x) < 0.5, 1 - erf_near_zero(x), either(x < 0, 2 - tail, tail))


@scalar_formula
def erfcx(x):
    positive = either(x == 0, 1, erfcx_of_positive(abs(x)))
    return either(x < 0, fma(long_exp(*exact_product(x, x)), 2, -positive), positive)
