"""SciPy finds a root, and the implicit function theorem gives its derivatives."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import optimize

from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Value
from s2sad.library.basis import compile_time, refuse
from s2sad.library.delegation import (
    Report,
    as_arguments,
    implements_solver,
    refuse_options,
    solved,
    with_derivatives,
)
from s2sad.rules.implicit import implicit
from s2sad.transforms.jacobian import Jacobian

_implicit = compile_time(implicit)
_BRACKETING = (optimize.bisect, optimize.brenth, optimize.brentq, optimize.ridder, optimize.toms748)
_OTHERS = "anderson broyden1 broyden2 curve_fit least_squares leastsq newton_krylov"
_FARTHEST = 1e-3  # from a smooth minimum, for its derivatives to be of any use


@implements_solver(*_BRACKETING)
def _bracketed(solver: Any, f: Any, a: Any, b: Any, args: Any = (), **options: Any) -> Any:
    refuse_options(solver, options, ("full_output",))
    x = solved(0.0, float, solver, f, a, b, args, **options | {"disp": True})
    return float(_implicit(lambda x: f(x, *as_arguments(args)), x))


@implements_solver(optimize.newton)
def _newton(
    solver: Any, func: Any, x0: Any, fprime: Any = None, args: Any = (), **options: Any
) -> Any:
    refuse_options(solver, options, ("full_output",))
    x = solved(_like(x0), np.float64, solver, func, x0, fprime, args, **options | {"disp": True})
    return _implicit(lambda x: func(x, *args), x)


@implements_solver(optimize.fixed_point)
def _fixed_point(solver: Any, func: Any, x0: Any, args: Any = (), **options: Any) -> Any:
    x = solved(_like(x0), np.float64, solver, func, x0, args, **options)
    return _implicit(lambda x: func(x * 1, *args) - x, x)


def _like(guess: Any) -> Any:
    return np.asarray(guess, float)[()]


def _scalar_and_success(report: Any) -> Any:
    return np.append(report.root, report.converged)


def _vector_and_success(report: Any) -> Any:
    is_fsolve = isinstance(report, tuple)
    return np.append(*((report[0], report[2] == 1) if is_fsolve else (report.x, report.success)))


def _root_from(found: Any, residual: Any) -> Any:
    """Where the solver gave up, the equation says nothing of the derivatives."""
    x, succeeded = found[:-1], found[-1] != 0
    return with_derivatives(x, _implicit(residual, x), succeeded), succeeded


def _residual(function: Any, args: Any, has_slopes: Any) -> Any:
    def residual(x: Any) -> Any:
        result = function(x, *as_arguments(args))
        return np.ravel(result[0] if has_slopes else result)

    return residual


@implements_solver(optimize.root_scalar)
def _root_scalar(solver: Any, f: Any, args: Any = (), **options: Any) -> Any:
    found = solved(np.zeros(2), _scalar_and_success, solver, f, args, **options)
    residual = _residual(f, args, options.get("fprime") is True)
    x, succeeded = _root_from(found, lambda x: residual(x[0]))
    return Report(root=x[0], converged=succeeded)


@implements_solver(optimize.fsolve)
def _fsolve(solver: Any, func: Any, x0: Any, args: Any = (), **options: Any) -> Any:
    refuse_options(solver, options, ("full_output",))
    like, options = np.zeros(np.size(x0) + 1), options | {"full_output": True}
    found = solved(like, _vector_and_success, solver, func, x0, args, **options)
    return _root_from(found, _residual(func, args, False))[0]


@implements_solver(optimize.root)
def _root(solver: Any, fun: Any, x0: Any, args: Any = (), **options: Any) -> Any:
    if np.ndim(x0) > 1 or options.get("method") == "lm":  # which may stop at a minimum
        refuse("`root` is not supported with method 'lm' or a matrix of unknowns", "Use `fsolve`.")
    like = np.zeros(np.size(x0) + 1)
    found = solved(like, _vector_and_success, solver, fun, x0, args, **options)
    residual = _residual(fun, args, options.get("jac") is True)
    x, succeeded = _root_from(found, residual)
    return Report(x=x, success=succeeded, fun=residual(x.copy()))


@compile_time
def _derivative(t: Trace, function: Value) -> Value:
    return Jacobian().of(function)


def _minimum(found: Any, objective: Any, bounds: Any) -> Any:
    """A root of the gradient, or else a bound. At a kink, the solver has found neither."""
    x, slope = found[:-1], _derivative(objective)
    step = np.linalg.solve(_derivative(slope)(x.copy()), slope(x.copy()))
    is_smooth = bool(np.all(np.abs(step) <= _FARTHEST * (1 + np.abs(x))))
    source, is_valid = _implicit(slope, x), is_smooth
    for bound in bounds:
        is_held = not is_smooth and abs(x[0] - bound) <= _FARTHEST * (1 + abs(bound))
        source, is_valid = np.where(is_held, bound, source), is_valid or is_held
    if not is_valid:
        raise RuntimeError("the minimiser stopped where the function is not smooth and level")
    return with_derivatives(x, source)


@implements_solver(optimize.minimize, optimize.minimize_scalar)
def _minimize(solver: Any, fun: Any, args: Any = (), **options: Any) -> Any:
    is_scalar, bounds = solver is optimize.minimize_scalar, options.get("bounds")
    limits = {"bounds": bounds is not None and not is_scalar}
    refuse_options(solver, options | limits, ("constraints", "bounds"))
    like = np.zeros(2 if is_scalar else np.size(options["x0"]) + 1)
    found = solved(like, _vector_and_success, solver, fun, args=args, **options)
    values = _residual(fun, args, options.get("jac") is True)

    def objective(x: Any) -> Any:
        return values(x[0] if is_scalar else x)[0]

    x = _minimum(found, objective, () if bounds is None else tuple(bounds))
    return Report(x=x[0] if is_scalar else x, fun=objective(x.copy()), success=found[-1] != 0)


@implements_solver(*(getattr(optimize, name) for name in _OTHERS.split()))
def _refused(solver: Any, /, *args: Any, **keywords: Any) -> None:
    refuse(
        f"`scipy.optimize.{solver.__name__}` cannot be differentiated or compiled",
        "Pass it as the solver of s2sad.root or s2sad.fixed_point, which differentiate the "
        "solution implicitly. For a minimum, find the root of the gradient.",
    )
