"""The continuous distributions of `scipy.stats`, in standard form."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special, stats

from s2sad.library.scipy_special import ROOT_HALF, log1mexp, log_of_inverse_boxcox
from s2sad.library.scipy_special_gamma import student_logcdf, student_logpdf
from s2sad.library.scipy_stats import BetaTails, Family, GammaTails, Positive, Symmetric, family

LOG_2, LOG_PI = math.log(2), math.log(math.pi)
NORMAL_ENTROPY = 0.5 * (1 + LOG_2 + LOG_PI)


def _normal_logpdf(z: Any) -> Any:
    return -0.5 * z * z - 0.5 * (LOG_2 + LOG_PI)


def _log_normal_mass(a: Any, b: Any) -> Any:
    """log(ndtr(b) - ndtr(a)), mirrored into the left tail, where it does not cancel."""
    low, high = np.where(a > 0, -b, a), np.where(a > 0, -a, b)
    return special.log_ndtr(high) + log1mexp(special.log_ndtr(low) - special.log_ndtr(high))


@family(stats.norm)
class Normal(Symmetric):
    def logpdf(self, z: Any) -> Any:
        return _normal_logpdf(z)

    def logcdf(self, z: Any) -> Any:
        return special.log_ndtr(z)

    def cdf(self, z: Any) -> Any:
        return special.ndtr(z)

    def ppf(self, q: Any) -> Any:
        return special.ndtri(q)

    def isf(self, q: Any) -> Any:
        return -special.ndtri(q)

    def summary(self) -> tuple[Any, Any, Any]:
        return 0.0, 1.0, NORMAL_ENTROPY


@family(stats.lognorm)
@dataclass
class LogNormal(Positive):
    s: Any
    is_open = True

    def logpdf(self, z: Any) -> Any:
        return _normal_logpdf(np.log(z) / self.s) - np.log(z) - np.log(self.s)

    def logcdf(self, z: Any) -> Any:
        return special.log_ndtr(np.log(z) / self.s)

    def logsf(self, z: Any) -> Any:
        return special.log_ndtr(-np.log(z) / self.s)

    def ppf(self, q: Any) -> Any:
        return np.exp(self.s * special.ndtri(q))

    def summary(self) -> tuple[Any, Any, Any]:
        variance = np.exp(self.s**2) * np.expm1(self.s**2)
        return np.exp(0.5 * self.s**2), variance, NORMAL_ENTROPY + np.log(self.s)


@family(stats.halfnorm)
class HalfNormal(Positive):
    def logpdf(self, z: Any) -> Any:
        return _normal_logpdf(z) + LOG_2

    def logcdf(self, z: Any) -> Any:
        return np.log(special.erf(ROOT_HALF * z))

    def logsf(self, z: Any) -> Any:
        return special.log_ndtr(-z) + LOG_2


@family(stats.truncnorm)
@dataclass
class TruncatedNormal(Family):
    a: Any
    b: Any

    def support(self) -> tuple[Any, Any]:
        return self.a, self.b

    def are_valid(self, *shapes: Any) -> Any:
        return self.a < self.b

    def logpdf(self, z: Any) -> Any:
        return _normal_logpdf(z) - _log_normal_mass(self.a, self.b)

    def logcdf(self, z: Any) -> Any:
        return _log_normal_mass(self.a, z) - _log_normal_mass(self.a, self.b)

    def logsf(self, z: Any) -> Any:
        return _log_normal_mass(z, self.b) - _log_normal_mass(self.a, self.b)


@family(stats.skewnorm)
@dataclass
class SkewNormal(Family):
    a: Any
    lacks_tails = True

    def are_valid(self, *shapes: Any) -> Any:
        return np.isfinite(self.a)

    def logpdf(self, z: Any) -> Any:
        return LOG_2 + _normal_logpdf(z) + special.log_ndtr(self.a * z)


@family(stats.t)
@dataclass
class Student(Symmetric):
    df: Any

    def logpdf(self, z: Any) -> Any:
        return student_logpdf(self.df, z)

    def logcdf(self, z: Any) -> Any:
        return student_logcdf(self.df, z)


@family(stats.cauchy)
class Cauchy(Symmetric):
    def logpdf(self, z: Any) -> Any:
        return -LOG_PI - np.log1p(z * z)

    def logcdf(self, z: Any) -> Any:
        return np.where(z < 0, np.log(self.cdf(z)), np.log1p(-self.cdf(-z)))

    def cdf(self, z: Any) -> Any:
        return np.arctan2(1, -z) / np.pi


@family(stats.halfcauchy)
class HalfCauchy(Positive):
    def logpdf(self, z: Any) -> Any:
        return LOG_2 - LOG_PI - np.log1p(z * z)

    def logcdf(self, z: Any) -> Any:
        return np.log(2 / np.pi * np.arctan(z))

    def logsf(self, z: Any) -> Any:
        return np.log(2 / np.pi * np.arctan2(1, z))


@family(stats.laplace)
class Laplace(Symmetric):
    def logpdf(self, z: Any) -> Any:
        return -np.abs(z) - LOG_2

    def logcdf(self, z: Any) -> Any:
        return np.where(z < 0, z - LOG_2, np.log1p(-0.5 * np.exp(-z)))


@family(stats.logistic)
class Logistic(Symmetric):
    def logpdf(self, z: Any) -> Any:
        return special.log_expit(z) + special.log_expit(-z)

    def logcdf(self, z: Any) -> Any:
        return special.log_expit(z)

    def cdf(self, z: Any) -> Any:
        return special.expit(z)

    def ppf(self, q: Any) -> Any:
        return special.logit(q)


@family(stats.gennorm)
@dataclass
class GeneralisedNormal(Family):
    beta: Any
    lacks_tails = True

    def logpdf(self, z: Any) -> Any:
        return np.log(0.5 * self.beta) - special.gammaln(1 / self.beta) - np.abs(z) ** self.beta


@family(stats.vonmises)
@dataclass
class VonMises(Family):
    kappa: Any
    lacks_tails = True

    def are_valid(self, *shapes: Any) -> Any:
        return self.kappa >= 0

    def logpdf(self, z: Any) -> Any:
        # Beyond 1 the scaled function avoids overflow. It has a kink at 0.
        scaled = np.log(special.i0e(self.kappa)) + self.kappa
        log_bessel = np.where(self.kappa < 1, np.log(special.i0(self.kappa)), scaled)
        return self.kappa * np.cos(z) - (LOG_2 + LOG_PI + log_bessel)


@family(stats.uniform)
class Uniform(Family):
    def support(self) -> tuple[Any, Any]:
        return 0.0, 1.0

    def logpdf(self, z: Any) -> Any:
        return np.where(np.isnan(z), z, 0.0)

    def logcdf(self, z: Any) -> Any:
        return np.log(z)

    def logsf(self, z: Any) -> Any:
        return np.log1p(-z)

    def ppf(self, q: Any) -> Any:
        return q


@family(stats.expon)
class Exponential(Positive):
    def logpdf(self, z: Any) -> Any:
        return -z

    def logsf(self, z: Any) -> Any:
        return -z

    def ppf(self, q: Any) -> Any:
        return -np.log1p(-q)


@family(stats.weibull_min)
@dataclass
class Weibull(Positive):
    c: Any

    def logpdf(self, z: Any) -> Any:
        return np.log(self.c) + special.xlogy(self.c - 1, z) - z**self.c

    def logsf(self, z: Any) -> Any:
        return -(z**self.c)

    def ppf(self, q: Any) -> Any:
        return (-np.log1p(-q)) ** (1 / self.c)


@family(stats.rayleigh)
class Rayleigh(Positive):
    def logpdf(self, z: Any) -> Any:
        return np.log(z) - 0.5 * z * z

    def logsf(self, z: Any) -> Any:
        return -0.5 * z * z


@family(stats.gompertz)
@dataclass
class Gompertz(Positive):
    c: Any

    def logpdf(self, z: Any) -> Any:
        return np.log(self.c) + z + self.logsf(z)

    def logsf(self, z: Any) -> Any:
        return -self.c * np.expm1(z)


@family(stats.fisk)
@dataclass
class LogLogistic(Positive):
    c: Any

    def logpdf(self, z: Any) -> Any:
        return np.log(self.c) + special.xlogy(self.c - 1, z) + 2 * self.logsf(z)

    def logcdf(self, z: Any) -> Any:
        return special.log_expit(self.c * np.log(z))

    def logsf(self, z: Any) -> Any:
        return special.log_expit(-self.c * np.log(z))


@family(stats.pareto)
@dataclass
class Pareto(Family):
    b: Any

    def support(self) -> tuple[Any, Any]:
        return 1.0, None

    def logpdf(self, z: Any) -> Any:
        return np.log(self.b) - (self.b + 1) * np.log(z)

    def logsf(self, z: Any) -> Any:
        return -self.b * np.log(z)


@family(stats.lomax)
@dataclass
class Lomax(Positive):
    c: Any

    def logpdf(self, z: Any) -> Any:
        return np.log(self.c) - (self.c + 1) * np.log1p(z)

    def logsf(self, z: Any) -> Any:
        return -self.c * np.log1p(z)


@family(stats.genpareto)
@dataclass
class GeneralisedPareto(Family):
    c: Any

    def support(self) -> tuple[Any, Any]:
        return 0.0, np.where(self.c < 0, -1 / self.c, np.inf)

    def are_valid(self, *shapes: Any) -> Any:
        return np.isfinite(self.c)

    def logpdf(self, z: Any) -> Any:
        return (self.c + 1) * self.logsf(z)

    def logsf(self, z: Any) -> Any:
        return -log_of_inverse_boxcox(z, self.c)


@family(stats.genextreme)
@dataclass
class GeneralisedExtreme(Family):
    c: Any
    is_open = True

    def support(self) -> tuple[Any, Any]:
        return np.where(self.c < 0, 1 / self.c, -np.inf), np.where(self.c > 0, 1 / self.c, np.inf)

    def are_valid(self, *shapes: Any) -> Any:
        return np.isfinite(self.c)

    def logpdf(self, z: Any) -> Any:
        exponent = log_of_inverse_boxcox(-z, self.c)
        return (1 - self.c) * exponent - np.exp(exponent)

    def logcdf(self, z: Any) -> Any:
        return -np.exp(log_of_inverse_boxcox(-z, self.c))


@family(stats.gumbel_r)
class RightGumbel(Family):
    def logpdf(self, z: Any) -> Any:
        return -z - np.exp(-z)

    def logcdf(self, z: Any) -> Any:
        return -np.exp(-z)

    def ppf(self, q: Any) -> Any:
        return -np.log(-np.log(q))


@family(stats.gumbel_l)
class LeftGumbel(Family):
    def logpdf(self, z: Any) -> Any:
        return z - np.exp(z)

    def logsf(self, z: Any) -> Any:
        return -np.exp(z)


@family(stats.gamma)
@dataclass
class Gamma(GammaTails):
    a: Any

    def logpdf(self, z: Any) -> Any:
        return special.xlogy(self.a - 1, z) - z - special.gammaln(self.a)

    def arguments(self, z: Any) -> tuple[Any, Any]:
        return self.a, z

    def summary(self) -> tuple[Any, Any, Any]:
        a = self.a
        return a, a, a + special.gammaln(a) + (1 - a) * special.digamma(a)


@family(stats.chi2)
@dataclass
class ChiSquared(GammaTails):
    df: Any

    def logpdf(self, z: Any) -> Any:
        return Gamma(0.5 * self.df).logpdf(0.5 * z) - LOG_2

    def arguments(self, z: Any) -> tuple[Any, Any]:
        return 0.5 * self.df, 0.5 * z


@family(stats.invgamma)
@dataclass
class InverseGamma(GammaTails):
    a: Any
    is_open = is_mirrored = True

    def logpdf(self, z: Any) -> Any:
        return -(self.a + 1) * np.log(z) - 1 / z - special.gammaln(self.a)

    def arguments(self, z: Any) -> tuple[Any, Any]:
        return self.a, 1 / z


@family(stats.invgauss)
@dataclass
class InverseGaussian(Positive):
    mu: Any
    is_open = True

    def logpdf(self, z: Any) -> Any:
        return _normal_logpdf((z / self.mu - 1) / np.sqrt(z)) - 1.5 * np.log(z)

    def logcdf(self, z: Any) -> Any:
        return np.logaddexp(special.log_ndtr((z / self.mu - 1) / np.sqrt(z)), self._mirror_image(z))

    def logsf(self, z: Any) -> Any:
        direct = special.log_ndtr((1 - z / self.mu) / np.sqrt(z))
        return direct + log1mexp(self._mirror_image(z) - direct)

    def _mirror_image(self, z: Any) -> Any:
        return 2 / self.mu + special.log_ndtr(-(z / self.mu + 1) / np.sqrt(z))


@family(stats.beta)
@dataclass
class Beta(BetaTails):
    a: Any
    b: Any

    def support(self) -> tuple[Any, Any]:
        return 0.0, 1.0

    def logpdf(self, z: Any) -> Any:
        powers = special.xlogy(self.a - 1, z) + special.xlog1py(self.b - 1, -z)
        return powers - special.betaln(self.a, self.b)

    def arguments(self, z: Any) -> tuple[Any, Any, Any, Any]:
        return self.a, self.b, z, 1 - z

    def summary(self) -> tuple[Any, Any, Any]:
        a, b, total = self.a, self.b, self.a + self.b
        own = (a - 1) * special.digamma(a) + (b - 1) * special.digamma(b)
        entropy = special.betaln(a, b) - own + (total - 2) * special.digamma(total)
        return a / total, a * b / (total**2 * (total + 1)), entropy


@family(stats.f)
@dataclass
class Fisher(BetaTails):
    dfn: Any
    dfd: Any

    def logpdf(self, z: Any) -> Any:
        a, b, ratio = 0.5 * self.dfn, 0.5 * self.dfd, self.dfn / self.dfd
        powers = special.xlogy(a - 1, z) - (a + b) * np.log1p(ratio * z)
        return powers + (a * np.log(ratio) - special.betaln(a, b))

    def arguments(self, z: Any) -> tuple[Any, Any, Any, Any]:
        total = self.dfn * z + self.dfd
        return 0.5 * self.dfn, 0.5 * self.dfd, self.dfn * z / total, self.dfd / total
