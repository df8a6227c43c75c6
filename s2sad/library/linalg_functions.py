"""Functions of a square matrix."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.library import linalg_factors as factors
from s2sad.library.linalg_basis import detached, epsilon, identity, largest, with_rule
from s2sad.library.routines import routine

_MOST_ROOT_STEPS = 100


def _exponential_rule(inputs: Any, outputs: Any, d_outputs: Any) -> Any:
    """The derivative is a corner of the exponential of a matrix of twice the size."""
    a, n = inputs[0], len(inputs[0])
    size = detached(largest(d_outputs[0]))
    size = np.where(size > 0, size, 1)  # a large adjoint must not cause more squarings
    double = np.zeros((2 * n, 2 * n), a.dtype)
    double[:n, :n] = double[n:, n:] = a.T
    double[:n, n:] = d_outputs[0] / size
    return (exponential(double)[:n, n:] * size,)


_exponential = routine("matrix_exponential", _exponential_rule)


def exponential(a: Any) -> Any:
    _exponential((a,), (result := np.empty_like(a),))
    return result


def _root_rule(a: Any, root: Any, d_root: Any) -> Any:
    return factors.sylvester_solve(root.T, root.T, d_root)


_with_root_rule = with_rule(_root_rule)


def square_root(a: Any) -> Any:
    """By Denman and Beavers' iteration, and whether that found a real root."""
    root, inverse, close, found = detached(a), identity(a), False, False
    for _ in range(_MOST_ROOT_STEPS):
        of_root, regular = factors.solve(root, identity(a))
        following = 0.5 * (root + factors.solve(inverse, identity(a))[0])
        change = largest(following - root)
        root, inverse = following, 0.5 * (inverse + of_root)
        if close or not regular:  # convergence is quadratic, so one more step was enough
            found = close
            break
        close = change <= epsilon(a) ** 0.75 * largest(root)
    return _with_root_rule(root, a), found
