"""The discrete Fourier transform, in double precision. NumPy's cannot be called without the GIL."""

import math

import numpy as np

from .kernel import task


@task
def fourier_transform(real, imag, n, inner, out_real, out_imag):
    """Along an axis of length `n`, whose elements lie `inner` apart.

    A length with a large prime factor becomes a convolution of a longer one, after Bluestein.
    """
    size, length = n * inner, smooth_length(n)
    roots = roots_of_unity(length)
    work, spare = np.empty(length * inner, np.complex128), np.empty(length * inner, np.complex128)
    chirp, response = chirp_filter(n, roots)
    for block in range(real.size // size if size else 0):
        for i in range(size):
            work[i] = complex(real.flat[block * size + i], imag.flat[block * size + i])
        if length == n:
            work, spare = stockham(work, spare, roots, inner)
        else:
            modulate(work, chirp, inner)
            work, spare = stockham(work, spare, roots, inner)
            modulate(work, response, inner)
            conjugate_in_place(work)
            work, spare = stockham(work, spare, roots, inner)
            conjugate_in_place(work)
            modulate(work, chirp, inner)
        for i in range(size):
            out_real.flat[block * size + i] = work[i].real
            out_imag.flat[block * size + i] = work[i].imag


@task
def smooth_length(n):
    """`n` if its prime factors are small, else a power of two with room for a convolution."""
    rest, factor, length = n, 2, 1
    while rest > 1 and factor < 50:
        if rest % factor:
            factor += 1
        else:
            rest //= factor
    while length < 2 * n:
        length *= 2
    return n if rest == 1 else length


@task
def roots_of_unity(n):
    """Most are products of two others, which is much faster than a sine and a cosine."""
    roots, step = np.empty(n, np.complex128), int(math.sqrt(n))
    for coarse in range(0, n, step):
        for k in range(coarse, min(coarse + step, n)):
            if coarse == 0 or k == coarse:
                angle = -2 * math.pi * (k if 2 * k <= n else k - n) / n
                roots[k] = complex(math.cos(angle), math.sin(angle))
            else:
                roots[k] = roots[coarse] * roots[k - coarse]
    return roots


@task
def chirp_filter(n, roots):
    length = 0 if len(roots) == n else len(roots)
    chirp, response = np.empty(length, np.complex128), np.empty(length, np.complex128)
    for k in range(length):
        lag = min(k, length - k)
        angle = math.pi * (lag * lag % (2 * n)) / n
        turn = complex(math.cos(angle), math.sin(angle))
        chirp[k], response[k] = turn.conjugate() * (k < n), turn * ((lag < n) / length)
    if length:
        response = stockham(response, np.empty(length, np.complex128), roots, np.int64(1))[0]
    return chirp, response


@task
def modulate(x, weights, inner):
    """Scales each row. A zero weight also clears a row that was never written."""
    for k in range(len(weights)):
        for i in range(k * inner, (k + 1) * inner):
            x[i] = x[i] * weights[k] if weights[k] != 0 else 0j


@task
def conjugate_in_place(x):
    for i in range(len(x)):
        x[i] = x[i].conjugate()


@task
def stockham(x, y, roots, inner):
    """Transforms `x`, with `y` as scratch. Returns the two, the one with the result first."""
    n, done, radix = len(roots), 1, 4
    while done < n:
        while n // done % radix:
            radix = 2 if radix == 4 else radix + 1 + radix % 2
        groups, run = n // (done * radix), done * inner
        if radix == 4:
            butterflies_of_four(x, y, roots, done, groups, run)
        else:
            butterflies(x, y, roots, done, groups, run, radix)
        x, y, done = y, x, done * radix
    return x, y


@task
def butterflies_of_four(x, y, roots, done, groups, run):
    gap = groups * run
    for j in range(groups):
        first, second, third = roots[j * done], roots[2 * j * done], roots[3 * j * done]
        for q in range(run):
            i, o = j * run + q, 4 * j * run + q
            a, b, c, d = x[i], x[i + gap], x[i + 2 * gap], x[i + 3 * gap]
            turned = complex(b.imag - d.imag, d.real - b.real)
            y[o] = (a + c) + (b + d)
            y[o + run] = ((a - c) + turned) * first
            y[o + 2 * run] = ((a + c) - (b + d)) * second
            y[o + 3 * run] = ((a - c) - turned) * third


@task
def butterflies(x, y, roots, done, groups, run, radix):
    gap, n = groups * run, len(roots)
    for k in range(radix):
        for j in range(groups):
            twiddle = roots[j * k * done]
            for q in range(run):
                total, turn = x[j * run + q], 0
                for r in range(1, radix):
                    turn += k * groups * done
                    turn -= n if turn >= n else 0
                    total += x[j * run + q + r * gap] * roots[turn]
                y[(radix * j + k) * run + q] = total * twiddle
