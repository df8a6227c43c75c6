"""Larger arguments for the objectives of tests/corpus/field.py, in the same containers.

Each entry takes a generator, a size and the corpus's own arguments. `black_scholes` and
`six_axis_pose` have no data to enlarge.
"""

import itertools
import math

import numpy as np


def design(rng, n):
    return np.column_stack([np.ones(n), rng.normal(size=(n, 4))])


def times(rng, n, stop):
    return np.sort(rng.uniform(0.25, stop, n))


def noisy(rng, n, values):
    """`values` repeated to length `n`, each off by a few percent."""
    return np.resize(values, n) * rng.normal(1, 0.03, n)


def lj_cluster(rng, n, x):
    lattice = np.array(list(itertools.product(range(math.ceil(n ** (1 / 3))), repeat=3)))
    return ((1.15 * lattice[:n] + rng.normal(0, 0.05, (n, 3))).ravel(),)


def descent_time(rng, n, y_inner, x, y_end):
    x = np.linspace(0, n / 6, n)
    return x[1:-1] / 2 + rng.uniform(0, 0.1, n - 2), x, n / 12


def local_trend_kalman(rng, n, theta, y):
    y = np.cumsum(rng.normal(0.3, 0.5, n))
    y[4::7] = np.nan
    return theta, y


def snow_soil_runoff(rng, n, par, *series):
    return par, *(noisy(rng, n, values) for values in series)


def waveform_misfit(rng, n, c, wavelet, src, receivers, data, dx, dt):
    wavelet = np.pad(wavelet, (0, n))[:n]
    return rng.uniform(1.5, 2.2, n + 8), wavelet, src, receivers, rng.normal(0, 0.3, (n, 3)), dx, dt


def reprojection(rng, n, params, n_cams, *observations):
    params = np.r_[params[: 7 * n_cams], rng.uniform(-1, 1, 3 * n)]
    cameras, points = np.repeat(np.arange(n_cams), n), np.tile(np.arange(n), n_cams)
    return params, n_cams, cameras, points, rng.normal(size=(n_cams * n, 2))


def chain_force_field(rng, n, xyz, elements):
    k = np.arange(n)
    helix = np.column_stack([np.cos(1.7 * k), np.sin(1.7 * k), 0.8 * k])
    return helix + rng.normal(0, 0.08, (n, 3)), ["C"] * (n - 2) + ["O", "H"]


def mixed_model_reml(rng, n, theta, groups):
    """Larger groups. More of them would each be compiled on their own, as their sizes differ."""

    def group(size):
        Z = np.column_stack([np.ones(size), rng.uniform(0, 2, size)])
        return {
            "Z": Z,
            "X": np.column_stack([Z, rng.normal(size=size)]),
            "y": rng.normal(1, 1.5, size),
        }

    return theta, [group(n + k) for k in range(len(groups))]


def population_pk(rng, n, typical, etas, subjects):
    def events():
        return [e._replace(conc=e.conc and rng.uniform(1, 3)) for e in subjects[0][1]]

    return typical, rng.normal(0, 0.2, (n, 2)), [(rng.uniform(55, 100), events()) for _ in range(n)]


ENLARGED = {
    "logistic_ridge": lambda rng, n, w, X, y: (w, design(rng, n), np.resize(y, n)),
    "yield_curve_sse": lambda rng, n, p, *data: (p, *(noisy(rng, n, d) for d in data)),
    "sinusoid_lnprob": lambda rng, n, p, *data: (p, *(noisy(rng, n, d) for d in data)),
    "lj_cluster": lj_cluster,
    "negbin_regression": lambda rng, n, p, X, y: (p, design(rng, n), rng.poisson(2.5, n)),
    "oral_dose_fit": lambda rng, n, p, t, conc, dose: (
        p,
        noisy(rng, n, t),
        noisy(rng, n, conc),
        dose,
    ),
    "planar_arm": lambda rng, n, q, lengths, target, rest: (
        rng.normal(0, 0.6, n),
        rng.uniform(0.5, 1, n),
        target,
        np.zeros(n),
    ),
    "garch11": lambda rng, n, p, returns: (p, rng.normal(size=n)),
    "descent_time": descent_time,
    "local_trend_kalman": local_trend_kalman,
    "gp_marginal": lambda rng, n, theta, X, y: (theta, rng.normal(size=(n, 3)), rng.normal(size=n)),
    "gaussian_hmm": lambda rng, n, *args: (*args[:3], rng.normal(size=n)),
    "asian_call": lambda rng, n, *args: (*args[:5], rng.normal(size=(n, 12))),
    "seir_poisson": lambda rng, n, p, reported, N: (p, rng.poisson(10, n), N),
    "snow_soil_runoff": snow_soil_runoff,
    "soft_dtw": lambda rng, n, x, y, gamma: (
        rng.normal(size=(n, 2)),
        rng.normal(size=(n - 1, 2)),
        gamma,
    ),
    "waveform_misfit": waveform_misfit,
    "mlp_cross_entropy": lambda rng, n, layers, X, y: (
        layers,
        rng.normal(size=(n, 3)),
        rng.integers(0, 3, n),
    ),
    "bandit_learning": lambda rng, n, p, choices, rewards: (
        p,
        rng.integers(0, 3, n),
        rng.integers(0, 2, n),
    ),
    "censored_regression": lambda rng, n, p: (
        (np.maximum(rng.normal(size=n), 0), design(rng, n)),
        p,
    ),
    "radial_velocity": lambda rng, n, p, t, rv, err: (
        p,
        times(rng, n, 30),
        noisy(rng, n, rv),
        noisy(rng, n, err),
    ),
    "sabr_smile": lambda rng, n, x, F, T, strikes, quotes: (
        x,
        F,
        T,
        noisy(rng, n, strikes).tolist(),
        list(noisy(rng, n, quotes)),
    ),
    "reprojection": reprojection,
    "heston_smile": lambda rng, n, p, S0, r, quotes: (
        p,
        S0,
        r,
        [tuple(noisy(rng, 3, quotes[i % 3]).tolist()) for i in range(n)],
    ),
    "seasonal_smoothing": lambda rng, n, p, series, *rest: (
        p,
        noisy(rng, n, series).tolist(),
        *rest,
    ),
    "chain_force_field": chain_force_field,
    "mixed_model_reml": mixed_model_reml,
    "population_pk": population_pk,
}
