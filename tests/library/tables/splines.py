"""`scipy.interpolate`, and other objects that are called."""

import numpy as np
from scipy.interpolate import CubicHermiteSpline, CubicSpline, PchipInterpolator, interp1d

from tests.library.rows import positive, real, row

X, V, W, M = real(""), real("n"), real("m"), real("n m")
TIMES, POINTS = positive("m", then=np.cumsum), real("n", 0, 6)
KNOTS = np.linspace(-1, 1, 12)
TABLE, LOOKUP = PchipInterpolator(KNOTS, KNOTS**3), interp1d(KNOTS, KNOTS**3, "cubic")
PARABOLA = np.poly1d([1.0, -2.0, 0.5])

ROWS = [
    row(lambda t, y, x: CubicSpline(t, y)(x), TIMES, W, POINTS),
    row(lambda y, x: CubicSpline([0, 1, 3], y)(x, 1), real("3 k"), X),
    row(
        lambda y, x: CubicSpline(KNOTS, y, 1, ((2, [x, 1]), "clamped")).derivative()(x),
        real("k 12"),
        X,
    ),
    row(lambda y, d, x: CubicHermiteSpline([-1, 0, 1], y, d, 0, False)(x), *[real("3")] * 2, V),
    row(
        lambda t, y, x: interp1d(-t, y, fill_value="extrapolate")(-x),
        TIMES,
        M,
        POINTS,
        single=False,
    ),
    row(lambda y, x: interp1d(KNOTS, y, bounds_error=False, fill_value=(0, 1))(x), real("12"), V),
    row(lambda x: LOOKUP(x + 9), X, raises=ValueError),
    row(lambda x: (TABLE(x), LOOKUP(x / 2), PARABOLA(x), np.poly1d(x)(0.5)), V),
]
