"""The matrix exponential."""

import numpy as np

from ..cpu.elementary import exp2, log2
from ..cpu.kernel import task
from ..cpu.memory import empty
from .copying import copy_into
from .linalg import factored_solve, lu_factors, matrix_product

# Higham (2005): the Padé approximant of degree 13, and the norm up to which it is accurate.
PADE = (
    64764752532480000.0, 32382376266240000.0, 7771770303897600.0, 1187353796428800.0,
    129060195264000.0, 10559470521600.0, 670442572800.0, 33522128640.0, 1323241920.0,
    40840800.0, 960960.0, 16380.0, 182.0, 1.0,
)  # fmt: skip
PADE_NORM = 5.371920351148152


@task
def pade_half(powers, first, spare, out):
    """The terms of even degree, or those of odd degree over the matrix, from its even powers."""
    for high in (True, False):
        degree = first + 6 * high
        for i in range(len(out)):
            for j in range(len(out)):
                terms = 0.0 if high else out[i, j] + PADE[first] * (i == j)
                for k in range(3):
                    terms += PADE[degree + 2 * k + 2] * powers[k, i, j]
                (spare if high else out)[i, j] = terms
        if high:
            matrix_product(powers[2], False, spare, False, out)


@task
def matrix_exponential(a, out):
    """By scaling and squaring."""
    n, norm = len(a), 0.0
    for i in range(n):
        row = 0.0
        for j in range(n):
            row += abs(a[i, j])
        norm = max(norm, row)
    squarings = int(log2(norm / PADE_NORM)) + 1 if PADE_NORM < norm < np.inf else 0
    work = empty((7, n, n), a.dtype)
    scaled, even, odd, spare, factor = work[3], work[4], work[5], work[6], exp2(-1.0 * squarings)
    for i in range(n):
        for j in range(n):
            scaled[i, j] = a[i, j] * factor
    matrix_product(scaled, False, scaled, False, work[0])
    matrix_product(work[0], False, work[0], False, work[1])
    matrix_product(work[1], False, work[0], False, work[2])
    pade_half(work, 1, spare, even)
    matrix_product(scaled, False, even, False, odd)
    pade_half(work, 0, spare, even)
    for i in range(n):
        for j in range(n):
            even[i, j], odd[i, j] = even[i, j] - odd[i, j], even[i, j] + odd[i, j]
    pivots = empty((n,), np.int32)
    lu_factors(even, spare, pivots)
    factored_solve(spare, pivots, False, odd, out)
    for _ in range(squarings):
        matrix_product(out, False, out, False, spare)
        copy_into(spare, out)
