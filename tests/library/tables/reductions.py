import numpy as np

from tests.library.rows import flags, integers, positive, real, row


def with_gaps(a):
    a.flat[1::5] = np.nan
    return a


V, M, T, GAPPY = real("n"), real("n m"), real("k n m"), real("n m", then=with_gaps)

ROWS = [
    row(np.sum, T, axis=(0, -1), keepdims=True),
    row(np.sum, M, where=flags("n m"), initial=real("")),
    row(lambda a, i: (a.sum(0), i.sum(), (a > 0).sum(1)), M, integers("n", 0, 5)),
    row(np.sum, M, axis=2, raises=np.exceptions.AxisError),
    row(np.prod, M, axis=1),
    row(lambda a: (a * (np.arange(len(a)) != 1)).prod(), V),
    row(np.nansum, GAPPY, axis=0, where=flags("m")),
    row(np.nanprod, GAPPY, 1, keepdims=True),
    row(np.cumsum, M),
    row(lambda a: (a.cumsum(1), a.cumprod(0), np.cumsum(a > 0)), M),
    row(np.cumprod, V),
    row(np.nancumsum, GAPPY, axis=1),
    row(np.nancumprod, GAPPY, axis=0),
    row(np.cumulative_sum, M, axis=1, include_initial=True),
    row(np.cumulative_prod, V),
    row(np.max, T, axis=(0, 2)),
    row(lambda a: (np.min(a), np.amax(a, 0), np.amin(a, 1), a.max(), a.min(0, keepdims=True)), M),
    row(np.max, M, axis=0, where=flags("n m"), initial=-3.0),
    row(lambda a: np.max(a[a > 5]), V, raises=ValueError),
    row(np.nanmax, GAPPY, axis=0),
    row(np.nanmin, GAPPY),
    row(np.nanmin, GAPPY, axis=0, initial=0.5, where=flags("n m")),
    row(np.argmax, GAPPY, axis=1),
    row(lambda a: (np.argmin(a), a.argmax(0, keepdims=True), (a > 0).argmin(1)), M),
    row(lambda a: a[np.arange(len(a)), a.argmin(axis=-1)], M),
    row(lambda a: (np.nanargmax(a), np.nanargmin(a, axis=1, keepdims=True)), GAPPY),
    row(lambda a: np.nanargmax(a * np.nan), V, raises=ValueError),
    row(lambda a: (np.any(a > 1, 0), np.all(a), (a > 0).any(), (a > -1).all(axis=1)), M),
    row(np.ptp, M, axis=0),
    row(lambda a: (np.count_nonzero(a > 0), np.count_nonzero(a.round(), axis=1)), M),
    row(np.mean, T, axis=(1, 2)),
    row(lambda a, i: (a.mean(0, where=a > -1.9), np.mean(i), a.mean(dtype=float)), M, flags("n")),
    row(np.nanmean, GAPPY, axis=1),
    row(np.var, M, axis=0, ddof=1),
    row(np.std, T, axis=-1, keepdims=True),
    row(lambda a: (a.var(), a.std(1, ddof=1), np.std(a, correction=1, where=a > -1)), M),
    row(np.nanvar, GAPPY, ddof=1, where=flags("n m")),
    row(np.nanstd, GAPPY, axis=1),
    row(np.average, M, axis=0, weights=positive("n"), returned=True),
    row(np.average, M, weights=positive("n m")),
    row(np.average, T, axis=(2, 1), weights=positive("m n"), keepdims=True),
    row(np.average, M, axis=1, returned=True),
    row(lambda a: np.average(a, weights=0 * a), V, raises=ZeroDivisionError),
    row(np.average, M, axis=0, weights=positive("m"), raises=ValueError),
    row(np.cov, M),
    row(np.cov, V),
    row(np.cov, V, real("n"), bias=True),
    row(np.cov, real("m k"), rowvar=False, fweights=integers("m", 1, 3), aweights=positive("m")),
    row(np.corrcoef, real("k m"), real("m")),
    row(np.corrcoef, real("m 3"), rowvar=False),
]
