"""SciPy's solvers, and library objects made from differentiated values."""

import numpy as np
import pytest
from scipy import integrate, linalg, optimize, sparse
from scipy.sparse.linalg import spsolve
from scipy.spatial.transform import Rotation

import s2sad
from tests.reference import assert_close, assert_gradient, central_differences

P = np.array([0.8, 1.3])
TIMES = np.linspace(0.0, 2.0, 11)
TIGHT = {"rtol": 1e-11, "atol": 1e-12}


def pendulum(t, y, gravity, drag):
    return [y[1], -gravity * np.sin(y[0]) - drag * y[1] + 0.1 * t]


def riccati(solver, p):
    a = np.array([[0.5, p[0]], [-0.2, 0.9]])
    return np.sum(solver(a, np.array([[0.1], [p[1]]]), np.diag(p), p[0] * np.eye(1)) ** 2)


def assembled(p):
    entries = sparse.coo_array(([p[0], p[1], 1.0, p[0]], ([0, 1, 3, 1], [1, 2, 0, 2])), (4, 4))
    return entries + sparse.diags([np.full(3, p[1]), 4], [-1, 0]) + p[0] * sparse.eye_array(4)


def gradient(function, *args):
    return s2sad.differentiate(function, target="python")(*args)


CASES = {
    "spsolve": lambda p: spsolve(assembled(p)[1:, 1:].tocsc(), np.array([1.0, p[0], 2.0])).prod(),
    "spsolve_of_a_constant": lambda p: spsolve(sparse.csc_array([[2.0, 1], [0, 3]]), p).prod(),
    "sparse_products": lambda p: (np.ones(4) @ assembled(p).T) @ assembled(p).toarray()[0],
    "sparse_block": lambda p: np.sum(assembled(p)[np.ix_([3, 0], [0, 1])] @ p),
    "rotation": lambda p: (
        (Rotation.from_euler("zx", p) * Rotation.from_quat([p[0], 1, 2, p[1]]).inv())
        .apply([[1, 2, 3], [p[0], 0, 1]])
        .prod()
    ),
    "rotation_at_rest": lambda p: (
        (
            Rotation.from_euler("YXZ", [10, 20, 30], degrees=True)
            * Rotation.from_rotvec([p[0] - 0.8, 0, p[1] - 1.3])
        ).as_matrix()[0]
        @ [1, 2, 3]
    ),
    "series": lambda p: (
        np.polynomial.Chebyshev(p, [0, 3])(p).prod() + np.polynomial.Polynomial(p)(2)
    ),
    "quad": lambda p: integrate.quad(lambda x, a: np.sin(a * x * x), 3 * p[1], p[0], (p[0],))[0],
    "quad_over_a_half_line": lambda p: integrate.quad(lambda x: np.exp(-p[0] * x), p[1], np.inf)[0],
    "quad_over_the_line": lambda p: integrate.quad(lambda x: 1 / (p[0] + x * x), -np.inf, np.inf)[
        0
    ],
    "quad_singular_at_an_end": lambda p: integrate.quad(lambda x: (p[0] - x) ** -0.5, 0, p[0])[0],
    "quad_with_a_kink": lambda p: integrate.quad(lambda x: abs(x - p[0]), 0, 2, points=[p[0]])[0],
    "fixed_quad": lambda p: integrate.fixed_quad(lambda x: np.exp(p[0] * x), 0, p[1], n=4)[0],
    "odeint": lambda p: integrate.odeint(
        pendulum, p, p[1] * TIMES, tuple(p), tfirst=1, **TIGHT
    ).sum(),
    "rk45": lambda p: integrate.solve_ivp(pendulum, (0, 2), p, t_eval=TIMES, args=tuple(p)).y.sum(),
    "rk23_backwards": lambda p: integrate.solve_ivp(
        pendulum, (p[0], -1), p, "RK23", args=(1, 0)
    ).y.sum(),
    "radau": lambda p: integrate.solve_ivp(
        pendulum, (0, 2), [1, 0], "Radau", TIMES, args=tuple(p), rtol=1e-9, atol=1e-9
    ).y.sum(),
    "continuous_riccati": lambda p: riccati(linalg.solve_continuous_are, p),
    "discrete_riccati": lambda p: riccati(linalg.solve_discrete_are, p),
}


@pytest.mark.parametrize("name", CASES)
def test_gradient(name):
    assert_gradient(CASES[name], P)


def test_second_derivatives():
    def f(a):
        return linalg.solve_continuous_are(0, 1, a, 1)[0, 0]

    assert_close(s2sad.hessian(f, target="python")(4.0), -1 / 32, 1e-12)


def test_a_moving_jump_in_an_integrand_is_an_error():
    with pytest.raises(RuntimeError, match="jumps"):
        gradient(lambda k: integrate.quad(lambda x: x if x > k else 0.0, 0, 2)[0], 0.7)


def test_forward_mode_through_a_sparse_solve():
    _, slope = s2sad.jvp(CASES["spsolve"], target="python")(P, np.array([1.0, 0.0]))
    assert_close(slope, central_differences(CASES["spsolve"], (P,), (0,))[0, 0], 1e-8)


def test_a_solution_that_blows_up_is_an_error():
    with pytest.raises(RuntimeError, match="solution ends"):
        gradient(lambda a: integrate.solve_ivp(lambda t, y: a * y * y, (0, 2), [1.0]).y[0, -1], 1.0)


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (
            lambda p: integrate.solve_ivp(lambda t, y: -y, (0, 1), p, dense_output=True).y[0, 0],
            "dense",
        ),
        (lambda p: optimize.brentq(lambda x: x**3 - p[0], 0, 3), r"s2sad\.root"),
    ],
)
def test_refusals(function, reason):
    with pytest.raises(s2sad.S2sadError, match=reason):
        gradient(function, P)
