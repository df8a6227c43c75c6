"""Forward mode and second derivatives follow from the reverse rules."""

import numpy as np
import pytest
import scipy.linalg as sl

import s2sad
from tests.linalg import objectives
from tests.reference import STEP, assert_close, assert_gradient


@pytest.mark.parametrize("function", objectives.TWICE_DIFFERENTIABLE)
def test_tangent_and_hessian_product(function):
    a, v = objectives.example(10), np.random.default_rng(1).normal(size=(10, 10))
    slope = (function(a + STEP * v) - function(a - STEP * v)) / (2 * STEP)
    assert_close(s2sad.jvp(function, target="python")(a, v)[1], slope, 2e-6)
    gradient = s2sad.differentiate(function, target="python")
    assert_close(np.sum(gradient(a) * v), slope, 2e-6)
    curvature = (gradient(a + STEP * v) - gradient(a - STEP * v)) / (2 * STEP)
    assert_close(s2sad.hvp(function, target="python")(a, v), curvature, 2e-6)


def test_eigvals_refuses_a_second_derivative():
    a = objectives.example(4)
    with pytest.raises(s2sad.S2sadError, match="first derivative only"):
        s2sad.hvp(objectives.eigenvalues, target="python")(a, a)


def spectral_radius(a):
    return np.max(np.abs(np.linalg.eigvals(a))) + np.sum(np.exp(0.3 * sl.eigvals(a)).real)


def hermitian_spectrum(a):
    z = a + 1j * a[::-1]
    return np.sum(np.sin(np.linalg.eigvalsh(z) - np.linalg.eigvalsh(z, "U")[::-1]))


def leading_vectors(a):
    return np.sum(np.sin(np.linalg.svd(a[:, :3]).U[:, :2]))


@pytest.mark.parametrize("function", [spectral_radius, hermitian_spectrum, leading_vectors])
def test_functions_with_a_first_derivative_only(function):
    assert_gradient(function, np.random.default_rng(0).normal(size=(6, 6)))
