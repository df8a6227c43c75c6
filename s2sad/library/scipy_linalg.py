"""Functions of `scipy.linalg`. None of them overwrites its arguments, whatever it is allowed."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.linalg

from s2sad.frontend.registry import implements, implements_complex
from s2sad.frontend.trace import Trace
from s2sad.library import linalg
from s2sad.library import linalg_factors as factors
from s2sad.library import linalg_functions as functions
from s2sad.library.basis import (
    by_python,
    compile_time,
    floating,
    is_known,
    refuse,
    require_factorised,
    static,
    tabulate,
)
from s2sad.library.linalg import as_columns, shaped_like
from s2sad.library.linalg_basis import (
    decided,
    diagonal,
    epsilon,
    flipped,
    identity,
    mirrored,
    stacked,
    triangle,
    unrolled,
)
from s2sad.library.linalg_complex import eigvals, through_real_matrix
from s2sad.library.linalg_norms import norm
from s2sad.rules.constants import stop_gradient

_NOT_FINITE = "array must not contain infs or NaNs"
_TRANSPOSES = {0: False, 1: True, 2: True, "N": False, "T": True, "C": True}


@compile_time
def _is_caught(t: Trace, error: type) -> bool:
    """If so, the program goes on after a failure, and has to stay finite."""
    return any(issubclass(error, caught) for caught, _ in t.handlers)


def _checked(a: Any, check_finite: Any, *others: Any) -> Any:
    a = np.asarray(a, floating(a, *others))
    if check_finite and _is_caught(ValueError):  # which LinAlgError is a kind of
        require_factorised(np.all(np.isfinite(a)), _NOT_FINITE)
        return np.where(np.isfinite(a), a, 0)
    if check_finite and not np.all(np.isfinite(a)):
        raise ValueError(_NOT_FINITE)
    return a


def _square(a: Any, check_finite: Any, *others: Any) -> Any:
    a = _checked(a, check_finite, *others)
    a = a.reshape(1, 1) if a.ndim < 2 and a.size == 1 else a
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise ValueError("expected square matrix")
    return a


def _system(a: Any, b: Any, check_finite: Any) -> Any:
    a = _square(a, check_finite, b)
    return a, as_columns(_checked(b, check_finite), a.dtype, a.shape[-1])


def _each(function: Any, *operands: Any) -> Any:
    return stacked(lambda *matrices: (function(*matrices),), *operands)[0]


def _symmetric(a: Any, lower: Any) -> Any:
    return _each(mirrored, a if static(lower, "`lower`") else flipped(a))


@implements(scipy.linalg.solve_triangular)
def _solve_triangular(
    a: Any,
    b: Any,
    trans: Any = 0,
    lower: Any = False,
    unit_diagonal: Any = False,
    overwrite_b: Any = False,
    check_finite: Any = True,
) -> Any:
    trans, lower, unit = static((trans, lower, unit_diagonal), "the form of the system")
    a, sides = _system(a, b, check_finite)
    form = bool(lower), _TRANSPOSES[trans], bool(unit)
    if not unit:
        regular = np.all(_each(diagonal, a) != 0)
        require_factorised(regular, "singular matrix")
        if _is_caught(np.linalg.LinAlgError):
            a = np.where(regular, a, identity(a))
    x = _each(lambda one, side: factors.triangular_solve(one, side, *form), a, sides)
    return shaped_like(x, np.asarray(b))


@implements(scipy.linalg.cholesky)
def _cholesky(
    a: Any, lower: Any = False, overwrite_a: Any = False, check_finite: Any = True
) -> Any:
    return linalg.cholesky(_square(a, check_finite), upper=not lower)


@implements(scipy.linalg.cho_factor)
def _cho_factor(
    a: Any, lower: Any = False, overwrite_a: Any = False, check_finite: Any = True
) -> Any:
    """SciPy promises nothing about the other triangle. Here it is zero."""
    return _cholesky(a, lower, overwrite_a, check_finite), lower


@implements(scipy.linalg.cho_solve)
def _cho_solve(c_and_lower: Any, b: Any, overwrite_b: Any = False, check_finite: Any = True) -> Any:
    factor, sides = _system(c_and_lower[0], b, check_finite)
    lower = decided(bool(c_and_lower[1]))
    if not is_known(lower):  # as after a `try`
        factor, lower = np.where(lower, factor, flipped(factor)), True

    def of_one(one: Any, side: Any) -> Any:
        half = factors.triangular_solve(one, side, lower, not lower)
        return factors.triangular_solve(one, half, lower, lower)

    return shaped_like(_each(of_one, factor, sides), np.asarray(b))


@implements(scipy.linalg.solve)
def _solve(
    a: Any,
    b: Any,
    lower: Any = False,
    overwrite_a: Any = False,
    overwrite_b: Any = False,
    check_finite: Any = True,
    assume_a: Any = None,
    transposed: Any = False,
) -> Any:
    a, sides = _system(a, b, check_finite)
    if assume_a in ("pos", "positive definite"):
        x = _cho_solve(_cho_factor(a, lower, False, False), sides, False, False)
    else:
        a = _assumed(a, assume_a, lower)
        x = linalg.solve(flipped(a) if transposed else a, sides)
    return shaped_like(x, np.asarray(b))


def _assumed(a: Any, structure: Any, lower: Any) -> Any:
    """The matrix that SciPy reads, given its structure."""
    if structure in (None, "gen", "general", "banded"):
        return a
    if structure in ("sym", "symmetric", "her", "hermitian"):
        return _symmetric(a, lower)
    n = a.shape[-1]
    bands = {
        "diagonal": (0, 0),
        "tridiagonal": (1, 1),
        "lower triangular": (n, 0),
        "upper triangular": (0, n),
    }
    if structure not in bands:
        raise ValueError("unrecognized matrix structure")
    below, above = bands[structure]
    return np.where(tabulate((n, n), lambda i, j: (i - j <= below) & (j - i <= above)), a, 0)


@implements(scipy.linalg.inv)
def _inv(a: Any, overwrite_a: Any = False, check_finite: Any = True) -> Any:
    return linalg.inv(_square(a, check_finite))


@implements(scipy.linalg.det)
def _det(a: Any, overwrite_a: Any = False, check_finite: Any = True) -> Any:
    return np.asarray(linalg.det(_square(a, check_finite)), np.float64)[()]


def _one_square(a: Any, check_finite: Any, *others: Any) -> Any:
    if np.ndim(a) > 2 or (np.ndim(a) == 2 and static(len(a) != np.shape(a)[1], "the shape")):
        refuse("this function is only supported on one square matrix", "Use np.linalg.solve.")
    return _square(a, check_finite, *others)


@implements(scipy.linalg.lu_factor)
def _lu_factor(a: Any, overwrite_a: Any = False, check_finite: Any = True) -> Any:
    return factors.lu_factors(_one_square(a, check_finite))


@implements(scipy.linalg.lu_solve)
def _lu_solve(
    lu_and_piv: Any, b: Any, trans: Any = 0, overwrite_b: Any = False, check_finite: Any = True
) -> Any:
    lu, order = _one_square(lu_and_piv[0], False, b), factors.row_order(np.asarray(lu_and_piv[1]))
    if len(order) != len(lu):
        raise ValueError("the pivots do not match the factors")
    sides = as_columns(_checked(b, check_finite), lu.dtype, len(lu))
    if _TRANSPOSES[static(trans, "`trans`")]:
        x, half = np.empty_like(sides), factors.triangular_solve(lu, sides, False, True)
        x[order] = factors.triangular_solve(lu, half, True, True, True)
    else:
        half = factors.triangular_solve(lu, sides[order], True, False, True)
        x = factors.triangular_solve(lu, half, False)
    return shaped_like(x, np.asarray(b))


@implements(scipy.linalg.lu)
def _lu(a: Any, permute_l: Any = False, overwrite_a: Any = False, check_finite: Any = True) -> Any:
    packed, pivots = _lu_factor(a, overwrite_a, check_finite)
    lower, upper = triangle(packed, True, True) + identity(packed), triangle(packed, False)
    permutation = identity(packed)[:, factors.row_order(pivots)]
    return (permutation @ lower, upper) if permute_l else (permutation, lower, upper)


@implements(scipy.linalg.solve_banded)
def _solve_banded(
    l_and_u: Any,
    ab: Any,
    b: Any,
    overwrite_ab: Any = False,
    overwrite_b: Any = False,
    check_finite: Any = True,
) -> Any:
    (below, above), bands = l_and_u, _checked(ab, check_finite, b)
    if bands.ndim < 2 or min(below, above) < 0 or below + above + 1 != bands.shape[-2]:
        raise ValueError("invalid values for the number of lower and upper diagonals")
    sides = as_columns(_checked(b, check_finite), bands.dtype, bands.shape[-1])
    x, succeeded = stacked(
        lambda one, side: factors.banded_solve(one, int(below), int(above), side), bands, sides
    )
    require_factorised(np.all(succeeded), "singular matrix")
    return shaped_like(x, np.asarray(b))


@implements(scipy.linalg.solve_sylvester)
def _solve_sylvester(a: Any, b: Any, q: Any) -> Any:
    a, b = _square(a, True, b, q), _square(b, True, a, q)
    q = np.asarray(q, a.dtype)
    if q.ndim < 2 or q.shape[-2] != a.shape[-1] or q.shape[-1] != b.shape[-1]:
        raise ValueError("the shapes of the matrices do not match")
    return _each(factors.sylvester_solve, a, b, q)


@implements(scipy.linalg.solve_continuous_lyapunov)
def _solve_continuous_lyapunov(a: Any, q: Any) -> Any:
    a = _square(a, True)
    return _solve_sylvester(a, flipped(a), _square(q, True))


@implements(scipy.linalg.solve_discrete_lyapunov)
def _solve_discrete_lyapunov(a: Any, q: Any, method: Any = None) -> Any:
    """By the Cayley transform."""
    a = _square(a, True, q)
    inverse = linalg.inv(a + identity(a))
    right = -2 * inverse @ _square(q, True) @ flipped(inverse)
    return _solve_continuous_lyapunov(identity(a) - 2 * inverse, right)


@implements(scipy.linalg.expm)
def _expm(A: Any) -> Any:
    return _each(functions.exponential, _square(A, False))


@implements_complex(scipy.linalg.expm)
def _complex_expm(A: Any) -> Any:
    return through_real_matrix(_expm, A)


@implements(scipy.linalg.eigvals)
def _eigvals(a: Any, *, overwrite_a: Any = False, check_finite: Any = True) -> Any:
    return eigvals(_square(a, check_finite))


@implements(scipy.linalg.sqrtm)
def _sqrtm(A: Any) -> Any:
    root, found = stacked(functions.square_root, _square(A, False))
    require_factorised(np.all(found), "sqrtm: the matrix has no real root with a derivative")
    return root


def _subset_vectors(a: Any, b: Any, lower: bool, first: int, last: int) -> Any:
    return scipy.linalg.eigh(a, b, lower=lower, subset_by_index=(first, last))[1]


@implements(scipy.linalg.logm)
def _logm(A: Any) -> Any:
    """Square roots bring it near the identity, where the series of artanh is short."""
    a, factor = _one_square(A, True), 2.0
    while np.max(np.sum(np.abs(a - identity(a)), axis=0)) > 0.25:
        a, factor = _sqrtm(a), 2 * factor
    z = linalg.solve(a + identity(a), a - identity(a))
    total = np.zeros_like(z)
    for k in range(23, 0, -2):
        total = identity(a) / k + z @ z @ total
    return factor * z @ total


@implements(scipy.linalg.fractional_matrix_power)
def _fractional_matrix_power(A: Any, t: Any) -> Any:
    return _expm(t * _logm(A))


@implements(scipy.linalg.eigh)
def _eigh(
    a: Any,
    b: Any = None,
    *,
    lower: Any = True,
    eigvals_only: Any = False,
    overwrite_a: Any = False,
    overwrite_b: Any = False,
    check_finite: Any = True,
    subset_by_index: Any = None,
) -> Any:
    a, lower = _square(a, check_finite), bool(static(lower, "`lower`"))
    if b is None:
        values, vectors = linalg.eigenpairs(a, lower, as_scipy=True)
    else:
        factor = linalg.cholesky(_symmetric(_square(b, check_finite), lower))
        half = _solve_triangular(factor, _symmetric(a, lower), lower=True, check_finite=False)
        reduced = _solve_triangular(factor, flipped(half), lower=True, check_finite=False)
        values, vectors = linalg.eigenpairs(reduced, lower)
        vectors = _solve_triangular(factor, vectors, "T", True, check_finite=False)
    if subset_by_index is not None:
        first, last = subset_by_index
        if not 0 <= first <= last < a.shape[-1]:
            raise ValueError("Requested eigenvalue indices are not valid")
        values, vectors = values[..., first : last + 1], vectors[..., first : last + 1]
        if not eigvals_only:  # for a subset SciPy changes algorithm, and with it the signs
            fixed = stop_gradient(a), None if b is None else stop_gradient(np.asarray(b))
            theirs = by_python(_subset_vectors, vectors, *fixed, lower, first, last)
            vectors = np.where(np.sum(theirs * vectors, -2, keepdims=True) < 0, -vectors, vectors)
    return values if eigvals_only else (values, vectors)


@implements(scipy.linalg.eigvalsh)
def _eigvalsh(
    a: Any,
    b: Any = None,
    *,
    lower: Any = True,
    overwrite_a: Any = False,
    overwrite_b: Any = False,
    check_finite: Any = True,
    subset_by_index: Any = None,
) -> Any:
    return _eigh(
        a,
        b,
        lower=lower,
        eigvals_only=True,
        check_finite=check_finite,
        subset_by_index=subset_by_index,
    )


@implements(scipy.linalg.svd)
def _svd(
    a: Any,
    full_matrices: Any = True,
    compute_uv: Any = True,
    overwrite_a: Any = False,
    check_finite: Any = True,
) -> Any:
    found = linalg.svd(_checked(a, check_finite), full_matrices, compute_uv)
    return tuple(found) if compute_uv else found


@implements(scipy.linalg.svdvals)
def _svdvals(a: Any, overwrite_a: Any = False, check_finite: Any = True) -> Any:
    return linalg.svdvals(_checked(a, check_finite))


@implements(scipy.linalg.qr)
def _qr(a: Any, overwrite_a: Any = False, *, mode: Any = "full", check_finite: Any = True) -> Any:
    modes = {"economic": "reduced", "full": "complete", "r": "complete"}
    q, r = linalg.qr(_checked(a, check_finite), modes.get(mode, mode))
    return (r,) if mode == "r" else (q, r)


@implements(scipy.linalg.pinv)
def _pinv(
    a: Any,
    *,
    atol: Any = None,
    rtol: Any = None,
    return_rank: Any = False,
    check_finite: Any = True,
) -> Any:
    a = _checked(a, check_finite)
    inverse, rank = linalg.pseudo_inverse(a, rtol, 0 if atol is None else atol)
    return (inverse, rank) if return_rank else inverse


@implements(scipy.linalg.lstsq)
def _lstsq(
    a: Any,
    b: Any,
    cond: Any = None,
    overwrite_a: Any = False,
    overwrite_b: Any = False,
    check_finite: Any = True,
) -> Any:
    a, b = _checked(a, check_finite, b), _checked(b, check_finite)
    x, residuals, rank, values = linalg.lstsq(a, b, epsilon(a) if cond is None else cond)
    return x, np.sum(residuals) if b.ndim == 1 else residuals, rank, values


@implements(scipy.linalg.norm)
def _norm(
    a: Any, ord: Any = None, axis: Any = None, keepdims: Any = False, check_finite: Any = True
) -> Any:
    return norm(_checked(a, check_finite), ord, axis, keepdims)


@compile_time
def _has_stack(t: Trace, blocks: tuple[Any, ...]) -> bool:
    return any(block.ndim > 2 for block in blocks)


@implements(scipy.linalg.block_diag)
def _block_diag(*arrs: Any) -> Any:
    blocks = tuple([np.atleast_2d(block) for block in arrs])
    rows = sum([block.shape[-2] for block in blocks])
    columns = sum([block.shape[-1] for block in blocks])
    if _has_stack(blocks):
        refuse("`block_diag` is not supported on stacks of matrices", "Loop over the stack.")
    result, i, j = np.zeros((rows, columns), np.result_type(*blocks)), 0, 0
    for k in unrolled(len(blocks)):
        height, width = blocks[k].shape
        result[i : i + height, j : j + width] = blocks[k]
        i, j = i + height, j + width
    return result


def _vector(a: Any) -> Any:
    if np.ndim(a) > 1:
        refuse("this function is only supported on vectors", "Pass a one-dimensional array.")
    return np.ravel(a)


@implements(scipy.linalg.toeplitz)
def _toeplitz(c: Any, r: Any = None) -> Any:
    column, row = _vector(c), _vector(c if r is None else r)
    entries = np.concatenate((row[:0:-1], column))
    return tabulate((len(column), len(row)), lambda i, j: entries[len(row) - 1 + i - j])


@implements(scipy.linalg.hankel)
def _hankel(c: Any, r: Any = None) -> Any:
    column = _vector(c)
    row = np.zeros_like(column) if r is None else _vector(r)
    entries = np.concatenate((column, row[1:]))
    return tabulate((len(column), len(row)), lambda i, j: entries[i + j])


@implements(scipy.linalg.circulant)
def _circulant(c: Any) -> Any:
    column = _vector(c)
    return tabulate((len(column), len(column)), lambda i, j: column[i - j])
