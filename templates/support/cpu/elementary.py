"""Elementary functions."""

from math import erf, erfc
from math import lgamma as gammaln

from numpy import (
    arccos,
    arccosh,
    arcsin,
    arcsinh,
    arctan,
    arctan2,
    arctanh,
    cbrt,
    cos,
    cosh,
    exp,
    exp2,
    expm1,
    fmod,
    hypot,
    log,
    log1p,
    log2,
    log10,
    logaddexp,
    power,
    sin,
    sinh,
    tan,
    tanh,
)

from .kernel import inlined


@inlined
def expit(x):
    return type(x)(1 / (1 + exp(-x)))
