import numpy as np
from numpy.polynomial import chebyshev, hermite, hermite_e, laguerre, legendre, polynomial

from tests.library.rows import flags, integers, positive, real, row

X, V, W, M = real(""), real("n"), real("m"), real("n m")
UNIT, TIMES = real("n", -1, 1), positive("m", then=np.cumsum)
MODES = ("full", "same", "valid")

ROWS = [
    row(lambda a: (np.diff(a), np.diff(a, 2, 0), np.diff(a > 0), np.diff(a[0, :1], 2)), M),
    row(np.diff, M, prepend=X, append=real("n 1")),
    row(np.diff, X, raises=ValueError),
    row(np.ediff1d, M, to_begin=0),
    row(np.gradient, M),
    row(np.gradient, M, positive(""), axis=0, edge_order=2),
    row(np.gradient, M, 0.5, TIMES),
    row(np.gradient, W, TIMES, edge_order=2),
    row(np.gradient, real("1"), raises=ValueError),
    row(np.trapezoid, M, TIMES),
    row(lambda a, x: (np.trapezoid(a, dx=x, axis=0), np.trapezoid(a, a**2)), M, X),
    row(lambda a: (np.unwrap(3 * a), np.unwrap(a, axis=0, period=1.5)), M),
    row(np.interp, real("n k", 0, 18), TIMES, W),
    row(lambda v, t, f, x: np.interp(9 * v, t, f, left=x, right=2 * x), V, TIMES, W, X),
    row(lambda x, f: (np.interp(x, [-3, 0, 3], f[:3]), np.interp(x, [0], f[:1])), X, W),
    row(lambda f: np.interp(np.arange(len(f)), np.arange(len(f)), f), W),
    row(np.interp, V, W, W, period=1.7),
    row(np.interp, V, TIMES, V, raises=ValueError),
    row(lambda v, w: [np.convolve(v, w, mode) for mode in MODES], real("12"), W),
    row(lambda v, w: [np.convolve(v, w, mode) for mode in MODES], real("k"), W),
    row(lambda v, w: [np.correlate(v, w, mode) for mode in MODES], W, V),
    row(lambda v, w: [np.correlate(v, w, mode) for mode in MODES], real("k"), W),
    row(np.convolve, integers("n", 0, 3), flags("m")),
    row(np.convolve, V, real("0"), raises=ValueError),
    row(np.polyval, W, UNIT),
    row(lambda x, a: (np.polyval([1, x, 3], x), np.polyval(a, x / 2)), X, M),
    row(
        lambda p: (np.polyder(p), np.polyder(p, 2) / 9, np.polyint(p), np.polyint(p, 2, [1, 2])), W
    ),
    row(lambda p, q: (np.polyadd(p, q), np.polysub(p, q)), V, W),
    row(lambda v: (np.vander(v), np.vander(v, 3, increasing=True)), UNIT),
    row(lambda x, c: (polynomial.polyval(x, c), polynomial.polyvander(x, 3)), UNIT, real("m k")),
    row(lambda x, c: (chebyshev.chebval(x, c), chebyshev.chebvander(x, len(c))), UNIT, W),
    row(lambda x, c: (legendre.legval(x, c), legendre.legvander(x, 4)), real("", -1, 1), W),
    row(lambda x, c: (laguerre.lagval(x, c), laguerre.lagvander(x, 2)), UNIT, real("3")),
    row(lambda x, c: (hermite.hermval(x, c), hermite.hermvander(x, 3)), UNIT, real("3")),
    row(lambda x, c: (hermite_e.hermeval(x, c), hermite_e.hermevander(x, 3)), UNIT, real("4")),
]
