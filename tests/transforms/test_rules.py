"""stop_gradient, custom rules, primitives and implicit solutions."""

import pickle

import numpy as np
import pytest
import scipy.integrate
import scipy.optimize
import scipy.special
import sympy as sp

import s2sad
from tests.reference import assert_close, assert_gradient, central_differences, flat

PYTHON = {"target": "python"}
X = np.linspace(0.2, 1.3, 12)


def assert_second_order(function, x):
    assert_gradient(function, x)
    want = central_differences(s2sad.differentiate(function, **PYTHON), (x,), (0,))
    assert_close(s2sad.hessian(function, **PYTHON)(x), want.reshape(np.shape(x) * 2), 1e-6)


def test_stop_gradient_hides_containers_from_every_order():
    def f(x):
        fixed = s2sad.stop_gradient({"x": x, "total": np.sum(x)})
        return np.sum(x**2 * fixed["x"]) * fixed["total"]

    assert_gradient(f, X, expected=2 * X**2 * X.sum())
    assert_close(s2sad.hessian(f, **PYTHON)(X), np.diag(2 * X * X.sum()), 1e-12)


def test_any_python_can_use_a_stopped_value():
    def f(x):
        return np.sum(x) * scipy.integrate.simpson(s2sad.stop_gradient(x * 2))

    assert_gradient(f, X, expected=np.full(12, scipy.integrate.simpson(X * 2)))


@s2sad.custom_vjp
def clipped(x, limit=0.5):
    return x


clipped.defvjp(lambda x, limit: (x, limit), lambda limit, w: (np.clip(w, -limit, limit), None))


@s2sad.custom_vjp
def cube(x):
    return x**3


cube.defvjp(lambda x: (cube(x), 3 * x**2), lambda slope, w: (slope * w,))


@s2sad.custom_vjp
def area(a):
    return scipy.integrate.quad(lambda s: np.exp(-a * s * s), 0, 1)[0]


def area_backward(a, w):
    return (-w * scipy.special.hyp1f1(1.5, 2.5, -a) / 3,)  # which s2sad has no definition of


area.defvjp(lambda a: (area(a), a), area_backward)


def test_the_rule_replaces_the_derivative():
    assert_gradient(lambda x: np.sum(clipped(x) ** 2), X, expected=np.minimum(2 * X, 0.5))
    assert_gradient(lambda x: np.sum(clipped(x, limit=1.0) ** 2), X, expected=np.minimum(2 * X, 1))


def test_custom_vjp_gives_second_derivatives_and_jacobians():
    assert_second_order(lambda x: np.sum(np.sin(cube(x))), X[:3])
    assert_close(s2sad.jacobian(cube, **PYTHON)(X), np.diag(3 * X**2), 1e-12)
    assert_close(s2sad.jacobian(cube, sparse=True, **PYTHON)(X).toarray(), np.diag(3 * X**2), 1e-12)


@pytest.mark.parametrize("target", ["python", "cpu"])
def test_body_and_rule_can_be_any_python_also_in_a_loop(target):
    def f(x):
        total = area(x[0])
        for i in range(len(x)):
            total = total + area(x[i] + total * 0.1)
        return total

    assert_gradient(f, X, target=target)


def test_an_opaque_rule_is_not_differentiated_again():
    assert_gradient(area, 0.7)
    with pytest.raises(s2sad.S2sadError):
        s2sad.hessian(area, **PYTHON)(0.7)


def test_forward_mode_through_custom_vjp_points_to_custom_jvp():
    with pytest.raises(s2sad.S2sadError, match="custom_jvp"):
        s2sad.jvp(lambda x: cube(x), **PYTHON)(X, X)


def test_a_rule_that_returns_the_wrong_shape_is_an_error():
    broken = s2sad.custom_vjp(lambda x: np.sum(x))
    broken.defvjp(lambda x: (np.sum(x), None), lambda _, w: (w,))
    with pytest.raises(ValueError, match="backward rule"):
        s2sad.differentiate(broken, **PYTHON)(X)


def test_writes_mean_the_same_as_in_python_or_are_refused():
    def f(x):
        fixed = s2sad.stop_gradient(x)
        fixed[0] = 0.0
        return x @ fixed + x[0]

    assert_gradient(f, X, expected=np.r_[1.0, X[1:]])

    @s2sad.custom_jvp
    def doubled(x):
        x *= 2
        return x

    doubled.defjvp(lambda primals, tangents: (2 * primals[0], 2 * tangents[0]))
    with pytest.raises(s2sad.S2sadError, match="changes its argument"):
        s2sad.differentiate(lambda x: doubled(x) @ x, **PYTHON)(X)


def test_containers_and_fixed_arguments():
    @s2sad.custom_vjp(nondiff_argnums=(0,))
    def both(function, p):
        return function(p["a"]) * p["b"], p["b"] ** 2

    def backward(function, p, w):
        d_b = np.sum(w[0] * function(p["a"])) + 2 * p["b"] * w[1]
        return ({"a": w[0] * np.cos(p["a"]) * p["b"], "b": d_b},)

    both.defvjp(lambda function, p: (both(function, p), p), backward)

    def f(p):
        first, second = both(np.sin, p)
        return np.sum(first) * second

    assert_gradient(f, {"a": X, "b": 1.5})


@s2sad.custom_jvp
def softplus(x):
    return np.log1p(np.exp(x))


@softplus.defjvp
def softplus_rule(primals, tangents):
    return softplus(primals[0]), tangents[0] / (1 + np.exp(-primals[0]))


@s2sad.custom_jvp
def lambert(x):
    return scipy.optimize.brentq(lambda w: w * np.exp(w) - x, 0, 10, xtol=1e-15)


@lambert.defjvp
def lambert_rule(primals, tangents):
    w = lambert(*primals)
    return w, tangents[0] * w / (primals[0] * (1 + w))


def test_custom_jvp_serves_both_modes_and_higher_orders():
    assert_second_order(lambda x: np.sum(softplus(x) ** 2), X)
    assert_second_order(lambert, 2.0)
    assert_close(s2sad.jvp(softplus, **PYTHON)(X, X)[1], X * scipy.special.expit(X), 1e-12)
    assert s2sad.jacobian(softplus, sparse=True, **PYTHON)(X).nnz == len(X)


def test_functions_with_rules_can_be_pickled():
    restored = pickle.loads(pickle.dumps(s2sad.differentiate(softplus, **PYTHON)))
    assert restored(0.0) == 0.5


@s2sad.primitive
def bump(x, y):
    return sp.erf(x) * sp.Abs(y) ** 3 + sp.Piecewise((sp.sqrt(x), x > 0.5), (x * y, True))


def test_a_primitive_has_sympys_value_and_derivatives():
    want = scipy.special.erf(X) * 8 + np.where(X > 0.5, np.sqrt(X), -2 * X)
    assert_close(bump(X, -2.0), want, 1e-14)
    assert_second_order(lambda x: np.sum(bump(x[:2], x[2])), np.array([0.3, 0.9, -1.2]))
    s = sp.Symbol("s")
    derivative = s2sad.primitive(sp.exp(s) / (1 + s**2))
    for _ in range(3):
        derivative = s2sad.differentiate(derivative, **PYTHON)
    assert_close(derivative(0.4), float(sp.diff(sp.exp(s) / (1 + s**2), s, 3).subs(s, 0.4)), 1e-12)


def test_a_primitive_needs_its_symbols_in_order():
    with pytest.raises(ValueError, match="order"):
        s2sad.primitive(sp.Symbol("a") * sp.Symbol("b"))


def kepler(anomaly, mean, eccentricity):
    return anomaly - eccentricity * np.sin(anomaly) - mean


def bracketed(f, guess):
    return scipy.optimize.brentq(f, -10, 10, xtol=1e-15)


@pytest.mark.parametrize("solver", [None, bracketed])
def test_root_of_one_equation(solver):
    def f(p):
        return s2sad.root(kepler, 1.0, (p[0], p[1]), solver) ** 2

    assert_second_order(f, np.array([0.8, 0.3]))


def test_root_of_a_closure_with_scipy_in_a_loop():
    def f(p):
        x = 1.0
        for i in range(len(p)):
            a = p[i] + x
            x = s2sad.root(
                lambda s, a=a: s**3 + s - a * p[0], x, solver=lambda g, _: bracketed(g, 0)
            )
        return x

    assert_gradient(f, X)


@pytest.mark.parametrize("solver", [None, scipy.optimize.root])
def test_root_of_a_system(solver):
    def f(p):
        return np.sum(
            s2sad.root(lambda x: x**3 + x[::-1] * 0.1 + x - p, np.ones(3), (), solver) ** 2
        )

    p = np.array([1.0, 2.0, 3.0])
    x = scipy.optimize.fsolve(lambda x: x**3 + x[::-1] * 0.1 + x - p, np.ones(3), xtol=1e-13)
    slope = np.diag(3 * x**2 + 1) + 0.1 * np.eye(3)[::-1]
    assert_gradient(f, p, expected=np.linalg.solve(slope.T, 2 * x))


def test_a_fixed_point_keeps_nothing_for_its_iterations():
    def f(p):
        return np.sum(s2sad.fixed_point(lambda x: np.cos(p * x) * 0.7, np.zeros(3)))

    assert_second_order(f, X[:3])
    assert "saved" not in s2sad.differentiate(f, **PYTHON).source(X[:3])


@pytest.mark.parametrize("size", [0.0, 1e-20])
def test_newton_finds_a_root_at_or_near_zero(size):
    def f(a):
        return s2sad.root(lambda x: (x + 0.3) ** 2 - 0.09 - a, 0.2), s2sad.root(np.expm1, 0.5)

    def tiny(a):
        return s2sad.root(lambda x: (x / a) ** 3 - 8, 5 * a)

    assert_close(flat(s2sad.jvp(f, **PYTHON)(size, 1.0)), [0, 0, 1 / 0.6, 0], 1e-14)
    assert_close(s2sad.differentiate(tiny, **PYTHON)(size + 1e-25), 2.0, 1e-12)


def test_a_solver_that_does_not_converge_says_so():
    with pytest.raises(RuntimeError, match="converge"):
        s2sad.differentiate(lambda a: s2sad.root(lambda x: x * x + a, 0.7), **PYTHON)(1.0)


def test_a_direct_scipy_fit_is_refused_only_on_differentiated_values():
    def f(x, a):
        return x * scipy.optimize.least_squares(lambda s: s - a / 2, 2.0).x[0]

    assert_close(s2sad.differentiate(f, **PYTHON)(1.0, 4.0), 2.0, 1e-9)
    with pytest.raises(s2sad.S2sadError, match=r"s2sad\.root"):
        s2sad.differentiate(f, wrt=1, **PYTHON)(1.0, 4.0)
