"""Factorisations of tiny matrices as straight-line scalar code, with LAPACK's pivoting."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.library.basis import operation
from s2sad.library.linalg_basis import unrolled

LARGEST_PIVOTED = 3
LARGEST_TRIANGULAR = 4


def _rows(a: Any) -> Any:
    return [[a[i, j] for j in unrolled(a.shape[1])] for i in unrolled(a.shape[0])]


def cholesky(a: Any) -> Any:
    n, rows, succeeded = len(a), _rows(a), True
    for j in unrolled(n):
        for i in unrolled(j, n):
            for k in unrolled(j):
                rows[i][j] = rows[i][j] - rows[i][k] * rows[j][k]
        failed = rows[j][j] <= 0
        succeeded = succeeded & (not failed)
        rows[j][j] = np.sqrt(np.where(failed, 1, rows[j][j]))
        for i in unrolled(j + 1, n):
            rows[i][j], rows[j][i] = rows[i][j] / rows[j][j], 0
    return np.array(rows, a.dtype), succeeded


def triangular_solve(a: Any, b: Any, lower: bool, unit: bool) -> Any:
    n, x = len(a), [b[i] for i in unrolled(len(a))]
    for i in unrolled(n) if lower else unrolled(n - 1, -1, -1):
        for j in unrolled(i) if lower else unrolled(i + 1, n):
            x[i] = x[i] - a[i, j] * x[j]
        x[i] = x[i] if unit else x[i] / a[i, i]
    return np.array(x)


def _exchange(rows: Any, i: int, j: int, condition: Any) -> None:
    rows[i], rows[j] = np.where(condition, rows[j], rows[i]), np.where(condition, rows[i], rows[j])


def _eliminate(a: Any, b: Any) -> Any:
    """An upper triangular system with the same solution, and the sign of its row exchanges."""
    n = len(a)
    sign: Any = 1
    rows, sides = [a[i] for i in unrolled(n)], [b[i] for i in unrolled(n)]
    for k in unrolled(n - 1):
        for i in unrolled(k + 1, n):
            larger = abs(rows[i][k]) > abs(rows[k][k])
            _exchange(rows, k, i, larger)
            _exchange(sides, k, i, larger)
            sign = np.where(larger, -sign, sign)
        pivot = np.where(rows[k][k] == 0, 1, rows[k][k])
        for i in unrolled(k + 1, n):
            ratio = rows[i][k] / pivot
            rows[i], sides[i] = rows[i] - ratio * rows[k], sides[i] - ratio * sides[k]
    return np.array(rows), np.array(sides), sign


def solve(a: Any, b: Any) -> Any:
    upper, sides, _ = _eliminate(a, b)
    succeeded = True
    for i in unrolled(len(a)):
        succeeded = succeeded & (upper[i, i] != 0)
        upper[i, i] = np.where(upper[i, i] == 0, 1, upper[i, i])
    return triangular_solve(upper, sides, False, False), succeeded


def pivots(a: Any) -> Any:
    """Numbers whose product is the determinant."""
    upper, _, sign = _eliminate(a, a[0])
    rest = [upper[i, i] for i in unrolled(1, len(a))]
    return np.array([np.where(sign < 0, -upper[0, 0], upper[0, 0]), *rest])


def determinant(a: Any) -> Any:
    """Expansion by minors has the right derivatives everywhere, but may cancel from size 3."""
    if len(a) == 1:
        return a[0, 0]
    if len(a) == 2:
        return a[0, 0] * a[1, 1] - a[0, 1] * a[1, 0]
    terms = [a[0, j] * (a[1, j - 2] * a[2, j - 1] - a[1, j - 1] * a[2, j - 2]) for j in unrolled(3)]
    found = pivots(a)
    return operation("graft", found[0] * found[1] * found[2], terms[0] + terms[1] + terms[2])
