"""A time loop with a helper: the misfit of a predator-prey model, integrated by RK4."""

import numpy as np


def predator_prey(state, rates):
    prey, predators = state
    a, b, c, d = rates
    return np.array([a * prey - b * prey * predators, d * prey * predators - c * predators])


def ode_fit(rates, observed, dt):
    state = np.array([1.0, 0.5])
    misfit = 0.0
    for row in observed:
        k1 = predator_prey(state, rates)
        k2 = predator_prey(state + 0.5 * dt * k1, rates)
        k3 = predator_prey(state + 0.5 * dt * k2, rates)
        k4 = predator_prey(state + dt * k3, rates)
        state = state + dt / 6.0 * (k1 + 2.0 * k2 + 2.0 * k3 + k4)
        misfit += np.sum((state - row) ** 2)
    return misfit
