"""Derives the constants of the elementary functions.

`python -m tests.support.coefficients` rewrites templates/support/cpu/elementary_tables.py.
Each series interpolates at Chebyshev points, which is within a bit of the best polynomial.
"""

import textwrap

import mpmath as mp
import numpy as np

from s2sad.backends.support import TEMPLATES

TABLES = TEMPLATES / "support" / "cpu" / "elementary_tables.py"
PRECISIONS = (np.float32, np.float64)


def series(function, interval, lengths):
    fits = [mp.chebyfit(function, interval, length)[::-1] for length in lengths]
    return [[dtype(c) for c in fit] for dtype, fit in zip(PRECISIONS, fits, strict=True)]


def parts(value, count, spare_bits=0):
    """Floats that sum to the value. With spare bits, the first times an exponent is exact."""
    result = []
    for dtype in PRECISIONS:
        with mp.workprec(np.finfo(dtype).nmant + 1 - spare_bits):
            terms = [dtype(+value)]
        while len(terms) < count:
            terms.append(dtype(value - mp.fsum(map(float, terms))))
        result.append(terms)
    return result


def of_square(function):
    return lambda z: function(mp.sqrt(z))


def scaled_erfcx(t):
    x = 3 * (1 + t) / (1 - t)
    return (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x) - 1


def stirling_error(x):
    return mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2


def digamma_error(x):
    return mp.log(x) - 1 / (2 * x) - mp.digamma(x)


def tables():
    """By name: what the table stands for, and its numbers in each precision."""
    log_range, angle_range, far_range = [0, 0.02944], [0, 0.79**2], [0, 1 / 64]
    return {
        "LN2_PARTS": ("log(2)", parts(mp.log(2), 2, spare_bits=11)),
        "LOG10_E_PARTS": ("1 / log(10)", parts(1 / mp.log(10), 2)),
        "TWO_THIRDS_PARTS": ("2 / 3", parts(mp.mpf(2) / 3, 2)),
        "HALF_PI_PARTS": ("pi / 2", parts(mp.pi / 2, 3)),
        "EXP_SERIES": (
            "exp(r) = 1 + r + r**2 P(r)",
            series(lambda r: mp.hyp1f1(1, 3, r) / 2, [-0.347, 0.347], (6, 11)),
        ),
        "LOG_SERIES": (
            "2 artanh(s) = 2s + s**3 P(s**2)",
            series(of_square(lambda s: 2 * (mp.atanh(s) - s) / s**3), log_range, (3, 7)),
        ),
        "LOG_TAIL_SERIES": (
            "2 artanh(s) = 2s + 2/3 s**3 + s**5 P(s**2)",
            series(of_square(lambda s: 2 * (mp.atanh(s) - s - s**3 / 3) / s**5), log_range, (3, 8)),
        ),
        "SIN_SERIES": (
            "sin(r) = r + r**3 P(r**2)",
            series(of_square(lambda r: (mp.sin(r) - r) / r**3), angle_range, (4, 6)),
        ),
        "COS_SERIES": (
            "cos(r) = 1 + r**2 P(r**2)",
            series(of_square(lambda r: (mp.cos(r) - 1) / r**2), angle_range, (4, 7)),
        ),
        "ARCTAN_SERIES": (
            "arctan(t) = t + t**3 P(t**2)",
            series(of_square(lambda t: (mp.atan(t) - t) / t**3), [0, 0.25], (6, 13)),
        ),
        "ERF_SERIES": (
            "erf(x) = x + x P(x**2)",
            series(of_square(lambda x: mp.erf(x) / x - 1), [0, 1], (7, 12)),
        ),
        "ERFCX_SERIES": (
            "(1 + 2x) erfcx(x) = 1 + P((x - 3) / (x + 3))",
            series(scaled_erfcx, [-1, 1 - 1e-12], (12, 26)),
        ),
        "GAMMALN_SERIES": (
            "gammaln(2 + u) = u P(u)",
            series(lambda u: mp.loggamma(2 + u) / u, [-0.5, 0.5], (8, 18)),
        ),
        "STIRLING_SERIES": (
            "gammaln(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x**2) / x",
            series(of_square(lambda w: stirling_error(1 / w) / w), far_range, (2, 5)),
        ),
        "DIGAMMA_SERIES": (
            "digamma(x) = log(x) - 1 / (2x) - P(1 / x**2) / x**2",
            series(of_square(lambda w: digamma_error(1 / w) / w**2), far_range, (2, 6)),
        ),
    }


def source():
    lines = [
        '"""Constants for float32 and float64, written by tests/support/coefficients.py."""',
        "",
    ]
    with mp.workdps(50):
        for name, (meaning, rows) in tables().items():
            lines += [f"# {meaning}", f"{name} = ("]
            for row in rows:
                exact = (
                    map(float, row) if name.endswith("PARTS") else row
                )  # Python computes on these
                text = f"({', '.join(map(str, exact))}),"
                lines += textwrap.wrap(text, 100, initial_indent=" " * 4, subsequent_indent=" " * 5)
            lines += [")  # fmt: skip", ""]
    return "\n".join(lines)


if __name__ == "__main__":
    TABLES.write_text(source(), encoding="utf-8")
