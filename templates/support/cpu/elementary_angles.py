"""Trigonometric functions and their inverses, within 4 ulp in both precisions."""

import numpy as np

from .arithmetic import copysign, isinf, signbit, sqrt
from .elementary_formulas import either, estrin, fma, rarely, scalar_formula
from .elementary_tables import ARCTAN_SERIES, COS_SERIES, HALF_PI_PARTS, SIN_SERIES


def quarter_turns(x):
    """The lowest bits of k, sin(r) and cos(r), where x = k * pi / 2 + r."""
    shift = 1.5 * 2 ** x.pick(23, 52)  # adding it rounds to an integer, held in the lowest bits
    shifted, r = fma(x, 2 / np.pi, shift), x
    for part in x.pick(*HALF_PI_PARTS):
        r = fma(shifted - shift, -part, r)
    z = r * r
    sine = either(x == 0, x, fma(r * z, estrin(z, SIN_SERIES), r))
    return shifted.reinterpreted(), sine, fma(z, estrin(z, COS_SERIES), 1)


def turned_sine(turns, sine, cosine):
    value = either((turns & 1) == 0, sine, cosine)
    return either((turns & 2) == 0, value, -value)


def is_huge_angle(x):
    """Whether three floats hold too few digits of pi to reduce x."""
    return abs(x) > x.pick(2.0**16, 2.0**40)


def libm_sin(x):
    return x.call("sin", x)


def libm_cos(x):
    return x.call("cos", x)


@scalar_formula
def sin(x):
    return rarely(is_huge_angle(x), libm_sin, x, turned_sine(*quarter_turns(x)))


@scalar_formula
def cos(x):
    turns, sine, cosine = quarter_turns(x)
    return rarely(is_huge_angle(x), libm_cos, x, turned_sine(turns + 1, sine, cosine))


@scalar_formula
def tan(x):
    return sin(x) / cos(x)


def first_quadrant_angle(y, x):
    """For sides that are not negative, not both zero or infinite, and whose sum is finite."""
    is_steep = y > x
    short, long = either(is_steep, x, y), either(is_steep, y, x)
    is_diagonal = 2 * short > long
    t = either(is_diagonal, short - long, short) / either(is_diagonal, short + long, long)
    z = t * t
    angle = fma(t * z, estrin(z, ARCTAN_SERIES), t)
    high, low, _ = x.pick(*HALF_PI_PARTS)
    angle = either(is_diagonal, angle + low / 2 + high / 2, angle)
    return either(is_steep, low - angle + high, angle)


@scalar_formula
def arctan(x):
    return copysign(first_quadrant_angle(abs(x), x.constant(1)), x)


@scalar_formula
def arctan2(y, x):
    a, b = abs(y), abs(x)
    are_large = (a > 1) & (b > 1)
    a, b = (either(isinf(x) & isinf(y), 1, either(are_large, 0.25 * v, v)) for v in (a, b))
    angle = first_quadrant_angle(a, either((a == 0) & (b == 0), 1, b))
    return copysign(either(signbit(x), np.pi - angle, angle), y)


@scalar_formula
def arcsin(x):
    return copysign(first_quadrant_angle(abs(x), sqrt(fma(x, -x, 1))), x)


@scalar_formula
def arccos(x):
    angle = first_quadrant_angle(sqrt(fma(x, -x, 1)), abs(x))
    return either(x < 0, np.pi - angle, angle)
