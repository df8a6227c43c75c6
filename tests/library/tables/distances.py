"""`scipy.spatial.distance`."""

import numpy as np
from scipy.spatial import distance, distance_matrix
from scipy.spatial.distance import cdist, pdist, squareform

from tests.library.rows import positive, real, row

METRICS = ("euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine", "correlation")


def of_pair(u, v, w):
    weighted = distance.euclidean(u, v, w), distance.cosine(u, v, w), distance.cityblock(u, v, w)
    return *weighted, distance.minkowski(u, v, 3, w), distance.sqeuclidean(u, v)


def scaled(u, v, w):
    spread = distance.seuclidean(u, v, w), distance.mahalanobis(u, v, np.diag(w))
    return *spread, distance.chebyshev(u, v), distance.correlation(u, v)


def own_metric(u, v):
    return np.sum(np.sin(u - v))


ROWS = [
    row(lambda a, b: [cdist(a, b, metric) for metric in METRICS], real("n 3"), real("m 3")),
    row(lambda a: (cdist(a, a), distance_matrix(a, a + 1, 3)), real("n m"), single=False),
    row(
        lambda a, b: (cdist(a, b, "seuclidean"), cdist(a, b, "mahalanobis")),
        real("n k"),
        real("m k"),
    ),
    row(cdist, real("n k"), real("m k"), own_metric),
    row(cdist, real("n m"), real("m n"), raises=ValueError),
    row(lambda a: (pdist(a), pdist(a, "minkowski", p=3), pdist(a, own_metric)), real("n m")),
    row(lambda a: (squareform(pdist(a)), squareform(cdist(a, a))), real("n k")),
    row(squareform, real("11"), raises=ValueError),
    row(squareform, real("n n"), raises=ValueError),
    row(scaled, real("n"), real("n"), positive("n"), single=False),
    row(of_pair, real("n"), real("n"), positive("n"), single=False),
]
