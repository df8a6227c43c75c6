import numpy as np
from scipy import integrate, signal

from tests.library.rows import positive, real, row

V, M, GRID, SMALL = real("n"), real("n 4"), positive("n", then=np.cumsum), real("2 3")

ROWS = [
    row(integrate.trapezoid, M, GRID, axis=0),
    row(integrate.cumulative_trapezoid, V, GRID),
    row(integrate.cumulative_trapezoid, M, dx=positive(""), axis=0, initial=0),
    row(integrate.simpson, V, x=GRID),
    row(integrate.simpson, real("m 2"), dx=positive(""), axis=0, single=False),
    row(integrate.simpson, real("k m"), x=positive("m", then=np.cumsum), single=False),
    row(integrate.simpson, real("2")),
    row(integrate.simpson, V, x=real("m"), raises=ValueError),
    *[row(signal.convolve, V, real("m"), mode=mode) for mode in ("full", "same", "valid")],
    row(signal.convolve, real("3 2"), SMALL, "valid", raises=ValueError),
    row(signal.fftconvolve, M, SMALL, mode="same"),
    row(signal.fftconvolve, real("m"), real("n")),
    row(signal.oaconvolve, V, real("2")),
    row(signal.correlate, V, real("4"), mode="same"),
    row(signal.correlate, SMALL, M, mode="valid"),
    row(signal.convolve2d, M, SMALL, mode="same", boundary="symm"),
    row(signal.convolve2d, M, SMALL, fillvalue=0.5),
    row(signal.correlate2d, M, SMALL, mode="same", boundary="wrap"),
    row(signal.correlate2d, SMALL, M, mode="valid"),
    row(lambda phi, x: signal.lfilter([1], [1, -phi], x), real("", 0, 0.9), V),
    row(signal.lfilter, real("3"), real("2", 1.5, 2.5), M, axis=0, zi=real("2 4")),
    row(signal.lfilter, real("m"), 2.0, V),
]
