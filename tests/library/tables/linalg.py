"""`numpy.linalg` and `scipy.linalg`. Tiny matrices take the inline path, and others LAPACK."""

import numpy as np
import scipy.linalg as sl
from numpy import linalg as la

from tests.library.rows import positive, real, row


def definite(shape):
    """Positive definite from either triangle, and not symmetric."""
    return real(shape, -1, 1, then=lambda a: a + a.shape[-1] * np.eye(a.shape[-1]))


def regular(shape):
    """Well conditioned, and in need of pivoting."""
    return real(shape, -1, 1, then=lambda a: (a + 4 * np.eye(*a.shape[-2:]))[..., ::-1, :])


def spread(shape):
    """With eigenvalues and singular values that lie well apart."""

    def separated(a):
        return a + np.eye(*a.shape[-2:]) * np.arange(1, a.shape[-1] + 1)

    return real(shape, -0.2, 0.2, then=separated)


def partial_eigh(a, b):
    values, vectors = sl.eigh(a, b, lower=False, subset_by_index=(0, 1))
    highest = sl.eigh(a, subset_by_index=(1, 2))[1]
    return values, vectors, highest, sl.eigh(a, eigvals_only=True), sl.eigvalsh(a, b)


def null_vector(a):
    return la.svd(a[:, : len(a) + 1]).Vh[-1]


def leading_vectors(a):
    u, s, vh = sl.svd(a)
    return u[:, :2], s, vh


def cholesky_solves(a, b):
    return sl.cho_solve(sl.cho_factor(a), b), sl.cho_solve((sl.cholesky(a, True), True), b[:, 0])


def lu_solves(a, b):
    factors = sl.lu_factor(a)
    return *factors, sl.lu_solve(factors, b), sl.lu_solve(factors, b[:, 0], trans=1)


def evolution(a, b):
    propagator = sl.expm(a + 1j * b)
    return propagator.real, propagator.imag


def complex_system(a, b):
    z = a + 1j * b
    total = la.solve(z, b[0]) + la.inv(z) + la.matrix_power(z / 5, 2)
    return total.real, total.imag


def vector_norms(x):
    return [la.norm(x, order) for order in (None, 0, 1, 2, 3, -1.5, np.inf, -np.inf)]


def matrix_norms(a):
    return [la.norm(a, order) for order in (None, "fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf)]


ROWS = [
    row(la.cholesky, definite("n n")),
    row(la.cholesky, definite("k m m"), upper=True),
    row(la.cholesky, real("n n", -2, -1), raises=la.LinAlgError),
    row(la.cholesky, real("n m"), raises=la.LinAlgError),
    row(lambda a, b: (la.solve(a, b), la.solve(a, b[:, 0])), regular("n n"), real("n m")),
    row(la.solve, regular("k 1 n n"), real("2 n 1")),
    row(la.solve, regular("n n"), real("m"), raises=ValueError),
    row(lambda a: (la.inv(a), la.det(a), *la.slogdet(a)), regular("2 2")),
    row(lambda a: (la.inv(a), la.det(a), *la.slogdet(a)), regular("1 1")),
    row(lambda a: (la.solve(a, a.T), la.det(a), *la.slogdet(a)), regular("3 3")),
    row(lambda a: sl.solve_triangular(la.cholesky(a), a, "T", lower=True), definite("4 4")),
    row(lambda a: (la.inv(a), la.det(a / 4), la.slogdet(a).logabsdet), regular("k n n")),
    row(lambda a: (la.inv(a), la.det(a / 4), *la.slogdet(a)), regular("m m")),
    row(lambda a: (la.inv(a), la.det(a), la.cholesky(a), *la.eigh(a), *la.svd(a)), real("0 0")),
    row(lambda a: la.inv(a[[0] * len(a)] * 0), real("n n"), raises=la.LinAlgError),
    row(la.inv, real("n"), raises=la.LinAlgError),
    row(lambda a: [la.matrix_power(a / 4, n) for n in (0, 5, -2)], regular("n n")),
    row(la.eigh, spread("n n")),
    row(la.eigvalsh, spread("k n n"), UPLO="U"),
    row(la.eigvals, real("n m"), raises=la.LinAlgError),
    row(sl.eigvals, real("n m"), raises=ValueError),
    row(la.eig, spread("n n"), single=False),
    row(la.svd, spread("n n")),
    row(la.svd, spread("k m n"), full_matrices=False),
    row(la.svd, spread("n m"), full_matrices=False),
    row(null_vector, spread("n m")),
    row(leading_vectors, spread("m n")),
    row(lambda a: (la.svdvals(a), sl.svdvals(a), la.matrix_rank(a), la.cond(a)), spread("n m")),
    row(la.qr, regular("k m n")),
    row(lambda a: (*la.qr(a), la.qr(a.T, "r"), *sl.qr(a.T, mode="economic")), regular("n m")),
    row(lambda a: (la.pinv(a), sl.pinv(a.T)), regular("m n")),
    row(lambda a, b: la.pinv(a @ b, 1e-5), regular("m 2"), regular("2 n")),
    row(la.pinv, spread("n n"), rcond=0.5),
    row(lambda a, b: (*la.lstsq(a, b), *la.lstsq(a.T, b[1:, 0])), regular("m n"), real("m k")),
    row(lambda a, b: sl.lstsq(a, b)[::3], regular("m n"), real("m")),
    row(la.lstsq, regular("m n"), real("n"), raises=la.LinAlgError),
    row(np.polyfit, real("m"), real("m k"), 2, w=positive("m"), single=False),
    row(vector_norms, positive("n")),
    row(matrix_norms, spread("n m")),
    row(lambda a: (la.norm(a), la.norm(a, axis=1), la.norm(a, 1, (2, 0), True)), real("k n m")),
    row(lambda a: (la.vector_norm(a), la.matrix_norm(a), sl.norm(a, axis=0)), real("k n m")),
    row(la.norm, real("n"), "fro", raises=ValueError),
    row(sl.solve_triangular, definite("n n"), real("n")),
    row(sl.solve_triangular, definite("m m"), real("m n"), trans="T", lower=True),
    row(sl.solve_triangular, real("n n", -0.5, 0.5), real("n k"), unit_diagonal=True),
    row(sl.solve_triangular, definite("n n"), real("m"), raises=ValueError),
    row(lambda a: sl.solve_triangular(0 * a, a), real("n n"), raises=la.LinAlgError),
    row(lambda a: sl.cholesky(a * np.nan), real("n n"), raises=ValueError),
    row(cholesky_solves, definite("n n"), real("n k")),
    row(lu_solves, regular("n n"), real("n k")),
    row(lambda a: (*sl.lu(a), *sl.lu(a, permute_l=True)), regular("n n")),
    row(
        lambda a, b: (sl.solve(a, b, transposed=True), sl.inv(a), sl.det(a / 4)),
        regular("n n"),
        real("n"),
    ),
    row(sl.solve, definite("n n"), real("n k"), assume_a="pos"),
    row(sl.solve, definite("n n"), real("n k"), assume_a="sym", lower=True),
    row(sl.solve_banded, (2, 1), real("4 m", -1, 1, lambda a: a + [[0], [4], [0], [0]]), real("m")),
    row(sl.solve_sylvester, definite("n n"), definite("m m"), real("n m")),
    row(sl.solve_continuous_lyapunov, definite("n n"), real("n n")),
    row(sl.solve_discrete_lyapunov, real("n n", -0.2, 0.2), real("n n"), single=False),
    row(lambda a: sl.expm(a - a.T - np.eye(len(a), dtype=a.dtype)), real("n n", -3, 3)),
    row(evolution, real("5 5", -1, 1), real("5 5", -1, 1)),
    row(complex_system, definite("5 5"), real("5 5", -1, 1)),
    row(sl.sqrtm, definite("n n")),
    row(partial_eigh, spread("n n"), definite("n n")),
    row(sl.block_diag, real("n m"), real("k"), real("k n")),
    row(lambda c, r: (sl.toeplitz(c), sl.toeplitz(c, r)), real("n"), real("m")),
    row(lambda c, r: (sl.hankel(c), sl.hankel(c, r), sl.circulant(c)), real("n"), real("m")),
]
