"""The multivariate distributions of `scipy.stats`."""

from __future__ import annotations

import inspect
import math
from typing import Any

import numpy as np
import scipy.linalg
from scipy import special, stats

from s2sad.frontend.registry import implements, intrinsic, method
from s2sad.frontend.scalars import operand_of
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Instance, Value
from s2sad.library.basis import compile_time, floating
from s2sad.library.scipy_special import nan_unless
from s2sad.library.scipy_special_gamma import log_rising

_SINGULAR = 1e6 * float(np.finfo(np.float64).eps)  # SciPy drops eigenvalues below this ratio


def _squeezed(value: Any) -> Any:
    return np.squeeze(value)[()]


@compile_time
def _require_regular(t: Trace, holds: Value) -> None:
    reason = "this covariance matrix is singular, or nearly so"
    t.require(operand_of(t, holds), t.refusal(reason, "Add a small multiple of the identity."))


def _mean_and_matrix(mean: Any, cov: Any) -> tuple[Any, Any]:
    cov = np.asarray(1.0 if cov is None else cov, np.float64)
    if mean is None:
        mean = np.zeros(len(cov) if cov.ndim == 2 else 1)
    mean = np.asarray(mean, np.float64)
    mean = mean.reshape(1) if mean.size == 1 else mean
    size = len(mean)
    if mean.ndim != 1:
        raise ValueError("Array 'mean' must be a vector.")
    if cov.ndim > 2 or any(extent != size for extent in cov.shape):
        raise ValueError("Dimension mismatch between the mean and the covariance.")
    return mean, cov if cov.ndim == 2 else cov * np.eye(size)


def _mahalanobis(x: Any, mean: Any, cov: Any, allow_singular: Any) -> tuple[Any, Any, Any]:
    """The squared distance of each point, half the log determinant, and the dimension."""
    mean, cov = _mean_and_matrix(mean, cov)
    x, size = np.asarray(x, np.float64), len(mean)
    deviations = (x[:, None] if x.ndim == 1 and size == 1 else x) - mean
    factor = np.linalg.cholesky(cov)
    if allow_singular:
        _require_regular(np.sum(np.linalg.inv(factor) ** 2) * np.trace(cov) * _SINGULAR < 1)
    columns = deviations.reshape(-1, size).T
    whitened = scipy.linalg.solve_triangular(factor, columns, lower=True)
    distances = np.sum(whitened**2, axis=0).reshape(deviations.shape[:-1])
    return distances, np.sum(np.log(np.diag(factor))), size


@implements(stats.multivariate_normal.logpdf)
def _normal_logpdf(x: Any, mean: Any = None, cov: Any = 1, allow_singular: Any = False) -> Any:
    distances, half_log_det, size = _mahalanobis(x, mean, cov, allow_singular)
    return _squeezed(-0.5 * distances - (half_log_det + 0.5 * size * math.log(2 * math.pi)))


@implements(stats.multivariate_normal.pdf)
def _normal_pdf(x: Any, mean: Any = None, cov: Any = 1, allow_singular: Any = False) -> Any:
    return np.exp(_normal_logpdf(x, mean, cov, allow_singular))


@implements(stats.multivariate_normal.entropy)
def _normal_entropy(mean: Any = None, cov: Any = 1) -> Any:
    _, cov = _mean_and_matrix(mean, cov)
    half_log_det = np.sum(np.log(np.diag(np.linalg.cholesky(cov))))
    return half_log_det + 0.5 * len(cov) * (1 + math.log(2 * math.pi))


@implements(stats.multivariate_t.logpdf)
def _student_logpdf(x: Any, loc: Any = None, shape: Any = 1, df: Any = 1) -> Any:
    if not df > 0:
        raise ValueError("'df' must be greater than zero.")
    distances, half_log_det, size = _mahalanobis(x, loc, shape, False)
    df = np.minimum(np.float64(df), 1e30)  # an infinite one stands for the normal distribution
    constant = log_rising(0.5 * df, 0.5 * size) - 0.5 * size * np.log(np.pi * df) - half_log_det
    return _squeezed(constant - 0.5 * (df + size) * np.log1p(distances / df))


@implements(stats.multivariate_t.pdf)
def _student_pdf(x: Any, loc: Any = None, shape: Any = 1, df: Any = 1) -> Any:
    return np.exp(_student_logpdf(x, loc, shape, df))


@implements(stats.dirichlet.logpdf)
def _dirichlet_logpdf(x: Any, alpha: Any) -> Any:
    """The components run along the first axis of x, and the last one may be left out."""
    x, alpha = np.asarray(x), np.asarray(alpha)
    if alpha.ndim != 1 or np.min(alpha) <= 0:
        raise ValueError("The parameters must be a vector of numbers greater than 0.")
    if len(x) + 1 == len(alpha):
        x = np.concatenate([x, 1 - np.sum(x, axis=0, keepdims=True)])
    if np.min(x) < 0 or np.max(x) > 1 or np.any(np.abs(np.sum(x, axis=0) - 1) > 1e-9):
        raise ValueError("The input vector 'x' must lie within the normal simplex.")
    if np.any((x.T == 0) & (alpha < 1)):
        raise ValueError(
            "Each entry in 'x' must be greater than zero if its alpha is less than one."
        )
    log_beta = np.sum(special.gammaln(alpha)) - special.gammaln(np.sum(alpha))
    return _squeezed(np.sum(special.xlogy(alpha - 1, x.T), axis=-1) - log_beta)


@implements(stats.dirichlet.pdf)
def _dirichlet_pdf(x: Any, alpha: Any) -> Any:
    return np.exp(_dirichlet_logpdf(x, alpha))


@implements(stats.multinomial.logpmf)
def _multinomial_logpmf(x: Any, n: Any, p: Any) -> Any:
    x, n, p = np.asarray(x), np.asarray(n), np.asarray(p)
    if np.any(np.abs(1 - np.sum(p, axis=-1)) > 10 * np.finfo(floating(p)).eps):
        raise ValueError("The probabilities must sum to 1.")  # SciPy's versions differ here
    p = p.astype(np.float64)
    terms = special.xlogy(x, p) - special.gammaln(x + 1.0)
    is_possible = np.all((x >= 0) & (np.floor(x) == x), axis=-1) & (np.sum(x, axis=-1) == n)
    value = np.where(is_possible, special.gammaln(n + 1.0) + np.sum(terms, axis=-1), -np.inf)
    return nan_unless(np.all(p >= 0, axis=-1) & (n >= 0), value)


@implements(stats.multinomial.pmf)
def _multinomial_pmf(x: Any, n: Any, p: Any) -> Any:
    return np.exp(_multinomial_logpmf(x, n, p))


@implements(stats.dirichlet_multinomial.logpmf)
def _dirichlet_multinomial_logpmf(x: Any, alpha: Any, n: Any) -> Any:
    x, alpha = np.asarray(x), np.asarray(alpha, float)
    if np.any(alpha <= 0) or np.any(x < 0) or np.any(x != np.floor(x)):
        raise ValueError("`alpha` must be positive, and `x` non-negative integers.")
    terms = np.sum(log_rising(alpha, x) - special.gammaln(x + 1), -1)
    total = terms + special.gammaln(n + 1) - log_rising(np.sum(alpha, -1), n)
    return np.where(np.sum(x, -1) == n, total, -np.inf)[()]


@implements(stats.entropy)
def _entropy(pk: Any, qk: Any = None, base: Any = None, axis: Any = 0) -> Any:
    if qk is None:
        terms = special.entr(np.divide(pk, np.sum(pk, axis, keepdims=True)))
    else:
        pk, qk = (v / np.sum(v, axis, keepdims=True) for v in np.broadcast_arrays(pk, qk))
        terms = special.rel_entr(pk, qk)
    return np.sum(terms, axis) if base is None else np.sum(terms, axis) / math.log(base)


def _define_frozen(distribution: Any, example: Any, constructor: Any) -> None:
    """`constructor` returns, by name, the attributes that SciPy's frozen object passes on."""
    kind, names = type(example), list(inspect.signature(constructor).parameters)

    @intrinsic(distribution)
    def freeze(t: Trace, *args: Value, **keywords: Value) -> Value:
        state = dict(zip(names, t.call(constructor, *args, **keywords), strict=True))
        return Instance(t.memory.slot(state), kind=kind)

    def define(function: Any) -> None:
        @method(kind, function.__name__)
        def definition(t: Trace, frozen: Instance, x: Value) -> Value:
            known = t.memory.read(frozen.state)
            values = (t.attribute(frozen, n) if frozen.origin else known[n] for n in names)
            return t.call(function, x, *values)

    define(distribution.logpdf)
    define(distribution.pdf)


def _normal_parameters(mean: Any = None, cov: Any = 1, allow_singular: Any = False) -> Any:
    return *_mean_and_matrix(mean, cov), allow_singular


def _student_parameters(loc: Any = None, shape: Any = 1, df: Any = 1) -> Any:
    return *_mean_and_matrix(loc, shape), df


def _dirichlet_parameters(alpha: Any) -> Any:
    return (np.asarray(alpha),)


_define_frozen(stats.multivariate_normal, stats.multivariate_normal(), _normal_parameters)
_define_frozen(stats.multivariate_t, stats.multivariate_t(), _student_parameters)
_define_frozen(stats.dirichlet, stats.dirichlet([1, 1]), _dirichlet_parameters)
