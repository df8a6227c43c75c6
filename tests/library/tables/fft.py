"""Fourier transforms."""

import numpy as np
import scipy.fft
from numpy import fft

from tests.library.rows import positive, real, row


def parts(*spectra):
    return [part for spectrum in spectra for part in (spectrum.real, spectrum.imag)]


def scipy_lines(x):
    spectrum = scipy.fft.fft(x) * scipy.fft.fftfreq(len(x)) + scipy.fft.ifft(x)
    return *parts(spectrum), scipy.fft.hfft(scipy.fft.ihfft(x) * scipy.fft.rfftfreq(len(x)))


def scipy_planes(x):
    whole = scipy.fft.ifftn(scipy.fft.fft2(x) * x) + scipy.fft.ifft2(scipy.fft.fftn(x) * x)
    return *parts(whole), scipy.fft.irfftn(scipy.fft.rfft2(x)) * scipy.fft.irfft2(
        scipy.fft.rfftn(x)
    )


ROWS = [
    row(scipy_lines, real("n")),
    row(scipy_planes, real("n m")),
    row(lambda x: parts(fft.fft(x), fft.rfft(x), fft.ihfft(x), fft.rfft(x, 16)), real("n")),
    row(lambda x: parts(fft.fft(x, 2, 0, "forward"), fft.ifft(x + 1j, norm="ortho")), real("n m")),
    row(
        lambda x, y: (fft.irfft(x + 1j * y), fft.irfft(x + 1j * y, 5), fft.hfft(x, 30)),
        real("m"),
        real("m"),
    ),
    row(lambda x: parts(fft.fft2(x), fft.ifft2(x), fft.rfft2(x)), real("n m")),
    row(lambda x: parts(fft.fftn(x), fft.ifftn(x, (3, 5), (2, 0)), fft.rfftn(x)), real("k n k")),
    row(lambda x: (fft.irfft2(fft.rfft2(x) * 1j, x.shape), fft.irfftn(x + 1j)), real("m n")),
    row(lambda x: scipy.fft.irfft(scipy.fft.rfft(x, workers=1) ** 2, n=len(x)), real("n")),
    row(lambda x: (fft.fftshift(x), fft.ifftshift(x, 0)), real("n m")),
    row(lambda x, d: (fft.fftfreq(len(x), d), fft.rfftfreq(len(x), d)), real("n"), positive("")),
    row(fft.fft, real("n"), 0, raises=ValueError),
    row(fft.fft, real("n"), axis=1, raises=IndexError),
    row(lambda x: np.abs(fft.rfft(1j * x)), real("n"), raises=TypeError),
]
