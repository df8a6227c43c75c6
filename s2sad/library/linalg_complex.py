"""Linear algebra with complex arguments or results, by way of real matrices."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend.registry import implements, implements_complex
from s2sad.frontend.scalars import operand_of
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Value
from s2sad.library import linalg_factors as factors
from s2sad.library.basis import compile_time, refuse, require_factorised
from s2sad.library.complex_basis import component, joined, pair
from s2sad.library.linalg import result_of
from s2sad.library.linalg_basis import (
    blank,
    epsilon,
    flipped,
    identity,
    largest,
    square_matrices,
    stacked,
    strict_product,
)
from s2sad.library.linalg_spectral import over_differences
from s2sad.library.routines import routine


def through_real_matrix(function: Any, a: Any) -> Any:
    """A function that is a power series with real coefficients, applied to complex matrices."""
    n, result = np.shape(a)[-1], function(_as_real(*_parts(a)))
    return pair(result[..., :n, :n], result[..., n:, :n])


def _parts(a: Any) -> Any:
    return component(np.asarray(a), False), component(np.asarray(a), True)


def _as_real(real: Any, imag: Any) -> Any:
    """The real matrix that acts on stacked parts as the complex one acts on vectors."""
    rows = np.concatenate((real, -imag), -1), np.concatenate((imag, real), -1)
    return np.concatenate(rows, -2)


@implements_complex(np.linalg.solve)
def _solve(a: Any, b: Any) -> Any:
    n, is_vector = np.shape(a)[-1], np.ndim(b) == 1
    x = np.linalg.solve(_as_real(*_parts(a)), np.concatenate(_parts(b), -1 if is_vector else -2))
    return pair(x[..., :n], x[..., n:]) if is_vector else pair(x[..., :n, :], x[..., n:, :])


@implements_complex(np.linalg.inv)
def _inv(a: Any) -> Any:
    return _solve(a, identity(np.asarray(a).real))


@implements_complex(np.linalg.matrix_power)
def _matrix_power(a: Any, n: Any) -> Any:
    return through_real_matrix(lambda real: np.linalg.matrix_power(real, n), a)


@implements_complex(np.linalg.eigvalsh)
def _hermitian_eigenvalues(a: Any, UPLO: Any = "L") -> Any:
    """The real form of the matrix has each of them twice."""
    a = np.asarray(a)
    real, imag = square_matrices(a.real), a.imag
    if UPLO.upper() == "U":
        real, imag = flipped(real), flipped(imag)
    below, skew = np.tril(real, -1), np.tril(imag, -1)
    whole = _as_real(np.tril(real) + flipped(below), skew - flipped(skew))
    return np.linalg.eigvalsh(whole, UPLO)[..., ::2]


def _eigenvalue_rule(inputs: Any, outputs: Any, d_outputs: Any) -> Any:
    (real, imag, rows, _), n = outputs, len(outputs[0])
    if d_outputs[2] is not None:
        refuse("`eigvals` has a first derivative only", "Use eigvalsh if the matrix is symmetric.")
    d_real, d_imag = [np.zeros_like(real) if d is None else d for d in d_outputs[:2]]
    weighted = np.empty_like(rows)
    for i in range(n):
        other = i + 1 if imag[i] > 0 else i - 1 if imag[i] < 0 else i
        along, across = d_real[i] + d_real[other], d_imag[i] - d_imag[other]
        weighted[i] = 0.5 * (along * rows[i] + across * rows[other])
    return (_dual_basis(rows) @ weighted,)


def _dual_basis(rows: Any) -> Any:
    """Nearly parallel vectors are the sign of a defective matrix, where there is no derivative."""
    inverse, regular = factors.solve(rows, identity(rows))
    trusted = regular & (largest(inverse) < epsilon(rows) ** (-1 / 3))
    return np.where(trusted, inverse, np.nan)


def _real_eigenpairs_rule(inputs: Any, outputs: Any, d_outputs: Any) -> Any:
    (values, _, rows, _), (d_values, _, d_rows, _) = outputs, d_outputs
    right = 0 if d_values is None else strict_product(d_values[:, None], rows)
    if d_rows is not None:
        across = d_rows - np.sum(d_rows * rows, axis=1, keepdims=True) * rows
        right = right + over_differences(rows @ across.T, values) @ rows
    return (_dual_basis(rows) @ right,)


_eigenpairs = routine("eigenpairs", _eigenvalue_rule)
_real_eigenpairs = routine("eigenpairs", _real_eigenpairs_rule)


def _spectrum(a: Any, solver: Any) -> Any:
    def of_one(one: Any) -> Any:
        real, imag = blank(len(one), one.dtype), blank(len(one), one.dtype)
        rows, succeeded = blank(one.shape, one.dtype), blank(1, bool)
        solver((one,), (real, imag, rows, succeeded))
        return real, imag, rows.T, succeeded[0]

    real, imag, vectors, succeeded = stacked(of_one, square_matrices(a))
    require_factorised(np.all(succeeded), "Eigenvalues did not converge")
    return real, imag, vectors


@compile_time
def _require_real(t: Trace, holds: Value) -> None:
    reason = "`eig` is only supported where all the eigenvalues are real"
    t.require(operand_of(t, holds), t.refusal(reason, "Use eigvals, or eigh if it is symmetric."))


@implements(np.linalg.eig)
def _eig(a: Any) -> Any:
    values, imag, vectors = _spectrum(a, _real_eigenpairs)
    _require_real(np.all(imag == 0))
    return result_of(np.linalg.eig, values, vectors)


@implements(np.linalg.eigvals)
def eigvals(a: Any) -> Any:
    """Always complex, even where NumPy sees that all are real."""
    real, imag, _ = _spectrum(a, _eigenpairs)
    return joined(real, imag)
