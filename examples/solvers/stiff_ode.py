"""The Brusselator on a ring, integrated by BDF with a sparse Jacobian."""

import numpy as np
from scipy.integrate import solve_ivp

import s2sad


def brusselator(t, y):
    u, v = y.reshape(2, -1)
    diffusion = 0.02 * len(u) ** 2
    reaction = u * u * v - 3.0 * u
    du = 1.0 - u + reaction + diffusion * (np.roll(u, 1) - 2.0 * u + np.roll(u, -1))
    dv = -reaction + diffusion * (np.roll(v, 1) - 2.0 * v + np.roll(v, -1))
    return np.concatenate([du, dv])


def main(cells=100):
    position = np.arange(cells) / cells
    start = np.concatenate([1.0 + np.sin(2.0 * np.pi * position), np.full(cells, 3.0)])
    jacobian = s2sad.jacobian(brusselator, wrt="y", sparse=True)
    solution = solve_ivp(brusselator, (0, 5), start, "BDF", jac=jacobian, rtol=1e-7, atol=1e-9)
    print(f"{len(solution.t)} steps with {solution.njev} Jacobians")
    return solution


if __name__ == "__main__":
    main()
