"""Functions of `numpy.linalg` that solve or factorise."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend.registry import implements
from s2sad.library import linalg_factors as factors
from s2sad.library import linalg_tiny as tiny
from s2sad.library.basis import require_factorised, static
from s2sad.library.linalg_basis import every, flipped, square_matrices, stacked
from s2sad.library.linalg_factors import cholesky as _cholesky_of_one
from s2sad.library.linalg_factors import solve as _solve_one
from s2sad.library.linalg_tiny import determinant


@implements(np.linalg.cholesky)
def cholesky(a: Any, /, *, upper: Any = False) -> Any:
    a, upper = square_matrices(a), static(upper, "`upper`")
    factor, succeeded = stacked(_cholesky_of_one, flipped(a) if upper else a)
    require_factorised(every(succeeded), "Matrix is not positive definite")
    return flipped(factor) if upper else factor


@implements(np.linalg.solve)
def solve(a: Any, b: Any) -> Any:
    b = np.asarray(b)
    a = square_matrices(a, b)
    sides = np.asarray(b[:, None] if b.ndim == 1 else b, a.dtype)
    if sides.ndim < 2 or sides.shape[-2] != a.shape[-1]:
        raise ValueError("solve: the core dimensions of the operands do not match")
    x, succeeded = stacked(_solve_one, a, sides)
    require_factorised(every(succeeded), "Singular matrix")
    return x[..., 0] if b.ndim == 1 else x


@implements(np.linalg.inv)
def inv(a: Any) -> Any:
    a = square_matrices(a)
    return solve(a, np.eye(a.shape[-1], dtype=a.dtype))


@implements(np.linalg.det)
def det(a: Any) -> Any:
    return stacked(lambda one: (determinant(one),), square_matrices(a))[0]
