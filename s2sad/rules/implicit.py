"""Solutions of equations, differentiated by the implicit function theorem."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from s2sad.api import jacobian
from s2sad.frontend import arrays, iteration, registry, views
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Native, Value, number_dtype
from s2sad.ir.operands import F32, F64
from s2sad.library import solvers
from s2sad.rules.constants import detached_numbers, grafted
from s2sad.rules.python import as_python, compiled_or, layout_like, portable
from s2sad.transforms.base import ORDER
from s2sad.transforms.jacobian import Jacobian

Function = Callable[..., Any]


def root(
    function: Function, guess: Any, args: tuple[Any, ...] = (), solver: Function | None = None
) -> Any:
    """The `x` for which `function(x, *args)` is zero. `x` is a number or an array.

    `solver(f, guess)` finds it, for `f(x) = function(x, *args)`, and can be any Python. The
    default is Newton's method. Derivatives come from the equation, not from the solver's steps.
    """
    if solver is not None:
        return _solve(solver, function, guess, args)
    slope = _jacobian_of(function)
    return solvers.newton(lambda x: function(x, *args), lambda x: slope(x, *args), guess)


def fixed_point(
    function: Function, guess: Any, args: tuple[Any, ...] = (), solver: Function | None = None
) -> Any:
    """The `x` for which `function(x, *args)` is `x`. As `root`; the default solver iterates."""
    return _solve(solver or solvers.iterate, function, guess, args)


_jacobian_of = functools.lru_cache(maxsize=64)(jacobian)


def _solve(solver: Function, function: Function, guess: Any, args: tuple[Any, ...]) -> Any:
    found = solver(lambda x: function(x, *args), guess)
    if hasattr(found, "success"):  # SciPy's report
        if not found.success:
            raise RuntimeError(f"the solver failed: {found.message}")
        found = found.x
    return np.reshape(found, np.shape(guess)).astype(np.result_type(np.asarray(guess), 1.0))[()]


def _bound(function: Value, args: Value) -> Native:
    return Native(lambda t, x: t.call(function, x, *iteration.listed(t, args)))


def _floating(t: Trace, value: Value, like: Value = None) -> Value:
    value = views.as_operand(t, value)
    dtype = F32 if number_dtype(value if like is None else like) == F32 else F64
    array = views.as_array(t, value, dtype)
    return array if array.shape else arrays.read(t, array)


def _solution(t: Trace, solver: Value, function: Value, guess: Value, args: Value) -> Value:
    def in_python() -> tuple[Value] | None:
        given = portable(t, (solver, function, guess, args), detached_numbers)
        return as_python(t, "solver", _solve, given, layout_like(guess))

    found = compiled_or(t, solver, lambda: t.call(solver, _bound(function, args), guess), in_python)
    return _floating(t, found, guess)


@registry.intrinsic(root)
def _root(t: Trace, function: Value, guess: Value, args: Value = (), solver: Value = None) -> Value:
    residual, guess = _bound(function, args), _floating(t, guess)
    if solver is None:
        return implicit(
            t, residual, t.call(solvers.newton, residual, Jacobian().of(residual), guess)
        )
    return implicit(t, residual, _solution(t, solver, function, guess, args))


@registry.intrinsic(fixed_point)
def _fixed_point(
    t: Trace, function: Value, guess: Value, args: Value = (), solver: Value = None
) -> Value:
    step = _bound(function, args)
    found = _solution(t, solver or solvers.iterate, function, _floating(t, guess), args)
    return implicit(t, Native(lambda t, x: t.call(np.subtract, t.call(step, x), x)), found)


def implicit(t: Trace, residual: Value, found: Value) -> Value:
    """A Newton step from the solution leaves its value, and makes one more derivative right."""
    solution = x = detached_numbers(t, found)
    if not ORDER.get():
        return solution
    slope = detached_numbers(t, t.call(Jacobian().of(residual), solution))
    for _ in range(ORDER.get()):
        step = t.call(solvers.newton_step, slope, t.call(residual, t.call(solvers.own, x)), x)
        x = grafted(t, solution, t.call(np.subtract, x, step))
    return x
