"""Hamiltonian Monte Carlo in which the sampler and the gradient are compiled together."""

import numba
import numpy as np

import s2sad


@s2sad.value_and_grad
def energy(x, precision):
    return 0.5 * x @ precision @ x


@numba.njit
def sample(x, precision, draws, steps, step, rng):
    chain = np.empty((draws, len(x)))
    level, slope = energy(x, precision)
    for draw in range(draws):
        momentum = rng.standard_normal(len(x))
        before = level + 0.5 * np.sum(momentum**2)
        y, new_level, new_slope = x, level, slope
        for _ in range(steps):
            momentum -= 0.5 * step * new_slope
            y = y + step * momentum
            new_level, new_slope = energy(y, precision)
            momentum -= 0.5 * step * new_slope
        if np.log(rng.random()) < before - new_level - 0.5 * np.sum(momentum**2):
            x, level, slope = y, new_level, new_slope
        for k in range(len(x)):
            chain[draw, k] = x[k]
    return chain


def main(draws=20_000):
    precision = np.linalg.inv([[1.0, 0.8], [0.8, 2.0]])
    chain = sample(np.zeros(2), precision, draws, 7, 0.25, np.random.default_rng(0))
    print("covariance of the draws:", np.cov(chain.T).round(2).tolist())
    return chain


if __name__ == "__main__":
    main()
