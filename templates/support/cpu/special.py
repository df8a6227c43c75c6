"""The error function, the gamma function and their relatives."""

import numpy as np
from numpy import float64

from .arithmetic import copysign, floor, isinf, rint
from .elementary import exact_product, exp, log, long_exp
from .elementary_angles import sin, tan
from .elementary_formulas import either, estrin, fma, rarely, scalar_formula
from .elementary_tables import (
    DIGAMMA_SERIES,
    ERF_SERIES,
    ERFCX_SERIES,
    GAMMALN_SERIES,
    STIRLING_SERIES,
)
from .kernel import task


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
    growth, far = long_exp(*exact_product(x, x)), erfcx_of_positive(abs(x))
    near = growth * (1 - erf_near_zero(x))
    return either(abs(x) < 0.5, near, either(x < 0, fma(growth, 2, -far), far))


def gammaln_of_positive(x):
    """Stirling's series from 8 up. Below, gamma(x + 1) = x gamma(x) leads to a series around 2."""
    k = rint(x)
    u = x - k
    factors = either(k == 0, fma(x, x, x), either(k == 1, x, 1))
    for j in range(2, 8):
        factors = factors * either(k > j, u + j, 1)
    logarithm, inverse = log(either(x < 8, factors, x)), 1 / x
    near = fma(u, estrin(u, GAMMALN_SERIES), either(k < 2, -logarithm, logarithm))
    rest = fma(inverse, estrin(inverse * inverse, STIRLING_SERIES), np.log(2 * np.pi) / 2 - 0.5)
    return either(x < 8, near, fma(x - 0.5, logarithm - 1, rest))


def gammaln_of_negative(x):
    sine = abs(sin(np.pi * (x - rint(x))))
    return either(isinf(x), np.inf, np.log(np.pi) - log(sine) - gammaln_of_positive(1 - x))


@scalar_formula
def gammaln(x):
    return rarely(x < 0, gammaln_of_negative, x, gammaln_of_positive(x))


def digamma_of_positive(x):
    """The asymptotic series, at x + 8 if x is small. The 8 reciprocals between pair up."""
    base, top, bottom = x * (x + 7), 1, x * (x + 7)
    for j in (1, 2, 3):
        factor = base + j * (7 - j)  # (x + j) (x + 7 - j)
        top, bottom = fma(factor, top, bottom), bottom * factor
    far = either(x < 8, x + 8, x)
    inverse = 1 / far
    rest = inverse * fma(inverse, estrin(inverse * inverse, DIGAMMA_SERIES), 0.5)
    return log(far) - either(x < 8, fma(x, 2, 7) * top / bottom, 0) - rest


def digamma_of_negative(x):
    fraction = either(x == rint(x), np.nan, x - rint(x))
    return digamma_of_positive(1 - x) - np.pi / tan(np.pi * fraction)


@scalar_formula
def digamma(x):
    return rarely(x < 0, digamma_of_negative, x, digamma_of_positive(x))


# The Bernoulli numbers B(2j), over (2j)!
EULER_MACLAURIN_WEIGHTS = (
    1 / 12, -1 / 720, 1 / 30240, -1 / 1209600, 1 / 47900160, -691 / 1307674368000,
    1 / 74724249600, -3617 / 10670622842880000,
)  # fmt: skip


@task
def hurwitz_zeta(s, q):
    """The sum of (q + k)**-s for a whole s and q >= 0, ended by the Euler-Maclaurin formula."""
    total = 0.0
    while q < 12 + s:
        total += (1 / q) ** s
        q += 1
    inverse = 1 / q
    term, rest = s * inverse**2, 1 / (s - 1) + inverse / 2
    for j, weight in enumerate(EULER_MACLAURIN_WEIGHTS):
        rest += term * weight
        term *= (s + 2 * j + 1) * (s + 2 * j + 2) * inverse**2
    return total + rest * inverse ** (s - 1)


@task
def polygamma(order, x):
    """For a whole order of at least 1."""
    s, q = int(order) + 1, float64(x)
    factor = 1.0
    for k in range(2, s):
        factor *= -k
    if q >= 0:
        return type(x)(factor * hurwitz_zeta(s, q))
    fraction = q - floor(q)
    left = hurwitz_zeta(s, 1 - fraction) - hurwitz_zeta(s, 1 - q)
    return type(x)(factor * (hurwitz_zeta(s, fraction) + (-left if s % 2 else left)))
