"""Fits a damped oscillation to data with outliers, then prints the gradient that did it."""

import numpy as np
from scipy.optimize import minimize

import s2sad


def misfit(params, t, y):
    amplitude, decay, frequency = params
    model = amplitude * np.exp(-decay * t) * np.cos(frequency * t)
    return np.sum(np.log(1 + (y - model) ** 2))


def main():
    random = np.random.default_rng(0)
    t = np.linspace(0, 10, 2000)
    y = 2.0 * np.exp(-0.3 * t) * np.cos(1.5 * t) + 0.05 * random.standard_cauchy(len(t))

    objective = s2sad.value_and_grad(misfit)
    fit = minimize(objective, [1.0, 0.1, 1.3], args=(t, y), jac=True, method="L-BFGS-B")
    print("The data were made with amplitude 2.00, decay 0.30, frequency 1.50.")
    print("The fit finds amplitude {:.2f}, decay {:.2f}, frequency {:.2f}.\n".format(*fit.x))

    module = objective.source()
    print(module[module.index("@kernel") : module.index("# ---- Support code")].strip())


if __name__ == "__main__":
    main()
