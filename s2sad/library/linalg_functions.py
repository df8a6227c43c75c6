"""Functions of a square matrix."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.library import linalg_factors as factors
from s2sad.library.linalg_basis import detached, epsilon, identity, largest, with_rule

# Higham (2005): the Padé approximant of degree 13, and the norm up to which it is accurate.
_PADE = (
    *(64764752532480000.0, 32382376266240000.0, 7771770303897600.0, 1187353796428800.0),
    *(129060195264000.0, 10559470521600.0, 670442572800.0, 33522128640.0, 1323241920.0),
    *(40840800.0, 960960.0, 16380.0, 182.0, 1.0),
)
_PADE_NORM = 5.371920351148152
_MOST_ROOT_STEPS = 100


def exponential(a: Any) -> Any:
    """By scaling and squaring, which has derivatives everywhere."""
    norm = largest(np.sum(np.abs(a), axis=0))
    halvings = np.where((norm > _PADE_NORM) & np.isfinite(norm), np.log2(norm / _PADE_NORM), 0)
    squarings = np.ceil(halvings)
    a, one, b = a * np.exp2(-squarings), identity(a), _PADE
    a2 = a @ a
    a4 = a2 @ a2
    a6 = a4 @ a2
    odd = a6 @ (b[13] * a6 + b[11] * a4 + b[9] * a2) + b[7] * a6 + b[5] * a4 + b[3] * a2
    odd = a @ (odd + b[1] * one)
    even = a6 @ (b[12] * a6 + b[10] * a4 + b[8] * a2) + b[6] * a6 + b[4] * a4 + b[2] * a2
    even = even + b[0] * one
    result = factors.solve(even - odd, even + odd)[0]
    for _ in range(int(squarings)):
        result = result @ result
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
