"""Functions of `numpy.linalg` that solve or factorise, on stacks of matrices."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend.registry import implements
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Value
from s2sad.library import linalg_factors as factors
from s2sad.library import linalg_spectral as spectral
from s2sad.library import linalg_tiny as tiny
from s2sad.library.basis import compile_time, refuse, require_factorised, static
from s2sad.library.linalg_basis import (
    detached,
    epsilon,
    flipped,
    identity,
    is_short,
    matrices,
    mirrored,
    square_matrices,
    stacked,
)


@compile_time
def result_of(t: Trace, function: Any, *items: Value) -> Value:
    """The named tuple that the function returns, whose class NumPy does not export."""
    return type(function(np.ones((1, 1))))(*items)


def _in_double(function: Any, *operands: Any) -> Any:
    """`stacked`, in the precision in which NumPy factorises whatever it is given."""
    results, dtype = [], operands[0].dtype
    rounds = dtype != np.float64
    for result in stacked(function, *[np.asarray(a, np.float64) for a in operands]):
        results.append(
            result.astype(dtype) if rounds and np.result_type(result).kind == "f" else result
        )
    return tuple(results)


@implements(np.linalg.cholesky)
def cholesky(a: Any, /, *, upper: Any = False) -> Any:
    a, upper = square_matrices(a), static(upper, "`upper`")
    factor, succeeded = _in_double(factors.cholesky, flipped(a) if upper else a)
    require_factorised(np.all(succeeded), "Matrix is not positive definite")
    return flipped(factor) if upper else factor


def as_columns(b: Any, dtype: Any, rows: Any) -> Any:
    """The right-hand sides of a system, as matrices."""
    if b.ndim == 0 or b.shape[-min(b.ndim, 2)] != rows:
        raise ValueError("the shapes of the matrix and the right-hand side do not match")
    return np.asarray(b[:, None] if b.ndim == 1 else b, dtype)


def shaped_like(x: Any, b: Any) -> Any:
    """Undoes `as_columns` for a solution."""
    return x[..., 0] if b.ndim == 1 else x


@implements(np.linalg.solve)
def solve(a: Any, b: Any) -> Any:
    a, b = square_matrices(a, b), np.asarray(b)
    x, succeeded = _in_double(factors.solve, a, as_columns(b, a.dtype, a.shape[-1]))
    require_factorised(np.all(succeeded), "Singular matrix")
    return shaped_like(x, b)


@implements(np.linalg.inv)
def inv(a: Any) -> Any:
    a = square_matrices(a)
    return solve(a, identity(a))


@implements(np.linalg.det)
def det(a: Any) -> Any:
    a = square_matrices(a)
    of_one = (
        tiny.determinant if is_short(a.shape[-1], tiny.LARGEST_PIVOTED) else spectral.determinant
    )
    return _in_double(lambda one: (of_one(one),), a)[0]


def _slogdet_of_one(a: Any) -> Any:
    if is_short(len(a), tiny.LARGEST_PIVOTED):
        pivots = tiny.pivots(a)
        return np.prod(np.sign(pivots)), np.sum(np.log(np.abs(pivots)))
    return factors.signed_logarithm(*factors.pivoted(a))


@implements(np.linalg.slogdet)
def _slogdet(a: Any) -> Any:
    return result_of(np.linalg.slogdet, *_in_double(_slogdet_of_one, square_matrices(a)))


@implements(np.linalg.eigh)
def eigh(a: Any, UPLO: Any = "L") -> Any:
    if UPLO.upper() not in ("L", "U"):
        raise ValueError("UPLO argument must be 'L' or 'U'")
    return result_of(np.linalg.eigh, *eigenpairs(square_matrices(a), UPLO.upper() == "L"))


def eigenpairs(a: Any, lower: bool, as_scipy: bool = False) -> Any:
    values, vectors, succeeded = stacked(lambda one: spectral.eigh(one, lower, as_scipy), a)
    require_factorised(np.all(succeeded), "Eigenvalues did not converge")
    return values, vectors


@implements(np.linalg.eigvalsh)
def _eigvalsh(a: Any, UPLO: Any = "L") -> Any:
    return eigh(a, UPLO)[0]


@implements(np.linalg.svd)
def svd(a: Any, full_matrices: Any = True, compute_uv: Any = True) -> Any:
    full, wanted = static((full_matrices, compute_uv), "which factors are wanted")
    u, values, vh, succeeded = stacked(lambda one: spectral.svd(one, full and wanted), matrices(a))
    require_factorised(np.all(succeeded), "SVD did not converge")
    return result_of(np.linalg.svd, u, values, vh) if wanted else values


@implements(np.linalg.svdvals)
def svdvals(x: Any, /) -> Any:
    return svd(x, compute_uv=False)


@implements(np.linalg.qr)
def qr(a: Any, mode: Any = "reduced") -> Any:
    a = matrices(a)
    if mode == "raw" or (mode == "complete" and static(spectral.is_tall(a), "the shape")):
        refuse("only the reduced QR factors have a derivative", "Ask for those alone.")
    if mode not in ("reduced", "complete", "r"):
        raise ValueError("unrecognized mode of qr")
    q, r = stacked(spectral.qr, a)
    return r if mode == "r" else result_of(np.linalg.qr, q, r)


def pseudo_inverse(a: Any, relative: Any, absolute: Any = 0) -> Any:
    """With the rank."""
    x, rank, succeeded = stacked(lambda one: spectral.pseudo_inverse(one, relative, absolute), a)
    require_factorised(np.all(succeeded), "SVD did not converge")
    return x, rank


@implements(np.linalg.pinv)
def _pinv(a: Any, rcond: Any = None, hermitian: Any = False, *, rtol: Any = 1e-15) -> Any:
    a = matrices(a)
    if hermitian:
        a = stacked(lambda one: (mirrored(one),), square_matrices(a))[0]
    return pseudo_inverse(a, rtol if rcond is None else rcond)[0]


@implements(np.linalg.lstsq)
def lstsq(a: Any, b: Any, rcond: Any = None) -> Any:
    a, b = matrices(a, b), np.asarray(b)
    if a.ndim != 2 or b.ndim not in (1, 2) or len(a) != len(b):
        raise np.linalg.LinAlgError("Incompatible dimensions")
    dtype, a = a.dtype, np.asarray(a, np.float64)
    inverse, rank = pseudo_inverse(a, epsilon(a) if rcond is not None and rcond < 0 else rcond)
    sides = as_columns(b, a.dtype, len(a))
    x = inverse @ sides
    residuals = np.sum((sides - a @ x) ** 2, axis=0).astype(dtype)
    x, values = np.asarray(x, dtype), np.asarray(spectral.svd(a)[1], dtype)
    count = len(residuals) * int((rank == a.shape[1]) & (len(a) > a.shape[1]))
    return shaped_like(x, b), residuals[:count], np.int32(rank), values


@implements(np.polyfit)
def _polyfit(x: Any, y: Any, deg: Any, rcond: Any = None, *, w: Any = None) -> Any:
    x, y = np.asarray(x) + 0.0, np.asarray(y) + 0.0
    if deg < 0:
        raise ValueError("expected deg >= 0")
    if x.ndim != 1 or y.ndim not in (1, 2) or len(x) != len(y) or len(x) == 0:
        raise TypeError("expected a vector x that is not empty, and a y of the same length")
    powers, sides = np.vander(x, deg + 1).astype(float), as_columns(y, np.float64, len(x))
    if w is not None:
        powers, sides = powers * np.asarray(w)[:, None], sides * np.asarray(w)[:, None]
    scale = np.sqrt(np.sum(powers * powers, axis=0))
    cutoff = len(x) * epsilon(x) if rcond is None and x.dtype == np.float32 else rcond
    return shaped_like(lstsq(powers / scale, sides, cutoff)[0] / scale[:, None], y)


@implements(np.linalg.matrix_rank)
def _matrix_rank(A: Any, tol: Any = None) -> Any:
    a = matrices(detached(A))
    values = svdvals(a)
    least = (
        np.max(values, axis=-1, initial=0) * max(a.shape[-2:]) * epsilon(a) if tol is None else tol
    )
    return np.sum(values > np.asarray(least)[..., None], axis=-1)


@implements(np.linalg.matrix_power)
def _matrix_power(a: Any, n: Any) -> Any:
    if not isinstance(n, (int, np.integer)):
        raise TypeError("exponent must be an integer")
    a = np.asarray(a)
    square_matrices(a)
    if a.dtype.kind != "f":
        n = static(n, "the power of an integer matrix")
    base, remaining = inv(a) if n < 0 else a.copy(), abs(n)
    result = np.zeros_like(base) + identity(base)
    while remaining > 0:
        if remaining % 2:
            result = result @ base
        remaining //= 2
        if remaining > 0:
            base = base @ base
    return result
