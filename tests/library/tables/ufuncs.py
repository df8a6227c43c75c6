import numpy as np

from tests.library.rows import flags, integers, positive, real, row


def with_extremes(a):
    a.flat[:4] = np.nan, np.inf, -np.inf, 0.0
    return a


V, M, P, UNIT = real("n"), real("n m"), positive("n"), real("n", -0.9, 0.9)
WILD, COUNTS, SIGNED = real("m", then=with_extremes), integers("n", 1, 6), integers("n", -9, 9)

ROWS = [
    row(lambda x, y: (np.add(x, y), np.subtract(x, y), np.multiply(x, y)), M, real("m")),
    row(lambda x, y: (np.divide(x, y), np.floor_divide(x, y), np.reciprocal(y)), V, P),
    row(lambda x, y: (np.remainder(x, y), np.fmod(x, y), *np.divmod(x, y)), V, P),
    row(lambda x, y: (np.power(x, y), np.float_power(x, y), np.square(y)), P, V),
    row(lambda x: (np.negative(x), np.positive(x), np.conjugate(x), np.sign(x)), V),
    row(lambda x, y: (np.absolute(x), np.fabs(x), np.copysign(x, y)), V, V),
    row(lambda x: (np.sqrt(x), np.cbrt(-x)), P),
    row(lambda x: (np.exp(x), np.exp2(x), np.expm1(x)), V),
    row(lambda x: (np.log(x), np.log2(x), np.log10(x), np.log1p(x)), P),
    row(lambda x, y: (np.logaddexp(x, y), np.logaddexp2(x, y)), V, V),
    row(lambda x: (np.sin(x), np.cos(x), np.tan(x), np.arcsin(x), np.arccos(x)), UNIT),
    row(lambda x, y: (np.arctan(x), np.arctan2(x, y), np.hypot(x, y)), V, V),
    row(lambda x: (np.sinh(x), np.cosh(x), np.tanh(x)), V),
    row(lambda x: (np.arcsinh(x), np.arccosh(x + 2), np.arctanh(x)), UNIT),
    row(lambda x: (np.deg2rad(x), np.radians(x), np.rad2deg(x) / 50, np.degrees(x) / 50), V),
    row(lambda x: (np.floor(x), np.ceil(x), np.trunc(x), np.rint(x), np.fix(x)), V),
    row(lambda x, y: (np.maximum(x, y), np.minimum(x, y)), M, real("n 1")),
    row(lambda x, y: (np.fmax(x, y), np.fmin(y, x)), WILD, real("m")),
    row(lambda x, h: np.heaviside(x.round(), h), M, real("")),
    row(np.modf, WILD),
    row(np.frexp, V),
    row(lambda k: np.frexp(2.0 ** (100 * k) * (1 - 2.0**-53 * (k % 2))), SIGNED),
    row(np.ldexp, V, integers("n", -3, 3)),
    row(lambda k: np.spacing(2.0**k * k) * 2.0**52, SIGNED),
    row(lambda k: (np.nextafter(2.0**k, k) - 2.0**k) * 2.0**52, SIGNED),
    row(lambda x: (np.isnan(x), np.isinf(x), np.isfinite(x), np.signbit(x - 1e-3)), WILD),
    row(lambda x: (np.isposinf(x), np.isneginf(x)), WILD),
    row(lambda x, y: (np.less(x, y), np.less_equal(x, y), np.equal(x, y)), V, V),
    row(lambda x, y: (np.greater(x, y), np.greater_equal(x, y), np.not_equal(x, y)), V, V),
    row(lambda x, b: (np.logical_and(x, b), np.logical_or(x, b)), SIGNED, flags("n")),
    row(lambda x, b: (np.logical_xor(x, b), np.logical_not(x)), V, flags("n")),
    row(lambda i, j: (np.bitwise_and(i, j), np.bitwise_or(i, j), np.invert(i)), SIGNED, COUNTS),
    row(
        lambda i, j: (np.bitwise_xor(i, j), np.left_shift(i, j), np.right_shift(i, j)),
        SIGNED,
        COUNTS,
    ),
    row(lambda i, j: (np.gcd(i, j), np.lcm(i, j), np.bitwise_count(i)), SIGNED, SIGNED),
    row(lambda x: np.add(x, 1, out=np.ones_like(x), where=x > 0), V),
    row(lambda x: (np.subtract.outer(x, x), np.logaddexp.reduce(x), np.maximum.accumulate(x)), V),
    row(np.add, V, real("m"), raises=ValueError),
    row(np.where, flags("n m"), M, real("")),
    row(lambda x: np.where(x > 0, np.sqrt(x), 0), V),
    row(lambda x: (np.round(x, 1), np.around(x), (40 * x).round(-1)), V),
    row(np.round, integers("n", 0, 99), -1),
    row(np.clip, M, real("m", -1, 0), real("", 0, 1)),
    row(lambda x: (np.clip(x, 0, None), np.clip(x, max=1), x.clip(-1, 1), x.clip(min=0)), V),
    row(lambda x: np.clip(x, -1, 1, out=x), V),
    row(np.nan_to_num, WILD, nan=real(""), posinf=3.0, neginf=-3.0),
    row(lambda x: (np.nan_to_num(x) > 1e30, np.nan_to_num(x > 1)), WILD),
    row(lambda x: (np.isclose(x, x + 1e-9), np.isclose(x, 1, atol=1, equal_nan=True)), WILD),
    row(lambda x: (np.allclose(x, x), np.allclose(x, x, equal_nan=True)), WILD),
    row(lambda x: (np.array_equal(x, x), np.array_equal(x, x[1:]), np.array_equal(x, -x)), V),
    row(lambda x: (np.array_equiv(x, [x, x]), np.array_equiv(x, x[1:])), V),
    row(lambda x: (np.sinc(x), np.sinc(x / 70), np.sinc(0 * x)), V),
]
