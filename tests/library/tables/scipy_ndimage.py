"""`scipy.ndimage`."""

from scipy import ndimage

from tests.library.rows import real, row

X, V, M, WIDTH = real(""), real("n"), real("n m"), real("", 0.7, 1.2)

ROWS = [
    row(ndimage.convolve, M, real("2 3"), mode="constant", cval=X),
    row(ndimage.correlate, V, real("m"), mode="wrap"),
    row(ndimage.convolve1d, M, real("4"), 0, mode="mirror"),
    row(ndimage.correlate1d, V, [1, 2], mode="nearest"),
    row(ndimage.correlate, M, V, raises=RuntimeError),
    row(ndimage.gaussian_filter1d, V, WIDTH),
    row(ndimage.gaussian_filter, M, (0, 0.8)),
    row(ndimage.uniform_filter1d, V, 4),
    row(ndimage.uniform_filter, V),
    row(ndimage.laplace, V),
    row(ndimage.sobel, M, 0, mode="constant"),
]
