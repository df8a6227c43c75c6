"""Constant sparse matrices."""

import numpy as np
import pytest
from scipy import sparse

import s2sad
from tests.reference import assert_close, assert_gradient

RNG = np.random.default_rng(0)
DENSE = RNG.normal(size=(10, 12)) * (RNG.random((10, 12)) < 0.3)
X = RNG.normal(size=(12, 2))


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_products(kind):
    def function(x, a):
        y = a @ x
        return np.sum(np.sin(a.T @ y)) + np.sum(np.sin(y[:, 0] @ a)) + np.sum(a.dot(x[:, 1]) ** 2)

    derivative = assert_gradient(function, X, kind(DENSE))
    other = kind(np.triu(DENSE + 1))
    assert_close(derivative(X, other)[0], function(X, other), 1e-12)


def test_a_matrix_made_inside_and_used_in_a_compiled_loop():
    def function(u, steps):
        laplacian = sparse.diags([1.0, -2.0, 1.0], [-1, 0, 1], shape=(len(u), len(u)))
        step = sparse.identity(laplacian.shape[0]) + 0.1 * laplacian
        for _ in range(steps):
            u = np.tanh(step * u)
        return np.sum(u**2) + u @ (step @ step @ u) * sparse.issparse(step)

    assert_gradient(function, X[:, 0].copy(), 20, target="cpu")


def test_wrong_length():
    with pytest.raises(ValueError, match="do not match"):
        s2sad.differentiate(lambda x, a: np.sum(a @ x), target="python")(
            X[1:], sparse.csr_array(DENSE)
        )


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csr_matrix])
def test_differentiated_multiples(kind):
    def function(s, a, b):
        mixed = b - s[0] * a + (a / s[1] - 2 * b) * 0.5
        return np.sum(np.sin(mixed @ X)) + np.sum(s[1] * a @ X) + np.sum(X[:10, 0] @ -mixed)

    assert_gradient(function, np.array([0.5, 2.0]), kind(DENSE), kind(DENSE**2))


def test_other_entries_that_depend_on_the_input_are_refused():
    derivative = s2sad.differentiate(lambda s, a: np.sum((a * s) @ X), target="python")
    with pytest.raises(s2sad.S2sadError):
        derivative(X[:, 0], sparse.csr_array(DENSE))
