"""At singular matrices and repeated values a derivative is right or NaN, never finite and wrong."""

import numpy as np
import pytest
import scipy.linalg as sl
from numpy import linalg as la

import s2sad
from tests.linalg.objectives import example
from tests.reference import assert_close, assert_gradient


def with_spectrum(values):
    basis = la.qr(example(len(values)))[0]
    return basis * values @ basis.T


def assert_right_or_nan(got, want):
    assert_close(np.where(np.isnan(got), want, got), want, 1e-6)


def minor(a, i, j):
    return (-1) ** (i + j) * la.det(np.delete(np.delete(a, i, 0), j, 1))


def cofactors(a):
    return np.array([[minor(a, i, j) for j in range(len(a))] for i in range(len(a))])


def det(a):
    return la.det(a)


@pytest.mark.parametrize("n", [2, 3, 5])
def test_determinant_of_singular_matrices(n):
    gradient = s2sad.differentiate(det, target="python")
    product, v = s2sad.hvp(det, target="python"), example(n).T
    zero_column, counting = example(n) * (np.arange(n) > 0), np.arange(n * n * 1.0).reshape(n, n)
    for a in (zero_column, np.ones((n, n)), np.zeros((n, n)), counting / n):
        assert_close(gradient(a), cofactors(a), 1e-10)
        assert_close(
            product(a, v), (cofactors(a + 1e-6 * v) - cofactors(a - 1e-6 * v)) / 2e-6, 1e-6
        )


def square_by_eigh(a, weights):
    values, vectors = la.eigh(a)
    return np.sum(weights * (vectors * (values**2 - 1) @ vectors.T))


def square_by_svd(a, weights):
    u, values, _ = la.svd(a)
    return np.sum(weights * (u * (values**2 - 1) @ u.T))


REPEATED = [np.eye(3), np.diag([1.0, 1, 2]), with_spectrum([1, 1, 2]), with_spectrum([2, 2, 2])]


def test_vectors_of_repeated_values():
    weights = np.array([[0.0, 1, 0], [1, 0, 2], [0, 2, 1]])
    of_eigh, of_svd = (
        s2sad.differentiate(f, target="python") for f in (square_by_eigh, square_by_svd)
    )
    tangent = s2sad.jvp(square_by_eigh, target="python")
    for a in REPEATED:
        full = a @ weights + weights @ a
        assert_right_or_nan(of_eigh(a, weights), np.tril(full) + np.tril(full, -1))
        assert_right_or_nan(of_svd(a, weights), 2 * weights @ a)
        assert_right_or_nan(tangent(a, weights, weights)[1], np.sum(full * weights))


def test_repeated_values_alone_have_a_gradient():
    def of_eigenvalues(a):
        return np.sum((la.eigvalsh(a) - 1) ** 2)

    def of_singular_values(a):
        return np.sum(la.svdvals(a) ** 2)

    v = example(3)
    for function, want in (
        (of_eigenvalues, 2 * np.tril(v) + 2 * np.tril(v, -1)),
        (of_singular_values, 2 * v),
    ):
        product = s2sad.hvp(function, target="python")
        assert_gradient(function, REPEATED[2])
        for a in REPEATED:
            assert_right_or_nan(product(a, v), want)


def test_unused_vectors_may_be_lost_in_rounding():
    def leading_component(x):
        return np.sum(la.eigh(x.T @ x)[1][:, -1] ** 4)

    assert_gradient(leading_component, np.random.default_rng(0).normal(size=(2, 6)))


@pytest.mark.parametrize("function", [la.pinv, sl.expm, sl.sqrtm])
def test_matrix_functions_at_the_identity(function):
    weights = example(3)
    assert_gradient(lambda a: np.sum(weights * function(a)), np.eye(3))


def test_vectors_of_a_wide_null_space_have_no_derivative():
    gradient = s2sad.differentiate(lambda a: la.svd(a).Vh[-1, 0], target="python")
    assert np.isnan(gradient(example(4)[:2])).all()


def test_qr_of_dependent_columns():
    a = example(4)[:, [0, 1, 1]]
    gradient = s2sad.differentiate(lambda a: np.sum(la.qr(a).R ** 2), target="python")
    assert_right_or_nan(gradient(a), 2 * a)


@pytest.mark.parametrize("n", [3, 12])
def test_norm_at_zero(n):
    def squared(x):
        return la.norm(x) ** 2

    x = np.zeros(n)
    assert not s2sad.differentiate(lambda x: la.norm(x), target="python")(x).any()
    assert s2sad.jvp(lambda x: la.norm(x), target="python")(x, x + 1)[1] == 0
    hessian = s2sad.hessian(squared, target="python")
    assert_right_or_nan(hessian(x), 2 * np.eye(n))
    assert_close(hessian(x + 1), 2 * np.eye(n), 1e-12)
    gradient = s2sad.differentiate(squared)
    second = s2sad.differentiate(lambda x: np.sum(gradient(x)), target="python")
    assert_right_or_nan(second(x), np.full(n, 2.0))


def test_distance_of_a_point_to_itself_leaves_the_hessian_finite():
    def energy(x):
        return np.sum(la.norm(x[:, None] - x, axis=-1) ** 2)

    x, v = example(3), example(3).T
    assert_close(s2sad.hvp(energy, target="python")(x, v), 12 * (v - v.mean(axis=0)), 1e-10)


@pytest.mark.parametrize("n", [2, 10])
@pytest.mark.parametrize("factorise", [la.cholesky, la.inv, lambda a: sl.solve_triangular(a, a)])
def test_a_failure_can_be_caught(factorise, n):
    def function(a):
        try:
            factor = factorise(a)
        except (la.LinAlgError, ValueError):
            return np.sum(a)
        return np.sum(factor)

    derivative = assert_gradient(function, example(n))
    value, (gradient,) = derivative(np.zeros((n, n)))
    assert value == 0
    assert_close(gradient, np.ones((n, n)), 1e-12)


@pytest.mark.parametrize("lower", [True, False])
def test_eigenvectors_have_the_signs_that_scipy_gives(lower):
    def function(a, b):
        return np.sum(a), (sl.eigh(a, lower=lower)[1], sl.eigh(a, b, lower=lower)[1])

    a, b = example(10)[::-1], example(10)
    _, found = s2sad.differentiate(function, has_aux=True, target="python")(a, b)
    assert_close(found, function(a, b)[1], 1e-9)


def test_eig_refuses_complex_eigenvalues():
    gradient = s2sad.differentiate(lambda a: la.eig(a)[0][0], target="python")
    with pytest.raises(s2sad.S2sadError, match="all the eigenvalues are real"):
        gradient(np.array([[0.0, 1], [-1, 0]]))
