"""Statistics of samples, spectra, resampling and line shapes."""

import numpy as np
from scipy import linalg, ndimage, signal, special, stats

from tests.library.rows import positive, real, row

V, M = real("n"), real("n m")
DEFINITE = real("n n", then=lambda a: a @ a.T + np.eye(len(a)))
DOUBLE = {"single": False}

ROWS = [
    row(stats.zscore, M, 1, ddof=1),
    row(stats.sem, M),
    row(stats.gmean, positive("n m")),
    row(stats.skew, M),
    row(stats.kurtosis, V, fisher=False),
    row(lambda x, y: tuple(stats.pearsonr(x, y)), V, V, **DOUBLE),
    row(lambda x, y: tuple(stats.linregress(x, y)), V, V, **DOUBLE),
    row(lambda a: stats.dirichlet_multinomial.logpmf([2, 0, 5], a, 7), positive("3"), **DOUBLE),
    row(lambda b, a: abs(signal.freqz(b, a, 7)[1]), V, positive("2"), **DOUBLE),
    row(signal.detrend, M, 0),
    row(signal.periodogram, M, 3.0, "hann", **DOUBLE),
    row(signal.periodogram, V, scaling="spectrum", **DOUBLE),
    row(ndimage.map_coordinates, M, real("2 m", -1, 4), order=1, cval=0.5),
    row(ndimage.map_coordinates, V, real("1 m", -1, 4), order=1, mode="nearest"),
    row(special.voigt_profile, V, positive(""), positive("n")),
    row(special.voigt_profile, V, positive(""), 0, **DOUBLE),
    row(special.voigt_profile, V, 0, positive(""), **DOUBLE),
    row(linalg.logm, DEFINITE, **DOUBLE),
    row(linalg.fractional_matrix_power, DEFINITE, -0.3, **DOUBLE),
]
