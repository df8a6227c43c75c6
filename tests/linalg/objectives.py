"""One objective of a square matrix for each support routine and its rules."""

import numpy as np
import scipy.linalg as sl
from numpy import linalg as la


def example(n, dtype=np.float64):
    """Positive definite from either triangle, with well separated eigenvalues."""
    noise = np.random.default_rng(n).uniform(-1, 1, (n, n))
    return (noise / n + np.diag(np.linspace(1, 3, n))).astype(dtype)


def product(a):
    return np.sum(np.sin(a @ a.T @ a[:, 1:] / 9))


def cholesky(a):
    return np.sum(np.sin(sl.solve_triangular(la.cholesky(a), a[:, :2], lower=True)))


def elimination(a):
    return np.sum(np.sin(la.solve(a[::-1], a[0]))) + la.slogdet(a[::-1])[1]


def determinant(a):
    return la.det(a[::-1] / 2) ** 2


def lu(a):
    return np.sum(np.sin(sl.lu_factor(a[::-1])[0]))


def banded(a):
    return np.sum(sl.solve_banded((1, 1), a[:3] + np.array([[0], [4], [0]], a.dtype), a[3]) ** 2)


def eigh(a):
    values, vectors = la.eigh(a)
    return np.sum(np.sin(vectors * np.log(values) @ vectors.T + a))


def svd(a):
    u, values, vh = la.svd(a[:, 1:], full_matrices=False)
    return np.sum(np.sin(u * np.log(values) @ vh + a[:, 1:]))


def qr(a):
    q, r = la.qr(a[:, 1:])
    return np.sum(np.sin(q)) + np.sum(np.sin(r))


def pseudo_inverse(a):
    return np.sum(np.sin(la.pinv(a[1:])))


def square_root(a):
    return np.sum(np.sin(sl.sqrtm(a)))


def fourier(a):
    return np.sum(np.sin(np.fft.irfft(np.fft.rfft(a, axis=0) ** 2, axis=0)))


def eigenvalues(a):
    return np.sum(np.sin(np.abs(la.eigvals(a + a[::-1] - a[::-1].T))))


TWICE_DIFFERENTIABLE = [
    *(product, cholesky, elimination, determinant, lu, banded),
    *(eigh, svd, qr, pseudo_inverse, square_root, fourier),
]
