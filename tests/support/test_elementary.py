"""The compiled scalar functions against mpmath, in both precisions."""

import functools
import itertools
import re

import mpmath as mp
import numba
import numpy as np
import pytest
import scipy.special

from s2sad.backends import support
from s2sad.ir.ops import OPS, SCIPY_ROUTINES
from tests.support import coefficients

UNARY = {
    **{name: getattr(mp, name) for name in "exp expm1 log log10 log1p erf".split()},
    **{name: getattr(mp, name) for name in "sin cos tan sinh cosh tanh".split()},
    **{f"arc{name}": getattr(mp, f"a{name}") for name in "sin cos tan sinh cosh tanh".split()},
    "exp2": lambda x: 2**x,
    "log2": lambda x: mp.log(x, 2),
    "cbrt": lambda x: mp.sign(x) * mp.cbrt(abs(x)),
    "expit": mp.sigmoid,
    "erfc": mp.erfc,
    "erfcx": lambda x: mp.hyperu(0.5, 0.5, x * x) / mp.sqrt(mp.pi) if x > 30 else scaled_erfc(x),
}
BINARY = {"power": mp.power, "hypot": mp.hypot, "arctan2": mp.atan2}
EXACT = "sign floor ceil trunc rint sqrt isnan isinf isfinite signbit copysign fmod".split()
PRECISIONS = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def scaled_erfc(x):
    return mp.exp(x * x) * mp.erfc(x)


@functools.cache
def support_function(name):
    namespace = {"__name__": __name__}
    exec("\n".join(d.text for d in support.required("cpu", [name])), namespace)
    return namespace[name]


@functools.cache
def loop_over(name):
    function = support_function(name)

    def unary(out, x):
        for i in range(len(out)):
            out[i] = function(x[i])

    def binary(out, x, y):
        for i in range(len(out)):
            out[i] = function(x[i], y[i])

    is_binary = name in (*BINARY, "logaddexp", "copysign", "fmod", "polygamma", "chain", "scipy_jv")
    return support_function("task")(binary if is_binary else unary, no_cpython_wrapper=False)


def compiled(name, *args):
    """The function over arrays. One element at a time must give the same bits as vectors do."""
    together, alone = np.empty_like(args[0]), np.empty_like(args[0])
    loop_over(name)(together, *args)
    for i in range(len(alone)):
        loop_over(name)(alone[i : i + 1], *(x[i : i + 1] for x in args))
    np.testing.assert_array_equal(together, alone)
    return together


def edges(dtype, count):
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.tiny, 0.5, 1, 2, 3, info.max, np.inf, np.nan]
    values = [*sizes, *np.negative(sizes)]
    return np.array(list(itertools.product(values, repeat=count)), dtype).T.copy()


def samples(dtype, seed):
    rng, info = np.random.default_rng(seed), np.finfo(dtype)
    spans = (1, 4, 30, 1.1 * np.log(info.max))
    exponents = np.r_[
        rng.uniform(info.minexp - info.nmant, info.maxexp, 60), rng.uniform(0, 45, 60)
    ]
    wide = rng.choice([-1, 1], len(exponents)) * 2**exponents
    return rng.permutation(np.r_[*(rng.uniform(-s, s, 80) for s in spans), wide]).astype(dtype)


def assert_within_ulps(got, reference, args, ulps, least=0.0):
    """An ulp is that of the exact value, or of `least` if that is larger."""
    with mp.workdps(30):
        for value, *point in zip(got.tolist(), *(x.tolist() for x in args), strict=True):
            exact = reference(*map(mp.mpf, point))
            ulp = np.spacing(got.dtype.type(max(abs(exact), least)))
            assert abs(value - exact) <= ulps * mp.mpf(float(ulp)), point


@PRECISIONS
@pytest.mark.parametrize("name", [*UNARY, *BINARY])
def test_within_four_ulps(name, dtype):
    count = 1 + (name in BINARY)
    args = [np.r_[samples(dtype, k), x] for k, x in enumerate(edges(dtype, count))]
    got = compiled(name, *args)
    with np.errstate(all="ignore"):
        rough = OPS[name].evaluate(*(x.astype(float) for x in args)).astype(dtype)
    np.testing.assert_array_equal(np.signbit(got)[rough == 0], np.signbit(rough)[rough == 0])
    is_limit = ~np.isfinite([rough, *args]).all(axis=0) | (np.array(args) == 0).any(axis=0)
    if name not in ("sin", "cos", "tan", "erfcx"):  # mpmath is slow to find these limits
        is_limit |= (np.abs(args) > 1e4).any(axis=0) & np.isin(np.abs(rough), [0, 1, 2])
    is_limit |= np.abs(rough) == np.finfo(dtype).max
    np.testing.assert_allclose(got[is_limit], rough[is_limit], rtol=np.finfo(dtype).eps)
    assert_within_ulps(got[~is_limit], (UNARY | BINARY)[name], [x[~is_limit] for x in args], 4)


@PRECISIONS
def test_logaddexp(dtype):
    """Near a result of 0 the sum cancels, as NumPy's does."""
    args = [samples(dtype, 0), samples(dtype, 1)]
    reference = lambda x, y: max(x, y) + mp.log1p(mp.exp(-abs(x - y)))  # noqa: E731
    assert_within_ulps(compiled("logaddexp", *args), reference, args, 4, least=0.5)
    with np.errstate(all="ignore"):
        want = np.logaddexp(*edges(dtype, 2))
    np.testing.assert_allclose(compiled("logaddexp", *edges(dtype, 2)), want, rtol=1e-6)


@PRECISIONS
def test_power_of_a_base_near_one(dtype):
    rng = np.random.default_rng(0)
    x = rng.uniform(0.6, 1.5, 300).astype(dtype)
    y = (rng.uniform(-0.99, 0.99, 300) * np.log(np.finfo(dtype).max) / np.log(x)).astype(dtype)
    assert_within_ulps(compiled("power", x, y), mp.power, (x, y), 4)


@PRECISIONS
def test_sine_near_multiples_of_pi(dtype):
    x = (np.pi * np.rint(1.2 ** np.arange(200))).astype(dtype)
    assert_within_ulps(compiled("sin", x), mp.sin, [x], 4)


@PRECISIONS
def test_whole_results_are_exact(dtype):
    n = np.arange(1, 11, dtype=dtype)
    base, exponent = (grid.ravel() for grid in np.meshgrid(np.arange(-15, 16), np.arange(7)))
    assert (compiled("power", base.astype(dtype), exponent.astype(dtype)) == base**exponent).all()
    assert (compiled("log10", (10 ** n.astype(int)).astype(dtype)) == n).all()
    assert (compiled("log2", compiled("exp2", n)) == n).all()
    assert (compiled("cbrt", n * n * n) == n).all()
    assert (compiled("gammaln", n[:2]) == 0).all()


@pytest.mark.parametrize("name", EXACT)
def test_exact_operations(name):
    args = edges(np.float64, OPS[name].evaluate.nin)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(compiled(name, *args), OPS[name].evaluate(*args))


def test_zero_wins_in_chain():
    x, y = edges(np.float64, 2)
    with np.errstate(all="ignore"):
        want = np.where((x == 0) | (y == 0), 0, x * y)
    np.testing.assert_array_equal(compiled("chain", x, y), want)


@PRECISIONS
@pytest.mark.parametrize(
    ("name", "reference"),
    [("gammaln", lambda x: mp.re(mp.loggamma(x))), ("digamma", mp.digamma)],
)
def test_gamma_functions(name, reference, dtype):
    """Sums of logarithms: near the roots, the error is that of the terms."""
    x = samples(dtype, 0)
    x = x[(abs(x) < 1e30) & (abs(x) > 1e-30) & (x > -30)]
    assert_within_ulps(compiled(name, x), reference, [x], 8, least=2.0)
    limits = np.array([0, -1, -2, np.inf, np.nan], dtype)
    np.testing.assert_array_equal(compiled(name, limits), OPS[name].evaluate(limits))


@pytest.mark.parametrize("order", [1, 2, 5])
def test_polygamma(order):
    x = np.array([1e-9, 0.3, 1, 7.5, 13.9, 14.1, 1e3, 1e12, -0.3, -7.2, -300.75])
    want = [float(mp.polygamma(order, value)) for value in x]
    np.testing.assert_allclose(compiled("polygamma", np.full_like(x, order), x), want, rtol=1e-13)


def test_scipy_routines():
    for name in SCIPY_ROUTINES:
        assert callable(support_function(f"scipy_{name}"))
    x = np.linspace(0.5, 9, 20, dtype=np.float32)
    np.testing.assert_allclose(compiled("scipy_jv", x / 2, x), scipy.special.jv(x / 2, x), 1e-6)


@pytest.mark.parametrize("name", ["exp", "log", "sin", "gammaln"])
def test_loops_vectorise(name):
    compiled(name, np.ones(3))
    assert re.search(r"llvm\.fma\.v\d+f64", "".join(loop_over(name).inspect_llvm().values()))


@pytest.mark.parametrize("name", ["maximum", "minimum", "add"])
def test_reductions_vectorise_and_keep_nan(name):
    combine = support_function(name)

    @numba.njit
    def reduce(x):
        total = x[0]
        for i in range(1, len(x)):
            total = combine(total, x[numba.uintp(i)])
        return total

    x = np.random.default_rng(0).integers(-999, 999, 300).astype(float)
    assert reduce(x) == getattr(np, name).reduce(x)
    assert np.isnan(reduce(np.where(np.arange(300) == 77, np.nan, x)))
    assert "llvm.vector.reduce" in "".join(reduce.inspect_llvm().values())


def test_tables_are_what_the_script_derives():
    assert coefficients.TABLES.read_text(encoding="utf-8") == coefficients.source()
