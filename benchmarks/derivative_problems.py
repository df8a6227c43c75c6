"""The problems of derivatives.py. Each is differentiated with respect to its first argument."""

import numpy as np
import workloads as w


def damped_wave(p, t, y):
    return p[0] * np.exp(-p[1] * t) * np.cos(p[2] * t + p[3]) - y


def softmax(x):
    e = np.exp(x - np.max(x))
    return e / np.sum(e)


def diffusion(u):
    middle = u[1:-1, 1:-1]
    laplacian = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4.0 * middle
    return middle + 0.1 * laplacian + 0.01 * middle * (1.0 - middle) * (middle - 0.3)


def layers(x, first, second):
    return np.tanh(second @ np.tanh(first @ x))


def forces(pos):
    delta = pos[:, None, :] - pos[None, :, :]
    square = np.sum(delta**2, axis=-1) + 0.01
    return np.sum(delta / (square * np.sqrt(square))[:, :, None], axis=1)


def trajectory(rates, steps):
    prey, predators, path = 1.0, 0.5, np.empty((len(steps), 2))
    for k in range(len(steps)):
        prey += steps[k] * prey * (rates[0] - rates[1] * predators)
        predators += steps[k] * predators * (rates[3] * prey - rates[2])
        path[k, 0], path[k, 1] = prey, predators
    return path


def trajectory_for_jax(rates, steps):
    import jax

    def step(state, h):
        prey = state[0] + h * state[0] * (rates[0] - rates[1] * state[1])
        predators = state[1] + h * state[1] * (rates[3] * prey - rates[2])
        return (prey, predators), jax.numpy.stack([prey, predators])

    return jax.lax.scan(step, (1.0, 0.5), steps)[1]


def _vector(r, n):
    return (r.normal(size=n),)


def _layers(r, n):
    return r.normal(size=n), r.normal(size=(n, n)) / n**0.5, r.normal(size=(n, n)) / n**0.5


# ruff: noqa: E501
# Name -> function, arguments, the small size, and the large ones for a product and for a matrix.
# fmt: off
ARRAY_VALUED = {
    "damped_wave": (damped_wave, lambda r, n: (r.random(4), r.random(n), r.random(n)), (50,), (500_000,), (500_000,)),
    "softmax": (softmax, _vector, (10,), (10**6,), (1000,)),
    "diffusion": (diffusion, lambda r, n: (r.random((n, n)),), (5,), (1000,), (32,)),
    "layers": (layers, _layers, (8,), (1000,), (200,)),
    "forces": (forces, lambda r, n: (w.lattice(r, n),), (5,), (1000,), (100,)),
    "trajectory": (trajectory, lambda r, n: (r.uniform(0.8, 1.2, 4), np.full(n, 10 / n)), (50,), (100_000,), (100_000,)),
}
SCALAR_VALUED = {
    name: (w.WORKLOADS[name][1], *w.WORKLOADS[name][3:], for_a_matrix)
    for name, for_a_matrix in {
        "rosenbrock": (1000,), "log_sum_exp": (1000,), "logistic": (10_000, 50),
        "lennard_jones": (100,), "garch": (200_000,), "ode_fit": (20_000,),
    }.items()
}
# fmt: on
