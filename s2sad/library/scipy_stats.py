"""What the distributions of `scipy.stats` share: arguments, location, scale, support and freezing.

A family is a dataclass of SciPy's shape parameters, whose methods describe the standard form inside
its support. `family` makes it stand for one of SciPy's distributions.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from scipy import special, stats

from s2sad.frontend import containers
from s2sad.frontend.registry import intrinsic, method
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Instance, Value, python_type
from s2sad.library.basis import elementwise
from s2sad.library.scipy_special import log1mexp, nan_unless
from s2sad.library.scipy_special_gamma import log_beta_tail, log_gamma_tail

# The value of each function below the support, and above it.
_LIMITS = {"cdf": (0.0, 1.0), "sf": (1.0, 0.0), "logcdf": (-np.inf, 0.0), "logsf": (0.0, -np.inf)}
_SUMMARIES = ("mean", "var", "std", "entropy")
_OTHER_METHODS = "logpdf pdf logpmf pmf ppf isf rvs median moment interval support stats".split()
_DISTRIBUTIONS: dict[type, Any] = {}  # SciPy's own instance of each of its classes


class Family:
    """A subclass gives `logpdf`, and `logcdf` or `logsf`. It may refine the others.

    It may also give `ppf`, `isf`, and `summary`: the mean, the variance and the entropy.
    """

    is_open = False  # whether the density is 0 at the lower end, whatever its formula gives there
    lacks_tails = False  # whether only the density is defined

    def support(self) -> tuple[Any, Any]:
        """None stands for no bound."""
        return None, None

    def are_valid(self, *shapes: Any) -> Any:
        valid = True
        for shape in shapes:
            valid = valid & (shape > 0)
        return valid

    def logpdf(self, z: Any) -> Any:
        raise NotImplementedError

    def pdf(self, z: Any) -> Any:
        return np.exp(self.logpdf(z))

    def logcdf(self, z: Any) -> Any:
        return log1mexp(self.logsf(z))

    def logsf(self, z: Any) -> Any:
        return log1mexp(self.logcdf(z))

    def cdf(self, z: Any) -> Any:
        return np.exp(self.logcdf(z))

    def sf(self, z: Any) -> Any:
        return np.exp(self.logsf(z))


class Symmetric(Family):
    def logsf(self, z: Any) -> Any:
        return self.logcdf(-z)

    def sf(self, z: Any) -> Any:
        return self.cdf(-z)


class Positive(Family):
    def support(self) -> tuple[Any, Any]:
        return 0.0, None


class GammaTails(Positive):
    """A family whose cdf is `gammainc(*self.arguments(z))`, or `gammaincc` if `is_mirrored`."""

    is_mirrored = False

    def arguments(self, z: Any) -> tuple[Any, Any]:
        raise NotImplementedError

    def logcdf(self, z: Any) -> Any:
        return elementwise(log_gamma_tail, *self.arguments(z), self.is_mirrored)

    def logsf(self, z: Any) -> Any:
        return elementwise(log_gamma_tail, *self.arguments(z), not self.is_mirrored)

    def cdf(self, z: Any) -> Any:
        return (special.gammaincc if self.is_mirrored else special.gammainc)(*self.arguments(z))

    def sf(self, z: Any) -> Any:
        return (special.gammainc if self.is_mirrored else special.gammaincc)(*self.arguments(z))


class BetaTails(Positive):
    """A family whose cdf is `betainc(a, b, x)`. `arguments` gives a, b, x and 1 - x."""

    def arguments(self, z: Any) -> tuple[Any, Any, Any, Any]:
        raise NotImplementedError

    def logcdf(self, z: Any) -> Any:
        return elementwise(log_beta_tail, *self.arguments(z), False)

    def logsf(self, z: Any) -> Any:
        return elementwise(log_beta_tail, *self.arguments(z), True)

    def cdf(self, z: Any) -> Any:
        a, b, x, _ = self.arguments(z)
        return special.betainc(a, b, x)

    def sf(self, z: Any) -> Any:
        a, b, _, y = self.arguments(z)
        return special.betainc(b, a, y)


def _zero_outside(form: Family, z: Any, value: Any, zero: float) -> Any:
    lower, upper = form.support()
    if lower is not None:
        value = np.where(z <= lower if form.is_open else z < lower, zero, value)
    return value if upper is None else np.where(z > upper, zero, value)


def _with_limits(form: Family, name: str, z: Any, is_discrete: bool) -> Any:
    (lower, upper), (below, above) = form.support(), _LIMITS[name]
    lower, upper = -np.inf if lower is None else lower, np.inf if upper is None else upper
    value = np.where(z >= upper, above, getattr(form, name)(z))
    return np.where(z < lower if is_discrete else z <= lower, below, value)


def _continuous(kind: Any, name: str, *arguments: Any) -> Any:
    x, *shapes, loc, scale = [np.asarray(a, np.float64) for a in arguments]
    form = kind(*shapes)
    scale = nan_unless(form.are_valid(*shapes) & (scale > 0), scale)
    if name in ("ppf", "isf"):
        return loc + scale * getattr(form, name)(nan_unless((x >= 0) & (x <= 1), x))
    z = (x - loc) / scale
    if name == "logpdf":
        return _zero_outside(form, z, form.logpdf(z) - np.log(scale), -np.inf)
    if name == "pdf":
        return _zero_outside(form, z, form.pdf(z) / scale, 0.0)
    return _with_limits(form, name, z, False)


def _discrete(kind: Any, name: str, *arguments: Any) -> Any:
    x, *shapes, loc = [np.asarray(a, np.float64) for a in arguments]
    form = kind(*shapes)
    k = np.floor(x - loc)
    if name in _LIMITS:
        value = _with_limits(form, name, k, True)
    else:
        value, zero = (form.logpdf(k), -np.inf) if name == "logpmf" else (form.pdf(k), 0.0)
        value = np.where(k < x - loc, zero, _zero_outside(form, k, value, zero))
    return nan_unless(form.are_valid(*shapes), value)


def _summary(kind: Any, name: str, *arguments: Any) -> Any:
    *shapes, loc, scale = np.broadcast_arrays(*[np.asarray(a, np.float64) for a in arguments])
    form = kind(*shapes)
    scale = nan_unless(form.are_valid(*shapes) & (scale > 0), scale)
    mean, variance, entropy = form.summary()
    if name in ("var", "std"):
        return scale**2 * variance if name == "var" else scale * np.sqrt(variance)
    return loc + scale * mean if name == "mean" else np.log(scale) + entropy


def _define(distribution: Any, kind: type, name: str) -> None:
    is_discrete = isinstance(distribution, stats.rv_discrete)
    function, parameter = getattr(distribution, name), inspect.Parameter
    evaluate = _summary if name in _SUMMARIES else _discrete if is_discrete else _continuous
    required = [] if name in _SUMMARIES else [next(iter(inspect.signature(function).parameters))]
    required += (distribution.shapes or "").replace(",", " ").split()
    defaults = dict.fromkeys(required, parameter.empty) | {"loc": 0}
    defaults |= {} if is_discrete else {"scale": 1}
    signature = inspect.Signature(
        [parameter(p, parameter.POSITIONAL_OR_KEYWORD, default=d) for p, d in defaults.items()]
    )

    @intrinsic(function)
    def definition(t: Trace, *args: Value, **keywords: Value) -> Value:
        with t.as_program():
            given = signature.bind(*args, **keywords)
        given.apply_defaults()
        return t.call(evaluate, kind, name, *given.args)


K = TypeVar("K", bound=type[Family])


def family(distribution: Any) -> Callable[[K], K]:
    is_discrete = isinstance(distribution, stats.rv_discrete)
    densities = ("logpmf", "pmf") if is_discrete else ("logpdf", "pdf")

    def register(kind: K) -> K:
        extras = [name for name in ("ppf", "isf") if hasattr(kind, name)]
        extras += _SUMMARIES if hasattr(kind, "summary") else ()
        for name in (*densities, *(() if kind.lacks_tails else _LIMITS), *extras):
            _define(distribution, kind, name)
        _DISTRIBUTIONS[type(distribution)] = distribution
        frozen = _FROZEN_DISCRETE if is_discrete else _FROZEN_CONTINUOUS

        @intrinsic(distribution)
        def freeze(t: Trace, *args: Value, **keywords: Value) -> Value:
            state = {"dist": distribution, "args": args, "kwds": containers.new_dict(t, keywords)}
            return Instance(t.memory.slot(state), kind=frozen)

        return kind

    return register


_FROZEN_CONTINUOUS, _FROZEN_DISCRETE = type(stats.norm()), type(stats.poisson(1))


def _define_frozen(name: str) -> None:
    """The method passes the frozen arguments on, whether it was frozen here or by the caller."""

    @method(_FROZEN_CONTINUOUS, name)
    @method(_FROZEN_DISCRETE, name)
    def definition(t: Trace, frozen: Instance, *args: Value, **keywords: Value) -> Value:
        own = t.attribute(frozen, "dist")
        if frozen.origin and name == "rvs":
            # Only the host has the caller's own generator, so this passes the call to it.
            t.refuse("`rvs` is not supported on differentiated values", "Draw beforehand.")
        function = t.attribute(_DISTRIBUTIONS.get(python_type(own), own), name)
        keywords = t.memory.read(t.attribute(frozen, "kwds").state) | keywords
        if name == "rvs":
            keywords, args = dict(zip(("size", "random_state"), args, strict=False)) | keywords, ()
        return t.call(function, *args, *t.attribute(frozen, "args"), **keywords)


for _name in (*_LIMITS, *_SUMMARIES, *_OTHER_METHODS):
    _define_frozen(_name)
