"""The examples that hand derivatives to solvers."""

import numpy as np
from scipy.integrate import solve_ivp

from examples.solvers import (
    bundle_adjustment,
    hamiltonian_monte_carlo,
    newton_cg,
    standard_errors,
    stiff_ode,
    wrapped_solver,
)
from tests.reference import assert_close


def test_bundle_adjustment():
    fit = bundle_adjustment.main()
    assert fit.cost < 1e-8
    assert fit.jac.nnz <= 9 * fit.jac.shape[0]


def test_newton_cg():
    assert_close(newton_cg.main().x, np.ones(50), 1e-6)


def test_standard_errors():
    (beta, errors), (design, _) = standard_errors.main(), standard_errors.sample()
    information = design.T @ (np.exp(design @ beta)[:, None] * design)
    assert_close(errors, np.sqrt(np.diag(np.linalg.inv(information))), 1e-10)


def test_stiff_ode():
    found = stiff_ode.main(20)
    want = solve_ivp(stiff_ode.brusselator, (0, 5), found.y[:, 0], rtol=1e-9, atol=1e-9)
    assert found.njev
    assert_close(found.y[:, -1], want.y[:, -1], 1e-4)


def test_hamiltonian_monte_carlo():
    assert_close(np.cov(hamiltonian_monte_carlo.main().T), [[1.0, 0.8], [0.8, 2.0]], 0.03)


def test_wrapped_solver():
    value, gradient = wrapped_solver.main()
    assert_close([value, *gradient], [0.5, -0.25, -1.0], 1e-12)
