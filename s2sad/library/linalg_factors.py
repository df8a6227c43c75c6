"""Cholesky and LU factors of one matrix, and solutions from them, with their reverse rules."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.library import linalg_tiny as tiny
from s2sad.library.linalg_basis import (
    blank,
    diagonal,
    every,
    halved_lower,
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
    """The solution for a matrix `b`, and whether there is one."""
    if is_short(len(a), LARGEST_PIVOTED):
        return tiny.solve(a, b)
    factors, pivots = pivoted(a)
    succeeded = every(diagonal(factors) != 0)
    return np.where(succeeded, factored_solve(factors, pivots, b), 0), succeeded
