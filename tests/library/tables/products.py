"""Products of arrays."""

import numpy as np

from tests.library.rows import integers, real, row


def write_through_a_diagonal(a):
    a = a.copy()
    np.einsum("ii->i", a)[:] *= 3.0
    return a


def into_out(a, b):
    out = np.zeros((len(a), b.shape[1]), a.dtype)
    return np.matmul(a, b, out=out), out


ROWS = [
    row(
        lambda a, b, v: (a @ b, b.T @ a.T, a @ v, v @ b, v @ v), real("n m"), real("m n"), real("m")
    ),
    row(lambda a, b: (a.T @ b, a @ b.T, a[::2, 1:] @ b[:, 1:].T), real("n m"), real("n m")),
    row(lambda a, b, v: (a @ b, a @ v, v @ b), real("k n m"), real("m n"), real("m")),
    row(np.matmul, real("k 1 n n"), real("2 n m")),
    row(np.matmul, real("n m"), integers("m n", -3, 3)),
    row(np.matmul, integers("n m", -3, 3), integers("m n", -3, 3)),
    row(lambda a, b: (a @ b, b @ b.T[:, :0]), real("n 0"), real("0 m")),
    row(into_out, real("n m"), real("m n")),
    row(np.matmul, real("n m"), real("n m"), raises=ValueError),
    row(np.matmul, real("n 1"), real("n m"), raises=ValueError),
    row(np.matmul, real("2 n m"), real("3 m n"), raises=ValueError),
    row(lambda a, b, s: (np.dot(a, b), a.dot(s)), real("k n m"), real("k m n"), real("")),
    row(
        lambda a, v: (np.linalg.matmul(a, v), np.linalg.outer(v, v), np.linalg.cross(a, a[::-1])),
        real("n 3"),
        real("3"),
    ),
    row(lambda a: (np.linalg.vecdot(a, a), np.linalg.tensordot(a, a.T, axes=1)), real("n m")),
    row(lambda a, v: (np.matvec(a, v), np.vecmat(v, a.mT)), real("k n m"), real("m")),
    row(np.inner, real("k n m"), real("n m")),
    row(lambda a, b: (np.outer(a, b), np.vdot(a, a.T)), real("k n"), real("m")),
    row(lambda a, b: (np.vecdot(a, b), np.vecdot(a, a, axis=0)), real("n m"), real("m")),
    row(lambda a, b: np.tensordot(a, b, ([2, 0], [0, 1])), real("k n m"), real("m k n")),
    row(lambda a, b: (np.tensordot(a, b), np.tensordot(b, b[0], 0)), real("k n m"), real("n m")),
    row(np.tensordot, real("n m"), real("m n"), raises=ValueError),
    row(lambda a, b: (np.kron(a, b), np.kron(a[0], b)), real("k n"), real("m k")),
    row(lambda a, b: (np.cross(a, b), np.cross(a.T, b, axisa=0, axisc=0)), real("n 3"), real("3")),
    row(np.cross, real("4"), real("4"), raises=ValueError),
    row(
        lambda a, b: (np.linalg.multi_dot([a, b, a[0]]), np.linalg.multi_dot([a, b, a.T])),
        real("n m"),
        real("m m"),
    ),
    row(np.einsum, "ij,kj->ki", real("n m"), real("n m")),
    row(np.einsum, "bij,bkj->ikb", real("k n m"), real("k n m")),
    row(np.einsum, "iaj,jkc->ki", real("n k m"), real("m n k")),
    row(np.einsum, "i,ij,j", real("n"), real("n m"), real("m"), optimize=True),
    row(np.einsum, "ij,jk,kl,li->", real("n m"), real("m k"), real("k n"), real("n n")),
    row(np.einsum, "...ij,...j", real("k 1 n m"), real("2 m")),
    row(np.einsum, "ij,jk", real("n 1"), real("m n")),
    row(np.einsum, "iij,jk->ik", real("n n m"), real("m n")),
    row(lambda a: (np.einsum("ii", a), np.einsum("ji", a), np.einsum("ij->j", a)), real("n n")),
    row(lambda a, b: np.einsum(a, [0, 1], b, [1, ...], [..., 0]), real("n m"), real("m k")),
    row(write_through_a_diagonal, real("n n")),
    row(np.einsum, "ij,jk", real("n m"), real("n m"), raises=ValueError),
    row(np.einsum, "ii", real("n m"), raises=ValueError),
    row(np.einsum, "ij->k", real("n m"), raises=ValueError),
]
