import numpy as np

from tests.library.rows import integers, positive, real, row
from tests.library.tables.reductions import GAPPY
from tests.library.tables.selection import changed

X, V, M, T = real(""), real("n"), real("n m"), real("k n m")
KNOTS, LABELS = real("m", then=np.sort), integers("m", 0, 4)

ROWS = [
    row(np.sort, real("40")),
    row(lambda a: (np.sort(a), np.sort(a, 0), np.sort(a, axis=None)), GAPPY),
    row(lambda a: changed(a, lambda b: b.sort(axis=1)), T),
    row(np.argsort, integers("k 60", 0, 5), kind="stable"),
    row(lambda a: (a.argsort(0, stable=True), a[0][np.argsort(a[1])[::-1]]), M),
    row(lambda v: (np.partition(v, 7)[7], np.partition(v, -3)[-3:].sum()), real("50")),
    row(lambda a: np.sort(np.argpartition(a, 2, 1)[:, :2] + a.argpartition([0, 1])[:, :1]), M),
    row(lambda v: changed(v, lambda b: b.partition(1))[1], V),
    row(np.partition, V, 20, raises=ValueError),
    row(lambda v, i: np.lexsort((v, i)), real("m"), LABELS),
    row(lambda a: (np.median(a), np.median(a, 0), np.median(a, axis=1, keepdims=True)), M),
    row(lambda a: (np.median(a, 0), np.nanmedian(a, 1), np.nanmedian(a)), GAPPY),
    row(np.median, LABELS),
    row(np.percentile, M, 30, axis=1),
    row(np.percentile, T, [0, 33, 100], axis=(0, 2), keepdims=True),
    row(np.quantile, V, real("k", 0.1, 0.9)),
    row(lambda v: [np.quantile(v, 0.3, method=m) for m in ("lower", "higher", "nearest")], V),
    row(np.quantile, LABELS, 0.3, method="midpoint"),
    row(np.quantile, V, 1.5, raises=ValueError),
    row(lambda a: (np.nanquantile(a, 0.4, 1), np.nanpercentile(a, 75)), GAPPY),
    row(np.searchsorted, KNOTS, GAPPY),
    row(lambda i: (np.sort(i).searchsorted(i, "right"), np.searchsorted(np.sort(i), 2)), LABELS),
    row(lambda v, x: np.searchsorted(v, x, sorter=np.argsort(v)), V, X),
    row(lambda v, b: (np.digitize(v, b), np.digitize(v, b[::-1], right=True)), V, KNOTS),
    row(np.digitize, V, [1, 3, 2], raises=ValueError),
    row(np.bincount, LABELS, real("m"), minlength=7),
    row(np.bincount, LABELS),
    row(np.bincount, integers("n", -2, -1), raises=ValueError),
    row(np.bincount, V, raises=TypeError),
    row(np.histogram, M, 4, weights=positive("n m")),
    row(np.histogram, M, KNOTS, density=True),
    row(lambda v: (np.histogram(v, 3, (-1, 1))[0], np.histogram_bin_edges(v)), V),
    row(np.unique, M),
    row(np.unique, integers("n k", 0, 4), True, True, return_counts=True),
    row(lambda i, j: (np.isin(i, j), np.isin(i, [1, 2], invert=True)), LABELS, integers("n", 2, 9)),
]
