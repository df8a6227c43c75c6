"""The support routines under Numba, against plain NumPy."""

import numpy as np
import pytest
import scipy.linalg as sl

import s2sad
from tests.linalg import objectives
from tests.reference import STEP, assert_close


def solves(a):
    return objectives.product(a) + objectives.cholesky(a) + objectives.elimination(a)


def spectra(a):
    values = np.linalg.eigvalsh(a) + sl.eigvalsh(a, check_finite=False) + np.linalg.svdvals(a)
    return np.sum(np.sin(values)) + objectives.qr(a)


def others(a):
    return (
        objectives.banded(a)
        + np.sum(sl.solve_sylvester(a, a, a.T) ** 2)
        + objectives.eigenvalues(a)
    )


def assert_slope(derivative, function, x):
    exact, v = x.astype(float), np.random.default_rng(0).normal(size=x.shape)
    x.flags.writeable = False
    value, gradient = derivative(x)
    slope = (function(exact + STEP * v) - function(exact - STEP * v)) / (2 * STEP)
    single = x.dtype == np.float32
    assert gradient.dtype == x.dtype
    assert_close(value, function(exact), 1e-4 if single else 1e-10)
    assert_close(np.sum(gradient * v), slope, 1e-3 if single else 1e-5)


@pytest.mark.parametrize(
    ("function", "dtype", "sizes"),
    [(solves, float, (9, 64, 150)), (spectra, np.float32, (9, 20)), (others, float, (9, 20))],
)
def test_factorisations(function, dtype, sizes):
    derivative = s2sad.value_and_grad(function)
    for n in sizes:
        assert_slope(derivative, function, objectives.example(n, dtype))


def test_cholesky_over_several_blocks():
    def log_determinant(a):
        return 2 * np.sum(np.log(np.diag(np.linalg.cholesky(a))))

    gradient = s2sad.differentiate(log_determinant, target="python")
    for n in (64, 65, 150):
        root = np.random.default_rng(n).normal(size=(n, n))
        a = root @ root.T + np.eye(n)
        inverse = np.linalg.inv(a)
        assert_close(gradient(a), np.tril(inverse) + np.tril(inverse, -1), 1e-10)


def test_fourier_transforms_of_every_kind_of_length():
    weights = np.random.default_rng(2).normal(size=(2, 1, 9))

    def function(x):
        return np.sum(np.sin(np.fft.fft(x * weights + 0.1j, axis=1).imag / 8))

    derivative = s2sad.value_and_grad(function)
    for n in (9, 16, 32, 47, 53, 60, 77, 106, 1000, 1009):
        assert_slope(derivative, function, np.random.default_rng(n).normal(size=(n, 9)))


def test_matrices_that_turn_out_empty():
    def function(a):
        chosen = a[a[:, 0] > 100]
        gram = chosen @ chosen.T
        return np.sum(chosen.T @ chosen + a) + np.sum(np.linalg.solve(gram, chosen))

    a = objectives.example(10)
    value, gradient = s2sad.value_and_grad(function)(a)
    assert_close(value, a.sum(), 1e-12)
    assert_close(gradient, np.ones_like(a), 1e-12)
