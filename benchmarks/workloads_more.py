"""A second set of objectives, of the same kinds as those in workloads.py and in the same format."""

import numpy as np
from scipy.special import gammaln

# ---- whole-array code


def poisson_regression(beta, X, counts, exposure):
    rate = exposure * np.exp(X @ beta)
    return np.sum(rate - counts * np.log(rate) + gammaln(counts + 1.0))


def kernel_discrepancy(x, y, width):
    def mean_kernel(a, b):
        gap = np.sum((a[:, None, :] - b[None, :, :]) ** 2, axis=2)
        return np.mean(np.exp(-gap / (2.0 * width**2)))

    return mean_kernel(x, x) - 2.0 * mean_kernel(x, y)


def total_variation(image, noisy, weight):
    dx = image[1:, :-1] - image[:-1, :-1]
    dy = image[:-1, 1:] - image[:-1, :-1]
    return 0.5 * np.sum((image - noisy) ** 2) + weight * np.sum(np.sqrt(dx**2 + dy**2 + 1e-6))


def attention(Q, K, V, target):
    scores = Q @ K.T / Q.shape[1] ** 0.5
    weights = np.exp(scores - np.max(scores, axis=1, keepdims=True))
    weights = weights / np.sum(weights, axis=1, keepdims=True)
    return np.mean((weights @ V - target) ** 2)


def factorisation(users, items, who, what, ratings):
    predicted = np.sum(users[who] * items[what], axis=1)
    return np.sum((predicted - ratings) ** 2) + 0.1 * (np.sum(users**2) + np.sum(items**2))


def spectrum_fit(height, centre, width, grid, measured):
    peaks = height / (1.0 + ((grid[:, None] - centre) / width) ** 2)
    return np.sum((np.sum(peaks, axis=1) - measured) ** 2)


# ---- loops, branches and writes in place


def burgers(u0, viscosity, final, steps):
    u = u0.copy()
    for _ in range(steps):
        flux = 0.1 * u[1:-1] * (u[2:] - u[:-2])
        u[1:-1] += viscosity * (u[2:] - 2.0 * u[1:-1] + u[:-2]) - flux
    return np.sum((u - final) ** 2)


def orbits(velocity, start, mass, goal, steps):
    pos, vel = start, velocity
    for _ in range(steps):
        gap = pos[None, :, :] - pos[:, None, :]
        pull = mass / (np.sum(gap**2, axis=2) + 0.1) ** 1.5
        vel = vel + 0.01 * np.sum(gap * pull[:, :, None], axis=1)
        pos = pos + 0.01 * vel
    return np.sum((pos - goal) ** 2)


def heston_paths(params, noise):
    kappa, level, xi = params
    payoff = 0.0
    for path in noise:
        log_price, variance = 0.0, level
        for shock, jolt in path:
            root = np.sqrt(max(variance, 1e-8) * 0.01)
            log_price += root * shock - 0.005 * variance
            variance += 0.01 * kappa * (level - variance) + xi * root * jolt
        payoff += max(np.exp(log_price) - 1.0, 0.0)
    return payoff / len(noise)


def volatility_filter(params, returns):
    omega, alpha, gamma, beta = params
    log_variance, cost = 0.0, 0.0
    for r in returns:
        z = r * np.exp(-0.5 * log_variance)
        cost += 0.5 * (log_variance + z * z)
        log_variance = omega + alpha * abs(z) + gamma * z + beta * log_variance
    return cost


def cart_pole(forces, dt):
    x, speed, angle, spin, cost = 0.0, 0.0, 3.0, 0.0, 0.0
    for force in forces:
        s, c = np.sin(angle), np.cos(angle)
        push = (force + 0.05 * spin**2 * s) / 1.1
        turn = (9.8 * s - c * push) / (0.5 * (4.0 / 3.0 - 0.1 * c**2 / 1.1)) - spin
        speed += dt * (push - 0.05 * turn * c / 1.1 - speed)
        spin += dt * turn
        x += dt * speed
        angle += dt * spin
        cost += x**2 + 1.0 - c + 0.01 * force**2
    return cost


def reaction_diffusion(feed, u0, v0, pattern, steps):
    def laplacian(a):
        return a[2:, 1:-1] + a[:-2, 1:-1] + a[1:-1, 2:] + a[1:-1, :-2] - 4.0 * a[1:-1, 1:-1]

    u, v = u0.copy(), v0.copy()
    for _ in range(steps):
        reaction = u[1:-1, 1:-1] * v[1:-1, 1:-1] ** 2
        du = 0.16 * laplacian(u) - reaction + feed * (1.0 - u[1:-1, 1:-1])
        dv = 0.08 * laplacian(v) + reaction - (feed + 0.06) * v[1:-1, 1:-1]
        u[1:-1, 1:-1] += du
        v[1:-1, 1:-1] += dv
    return np.sum((v - pattern) ** 2)


# ---- inputs


def poisson_args(r, n, d):
    X = r.normal(size=(n, d))
    return r.normal(0, 0.1, d), X, r.poisson(2.0, n).astype(float), r.uniform(1, 2, n)


def factorisation_args(r, n, k, count):
    who, what = r.integers(0, n, (2, count))
    return r.normal(size=(n, k)), r.normal(size=(n, k)), who, what, r.normal(size=count)


def spectrum_args(r, k, n):
    peaks = r.uniform(1, 2, k), r.uniform(0, 10, k), r.uniform(0.1, 1, k)
    return *peaks, np.linspace(0, 10, n), r.normal(size=n)


def orbit_args(r, n, steps):
    velocity, start, goal = r.normal(size=(3, n, 3))
    return velocity, start, r.uniform(0.5, 1, n) / n, goal, steps


def reaction_args(r, n, steps):
    return r.uniform(0.03, 0.04, (n - 2, n - 2)), *r.uniform(0.2, 0.6, (3, n, n)), steps


# fmt: off
WORKLOADS = {
    "poisson_regression": ("array", poisson_regression, (0,), poisson_args, (60, 4), (200_000, 20)),
    "kernel_discrepancy": ("array", kernel_discrepancy, (0,), lambda r, n, d: (*r.normal(size=(2, n, d)), 1.5), (20, 2), (1500, 5)),
    "total_variation": ("array", total_variation, (0,), lambda r, n: (*r.normal(size=(2, n, n)), 0.1), (12,), (1000,)),
    "attention": ("array", attention, (0, 1, 2), lambda r, n, d: tuple(r.normal(size=(4, n, d))), (10, 4), (1024, 64)),
    "factorisation": ("array", factorisation, (0, 1), factorisation_args, (15, 3, 40), (5000, 32, 200_000)),
    "spectrum_fit": ("array", spectrum_fit, (0, 1, 2), spectrum_args, (3, 80), (40, 50_000)),
    "burgers": ("loop", burgers, (0, 1), lambda r, n, s: (r.normal(0, 0.3, n), 0.2, r.normal(size=n), s), (32, 20), (20_000, 300)),
    "orbits": ("loop", orbits, (0,), orbit_args, (5, 20), (300, 20)),
    "heston_paths": ("loop", heston_paths, (0,), lambda r, n, s: (np.array([1.5, 0.09, 0.1]), r.normal(size=(n, s, 2))), (16, 12), (20_000, 100)),
    "volatility_filter": ("loop", volatility_filter, (0,), lambda r, n: (np.array([-0.1, 0.12, -0.05, 0.9]), r.normal(size=n)), (200,), (200_000,)),
    "cart_pole": ("loop", cart_pole, (0,), lambda r, n: (r.normal(size=n), 0.01), (40,), (50_000,)),
    "reaction_diffusion": ("loop", reaction_diffusion, (0,), reaction_args, (14, 10), (200, 100)),
}
# fmt: on
