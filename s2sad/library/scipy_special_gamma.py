"""The gamma and beta functions of `scipy.special`, complete and incomplete.

The incomplete ones are written out as series and continued fractions, which gives them derivatives
of every order in every argument. The number of terms is fixed beforehand: a fraction that is
stopped when its value settles can still have a wrong derivative.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy import special

from s2sad.frontend.registry import implements, implements_ufunc
from s2sad.library.basis import elementwise, operation, static
from s2sad.library.scipy_special import log1mexp, log_of_inverse_boxcox, nan_unless

_STIRLING_FROM = 15
_LARGEST_SHAPE = 1e12  # beyond it the incomplete functions would need millions of terms: NaN


@implements_ufunc(special.loggamma)
def _loggamma(x: Any) -> Any:
    return nan_unless(x >= 0, special.gammaln(x))


@implements_ufunc(special.gammasgn)
def _gammasgn(x: Any) -> Any:
    sign = np.where(x >= 0, np.where(np.signbit(x), -1.0, 1.0), 1 - 2 * (np.floor(x) % 2))
    return np.where((x < 0) & (np.floor(x) == x), np.nan, sign)


@implements_ufunc(special.rgamma)
def _rgamma(x: Any) -> Any:
    if x < 0.5:  # the reflection is smooth at the poles of gamma
        whole = np.rint(x)
        return (1 - 2 * (whole % 2)) * np.sin(np.pi * (x - whole)) / np.pi * special.gamma(1 - x)
    return 1 / special.gamma(x)


@implements(special.polygamma)
def _polygamma(n: Any, x: Any) -> Any:
    order = operation("detach", np.asarray(n, np.float64))
    if np.any((order < 0) | (order != np.floor(order))):
        raise ValueError("s2sad needs the order of polygamma to be a whole number from 0 up")
    return elementwise(_polygamma_of_number, order, np.asarray(x, np.float64))


def _polygamma_of_number(order: Any, x: Any) -> Any:
    return special.digamma(x) if order == 0 else operation("polygamma", order, x)


@implements(special.multigammaln)
def _multigammaln(a: Any, d: Any) -> Any:
    a, d = np.asarray(a), int(static(d, "the dimension"))
    if np.any(a <= 0.5 * (d - 1)):
        raise ValueError("condition a > 0.5 * (d-1) not met")
    total = d * (d - 1) * 0.25 * math.log(math.pi) + special.gammaln(a)
    for j in range(1, d):
        total = total + special.gammaln(a - j / 2)
    return total


@implements(special.factorial)
def _factorial(n: Any) -> Any:
    n = np.asarray(n, np.float64)
    return np.where(n < 0, 0, special.gamma(n + 1))


@implements(special.comb)
def _comb(N: Any, k: Any, *, repetition: Any = False) -> Any:
    N, k = np.asarray(N), np.asarray(k)
    if repetition:
        return np.where((k == 0) & (N >= 0), 1, special.binom(N + k - 1, k))
    return np.where((k <= N) & (N >= 0) & (k >= 0), special.binom(N, k), 0)


@implements(special.perm)
def _perm(N: Any, k: Any) -> Any:
    N, k = np.asarray(N), np.asarray(k)
    return np.where((k <= N) & (N >= 0) & (k >= 0), special.poch(N - k + 1, k), 0)


def _stirling_error(x: Any) -> Any:
    w = 1 / (x * x)
    return (1 / 12 - w * (1 / 360 - w * (1 / 1260 - w * (1 / 1680 - w / 1188)))) / x


def log_rising(x: Any, step: Any) -> Any:
    """gammaln(x + step) - gammaln(x), which does not cancel when x is large."""
    end = x + step
    far = (x - 0.5) * np.log1p(step / x) + step * (np.log(end) - 1)
    far = far + (_stirling_error(end) - _stirling_error(x))
    is_far = (x > _STIRLING_FROM) & (end > _STIRLING_FROM)
    return np.where(is_far, far, special.gammaln(end) - special.gammaln(x))


@implements_ufunc(special.betaln)
def _betaln(a: Any, b: Any) -> Any:
    small, large = np.where(a < b, a, b), np.where(a < b, b, a)
    return special.gammaln(small) - log_rising(large, small)


def _log_poisson_term(a: Any, x: Any) -> Any:
    """log(x**a exp(-x) / gamma(a + 1))"""
    if a < _STIRLING_FROM:
        return special.xlogy(a, x) - x - special.gammaln(a + 1)
    excess = (x - a) / a
    logarithm = np.log1p(excess) if excess > -0.5 else np.log(x / a)
    return a * (logarithm - excess) - 0.5 * np.log(2 * np.pi * a) - _stirling_error(a)


def log_gamma_tail(a: Any, x: Any, upper: bool) -> Any:
    """The logarithm of `gammaincc` if `upper`, or else of `gammainc`, for float64 numbers."""
    is_far = x > a + 1
    if not (0 <= a < _LARGEST_SHAPE and x >= 0 and a + x > 0):
        tail = (a + x) * np.nan
    elif x == np.inf:
        tail = np.float64(-np.inf)
    else:
        total = np.float64(0)
        if is_far:
            for step in range(int(12 + 120 / x + 12 * np.cbrt(a)), 0, -1):
                k = float(step)
                total = k * (k - a) / (x - a + (2 * k + 1) - total)
            total = a / (x - a + 1 - total)
        else:
            for k in range(int(18 + 9.5 * np.sqrt(x)), 0, -1):
                total = 1 + x / (a + k) * total
        tail = _log_poisson_term(a, x) + np.log(total)
    return tail if is_far == upper else log1mexp(tail)


def _gamma_tail(a: Any, x: Any, upper: bool) -> Any:
    a, x = np.float64(a), np.float64(x)
    if x == 0 and a > 0:  # the logarithm would lose the slope
        lower = x**a * np.exp(-special.gammaln(a + 1)) * (1 - a / (a + 1) * x)
        return 1 - lower if upper else lower
    return np.exp(log_gamma_tail(a, x, upper))


@implements_ufunc(special.gammainc)
def _gammainc(a: Any, x: Any) -> Any:
    return _gamma_tail(a, x, False)


@implements_ufunc(special.gammaincc)
def _gammaincc(a: Any, x: Any) -> Any:
    return _gamma_tail(a, x, True)


def _beta_fraction(a: Any, b: Any, x: Any) -> Any:
    """betainc(a, b, x) over x**a (1 - x)**b / (a beta(a, b)), for x <= (a + 1) / (a + b + 2)."""
    is_feasible = a + b < _LARGEST_SHAPE
    settling = min(10 / np.arctanh(np.sqrt(1 - x)), 6 + 110 / ((a + b) * (1 - x)))
    depth = 3 + settling + 7 * np.cbrt(min(a, b))
    total = np.float64(1)
    for step in range(int(depth) if is_feasible else 0, 0, -1):
        m = float(step)
        top = a + 2 * m
        odd = (a + m) * (a + b + m) * x / (top * (top + 1))
        even = m * (b - m) * x / (top * (top - 1))
        total = 1 + even * total / (total - odd)
    return nan_unless(is_feasible, total / (total - (a + b) * x / (a + 1)))


def log_beta_tail(a: Any, b: Any, x: Any, y: Any, upper: bool) -> Any:
    """The logarithm of `betaincc` if `upper`, or else of `betainc`. y is 1 - x."""
    is_far = x * (b + 1) > y * (a + 1)
    if is_far:
        a, b, x, y = b, a, y, x
    if a > 0 and b > 0 and x >= 0 and y >= 0:
        log_x, log_y = (np.log(x), np.log1p(-x)) if x < y else (np.log1p(-y), np.log(y))
        tail = a * log_x + b * log_y - special.betaln(a, b) + np.log(_beta_fraction(a, b, x) / a)
    else:
        tail = (a + b + x) * np.nan
    return tail if is_far == upper else log1mexp(tail)


def _beta_tail(a: Any, b: Any, x: Any, upper: bool) -> Any:
    a, b, x, y = np.float64(a), np.float64(b), np.float64(x), 1 - np.float64(x)
    if x * y == 0 and a > 0 and b > 0:  # the logarithm would lose the slope
        p, q, edge = (a, b, x) if x == 0 else (b, a, y)
        scale = np.exp(np.minimum(-special.betaln(a, b), 700)) / p
        tail = edge**p * scale * (1 - p * (q - 1) / (p + 1) * edge)
        return tail if (y == 0) == upper else 1 - tail
    return np.exp(log_beta_tail(a, b, x, y, upper))


@implements_ufunc(special.betainc)
def _betainc(a: Any, b: Any, x: Any) -> Any:
    return _beta_tail(a, b, x, False)


@implements_ufunc(special.betaincc)
def _betaincc(a: Any, b: Any, x: Any) -> Any:
    return _beta_tail(a, b, x, True)


def student_logpdf(df: Any, t: Any) -> Any:
    df = np.where(df > 1e30, 1e30, df)  # an infinite one stands for the normal distribution
    constant = log_rising(0.5 * df, 0.5) - 0.5 * np.log(np.pi * df)
    return constant - 0.5 * (df + 1) * np.log1p(t * t / df)


def student_logcdf(df: Any, t: Any) -> Any:
    return elementwise(_student_logcdf, df, t, student_logpdf(df, t))


def _student_logcdf(df: Any, t: Any, density: Any) -> Any:
    """For float64 numbers. Unlike the usual formula in `betainc`, this one is smooth at 0."""
    if not df > 0 or np.isnan(t):
        return (df + t) * np.nan
    if df > 1e5 or np.isinf(t):  # the fraction would cancel; this is right to order 1 / df**2
        shrinking = (1 - 0.5 / df) * log_of_inverse_boxcox(1.0, t * t / df)
        return special.log_ndtr(t if np.isinf(t) else t * np.sqrt(shrinking))
    is_central = t * t * (df + 2) < 3 * df
    a, b, top = (
        (np.float64(0.5), 0.5 * df, t * t) if is_central else (0.5 * df, np.float64(0.5), df)
    )
    fraction = _beta_fraction(a, b, top / (df + t * t))
    if is_central:
        return np.log(0.5 + t * np.exp(density) * fraction)
    tail = density + np.log(abs(t) / df * fraction)
    return tail if t < 0 else log1mexp(tail)


@implements_ufunc(special.stdtr)
def _stdtr(df: Any, t: Any) -> Any:
    return np.exp(student_logcdf(np.float64(df), np.float64(t)))


@implements_ufunc(special.chdtr)
def _chdtr(v: Any, x: Any) -> Any:
    return special.gammainc(0.5 * v, 0.5 * x)


@implements_ufunc(special.chdtrc)
def _chdtrc(v: Any, x: Any) -> Any:
    return special.gammaincc(0.5 * v, 0.5 * x)
