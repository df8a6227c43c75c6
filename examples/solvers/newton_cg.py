"""A trust-region Newton method that only ever multiplies by the Hessian."""

import numpy as np
from scipy.optimize import minimize

import s2sad


def rosenbrock(x, steepness):
    return np.sum(steepness * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def main(size=50):
    fit = minimize(
        s2sad.value_and_grad(rosenbrock),
        np.zeros(size),
        args=(100.0,),
        method="trust-ncg",
        jac=True,
        hessp=s2sad.hvp(rosenbrock),
        tol=1e-8,
    )
    print(f"minimum {fit.fun:.1e} after {fit.nhev} Hessian-vector products")
    return fit


if __name__ == "__main__":
    main()
