"""Standard errors of a Poisson regression, from the Hessian at the maximum of the likelihood."""

import numpy as np
from scipy.optimize import minimize

import s2sad


def negative_log_likelihood(beta, design, counts):
    log_rate = design @ beta
    return np.sum(np.exp(log_rate) - counts * log_rate)


def sample(size=500):
    rng = np.random.default_rng(0)
    design = np.column_stack([np.ones(size), rng.normal(size=(size, 2))])
    return design, rng.poisson(np.exp(design @ [0.5, 0.3, -0.2]))


def main():
    data, hessian = sample(), s2sad.hessian(negative_log_likelihood)
    objective = s2sad.value_and_grad(negative_log_likelihood)
    beta = minimize(objective, np.zeros(3), data, "trust-exact", jac=True, hess=hessian).x
    errors = np.sqrt(np.diag(np.linalg.inv(hessian(beta, *data))))
    for estimate, error in zip(beta, errors, strict=True):
        print(f"{estimate:6.3f} +- {error:.3f}")
    return beta, errors


if __name__ == "__main__":
    main()
