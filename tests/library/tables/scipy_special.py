import numpy as np
from scipy import special

from tests.library.rows import integers, positive, real, row

V, M, P, UNIT = real("n"), real("n m"), positive("n"), real("n", 0.05, 0.95)
WIDE, ORDERS = real("n", 0.5, 40), integers("n", 0, 3)


def rows(names, *inputs, **options):
    return [row(getattr(special, name), *inputs, **options) for name in names.split()]


ROWS = [
    *rows("expit log_expit softplus exp10 exprel cosm1 ndtr log_ndtr", V),
    *rows("erf erfc erfcx erfi dawsn j0 j1 i0 i1 i0e i1e", V),
    *rows("y0 y1 k0 k1 k0e k1e expi exp1 entr factorial loggamma", P),
    *rows("gamma gammaln digamma", P),
    *rows("gamma gammaln digamma gammasgn", real("n", -1.8, -1.2)),
    row(special.rgamma, real("n", -3, 3)),
    *rows("logit ndtri erfinv erfcinv", UNIT),
    *rows("ellipk ellipe", real("n", -3, 0.9)),
    *[row(getattr(special, name), 1.5, P) for name in "jv yv iv kv ive kve".split()],
    row(lambda n, x: (special.yn(n, x + 2), special.kn(n, x + 2), special.jn(n, x)), ORDERS, P),
    row(lambda n, x: special.polygamma(n, x + 1), ORDERS, P),
    row(special.multigammaln, real("n", 2, 4), 3, single=False),
    row(special.multigammaln, real("n", 0, 1), 3, raises=ValueError),
    *rows("xlogy xlog1py rel_entr kl_div beta betaln poch", P, P),
    *rows("betaln", WIDE, WIDE),
    *rows("binom comb perm", real("n", 3, 6), P),
    row(special.comb, P, ORDERS, repetition=True),
    *rows("huber pseudo_huber", P, V),
    *rows("boxcox boxcox1p", P, V),
    *rows("inv_boxcox inv_boxcox1p", UNIT, real("n", -0.5, 2)),
    *rows("gammainc gammaincc chdtr chdtrc", P, real("n", 0.1, 6)),
    *rows("gammainc", WIDE, WIDE),
    *rows("betainc betaincc", P, WIDE, UNIT),
    row(special.stdtr, WIDE, real("n", -4, 4)),
    row(special.logsumexp, M),
    row(special.logsumexp, M, axis=1, keepdims=True),
    row(special.logsumexp, M, axis=0, b=positive("m")),
    row(special.logsumexp, M, axis=-1, b=real("n m"), return_sign=True),
    row(lambda a, b: special.logsumexp([a, b, a + b], axis=0), V, V),
    row(lambda a: special.logsumexp(np.where(a > 1, a, -np.inf), axis=1), M),
    *rows("softmax log_softmax", M),
    *rows("softmax log_softmax", M, axis=1),
]
