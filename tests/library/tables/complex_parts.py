"""The parts of complex values, on real and on complex arguments."""

import numpy as np

from tests.library.rows import real, row

ROWS = [
    row(lambda a: np.real(a) + np.imag(a) + a.real + a.imag + np.angle(a), real("n")),
    row(lambda a: a.conj() * a.conjugate() * np.isrealobj(a) + np.iscomplexobj(a), real("n")),
    row(lambda a, b: np.angle(a + 1j * b, deg=True), real("n"), real("n")),
    row(lambda a: (np.complex128(a[0]) * 1j).imag, real("n"), single=False),
]
