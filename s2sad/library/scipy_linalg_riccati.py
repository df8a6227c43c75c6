"""Algebraic Riccati equations: SciPy's solution, with the derivatives of Newton steps from it."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.linalg

from s2sad.frontend.trace import Trace
from s2sad.library.basis import compile_time
from s2sad.library.delegation import implements_solver, refuse_options, solved, with_derivatives
from s2sad.library.linalg_basis import unrolled
from s2sad.transforms.base import ORDER


@compile_time
def _order(t: Trace) -> int:
    return ORDER.get()


def _continuous_step(x: Any, a: Any, b: Any, q: Any, r: Any) -> Any:
    gain = np.linalg.solve(r, b.T @ x)
    return scipy.linalg.solve_continuous_lyapunov((a - b @ gain).T, -q - gain.T @ r @ gain)


def _discrete_step(x: Any, a: Any, b: Any, q: Any, r: Any) -> Any:
    gain = np.linalg.solve(r + b.T @ x @ b, b.T @ x @ a)
    return scipy.linalg.solve_discrete_lyapunov((a - b @ gain).T, q + gain.T @ r @ gain)


@implements_solver(scipy.linalg.solve_continuous_are, scipy.linalg.solve_discrete_are)
def _riccati(solver: Any, a: Any, b: Any, q: Any, r: Any, **options: Any) -> Any:
    refuse_options(solver, {name: item is not None for name, item in options.items()}, ("e", "s"))
    a, b, q, r = (np.atleast_2d(m) * 1.0 for m in (a, b, q, r))
    step = _continuous_step if solver is scipy.linalg.solve_continuous_are else _discrete_step
    x = solution = solved(np.zeros(a.shape), np.array, solver, a, b, q, r, **options)
    for _ in unrolled(_order()):
        x = with_derivatives(solution, step(x, a, b, (q + q.T) / 2, (r + r.T) / 2))
    return x
