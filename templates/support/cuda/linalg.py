"""Matrix routines on cuBLAS and cuSOLVER, with the contracts of `common/linalg.py`."""

import contextlib
import importlib

import numpy as np

from .elementary import SIMULATED
from .memory import array_library


def scipy_linalg():
    return importlib.import_module("scipy.linalg" if SIMULATED else "cupyx.scipy.linalg")


def raising_on_failure():
    """As NumPy does. CuPy has to be asked, because it then waits for the device."""
    if SIMULATED:
        return contextlib.nullcontext()
    return importlib.import_module("cupyx").errstate(linalg="raise")


def matrix_product(a, flip_a, b, flip_b, out):
    array_library().dot(a.T if flip_a else a, b.T if flip_b else b, out=out)


def with_derivative(value, source, out):
    out[...] = value


def cholesky_factor(a, out, succeeded):
    xp = array_library()
    try:
        with raising_on_failure():
            out[...], succeeded[0] = xp.linalg.cholesky(xp.tril(a) + xp.tril(a, -1).T), True
    except np.linalg.LinAlgError:
        out[...], succeeded[0] = xp.eye(len(a)), False


def substitute(a, lower, transposed, unit, b):
    return scipy_linalg().solve_triangular(
        a, b, int(transposed), bool(lower), bool(unit), check_finite=False
    )


def triangular_solve(a, lower, transposed, unit, b, out):
    out[...] = substitute(a, lower, transposed, unit, b)


def cholesky_adjoint(factor, d_factor, out):
    xp = array_library()
    middle = xp.tril(factor.T @ xp.tril(d_factor))
    middle += xp.tril(middle, -1).T
    half = substitute(factor, True, True, False, middle)
    whole = substitute(factor, True, True, False, half.T)
    out[...] = xp.tril(whole) - xp.diag(whole.diagonal() / 2)


def lu_factors(a, factors, pivots):
    packed, pivots[...] = scipy_linalg().lu_factor(a, check_finite=False)
    factors[...] = packed.T


def factored_solve(factors, pivots, transposed, b, out):
    factored = factors.T, pivots.astype(np.int32)
    out[...] = scipy_linalg().lu_solve(factored, b, int(transposed), check_finite=False)


def log_determinant(factors, pivots, direction, logarithm):
    xp, diagonal = array_library(), factors.diagonal()
    signs = xp.sign(diagonal)
    direction[0] = xp.where(pivots == xp.arange(len(pivots)), signs, -signs).prod()
    logarithm[0] = xp.log(abs(diagonal)).sum()


def symmetric_eigenpairs(a, lower, values, rows, succeeded):
    values[...], vectors = array_library().linalg.eigh(a, "L" if lower else "U")
    rows[...], succeeded[0] = vectors.T, True


def order_rows(values, length, first, last, order):
    if length:
        order[...] = array_library().argsort(values.reshape(-1, length), kind="stable").ravel()
