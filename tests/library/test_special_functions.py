"""The definitions of `scipy.special` at their limits, and against mpmath."""

import itertools

import mpmath as mp
import numpy as np
import pytest
from scipy import special

import s2sad
from tests.reference import assert_gradient

EDGES = [-np.inf, -30, -2, -1, -0.5, 0, 1e-9, 0.5, 1, 2, 30, np.inf, np.nan]
UNARY = "logit log_expit entr exprel ndtr log_ndtr ndtri erfi gammasgn loggamma ellipk ellipe"
BINARY = "xlogy xlog1py rel_entr kl_div huber boxcox inv_boxcox gammainc"


def with_slopes(function, *args):
    """The values of an elementwise function, and its partial derivatives."""

    def total(args):
        values = function(*args)
        return np.sum(values), values

    slopes, values = s2sad.differentiate(total, has_aux=True, target="python")(args)
    return values, slopes


@pytest.mark.parametrize("name", [*UNARY.split(), *BINARY.split()])
def test_edges(name):
    function = getattr(special, name)
    edges = EDGES if function.nin == 1 else [x for x in EDGES if not np.isinf(x)]
    args = np.array(list(itertools.product(edges, repeat=function.nin))).T
    np.testing.assert_allclose(with_slopes(function, *args)[0], function(*args), rtol=1e-12)


def lower_gamma(a, x):
    return mp.gammainc(a, 0, x, regularized=True)


def student_cdf(df, t):
    return 0.5 + t * mp.hyp2f1(0.5, (df + 1) / 2, 1.5, -t * t / df) / mp.beta(df / 2, 0.5) / df**0.5


def lower_beta(a, b, x):
    return mp.betainc(a, b, 0, x, regularized=True)


@pytest.mark.parametrize(
    ("function", "reference", "points"),
    [
        # Whole parameters end a continued fraction early; the rest lie where it converges slowest.
        (
            special.gammainc,
            lower_gamma,
            [(1, 2.5), (3, 4.01), (0.01, 1.02), (0.5, 1e-8), (40, 41.1), (900, 901), (900, 902)],
        ),
        (
            special.betainc,
            lower_beta,
            [(1, 2, 0.3), (0.02, 0.5, 0.4), (0.5, 3000, 6e-4), (300, 200, 0.6), (2, 90, 0.04)],
        ),
        (special.stdtr, student_cdf, [(1, 1e-9), (3, -1.35), (900, -1.75)]),
        (special.betaln, lambda a, b: mp.log(mp.beta(a, b)), [(0.5, 1e12), (16, 16), (1e-3, 15.1)]),
        (special.ellipk, mp.ellipk, [(0,), (1e-12,), (1 - 1e-12,), (-1e6,)]),
        (special.rgamma, mp.rgamma, [(0,), (-3,), (0.5,)]),
        (special.exprel, lambda x: mp.hyp1f1(1, 2, x), [(0,), (0.0199,), (0.0201,)]),
        (special.boxcox, lambda x, p: mp.log(x) * mp.hyp1f1(1, 2, p * mp.log(x)), [(3, 0), (1, 2)]),
        (special.logit, lambda p: mp.log(p / (1 - p)), [(0.5 + 1e-12,), (1e-20,)]),
    ],
)
def test_against_mpmath(function, reference, points):
    values, slopes = with_slopes(function, *np.array(points, float).T)
    with mp.workdps(40):
        for point, value, gradient in zip(points, values, np.transpose(slopes), strict=True):
            orders = np.eye(len(point), dtype=int).tolist()
            want = [float(mp.diff(reference, point, order)) for order in orders]
            assert value == pytest.approx(float(reference(*map(mp.mpf, point))), rel=1e-12, abs=0)
            assert gradient == pytest.approx(want, rel=1e-10, abs=0)


def test_student_tends_to_normal():
    df, t = np.array(list(itertools.product([9e4, 2e5, 1e9, np.inf], [-np.inf, -3, 0, 1.8]))).T
    np.testing.assert_allclose(with_slopes(special.stdtr, df, t)[0], special.stdtr(df, t), 1e-9)


def test_second_derivatives_in_the_shape():
    got = s2sad.hessian(lambda p: special.gammainc(p[0], p[1]), target="python")(np.array([2, 3.5]))
    want = [[mp.diff(lower_gamma, (2, 3.5), (2 - i - j, i + j)) for i in (0, 1)] for j in (0, 1)]
    np.testing.assert_allclose(got, np.array(want, float), rtol=1e-10)


def test_logsumexp_of_extreme_values():
    x = np.array([1000.0, 1000.0, -np.inf, -1000.0])
    assert_gradient(lambda x: special.logsumexp(x), x, expected=[0.5, 0.5, 0, 0])


def test_logsumexp_has_a_slope_in_a_zero_weight():
    assert_gradient(lambda b: special.logsumexp([1.0, 2.0], b=b), np.array([1.0, 0.0]))


def test_order_of_a_bessel_function_is_refused():
    with pytest.raises(s2sad.S2sadError, match="order"):
        s2sad.differentiate(lambda v: special.kv(v, 2.0), target="python")(1.5)


def test_compiled():
    def model(x):
        routines = special.kv(1.5, x) + special.gamma(x) + special.erfinv(x / 4) + special.j0(x)
        return np.sum(routines + special.digamma(x) + special.gammainc(x, 2.5))

    assert_gradient(model, np.linspace(0.5, 3, 11), target="cpu")
