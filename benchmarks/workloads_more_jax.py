"""The "loop" objectives of workloads_more.py, as an expert would rewrite them for JAX."""

import jax.numpy as jnp
from jax import lax

STATIC = {"burgers": (3,), "orbits": (4,), "reaction_diffusion": (4,)}


def repeated(step, state, steps):
    return lax.scan(lambda state, _: (step(state), None), state, None, length=steps)[0]


def burgers(u0, viscosity, final, steps):
    def step(u):
        flux = 0.1 * u[1:-1] * (u[2:] - u[:-2])
        return u + jnp.pad(viscosity * (u[2:] - 2.0 * u[1:-1] + u[:-2]) - flux, 1)

    return jnp.sum((repeated(step, u0, steps) - final) ** 2)


def orbits(velocity, start, mass, goal, steps):
    def step(state):
        pos, vel = state
        gap = pos[:, None, :] - pos[:, :, None]
        pull = mass * lax.rsqrt(jnp.sum(gap**2, axis=0) + 0.1) ** 3
        vel = vel + 0.01 * jnp.sum(gap * pull, axis=2)
        return pos + 0.01 * vel, vel

    return jnp.sum((repeated(step, (start.T, velocity.T), steps)[0] - goal.T) ** 2)


def heston_paths(params, noise):
    kappa, level, xi = params

    def step(state, shocks):
        log_price, variance = state
        root = jnp.sqrt(jnp.maximum(variance, 1e-8) * 0.01)
        log_price = log_price + root * shocks[0] - 0.005 * variance
        return (
            log_price,
            variance + 0.01 * kappa * (level - variance) + xi * root * shocks[1],
        ), None

    start = jnp.zeros(len(noise)), jnp.full(len(noise), level)
    log_price = lax.scan(step, start, noise.transpose(1, 2, 0))[0][0]
    return jnp.mean(jnp.maximum(jnp.exp(log_price) - 1.0, 0.0))


def volatility_filter(params, returns):
    omega, alpha, gamma, beta = params

    def step(log_variance, r):
        z = r * jnp.exp(-0.5 * log_variance)
        return omega + alpha * abs(z) + gamma * z + beta * log_variance, log_variance + z * z

    return 0.5 * jnp.sum(lax.scan(step, 0.0, returns)[1])


def cart_pole(forces, dt):
    def step(state, force):
        x, speed, angle, spin = state
        s, c = jnp.sin(angle), jnp.cos(angle)
        push = (force + 0.05 * spin**2 * s) / 1.1
        turn = (9.8 * s - c * push) / (0.5 * (4.0 / 3.0 - 0.1 * c**2 / 1.1)) - spin
        speed += dt * (push - 0.05 * turn * c / 1.1 - speed)
        spin += dt * turn
        x += dt * speed
        return (x, speed, angle + dt * spin, spin), x**2 + 1.0 - c

    return jnp.sum(lax.scan(step, (0.0, 0.0, 3.0, 0.0), forces)[1] + 0.01 * forces**2)


def reaction_diffusion(feed, u0, v0, pattern, steps):
    def laplacian(a):
        return a[2:, 1:-1] + a[:-2, 1:-1] + a[1:-1, 2:] + a[1:-1, :-2] - 4.0 * a[1:-1, 1:-1]

    def step(state):
        u, v = state
        reaction = u[1:-1, 1:-1] * v[1:-1, 1:-1] ** 2
        du = 0.16 * laplacian(u) - reaction + feed * (1.0 - u[1:-1, 1:-1])
        dv = 0.08 * laplacian(v) + reaction - (feed + 0.06) * v[1:-1, 1:-1]
        return u + jnp.pad(du, 1), v + jnp.pad(dv, 1)

    return jnp.sum((repeated(step, (u0, v0), steps)[1] - pattern) ** 2)
