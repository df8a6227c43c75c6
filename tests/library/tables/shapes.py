import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tests.library.rows import flags, integers, real, row

X, V, M, T = real(""), real("n"), real("n m"), real("k n m")


def after_writing(view, a):
    """Tells a view from a copy."""
    view(a)[...] *= 2
    return a


def history(v):
    """A list whose length is not a constant when `v` is long."""
    states = [v[:2]]
    for x in v:
        states.append(np.sin(states[-1]) * x)
    return states


ROWS = [
    row(lambda a: (*np.shape(a), np.ndim(a), np.size(a), np.size(a, 1), a.ndim, a.size), M),
    row(lambda a: (np.transpose(a, (1, 2, 0)), a.T, a.transpose(0, 2, 1), a.mT), T),
    row(lambda a: (np.permute_dims(a), np.matrix_transpose(a), a.swapaxes(0, -1)), T),
    row(lambda a: (np.moveaxis(a, (0, 1), (2, 0)), np.swapaxes(a, 0, 1)), T),
    row(lambda a: (np.rollaxis(a, 2), np.rollaxis(a, 0, 3), np.rollaxis(a, 0, -1)), T),
    row(lambda a: (np.flip(a), np.flip(a, -1), np.flipud(a), np.fliplr(a)), M),
    row(lambda a: (np.rot90(a), np.rot90(a, 2), np.rot90(a, -1), np.rot90(a, 5, (1, 0))), M),
    row(lambda a: (np.reshape(a, (-1, 2)), a.reshape(2, -1, order="F"), a.T.reshape(-1)), M),
    row(np.reshape, M, (7, -1), raises=ValueError),
    row(lambda a: (np.ravel(a), a.ravel("F"), a.flatten(), a.flatten("F"), a.T.ravel()), M),
    row(lambda a: after_writing(lambda b: b.copy().ravel(), a), M),
    row(lambda a: after_writing(lambda b: b.ravel(), a + np.zeros(1)), V),
    row(lambda a: after_writing(lambda b: b[::2].ravel(), a), V),
    row(lambda a: after_writing(lambda b: b[:, :1].ravel(), a), M),
    row(lambda a: after_writing(lambda b: np.flip(np.expand_dims(b.T, 1))[0].squeeze(), a), M),
    row(lambda a: after_writing(lambda b: np.split(b, 2, 1)[1], a), M),
    row(lambda a: (np.squeeze(a), a.squeeze(0), np.expand_dims(a, (0, -1))), real("1 n 1")),
    row(np.squeeze, M, 0, raises=ValueError),
    row(lambda x, v: (*np.atleast_1d(x, v), np.atleast_2d(v), *np.atleast_3d(x, v, [v])), X, V),
    row(lambda v: np.broadcast_to(v[:, None], (2, len(v), 3)), V),
    row(np.broadcast_to, V, (2, 5), raises=ValueError),
    row(lambda v: after_writing(lambda b: np.broadcast_to(b, b.shape), v), V, raises=ValueError),
    row(np.broadcast_arrays, real("n 1"), real("m"), X),
    row(lambda a: np.broadcast_shapes(a.shape, (2, 1, 1), 1), M),
    row(sliding_window_view, V, 3),
    row(lambda a: (sliding_window_view(a, (2, 2)), sliding_window_view(a, 2, axis=0)), M),
    row(sliding_window_view, V, 11, raises=ValueError),
    row(lambda a, b: (np.concatenate([a, b], -1), np.concat((a, b), None)), M, real("n k")),
    row(lambda a: (np.concatenate(a), np.concatenate(a, 1), np.hstack(a[0]), np.vstack(a)), T),
    row(lambda a, b: np.concatenate([a, b]), M, real("n k"), raises=ValueError),
    row(lambda v: (np.stack([v, v**2]), np.stack((v, 2 * v), -1), np.stack([v[0], 1], 0)), V),
    row(lambda v, w: np.stack([v, w], 1), V, real("m"), raises=ValueError),
    row(lambda v: (np.stack(history(v), 1), np.concatenate(history(v)), np.dstack(history(v))), V),
    row(lambda v: (np.vstack(history(v)), np.hstack(history(v)), np.column_stack(history(v))), V),
    row(
        lambda x, v, a: (np.hstack([x, v, [1, x]]), np.hstack((a, v[:, None])), np.hstack(v)),
        X,
        V,
        M,
    ),
    row(lambda v, a: (np.vstack([v, a.T]), np.column_stack([v, a]), np.dstack([a, a])), V, M),
    row(lambda v, a: (np.block([[a, v[:, None]], [a[0], 1]]), np.block([v, 2])), V, M),
    row(lambda v, a: (np.append(v, 1), np.append(a, v), np.append(a, a[:1], axis=0)), V, M),
    row(lambda v, a: (np.insert(v, 0, 1), np.insert(v, -1, v), np.insert(a, 1, v, 1)), V, M),
    row(np.insert, V, integers("m", -3, 3), real("m")),
    row(np.insert, V, 12, 0.0, raises=IndexError),
    row(lambda a: (np.delete(a, 1, 0), np.delete(a, -1), np.delete(a, [0, 2], axis=1)), M),
    row(lambda v, b: (np.delete(v, b), np.delete(v, slice(0, None, 2))), V, flags("n")),
    row(lambda a: (*np.split(a, [1, 3], 1), *np.split(a[0], np.cumsum([1, 2]))), M),
    row(np.split, M, 7, raises=ValueError),
    row(np.array_split, M, 3, axis=-1),
    row(lambda a: (*np.hsplit(a, [1]), *np.vsplit(a, 2), *np.dsplit(a, 2)), T),
    row(np.unstack, real("n k"), axis=1),
    row(lambda a: (np.tile(a, 2), np.tile(a[0], (2, 1)), np.tile(a[0, 0], len(a))), M),
    row(np.tile, real("k n"), (2, 3, 2)),
    row(lambda a: (np.repeat(a, 2), a.repeat(2, 0), np.repeat(a[0, 0], len(a))), M),
    row(np.repeat, M, integers("m", 0, 2), axis=1),
    row(np.repeat, V, -1, raises=ValueError),
    row(np.tile, V, 2.0, raises=TypeError),
    row(np.resize, V, (4, 3)),
    row(lambda a: (np.roll(a, 1), np.roll(a, -1, 0), np.roll(a, (2, -13), (0, 1))), M),
    row(np.roll, V, integers("", -20, 20)),
    row(np.pad, M, 1),
    row(lambda a, x: np.pad(a, ((1, 0), (2, 3)), constant_values=(x, 2)), M, X),
    row(lambda a: (np.pad(a, (1, 2), "edge"), np.pad(a, 1, mode="wrap")), M),
    row(lambda v: (np.pad(v, 11, "reflect"), np.pad(v, 11, "symmetric"), np.pad(v, 11, "wrap")), V),
    row(lambda v: (np.pad(v, 1, "mean"), np.pad(v, 1, "maximum"), np.pad(v, 1, "median")), V),
    row(np.pad, M, (2, 3), "linear_ramp", end_values=1.5),
    row(np.pad, V, -1, raises=ValueError),
]
