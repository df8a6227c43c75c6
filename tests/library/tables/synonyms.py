"""Second names of functions that other tables test, and the parts of complex numbers."""

import numpy as np
from scipy import fft, special
from scipy.spatial import distance

from tests.library.rows import positive, real, row

V, M, SMALL = real("n"), real("n m"), real("2 4")
ROUND_TRIPS = (
    (fft.fft, fft.ifft),
    (fft.fft2, fft.ifft2),
    (fft.fftn, fft.ifftn),
    (fft.rfft2, fft.irfft2),
    (fft.rfftn, fft.irfftn),
    (fft.ihfft, fft.hfft),
)

ROWS = [
    row(lambda x, y: (np.real(x + 1j * y), np.imag(x * 1j), np.angle(x + 1j * y)), V, V),
    row(lambda x: (np.iscomplexobj(x), np.isrealobj(x), x.conj(), x.conjugate()), V),
    row(lambda x: np.abs(np.complex128(x[0]) + 1j), V),
    row(lambda a, v: (np.matvec(a.T, v), np.vecmat(v, a), np.linalg.matmul(v, a)), M, V),
    row(lambda v: (np.linalg.outer(v, v), np.linalg.cross(v[:3], v[:3] ** 2)), V),
    row(lambda a: (np.linalg.tensordot(a, a), np.linalg.vecdot(a, a)), M),
    row(
        lambda x: (special.cbrt(x), special.exp2(x), special.expm1(x), special.log1p(x)),
        positive("n"),
    ),
    row(lambda a: [np.real(back(1.5 * there(a))) for there, back in ROUND_TRIPS], SMALL),
    row(lambda x: (x * fft.fftfreq(len(x)), fft.rfftfreq(len(x))), V),
    row(lambda u, v: (distance.chebyshev(u, v), distance.correlation(u, v)), V, V),
    row(lambda u, v, w: distance.mahalanobis(u, v, np.diag(w)), V, V, positive("n")),
    row(distance.seuclidean, V, V, positive("n"), single=False),
]
