"""Every method of every family, inside, on the edge of and outside its support."""

import mpmath as mp
import numpy as np
import pytest
from scipy import stats

import s2sad
from s2sad.frontend import registry
from tests.library.rows import SHORT, Input
from tests.library.tables.scipy_stats import CONTINUOUS, DISCRETE
from tests.reference import assert_close, assert_gradient, central_differences, flat

METHODS = "logpdf pdf logpmf pmf cdf logcdf sf logsf ppf isf".split()
POINTS = np.array([-7, -2.5, -1, 0, 0.25, 0.5, 1, 1.75, 2, 3, 5, 6, np.nan])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", [*CONTINUOUS, *DISCRETE])
def test_family(name):
    registry.load_library()
    distribution, rng = getattr(stats, name), np.random.default_rng(1)
    functions = [getattr(distribution, method, None) for method in METHODS]
    functions = tuple(function for function in functions if registry.lookup(function))
    given = (CONTINUOUS | DISCRETE)[name]
    fixed = tuple(shape for shape in given if not isinstance(shape, Input))
    free = tuple(
        float(np.ravel(shape.example(rng, SHORT, np.float64))[0]) for shape in given[len(fixed) :]
    )
    weights = rng.uniform(0.5, 1.5, (len(functions), len(POINTS)))

    def objective(shapes, x):
        results = np.stack([function(x, *fixed, *shapes) for function in functions])
        return np.sum(weights * np.where(np.isfinite(results), results, 0.0)), results

    wrt = (0,) if name in DISCRETE else (0, 1)
    derivative = s2sad.value_and_grad(objective, wrt, has_aux=True, target="python")
    assert_close(derivative(free, POINTS)[0][1], objective(free, POINTS)[1], 1e-11)
    negated = tuple(-shape for shape in free)  # mostly invalid, which makes the densities NaN
    assert_close(derivative(negated, POINTS)[0][1][:2], objective(negated, POINTS)[1][:2], 1e-11)
    smooth = np.nan_to_num(POINTS, nan=4.0) if name in DISCRETE else np.linspace(-0.9, 3.1, 13)
    slopes = central_differences(lambda *args: objective(*args)[0], (free, smooth), wrt)
    assert_close(flat(derivative(free, smooth)[1]), flat(slopes), 2e-6)


def log_student_tail(df, t):
    return mp.log(mp.betainc(df / 2, 0.5, 0, df / (df + t * t), regularized=True) / 2)


@pytest.mark.parametrize(
    ("function", "reference", "point"),
    [
        (lambda x: stats.norm.logcdf(x), lambda x: mp.log(mp.ncdf(x)), (-300.0,)),
        (lambda x: stats.norm.logsf(x), lambda x: mp.log1p(-mp.ncdf(x)), (-20.0,)),
        (lambda df, t: stats.t.logsf(t, df), log_student_tail, (400.0, 900.0)),
        (
            lambda a, x: stats.gamma.logsf(x, a),
            lambda a, x: mp.log(mp.gammainc(a, x, regularized=True)),
            (3.0, 2000.0),
        ),
        (
            lambda a, b: stats.truncnorm.logpdf(50.5, a, b),
            lambda a, b: mp.log(mp.npdf(50.5) / (mp.ncdf(-a) - mp.ncdf(-b))),
            (50.0, 50.75),
        ),
    ],
)
def test_far_tails(function, reference, point):
    wrt = tuple(range(len(point)))
    value, gradient = s2sad.value_and_grad(function, wrt, target="python")(*point)
    with mp.workdps(50):
        slopes = [float(mp.diff(reference, point, [int(i == k) for i in wrt])) for k in wrt]
        assert value == pytest.approx(float(reference(*map(mp.mpf, point))), rel=1e-12, abs=0)
    assert gradient == pytest.approx(slopes, rel=1e-10, abs=0)


@pytest.mark.parametrize(
    ("function", "x", "slope"),
    [
        (lambda t: stats.t.cdf(t, 3.0), 0.0, stats.t.pdf(0, 3)),
        (lambda x: stats.norm.logcdf(x), 0.0, 2 * stats.norm.pdf(0)),
        (lambda mu: stats.poisson.logpmf(0, mu), 0.0, -1),
        (lambda mu: stats.poisson.pmf(1, mu), 0.0, 1),
        (lambda mu: stats.poisson.cdf(0, mu), 0.0, -1),
        (lambda p: stats.binom.pmf(4, 5, p), 1.0, -5),
        (lambda p: stats.binom.cdf(0, 5, p), 0.0, -5),
        (lambda c: stats.genpareto.logsf(2.0, c), 0.0, 2),
        (lambda s: np.sum(stats.norm.cdf(np.array([-np.inf, np.inf]), 0, s)), 2.0, 0),
    ],
)
def test_slope_where_a_formula_is_singular(function, x, slope):
    assert_gradient(function, x, expected=[slope])


def test_invalid_scale_gives_nan_slope():
    derivative = s2sad.value_and_grad(lambda s: stats.norm.logpdf(1.0, 0, s), target="python")
    assert np.isnan(derivative(-1.0)).all()


def test_frozen_distribution_draws():
    outside = stats.gamma(2.0)

    def model(x):
        return x * np.sum(stats.norm(2.0, 3.0).rvs(4, random_state=0) * outside.rvs(4, 1))

    assert_gradient(model, 1.5)


def test_nearly_singular_covariance_is_refused():
    def model(x):
        cov = np.array([[1.0, 1.0], [1.0, 1.0 + 1e-12]])
        return stats.multivariate_normal.logpdf(x, cov=cov, allow_singular=True)

    with pytest.raises(s2sad.S2sadError, match="singular"):
        s2sad.differentiate(model, target="python")(np.ones(2))
