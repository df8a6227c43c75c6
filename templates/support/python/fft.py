"""The discrete Fourier transform."""

import numpy as np


def fourier_transform(real, imag, n, inner, out_real, out_imag):
    """Along an axis of length `n`, whose elements lie `inner` apart."""
    if real.size:
        spectrum = np.fft.fft((real + 1j * imag).reshape(-1, n, inner), axis=1).reshape(real.shape)
        out_real[...], out_imag[...] = spectrum.real, spectrum.imag
