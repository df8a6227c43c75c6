"""Matrix routines. Each writes its results into its last arguments.

Fortran sees the transpose of each matrix, so sides and triangles are exchanged in its calls.
"""

import numpy as np

from ..cpu.kernel import task
from ..cpu.linalg_binding import fortran

# A letter is passed as an integer, whose first byte Fortran reads.
FLAG_A, FLAG_L, FLAG_N, FLAG_R, FLAG_S, FLAG_T, FLAG_U, FLAG_V = b"ALNRSTUV"

blas_gemm = fortran("blas", "gemm")
blas_symm = fortran("blas", "symm")
blas_trsm = fortran("blas", "trsm")
blas_trsv = fortran("blas", "trsv")
lapack_gbsv = fortran("lapack", "gbsv")
lapack_gees = fortran("lapack", "gees")
lapack_geev = fortran("lapack", "geev")
lapack_geqrf = fortran("lapack", "geqrf")
lapack_gesdd = fortran("lapack", "gesdd")
lapack_getrf = fortran("lapack", "getrf")
lapack_lacpy = fortran("lapack", "lacpy")
lapack_laset = fortran("lapack", "laset")
lapack_orgqr = fortran("lapack", "orgqr")
lapack_potrf = fortran("lapack", "potrf")
lapack_syevd = fortran("lapack", "syevd")
lapack_syevr = fortran("lapack", "syevr")
lapack_trsyl = fortran("lapack", "trsyl")


@task
def matrix_product(a, flip_a, b, flip_b, out):
    rows, columns = out.shape
    inner = a.shape[0] if flip_a else a.shape[1]
    first, second = FLAG_T if flip_b else FLAG_N, FLAG_T if flip_a else FLAG_N
    blas_gemm(first, second, columns, rows, inner, 1.0, b, a, 0.0, out)


@task
def copy_transposed(a, out):
    for i in range(a.shape[1]):
        for j in range(a.shape[0]):
            out[i, j] = a[j, i]


@task
def copy_lower(a, out):
    for i in range(len(a)):
        for j in range(len(a)):
            out[i, j] = a[i, j] if j <= i else 0


@task
def with_derivative(value, source, out):
    """A copy of `value`. Only the derivative rule looks at `source`."""
    lapack_lacpy(FLAG_A, out.shape[1], out.shape[0], value, out)


@task
def cholesky_factor(a, out, succeeded):
    """Reads the lower triangle. On failure the factor is the identity."""
    n = len(a)
    copy_lower(a, out)
    succeeded[0] = lapack_potrf(FLAG_U, n, out) == 0
    if not succeeded[0]:
        lapack_laset(FLAG_A, n, n, 0.0, 1.0, out)


@task
def cholesky_adjoint(factor, d_factor, out):
    """Runs the blocked factorisation backwards, in twice its number of operations.

    The finished corner of `out` is a symmetric matrix, whose diagonal is twice the adjoint's.
    """
    n = stop = len(factor)
    copy_lower(d_factor, out)
    while stop > 0:
        start = max(stop - 64, 0)
        width, below = stop - start, n - stop
        if below:
            block, d_block = (factor, start, start), (out, start, start)
            panel, d_panel = (factor, stop, start), (out, stop, start)
            blas_symm(FLAG_R, FLAG_U, width, below, -1.0, (out, stop, stop), panel, 1.0, d_panel)
            blas_trsm(FLAG_L, FLAG_U, FLAG_N, FLAG_N, width, below, 1.0, block, d_panel)
            blas_gemm(FLAG_N, FLAG_T, width, width, below, -1.0, panel, d_panel, 1.0, d_block)
        for k in range(stop - 1, start - 1, -1):
            for i in range(k + 1, stop):
                along = out[i, k] - out[i, i] * factor[i, k]
                for j in range(k + 1, i):
                    along -= out[i, j] * factor[j, k]
                    out[j, k] -= out[i, j] * factor[i, k]
                out[i, k] = along
            scale, along = 1 / factor[k, k], out[k, k]
            for i in range(k + 1, stop):
                out[i, k] *= scale
                out[k, i] = 0
                along -= out[i, k] * factor[i, k]
            out[k, k] = along * scale
        stop = start
    for k in range(n):
        out[k, k] /= 2


@task
def substitute(a, lower, transposed, unit, x):
    """Solves a triangular system in place."""
    n, columns = x.shape
    triangle, diagonal = FLAG_U if lower else FLAG_L, FLAG_U if unit else FLAG_N
    if columns == 1:
        blas_trsv(triangle, FLAG_N if transposed else FLAG_T, diagonal, n, a, x)
    else:
        flip = FLAG_T if transposed else FLAG_N
        blas_trsm(FLAG_R, triangle, flip, diagonal, columns, n, 1.0, a, x)


@task
def triangular_solve(a, lower, transposed, unit, b, out):
    lapack_lacpy(FLAG_A, b.shape[1], b.shape[0], b, out)
    substitute(a, lower, transposed, unit, out)


@task
def lu_factors(a, factors, pivots):
    """The factors come transposed. Row `i` is exchanged with row `pivots[i]`."""
    copy_transposed(a, factors)
    lapack_getrf(a.shape[0], a.shape[1], factors, pivots)
    for i in range(len(pivots)):
        pivots[i] -= 1


@task
def exchange_rows(pivots, backward, x):
    for step in range(len(pivots)):
        i = len(pivots) - 1 - step if backward else step
        for j in range(x.shape[1]):
            x[i, j], x[pivots[i], j] = x[pivots[i], j], x[i, j]


@task
def factored_solve(factors, pivots, transposed, b, out):
    lapack_lacpy(FLAG_A, b.shape[1], b.shape[0], b, out)
    if not transposed:
        exchange_rows(pivots, transposed, out)
    for upper in (transposed, not transposed):
        substitute(factors, upper, not transposed, not upper, out)
    if transposed:
        exchange_rows(pivots, transposed, out)


@task
def banded_solve(bands, below, above, b, out, succeeded):
    n, columns = b.shape
    work, x = np.zeros((n, 2 * below + above + 1), b.dtype), np.empty((columns, n), b.dtype)
    for k in range(below + above + 1):
        for i in range(n):
            work[i, below + k] = bands[k, i]
    copy_transposed(b, x)
    succeeded[0] = lapack_gbsv(n, below, above, columns, work, np.empty(n, np.int32), x) == 0
    copy_transposed(x, out)


@task
def symmetric_eigenpairs(a, lower, values, rows, succeeded):
    """Reads one triangle. The eigenvectors are the rows of `rows`."""
    n = len(a)
    copy_transposed(a, rows)
    size, count = 2 * n * n + 70 * n + 1, 5 * n + 3
    work, integers = np.empty(size, a.dtype), np.empty(count, np.int32)
    triangle = FLAG_L if lower else FLAG_U
    succeeded[0] = lapack_syevd(FLAG_V, triangle, n, rows, values, work, size, integers, count) == 0


@task
def symmetric_eigenpairs_by_twisting(a, lower, values, rows, succeeded):
    """SciPy's choice of algorithm, which gives the vectors other signs than NumPy's."""
    n = len(a)
    copied, size, count = np.empty((n, n), a.dtype), 70 * n + 1, 10 * n + 1
    copy_transposed(a, copied)
    work, integers = np.empty(size, a.dtype), np.empty(count, np.int32)
    triangle, supports = FLAG_L if lower else FLAG_U, np.empty(2 * n + 2, np.int32)
    info = lapack_syevr(
        FLAG_V, FLAG_A, triangle, n, copied, 0.0, 0.0, 0, 0, 0.0, 0,
        values, rows, supports, work, size, integers, count,
    )  # fmt: skip
    succeeded[0] = info == 0


@task
def singular_triplets(a, left, values, right, succeeded):
    """Both sets of vectors come transposed. They are complete if `left` and `right` are square."""
    m, n = a.shape
    k, copied = min(m, n), np.empty((n, m), a.dtype)
    copy_transposed(a, copied)
    if k == 0:
        lapack_laset(FLAG_A, m, len(left), 0.0, 1.0, left)
        lapack_laset(FLAG_A, right.shape[1], n, 0.0, 1.0, right)
    job = FLAG_A if len(left) == m and right.shape[1] == n else FLAG_S
    size = 5 * k * k + 200 * k + 64 * max(len(left), right.shape[1]) + max(m, n) + 1
    work, integers = np.empty(size, a.dtype), np.empty(8 * k, np.int32)
    finite = copy_finite(copied, copied)
    info = lapack_gesdd(job, m, n, copied, values, left, right, work, size, integers)
    succeeded[0] = finite and info == 0


@task
def qr_factors(a, q, r):
    """`q` comes transposed."""
    m, n = a.shape
    k, copied, size = min(m, n), np.empty((n, m), a.dtype), 64 * n + 1
    scales, work = np.empty(k, a.dtype), np.empty(size, a.dtype)
    copy_transposed(a, copied)
    lapack_geqrf(m, n, copied, scales, work, size)
    for i in range(k):
        for j in range(n):
            r[i, j] = copied[j, i] if j >= i else 0
    lapack_lacpy(FLAG_A, m, k, copied, q)
    lapack_orgqr(m, k, k, q, scales, work, size)


@task
def log_determinant(factors, pivots, direction, logarithm):
    direction[0], logarithm[0] = 1, 0
    for i in range(len(pivots)):
        direction[0] *= np.sign(factors[i, i]) if pivots[i] == i else -np.sign(factors[i, i])
        logarithm[0] += np.log(abs(factors[i, i]))


@task
def sylvester_solve(a, b, c, out, succeeded):
    """Solves `a @ x + x @ b = c`, which Fortran sees as `b @ x + x @ a = c`."""
    m, n = c.shape
    (form_a, basis_a, found_a), (form_b, basis_b, found_b) = schur_form(a), schur_form(b)
    half, scale = np.empty((m, n), c.dtype), np.ones(1, c.dtype)
    blas_gemm(FLAG_T, FLAG_N, n, m, n, 1.0, basis_b, c, 0.0, half)
    blas_gemm(FLAG_N, FLAG_N, n, m, m, 1.0, half, basis_a, 0.0, out)
    info = lapack_trsyl(FLAG_N, FLAG_N, 1, n, m, form_b, form_a, out, scale)
    blas_gemm(FLAG_N, FLAG_N, n, m, n, 1 / scale[0], basis_b, out, 0.0, half)
    blas_gemm(FLAG_N, FLAG_T, n, m, m, 1.0, half, basis_a, 0.0, out)
    succeeded[0] = found_a and found_b and info == 0


@task
def schur_form(a):
    n = len(a)
    form, basis = np.empty((n, n), a.dtype), np.empty((n, n), a.dtype)
    real, imaginary, size = np.empty(n, a.dtype), np.empty(n, a.dtype), 64 * n + 1
    finite = copy_finite(a, form)
    work = np.empty(size, a.dtype)
    info = lapack_gees(FLAG_V, FLAG_N, 0, n, form, 0, real, imaginary, basis, work, size, 0)
    return form, basis, finite and info == 0


@task
def copy_finite(a, out):
    """Copies `a`, or zeros if it is not finite, because LAPACK might then never return."""
    finite = True
    for i in range(a.shape[0]):
        for j in range(a.shape[1]):
            finite &= np.isfinite(a[i, j])
            out[i, j] = a[i, j]
    if not finite:
        lapack_laset(FLAG_A, a.shape[1], a.shape[0], 0.0, 0.0, out)
    return finite


@task
def eigenpairs(a, real, imag, rows, succeeded):
    """A conjugate pair has the real and the imaginary part of its first vector as its two rows."""
    n = len(a)
    copied, size = np.empty((n, n), a.dtype), 130 * n + 1
    copy_transposed(a, copied)
    finite, work = copy_finite(copied, copied), np.empty(size, a.dtype)
    info = lapack_geev(FLAG_N, FLAG_V, n, copied, real, imag, rows, rows, work, size)
    succeeded[0] = finite and info == 0
