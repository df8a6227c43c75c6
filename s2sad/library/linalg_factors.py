"""Cholesky and LU factors of one matrix, and solutions from them, with their reverse rules."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.library import linalg_tiny as tiny
from s2sad.library.linalg_basis import (
    blank,
    diagonal,
    halved_lower,
    identity,
    is_short,
    mirrored,
    triangle,
)
from s2sad.library.linalg_tiny import LARGEST_PIVOTED, LARGEST_TRIANGULAR
from s2sad.library.routines import routine


def _triangular_rule(inputs: Any, outputs: Any, d_outputs: Any) -> Any:
    a, lower, transposed, unit, _ = inputs
    x, d_b = outputs[0], triangular_solve(a, d_outputs[0], lower, not transposed, unit)
    d_a = -x @ d_b.T if transposed else -d_b @ x.T
    return triangle(d_a, lower, unit), None, None, None, d_b


_triangular_solve = routine("triangular_solve", _triangular_rule)


def triangular_solve(
    a: Any, b: Any, lower: bool, transposed: bool = False, unit: bool = False
) -> Any:
    if is_short(len(a), LARGEST_TRIANGULAR):
        return tiny.triangular_solve(a.T if transposed else a, b, lower != transposed, unit)
    x = blank(b.shape, b.dtype)
    _triangular_solve((a, lower, transposed, unit, b), (x,))
    return x


def _cholesky_rule(inputs: Any, outputs: Any, d_outputs: Any) -> Any:
    d_a = blank(inputs[0].shape, inputs[0].dtype)
    _cholesky_adjoint((outputs[0], d_outputs[0]), (d_a,))
    return (d_a,)


def _cholesky_adjoint_rule(inputs: Any, outputs: Any, d_outputs: Any) -> Any:
    """With `h` for `halved_lower`, the routine is `h(inv(L.T) @ mirrored(L.T @ d_L) @ inv(L))`."""
    factor, d_factor = inputs
    half = triangular_solve(factor, mirrored(d_outputs[0]), True).T
    inner = halved_lower(triangular_solve(factor, half, True))
    d_own = triangle(d_factor, True) @ inner.T - (outputs[0] + outputs[0].T) @ half
    return triangle(d_own, True), factor @ inner


_cholesky = routine("cholesky_factor", _cholesky_rule)
_cholesky_adjoint = routine("cholesky_adjoint", _cholesky_adjoint_rule)


def cholesky(a: Any) -> Any:
    """The lower factor, from the lower triangle, and whether there is one."""
    if is_short(len(a), LARGEST_TRIANGULAR):
        return tiny.cholesky(a)
    factor, succeeded = blank(a.shape, a.dtype), blank(1, bool)
    _cholesky((a,), (factor, succeeded))
    return factor, succeeded[0]


_pivoted = routine("lu_factors", lambda inputs, outputs, d_outputs: (d_outputs[0],))


def pivoted(a: Any) -> Any:
    """Transposed LU factors and pivots, for `factored_solve`.

    The derivative of these factors is by convention that of the matrix which they stand for. That
    spares each rule the way back through the elimination.
    """
    factors, pivots = blank(a.shape, a.dtype), blank(len(a), np.int32)
    _pivoted((a,), (factors, pivots))
    return factors, pivots


def _factored_rule(inputs: Any, outputs: Any, d_outputs: Any) -> Any:
    factors, pivots, transposed, _ = inputs
    x, d_b = outputs[0], factored_solve(factors, pivots, d_outputs[0], not transposed)
    return -x @ d_b.T if transposed else -d_b @ x.T, None, None, d_b


_factored_solve = routine("factored_solve", _factored_rule)


def factored_solve(factors: Any, pivots: Any, b: Any, transposed: bool = False) -> Any:
    x = blank(b.shape, b.dtype)
    _factored_solve((factors, pivots, transposed, b), (x,))
    return x


def solve(a: Any, b: Any) -> Any:
    """The solution for a matrix `b`, and whether there is one. It is finite either way."""
    if is_short(len(a), LARGEST_PIVOTED):
        return tiny.solve(a, b)
    factors, pivots = pivoted(a)
    succeeded = np.all(diagonal(factors) != 0)
    for i in range(len(a)):
        factors[i, i] = np.where(factors[i, i] == 0, 1, factors[i, i])
    return factored_solve(factors, pivots, b), succeeded


def _logarithm_rule(inputs: Any, outputs: Any, d_outputs: Any) -> Any:
    factors, pivots = inputs
    if d_outputs[1] is None:
        return None, None
    return d_outputs[1][0] * factored_solve(factors, pivots, identity(factors), True), None


_log_determinant = routine("log_determinant", _logarithm_rule)


def signed_logarithm(factors: Any, pivots: Any) -> Any:
    """The sign of the determinant, and the logarithm of its magnitude."""
    sign, logarithm = blank(1, factors.dtype), blank(1, factors.dtype)
    _log_determinant((factors, pivots), (sign, logarithm))
    return np.sign(sign[0]), logarithm[0]


def _elimination_rule(inputs: Any, outputs: Any, d_outputs: Any) -> Any:
    packed, d_packed = outputs[0].T, d_outputs[0].T
    lower, upper = triangle(packed, True, True) + identity(packed), triangle(packed, False)
    inner = triangle(lower.T @ triangle(d_packed, True, True), True, True)
    inner += triangle(triangle(d_packed, False) @ upper.T, False)
    right = triangular_solve(packed, inner.T, False).T
    d_a = np.empty_like(packed)
    d_a[row_order(outputs[1])] = triangular_solve(packed, right, True, True, True)
    return (d_a,)


_lu_factors = routine("lu_factors", _elimination_rule)


def lu_factors(a: Any) -> Any:
    """The factors in one matrix, with derivatives of their own, and the pivots."""
    factors, pivots = blank(a.shape, a.dtype), blank(len(a), np.int32)
    _lu_factors((a,), (factors, pivots))
    return factors.T, pivots


def row_order(pivots: Any) -> Any:
    """The rows of the matrix, in the order in which they are factorised."""
    order = np.arange(len(pivots))
    for i in range(len(pivots)):
        order[i], order[pivots[i]] = order[pivots[i]], order[i]
    return order


def _banded_rule(inputs: Any, outputs: Any, d_outputs: Any) -> Any:
    bands, below, above, _ = inputs
    x, n = outputs[0], bands.shape[1]
    transposed, d_bands = np.zeros_like(bands), np.zeros_like(bands)
    for k in range(len(bands)):
        for j in range(max(above - k, 0), min(n + above - k, n)):
            transposed[len(bands) - 1 - k, j + k - above] = bands[k, j]
    d_b = banded_solve(transposed, above, below, d_outputs[0])[0]
    for k in range(len(bands)):
        for j in range(max(above - k, 0), min(n + above - k, n)):
            d_bands[k, j] = -(d_b[j + k - above] @ x[j])
    return d_bands, None, None, d_b


_banded_solve = routine("banded_solve", _banded_rule)


def banded_solve(bands: Any, below: Any, above: Any, b: Any) -> Any:
    x, succeeded = blank(b.shape, b.dtype), blank(1, bool)
    _banded_solve((bands, below, above, b), (x, succeeded))
    return x, succeeded[0]


def _sylvester_rule(inputs: Any, outputs: Any, d_outputs: Any) -> Any:
    d_c = sylvester_solve(inputs[0].T, inputs[1].T, d_outputs[0])
    return -d_c @ outputs[0].T, -outputs[0].T @ d_c, d_c


_sylvester_solve = routine("sylvester_solve", _sylvester_rule)


def sylvester_solve(a: Any, b: Any, c: Any) -> Any:
    """Solves `a @ x + x @ b = c`. The result is NaN where there is no single solution."""
    x, succeeded = blank(c.shape, c.dtype), blank(1, bool)
    _sylvester_solve((a, b, c), (x, succeeded))
    return x * np.asarray(np.where(succeeded[0], 1, np.nan), c.dtype)
