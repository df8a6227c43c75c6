"""The discrete distributions of `scipy.stats`. Here `pdf` is the probability of a whole k."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special, stats

from s2sad.library.scipy_special_gamma import log_rising
from s2sad.library.scipy_stats import BetaTails, Family, GammaTails, family


def _is_count(n: Any) -> Any:
    return (n >= 0) & (np.floor(n) == n)


def _log_choose(n: Any, k: Any) -> Any:
    return special.gammaln(n + 1) - (special.gammaln(k + 1) + special.gammaln(n - k + 1))


def _exp_keeping_slope(logarithm: Any, exponent: Any, tangent: Any) -> Any:
    """Where a factor with exponent 1 is 0, exp(-inf) would lose the slope that `tangent` has."""
    return np.where((exponent == 1) & (tangent == 0), tangent, np.exp(logarithm))


@family(stats.poisson)
@dataclass
class Poisson(GammaTails):
    mu: Any
    is_mirrored = True

    def are_valid(self, *shapes: Any) -> Any:
        return self.mu >= 0

    def logpdf(self, k: Any) -> Any:
        return special.xlogy(k, self.mu) - special.gammaln(k + 1) - self.mu

    def pdf(self, k: Any) -> Any:
        return _exp_keeping_slope(self.logpdf(k), k, self.mu)

    def arguments(self, k: Any) -> tuple[Any, Any]:
        return k + 1, self.mu


@family(stats.binom)
@dataclass
class Binomial(BetaTails):
    n: Any
    p: Any

    def support(self) -> tuple[Any, Any]:
        return 0.0, self.n

    def are_valid(self, *shapes: Any) -> Any:
        return _is_count(self.n) & (self.p >= 0) & (self.p <= 1)

    def logpdf(self, k: Any) -> Any:
        return (
            _log_choose(self.n, k) + special.xlogy(k, self.p) + special.xlog1py(self.n - k, -self.p)
        )

    def pdf(self, k: Any) -> Any:
        exponent, factor = np.where(self.p < 0.5, k, self.n - k), np.minimum(self.p, 1 - self.p)
        return _exp_keeping_slope(self.logpdf(k), exponent, self.n * factor)

    def arguments(self, k: Any) -> tuple[Any, Any, Any, Any]:
        return self.n - k, k + 1, 1 - self.p, self.p


@family(stats.bernoulli)
@dataclass
class Bernoulli(Family):
    p: Any

    def support(self) -> tuple[Any, Any]:
        return 0.0, 1.0

    def are_valid(self, *shapes: Any) -> Any:
        return (self.p >= 0) & (self.p <= 1)

    def logpdf(self, k: Any) -> Any:
        return special.xlogy(k, self.p) + special.xlog1py(1 - k, -self.p)

    def pdf(self, k: Any) -> Any:
        return k * self.p + (1 - k) * (1 - self.p)

    def cdf(self, k: Any) -> Any:
        return self.pdf(k)

    def sf(self, k: Any) -> Any:
        return self.pdf(1 - k)

    def logcdf(self, k: Any) -> Any:
        return self.logpdf(k)


@family(stats.nbinom)
@dataclass
class NegativeBinomial(BetaTails):
    n: Any
    p: Any

    def are_valid(self, *shapes: Any) -> Any:
        return (self.n > 0) & (self.p > 0) & (self.p <= 1)

    def logpdf(self, k: Any) -> Any:
        ways = log_rising(self.n, k) - special.gammaln(k + 1)
        return ways + self.n * np.log(self.p) + special.xlog1py(k, -self.p)

    def pdf(self, k: Any) -> Any:
        return _exp_keeping_slope(self.logpdf(k), k, self.n * (1 - self.p))

    def arguments(self, k: Any) -> tuple[Any, Any, Any, Any]:
        return self.n, k + 1, self.p, 1 - self.p


@family(stats.geom)
@dataclass
class Geometric(Family):
    p: Any

    def support(self) -> tuple[Any, Any]:
        return 1.0, None

    def are_valid(self, *shapes: Any) -> Any:
        return (self.p > 0) & (self.p <= 1)

    def logpdf(self, k: Any) -> Any:
        return np.log(self.p) + special.xlog1py(k - 1, -self.p)

    def pdf(self, k: Any) -> Any:
        return self.p * (1 - self.p) ** (k - 1)

    def logsf(self, k: Any) -> Any:
        return special.xlog1py(k, -self.p)


@family(stats.betabinom)
@dataclass
class BetaBinomial(Family):
    n: Any
    a: Any
    b: Any
    lacks_tails = True

    def support(self) -> tuple[Any, Any]:
        return 0.0, self.n

    def are_valid(self, *shapes: Any) -> Any:
        return _is_count(self.n) & (self.a > 0) & (self.b > 0)

    def logpdf(self, k: Any) -> Any:
        rising = (
            log_rising(self.a, k)
            + log_rising(self.b, self.n - k)
            - log_rising(self.a + self.b, self.n)
        )
        return _log_choose(self.n, k) + rising
