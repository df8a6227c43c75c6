"""Exponentials, logarithms, powers and hyperbolic functions, within 4 ulp in both precisions."""

import numpy as np
from llvmlite import ir as llvm_ir

from .arithmetic import copysign, floor, isfinite, isinf, signbit, sqrt
from .elementary_formulas import either, estrin, fma, scalar_formula
from .elementary_tables import (
    EXP_SERIES,
    LN2_PARTS,
    LOG10_E_PARTS,
    LOG_SERIES,
    LOG_TAIL_SERIES,
    TWO_THIRDS_PARTS,
)


def clamped(x, limit):
    """Within ±limit. NaN stays NaN."""
    x = either(x > limit, limit, x)
    return either(x < -limit, -limit, x)


def nearest_power(x, factor):
    """The integer k nearest to x * factor, and two floats whose product is 2**k."""
    digits, bias = x.pick((23, 127), (52, 1023))
    shift = 1.5 * 2**digits + 2 * bias  # adding it leaves k + 2 * bias in the lowest bits
    shifted = fma(x, factor, shift)
    bits = shifted.reinterpreted()
    first, second = (bits >> 1) << digits, (bits - (bits >> 1)) << digits
    return shifted - shift, first.reinterpreted(), second.reinterpreted()


def exp_parts(x):
    """p, a and b such that exp(x) = (1 + p) * a * b. Two factors reach the subnormals."""
    x = clamped(x, x.pick(150, 1100))
    k, a, b = nearest_power(x, 1 / np.log(2))
    high, low = x.pick(*LN2_PARTS)
    r = fma(k, -low, fma(k, -high, x))
    return fma(r * r, estrin(r, EXP_SERIES), r), a, b


@scalar_formula
def exp(x):
    p, a, b = exp_parts(x)
    return fma(p, a, a) * b


@scalar_formula
def exp2(x):
    x = clamped(x, x.pick(200, 1500))
    k, a, b = nearest_power(x, 1)
    r = (x - k) * np.log(2)
    return fma(fma(r * r, estrin(r, EXP_SERIES), r), a, a) * b


@scalar_formula
def expm1(x):
    p, a, b = exp_parts(x)
    inverse_b = (x.pick(254 << 23, 2046 << 52) - b.reinterpreted()).reinterpreted()
    return copysign(fma(p, a, a - inverse_b) * b, x)


@scalar_formula
def expit(x):
    small = exp(-abs(x))
    return either(x < 0, small, 1) / (1 + small)


@scalar_formula
def tanh(x):
    excess = expm1(2 * either(abs(x) > 20, 20, abs(x)))
    return copysign(excess / (excess + 2), x)


def half_exp(x):
    p, a, b = exp_parts(x)
    return fma(p, a, a) * (0.5 * b)


@scalar_formula
def sinh(x):
    excess = expm1(abs(x))
    return copysign(
        either(abs(x) > 20, half_exp(abs(x)), 0.5 * (excess + excess / (excess + 1))), x
    )


@scalar_formula
def cosh(x):
    half = half_exp(abs(x))
    return half + 0.25 / half


def split_normal(x):
    """k and m such that x = 2**k * m, with m between sqrt(1/2) and sqrt(2)."""
    digits, root_half = x.pick((23, 0x3F3504F3), (52, 0x3FE6A09E667F3BCD))
    bits = x.reinterpreted()
    k = bits.apply("ashr", bits - root_half, digits)
    narrow = k.builder.trunc(
        k.value, llvm_ir.IntType(32)
    )  # more processors convert these in vectors
    return k.emit("sitofp", narrow, x.type), (bits - (k << digits)).reinterpreted()


def split_positive(x):
    is_subnormal = x < x.pick(2.0**-126, 2.0**-1022)
    k, m = split_normal(either(is_subnormal, x * 2.0**54, x))
    return either(is_subnormal, k - 54, k), m


def log_near_one(f):
    """log(1 + f), from the series of 2 artanh(s)."""
    s = f / (2 + f)
    z = s * s
    return fma(s, fma(z, estrin(z, LOG_SERIES), -f), f)


def log_limits(x, usual):
    """`usual` where x is positive and finite, and elsewhere what every logarithm gives."""
    limit = either(x == 0, -np.inf, either(x < 0, np.nan, x))
    return either((x > 0) & (x < np.inf), usual, limit)


@scalar_formula
def log(x):
    k, m = split_positive(x)
    return log_limits(x, fma(k, np.log(2), log_near_one(m - 1)))


@scalar_formula
def log2(x):
    k, m = split_positive(x)
    return log_limits(x, fma(log_near_one(m - 1), 1 / np.log(2), k))


@scalar_formula
def log1p(x):
    u = 1 + x
    k, m = split_normal(u)
    # What the rounding of 1 + x lost is put back, times m / u, which is a power of two.
    ratio = (m.reinterpreted() - u.reinterpreted() + x.pick(128 << 23, 1024 << 52)).reinterpreted()
    f = fma(x - (u - 1), 0.5 * ratio, m - 1)
    return log_limits(u, copysign(fma(k, np.log(2), log_near_one(f)), x))


@scalar_formula
def logaddexp(x, y):
    small = exp(either(x == y, 0, -abs(x - y)))
    is_over = small > np.sqrt(2) - 1
    rest = log_near_one(either(is_over, fma(small, 0.5, -0.5), small))
    return either(x > y, x, y) + either(is_over, rest + np.log(2), rest)


def exact_product(a, b):
    """The rounded product, and what the rounding lost."""
    product = a * b
    return product, fma(a, b, -product)


def exact_sum(larger, smaller):
    """The rounded sum, and what the rounding lost."""
    total = larger + smaller
    return total, larger - total + smaller


def long_log(x):
    """The logarithm of a positive, finite x as a sum of two floats, with ten more bits than one."""
    k, m = split_positive(x)
    f, inverse = m - 1, 1 / (m + 1)
    s = f * inverse
    s_low = fma(s, -f, fma(s, -2, f)) * inverse
    z, z_low = exact_product(s, s)
    cube, cube_low = exact_product(z, s)
    two_thirds, two_thirds_low = x.pick(*TWO_THIRDS_PARTS)
    term, term_low = exact_product(cube, two_thirds)
    low = fma(fma(z_low, s, cube_low), two_thirds, fma(s_low, fma(z, 2, 2), term_low))
    low = fma(cube, fma(z, estrin(z, LOG_TAIL_SERIES), two_thirds_low), low)
    ln2, ln2_low = x.pick(*LN2_PARTS)
    high, first_loss = exact_sum(k * ln2, 2 * s)
    high, second_loss = exact_sum(high, term)
    return exact_sum(high, fma(k, ln2_low, first_loss + second_loss) + low)


@scalar_formula
def log10(x):
    """Exact at powers of ten."""
    high, low = long_log(x)
    factor, factor_low = x.pick(*LOG10_E_PARTS)
    return log_limits(x, fma(high, factor, fma(high, factor_low, low * factor)))


def long_exp(x, x_low):
    """exp(x + x_low), for an x_low that only makes up for the rounding of x."""
    limit = x.pick(150, 1100)
    x, x_low = clamped(x, limit), either(abs(x) < limit, x_low, 0)
    k, a, b = nearest_power(x, 1 / np.log(2))
    ln2, ln2_low = x.pick(*LN2_PARTS)
    high, low = fma(k, -ln2, x), fma(k, -ln2_low, x_low)
    r = high + low
    return fma(high + fma(r * r, estrin(r, EXP_SERIES), low), a, a) * b


@scalar_formula
def power(x, y):
    high, low = long_log(abs(x))
    product, loss = exact_product(y, log_limits(abs(x), high))
    size = long_exp(product, fma(y, low, loss))
    is_whole = floor(y) == y
    is_odd = is_whole & ~(floor(0.5 * y) == 0.5 * y)
    result = either(~is_whole & (x < 0) & isfinite(x), np.nan, size)
    result = either(is_odd & signbit(x), -result, result)
    return either((y == 0) | (x == 1) | ((x == -1) & isinf(y)), 1, result)


@scalar_formula
def cbrt(x):
    root = exp(log(abs(x)) * (1 / 3))
    root = root + fma(root, -root, abs(x) / root) / (3 * root)  # a step of Newton's method
    return either((x == 0) | isinf(x), x, copysign(root, x))


@scalar_formula
def hypot(x, y):
    size, far = abs(x) + abs(y), x.pick(2.0**90, 2.0**600)
    is_huge, is_tiny = size > far**0.5, size < far**-0.5
    a, b = (either(is_huge, v * (1 / far), either(is_tiny, v * far, v)) for v in (x, y))
    root = sqrt(fma(a, a, b * b))
    root = either(is_huge, root * far, either(is_tiny, root * (1 / far), root))
    return either(isinf(x) | isinf(y), np.inf, root)


def log1p_or_doubled(x, excess):
    """log(1 + excess), where `excess` tends to 2 * x and may have overflowed."""
    is_huge = x > 2.0**60
    result = log1p(either(is_huge, x, excess))
    return either(is_huge, result + np.log(2), result)


@scalar_formula
def arcsinh(x):
    a = abs(x)
    return copysign(log1p_or_doubled(a, fma(a, a / (1 + sqrt(fma(a, a, 1))), a)), x)


@scalar_formula
def arccosh(x):
    t = either(x < 1, np.nan, x - 1)
    return log1p_or_doubled(x, t + sqrt(fma(t, t, 2 * t)))


@scalar_formula
def arctanh(x):
    return copysign(0.5 * log1p(2 * abs(x) / (1 - abs(x))), x)
