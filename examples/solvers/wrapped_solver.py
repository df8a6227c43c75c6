"""A SciPy solver inside a differentiated function, with a rule from `custom_vjp`."""

import numpy as np
from scipy.linalg import solve_continuous_lyapunov

import s2sad


@s2sad.custom_vjp
def lyapunov(a, q):
    """The `x` for which `a @ x + x @ a.T` is `q`."""
    return solve_continuous_lyapunov(a, q)


def forward(a, q):
    x = lyapunov(a, q)
    return x, (a, x)


def backward(saved, w):
    a, x = saved
    d_q = solve_continuous_lyapunov(a.T, w)
    return -(d_q @ x.T + d_q.T @ x), d_q


lyapunov.defvjp(forward, backward)


def variance(p):
    """Of the position of a damped oscillator under white noise, which is 1 / (2 k c)."""
    stiffness, damping = p
    drift = np.array([[0.0, 1.0], [-stiffness, -damping]])
    return lyapunov(drift, -np.diag([0.0, 1.0]))[0, 0]


def main():
    value, gradient = s2sad.value_and_grad(variance)(np.array([2.0, 0.5]))
    print(f"variance {value:.3f}, gradient {gradient}")
    return value, gradient


if __name__ == "__main__":
    main()
