"""Functions of `scipy.special`. Those that are operations of the IR need no definition."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy import special

from s2sad.frontend.registry import implements, implements_ufunc
from s2sad.ir.ops import SCIPY_ROUTINES
from s2sad.library.basis import floating, operation

ROOT_HALF = math.sqrt(0.5)
_MEAN_STEPS = 13  # enough for the arithmetic-geometric mean of any two floats


def _define(ufunc: Any, op: str) -> None:
    @implements_ufunc(ufunc)
    def definition(*args: Any) -> Any:
        return operation(op, *args)


for _name in SCIPY_ROUTINES:
    _define(getattr(special, _name), f"scipy_{_name}")


def nan_unless(is_valid: Any, value: Any) -> Any:
    """Where it is not valid, both the value and its derivatives are NaN."""
    return value * np.where(is_valid, floating(value).type(1), np.nan)


def log1mexp(x: Any) -> Any:
    """log(1 - exp(x))"""
    return np.where(x > -math.log(2), np.log(-np.expm1(x)), np.log1p(-np.exp(x)))


def _largest(a: Any, axis: Any) -> Any:
    """A shift that keeps `exp` in range. It cancels, so it needs no derivative."""
    return np.max(operation("detach", a), axis, keepdims=True)


def _finite_or_zero(x: Any) -> Any:
    return np.where(np.isfinite(x), x, 0)


@implements(special.logsumexp)
def _logsumexp(
    a: Any, axis: Any = None, b: Any = None, keepdims: Any = False, return_sign: Any = False
) -> Any:
    a = np.atleast_1d(np.asarray(a, floating(a) if b is None else floating(a, b)))
    if b is None:
        shift = _finite_or_zero(_largest(a, axis))
        terms = np.exp(a - shift)
    else:
        shift = _finite_or_zero(_largest(np.where(np.equal(b, 0), -np.inf, a), axis))
        terms = operation("chain", b, np.exp(a - shift))
    total = np.sum(terms, axis, keepdims=keepdims)
    shift = shift if keepdims else np.squeeze(shift, axis)
    if return_sign:
        return np.log(np.abs(total)) + shift, np.sign(total)
    return np.log(total) + shift


@implements(special.softmax)
def _softmax(x: Any, axis: Any = None) -> Any:
    terms = np.exp(np.subtract(x, _largest(x, axis)))
    return terms / np.sum(terms, axis, keepdims=True)


@implements(special.log_softmax)
def _log_softmax(x: Any, axis: Any = None) -> Any:
    shifted = np.subtract(x, _finite_or_zero(_largest(x, axis)))
    return shifted - np.log(np.sum(np.exp(shifted), axis, keepdims=True))


@implements(special.softplus)
def _softplus(x: Any) -> Any:
    return np.logaddexp(0, x)


@implements_ufunc(special.log_expit)
def _log_expit(x: Any) -> Any:
    return -np.logaddexp(0, -x)


@implements_ufunc(special.logit)
def _logit(p: Any) -> Any:
    return np.where(p < 0.3, np.log(p / (1 - p)), np.log1p((2 * p - 1) / (1 - p)))


def _times_logarithm(x: Any, y: Any, logarithm: Any) -> Any:
    return np.where(np.isnan(x) | np.isnan(y), x * y, operation("chain", x, logarithm))


@implements_ufunc(special.xlogy)
def _xlogy(x: Any, y: Any) -> Any:
    return _times_logarithm(x, y, np.log(y))


@implements_ufunc(special.xlog1py)
def _xlog1py(x: Any, y: Any) -> Any:
    return _times_logarithm(x, y, np.log1p(y))


@implements_ufunc(special.entr)
def _entr(x: Any) -> Any:
    return np.where(x < 0, -np.inf, -special.xlogy(x, x))


@implements_ufunc(special.rel_entr)
def _rel_entr(x: Any, y: Any) -> Any:
    ratio = np.where((x == 0) & (y == 0), 0, x / y)
    return np.where(np.minimum(x, y) < 0, np.inf, special.xlogy(x, ratio))


@implements_ufunc(special.kl_div)
def _kl_div(x: Any, y: Any) -> Any:
    return special.rel_entr(x, y) - x + y


@implements_ufunc(special.huber)
def _huber(delta: Any, r: Any) -> Any:
    loss = np.where(abs(r) <= delta, 0.5 * r * r, delta * (abs(r) - 0.5 * delta))
    return np.where(delta < 0, np.inf, loss)


@implements_ufunc(special.pseudo_huber)
def _pseudo_huber(delta: Any, r: Any) -> Any:
    loss = r * (r / (np.hypot(1, r / delta) + 1))
    return np.where(delta < 0, np.inf, np.where(delta == 0, delta * abs(r), loss))


@implements_ufunc(special.exp10)
def _exp10(x: Any) -> Any:
    return 10.0**x


@implements_ufunc(special.cosm1)
def _cosm1(x: Any) -> Any:
    return -2 * np.sin(0.5 * x) ** 2


def _near_one(divisors: tuple[int, ...], x: Any) -> Any:
    """1 + x / a (1 + x / b (1 + ...)), with the last divisor first."""
    total = 1.0
    for divisor in divisors:
        total = 1 + x / divisor * total
    return total


@implements_ufunc(special.exprel)
def _exprel(x: Any) -> Any:
    series = _near_one((8, 7, 6, 5, 4, 3, 2), x)  # the quotient's derivative cancels near 0
    return np.where(abs(x) < 0.02, series, np.where(x == np.inf, x, np.expm1(x) / x))


def _boxcox_of_log(logarithm: Any, lmbda: Any) -> Any:
    exponent = lmbda * logarithm
    smooth = logarithm * special.exprel(np.where(np.isnan(exponent), lmbda, exponent))
    return np.where(abs(exponent) > 1, np.expm1(exponent) / lmbda, smooth)


@implements_ufunc(special.boxcox)
def _boxcox(x: Any, lmbda: Any) -> Any:
    return _boxcox_of_log(np.log(x), lmbda)


@implements_ufunc(special.boxcox1p)
def _boxcox1p(x: Any, lmbda: Any) -> Any:
    return _boxcox_of_log(np.log1p(x), lmbda)


def log_of_inverse_boxcox(y: Any, lmbda: Any) -> Any:
    """log1p(lmbda y) / lmbda, smooth where lmbda is 0."""
    u = np.where(np.isinf(y) & (lmbda == 0), 0, lmbda * y)
    series = 1 - u * (1 / 2 - u * (1 / 3 - u * (1 / 4 - u * (1 / 5 - u / 6))))
    return np.where(abs(u) < 0.002, y * series, np.log1p(u) / lmbda)


@implements_ufunc(special.inv_boxcox)
def _inv_boxcox(y: Any, lmbda: Any) -> Any:
    return np.exp(log_of_inverse_boxcox(y, lmbda))


@implements_ufunc(special.inv_boxcox1p)
def _inv_boxcox1p(y: Any, lmbda: Any) -> Any:
    return np.expm1(log_of_inverse_boxcox(y, lmbda))


@implements_ufunc(special.ndtr)
def _ndtr(x: Any) -> Any:
    return 0.5 * special.erfc(-ROOT_HALF * x)


@implements_ufunc(special.log_ndtr)
def _log_ndtr(x: Any) -> Any:
    scaled = 0.5 * special.erfcx(ROOT_HALF * np.where(x < 0, -x, x))
    exponent = -0.5 * x * x
    return np.where(x < 0, np.log(scaled) + exponent, np.log1p(-scaled * np.exp(exponent)))


@implements_ufunc(special.ndtri)
def _ndtri(p: Any) -> Any:
    return -math.sqrt(2) * special.erfcinv(2 * p)


@implements_ufunc(special.erfi)
def _erfi(x: Any) -> Any:
    return np.where(np.isinf(x), x, 2 / math.sqrt(math.pi) * special.dawsn(x) * np.exp(x * x))


@implements_ufunc(special.yn)
def _yn(n: Any, x: Any) -> Any:
    return special.yv(np.trunc(n), x)


@implements_ufunc(special.kn)
def _kn(n: Any, x: Any) -> Any:
    return special.kv(np.trunc(n), x)


def _elliptic(m: Any) -> tuple[Any, Any]:
    """K(m) and E(m), by the arithmetic-geometric mean, whose derivative is also right at 0."""
    a, b, weight, ratio = np.float64(1), np.sqrt(1 - np.float64(m)), 0.5, 1 - 0.5 * np.float64(m)
    for _ in range(_MEAN_STEPS):
        weight *= 2
        ratio -= weight * (0.5 * (a - b)) ** 2
        a, b = 0.5 * (a + b), np.sqrt(a * b)
    return np.pi / (2 * a), np.pi / (2 * a) * ratio


@implements_ufunc(special.ellipk)
def _ellipk(m: Any) -> Any:
    return _elliptic(m)[0] * np.where(m == 1, np.inf, 1)


@implements_ufunc(special.ellipe)
def _ellipe(m: Any) -> Any:
    at_ends = 1 + np.sqrt(1 - m)  # which also has the right slopes there
    return np.where((m == 1) | (m == -np.inf), at_ends, _elliptic(m)[1])


def _faddeeva_series(terms: int) -> tuple[float, Any]:
    """The scale and the coefficients of Weideman's (1994) rational approximation."""
    scale = math.sqrt(terms / math.sqrt(2))
    angles = np.arange(1 - 2 * terms, 2 * terms) * np.pi / (2 * terms)
    t = scale * np.tan(angles / 2)
    cosines = np.cos(np.outer(np.arange(terms, 0, -1), angles))
    return scale, cosines @ (np.exp(-t * t) * (scale**2 + t * t)) / (4 * terms)


_FADDEEVA_SCALE, _FADDEEVA_SERIES = _faddeeva_series(42)


@implements_ufunc(special.voigt_profile)
def _voigt_profile(x: Any, sigma: Any, gamma: Any) -> Any:
    """Accurate relative to the peak, and to the wings unless they are almost Gaussian."""
    width = np.float64(sigma) / ROOT_HALF
    # Both are multiplied through by the width, which can then be 0.
    below, above = (_FADDEEVA_SCALE * width + s * (gamma - 1j * np.float64(x)) for s in (1, -1))
    ratio, total = above / below, 0j
    for coefficient in _FADDEEVA_SERIES:
        total = total * ratio + coefficient
    value = ((2 * total * width / below / math.sqrt(math.pi) + 1 / math.pi) / below).real
    if gamma == 0:  # the series' error would swamp the tails
        value = operation("graft", np.exp(-((x / width) ** 2)) / width / math.sqrt(math.pi), value)
    return floating(x, sigma, gamma).type(nan_unless((sigma >= 0) & (gamma >= 0), value))
