import numpy as np

from tests.library.rows import flags, integers, positive, real, row

X, V, M, T, SQUARE = real(""), real("n"), real("n m"), real("k n m"), real("n n")
PLACES = integers("m", -3, 2)


def changed(a, change):
    change(a)
    return a


def through_flat(a, v):
    kept = a.flat[1:3]
    a.flat[:: a.shape[1] + 1] += 1.5
    a.T.flat[[1, 2, 3]] = v[:2]
    return a, kept, a.flat[5], sum(x * x for x in a.flat), len(a.flat)


@np.vectorize
def ramp(x, slope=2.0):
    return slope * x if x > 0 else x * x


ROWS = [
    row(np.take, M, PLACES, axis=0),
    row(lambda a, i: (a.take(i), a.take(1, 1), a.take(7 * i, mode="wrap")), M, PLACES),
    row(np.take, V, integers("k m", -20, 20), mode="clip"),
    row(np.take, V, 20, raises=IndexError),
    row(np.take_along_axis, M, integers("n k", -3, 3), 1),
    row(np.take_along_axis, M, integers("k 1", 0, 2), axis=0),
    row(
        lambda a, i: changed(a, lambda b: np.put_along_axis(b, i, a[:, :1], 1)),
        M,
        integers("n 1", 0, 3),
    ),
    row(lambda a, i, v: changed(a, lambda b: np.put(b, i, v)), M, PLACES, V),
    row(lambda v, x: changed(v, lambda b: b.put(30, x, mode="clip")), V, X),
    row(lambda a, v: changed(a, lambda b: np.putmask(b, b > 0, v)), M, V),
    row(lambda a, v: changed(a, lambda b: np.place(b, b > 0, v)), M, V),
    row(lambda a, v: changed(a, lambda b: np.copyto(b.T, v, where=v > 0)), M, V),
    row(lambda v: np.copyto(np.zeros(len(v), int), v), V, raises=TypeError),
    row(lambda a, x: changed(a, lambda b: b[1].fill(x)), M, X),
    row(through_flat, M, V),
    row(lambda a: (*np.nonzero(a > 0), a[(a < 0).nonzero()], a[np.where(a > 1)]), M),
    row(lambda a: (np.flatnonzero(a > 0), np.argwhere(a > 0)), M),
    row(lambda a, b: (np.compress(b, a, 0), a.compress(b), np.extract(a > 0, a)), M, flags("n")),
    row(lambda v: (np.trim_zeros(np.r_[0, v, 0]), np.trim_zeros(np.r_[0, v, 0], "b")), V),
    row(
        lambda i, v: (np.choose(i, [v, 1, v**2]), (i + 2).choose([v, -v], mode="wrap")),
        integers("n", 0, 2),
        V,
    ),
    row(lambda i, v: np.choose(i, [v, v]), integers("n", 2, 3), V, raises=ValueError),
    row(lambda v, x: np.select([v > 1, v > 0], [np.log(v), 2], x), V, X),
    row(lambda v: np.piecewise(v, [v < 0, v > 1], [lambda x: x**3, np.log, 0.5]), V),
    row(lambda x: np.piecewise(x, [x < 0, x >= 0], [np.sin, np.cos]), X),
    row(lambda a, i, b: a[np.ix_(b, i)], M, PLACES, flags("n")),
    row(lambda i: np.ravel_multi_index((i, 2 - i), (3, 5)), integers("n", 0, 2)),
    row(lambda a: a[np.unravel_index(np.argmax(a), a.shape)], T),
    row(np.unravel_index, 20, (2, 3), raises=ValueError),
    row(lambda a: (np.diagonal(a), a.diagonal(-1), np.diag(a, 2), np.diagonal(a, 20)), M),
    row(np.diagonal, T, 1, 2, 0),
    row(lambda v: (np.diag(v), np.diag(v, -1), np.diagflat([v[:2], v[1:3]], 1)), V),
    row(lambda a: (np.trace(a[0]), a.trace(1, 1, 2)), T),
    row(lambda a, v: changed(a, lambda b: np.fill_diagonal(b, v)), M, V),
    row(lambda a: changed(a, lambda b: np.fill_diagonal(b, np.inf)), SQUARE),
    row(lambda a: (a[np.diag_indices(len(a))], a[np.diag_indices_from(a)]), SQUARE),
    row(lambda a: (np.tril(a), np.triu(a, 1), np.tril(a[0, 0], -1), np.tri(3, 4, 1)), T),
    row(lambda a: (a[np.tril_indices(len(a))], a[np.triu_indices(len(a), 1)]), SQUARE),
    row(lambda a: (a[np.tril_indices_from(a, 2)], a.T[np.triu_indices_from(a.T, -2)]), M),
    row(lambda a: np.apply_along_axis(lambda v, p: np.sum(v**p), 0, a, 3), M),
    row(lambda a: np.apply_along_axis(np.cumsum, 1, a), T),
    row(lambda a, x: (ramp(a), ramp(a[0], slope=x), ramp(x)), M, X),
    row(lambda v: np.vectorize(lambda x, p: (x * p[0], p[1]), excluded=[1])(v, v), positive("n")),
    row(lambda v: np.vectorize(lambda x: x if x > 0 else 0)(np.append(0.5, v)), V),
    row(lambda v: np.vectorize(max, otypes=[float])(v, 0), V),
]
