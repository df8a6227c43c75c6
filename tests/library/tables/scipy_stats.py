import numpy as np
from scipy import stats

from tests.library.rows import integers, positive, real, row

X, LOC, SHAPE, CHANCE = real("n", -1, 3), real("", -0.3, 0.3), positive(""), real("", 0.2, 0.8)
COUNTS, UNIT, SIGNED = integers("n", -1, 6), real("n", 0.05, 0.95), real("n", -0.6, 0.6)
SCALE = real("", 1.5, 2.5)

CONTINUOUS = {
    **dict.fromkeys("norm halfnorm cauchy halfcauchy laplace logistic uniform expon".split(), ()),
    **dict.fromkeys("rayleigh gumbel_r gumbel_l".split(), ()),
    **dict.fromkeys("lognorm t weibull_min gompertz fisk pareto lomax gamma".split(), (SHAPE,)),
    **dict.fromkeys("chi2 invgamma invgauss skewnorm gennorm vonmises".split(), (SHAPE,)),
    **dict.fromkeys("genpareto genextreme".split(), (SIGNED,)),
    **dict.fromkeys("beta f".split(), (SHAPE, SHAPE)),
    "truncnorm": (real("", -1, 0), SHAPE),
}
DISCRETE = {
    "poisson": (SHAPE,),
    "binom": (5, CHANCE),
    "bernoulli": (CHANCE,),
    "nbinom": (SHAPE, CHANCE),
    "geom": (CHANCE,),
    "betabinom": (5, SHAPE, SHAPE),
}


def summaries(distribution, *parameters):
    frozen = distribution(*parameters)
    return frozen.mean(), frozen.var(), frozen.entropy()


def covariance(a):
    return a @ a.T + np.eye(len(a))


def simplex(weights):
    return weights / np.sum(weights, axis=0)


COV, POINTS, V = real("n n", then=covariance), real("m n"), real("n")
PRIOR, COUNTER = stats.gamma(2.0, scale=1.5), stats.binom(n=7, p=0.3)
CLOUD = stats.multivariate_normal([0.5, -1.0], [[2.0, 0.3], [0.3, 1.0]])

ROWS = [
    # test_distributions.py has the other methods.
    *[
        row(getattr(stats, name).logpdf, X, *shapes, LOC, SCALE, single=False)
        for name, shapes in CONTINUOUS.items()
    ],
    *[row(getattr(stats, name).logpmf, COUNTS, *shapes) for name, shapes in DISCRETE.items()],
    row(stats.norm.ppf, UNIT, loc=LOC, scale=SCALE),
    row(lambda m, s: (stats.norm.entropy(m, s), stats.norm(m, s).std()), X, SCALE, single=False),
    *[
        row(summaries, getattr(stats, name), *CONTINUOUS[name], LOC, SCALE, single=False)
        for name in ("norm", "lognorm", "gamma", "beta")
    ],
    row(stats.norm.isf, q=UNIT),
    row(stats.norm.logpdf, real("n m"), loc=real("m"), scale=positive("n 1")),
    row(stats.t.logpdf, x=real(""), df=SHAPE),
    row(stats.poisson.logpmf, k=COUNTS, mu=positive("n"), loc=1),
    row(stats.gamma.logpdf, X, raises=TypeError),
    row(lambda x, m, s: stats.norm(m, scale=s).logpdf(x), X, LOC, SCALE),
    row(lambda k, mu: stats.poisson(mu).logpmf(k), COUNTS, SHAPE),
    row(lambda x: PRIOR.logpdf(x) * PRIOR.mean() + COUNTER.pmf(2), X),
    row(lambda x: x * stats.t(4).ppf(0.9) + stats.t(df=5).std(), X),
    row(stats.multivariate_normal.logpdf, POINTS, V, COV),
    row(stats.multivariate_normal.logpdf, V, cov=COV, allow_singular=True),
    row(stats.multivariate_normal.logpdf, real("k m n"), mean=V, cov=positive("n")),
    row(stats.multivariate_normal.logpdf, V, LOC, SHAPE),
    row(stats.multivariate_normal.logpdf, V, V, real("m m", then=covariance), raises=ValueError),
    row(stats.multivariate_normal.pdf, real("m 2"), real("2"), SHAPE),
    row(stats.multivariate_normal.entropy, V, COV),
    row(lambda x, m, c: stats.multivariate_normal(m, cov=c).logpdf(x), POINTS, V, COV),
    row(lambda x: CLOUD.pdf(x), real("n 2")),
    row(stats.multivariate_t.logpdf, POINTS, V, COV, SHAPE, single=False),
    row(stats.multivariate_t.pdf, real("2"), df=SHAPE, loc=real("2"), single=False),
    row(lambda x, m, df: stats.multivariate_t(m, df=df).logpdf(x), V, V, SHAPE, single=False),
    row(
        lambda w, a: stats.dirichlet.logpdf(simplex(w), a),
        *(positive("n m"), positive("n")),
        single=False,
    ),
    row(stats.dirichlet.pdf, real("2", 0.1, 0.4), positive("3"), single=False),
    row(lambda w, a: stats.dirichlet(a).logpdf(simplex(w)), UNIT, positive("n"), single=False),
    row(stats.dirichlet.logpdf, positive("n"), positive("n"), raises=ValueError),
    row(lambda w: stats.multinomial.logpmf([[1, 2, 0], [1, 1, 2]], 3, simplex(w)), positive("3")),
    row(lambda w: stats.multinomial.pmf([1, 2, 0], n=3, p=simplex(w)), positive("3")),
    row(stats.entropy, positive("n m"), base=2),
    row(stats.entropy, positive("n m"), positive("m"), axis=1),
]
