"""A recurrence that writes in place: the negative log-likelihood of GARCH(1, 1)."""

import numpy as np


def garch(params, returns):
    omega, alpha, beta = params
    variance = np.empty(len(returns))
    variance[0] = np.var(returns)
    for t in range(1, len(returns)):
        variance[t] = omega + alpha * returns[t - 1] ** 2 + beta * variance[t - 1]
    return 0.5 * np.sum(np.log(variance) + returns**2 / variance)
