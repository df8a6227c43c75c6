"""`solve_ivp` and `odeint`, by embedded Runge-Kutta pairs (Hairer, Nørsett and Wanner, II.4).

RK45 and RK23 take SciPy's own steps. With any other method SciPy computes the value, and an
accurate RK45 solution gives the derivatives.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import integrate

from s2sad.library.basis import operation, refuse
from s2sad.library.delegation import (
    Report,
    implements_solver,
    refuse_options,
    solved,
    with_derivatives,
)

_SAFETY, _LEAST_GROWTH, _MOST_GROWTH = 0.9, 0.2, 10.0
_LEAST_RTOL = 100 * np.finfo(float).eps
_MOST_STEPS = 1_000_000
_FINE_RTOL, _FINE_ATOL, _FINE_STEPS = 1e-10, 1e-12, 100


def _tableau(method: Any) -> Any:
    """With the step itself as a last stage, whose slope is the first one of the next step."""
    stages = np.zeros((method.n_stages + 1, method.n_stages))
    stages[:-1, : method.A.shape[1]], stages[-1] = method.A, method.B
    return stages, np.append(method.C, 1), method.E, method.P, method.error_estimator_order + 1


_RK45, _RK23 = _tableau(integrate.RK45), _tableau(integrate.RK23)


def _size(x: Any) -> Any:
    return np.sqrt(np.mean(x * x))


def _first_step(slope: Any, t: Any, y: Any, f: Any, span: Any, scale: Any, order: Any) -> Any:
    state, speed = _size(y / scale), _size(f / scale)
    trial = min(1e-6 if state < 1e-5 or speed < 1e-5 else 0.01 * state / speed, abs(span))
    h = trial * np.sign(span)
    change = max(speed, _size((slope(t + h, y + h * f) - f) / scale) / trial)
    step = max(1e-6, trial * 1e-3) if change <= 1e-15 else (0.01 / change) ** (1 / order)
    return min(100 * trial, step, abs(span))


def _steps(
    slope: Any,
    span: Any,
    y0: Any,
    tableau: Any,
    finish_step: Any,
    rtol: Any,
    atol: Any,
    max_step: Any,
    first_step: Any,
    is_control_constant: bool,
) -> None:
    """Calls `finish_step(t, y, following_t, following_y, slopes)` for each accepted step."""
    stages, nodes, errors, _, order = tableau
    (t, end), y, rtol = span, y0.copy(), np.maximum(rtol, _LEAST_RTOL)
    direction, slopes, f = np.sign(end - t), np.zeros((len(nodes), len(y))), slope(t, y.copy())
    size, was_rejected, count = first_step, False, 0
    if first_step is None:
        size = _first_step(slope, t, y, f, end - t, atol + np.abs(y) * rtol, order)
    while t != end:
        size, count = min(size, max_step), count + 1
        size = operation("detach", size) if is_control_constant else size
        if count > _MOST_STEPS or not size >= 1e-15 * abs(t):
            raise RuntimeError("the equation is too stiff, or its solution ends; no derivative")
        following_t = end if direction * (t + direction * size - end) > 0 else t + direction * size
        h, following = following_t - t, y.copy()
        slopes[0], stage = f, 0
        while stage + 1 < len(nodes):  # a short `for` would inline the user's function each time
            stage += 1
            following[:] = y + h * (stages[stage, :stage] @ slopes[:stage])
            slopes[stage] = slope(t + nodes[stage] * h, following.copy())
        scale = atol + np.maximum(np.abs(y), np.abs(following)) * rtol
        error = _size(h * (errors @ slopes) / scale)
        growth = _MOST_GROWTH if error == 0 else _SAFETY * error ** (-1 / order)
        if error < 1:
            finish_step(t, y, following_t, following, slopes)
            size = abs(h) * min(growth, 1.0 if was_rejected else _MOST_GROWTH)
            t, y[:], f[:], was_rejected = following_t, following, slopes[-1], False
        else:
            size, was_rejected = abs(h) * max(_LEAST_GROWTH, growth), True


def _at_times(slope: Any, span: Any, y0: Any, times: Any, tableau: Any, *control: Any) -> Any:
    """One row for each time, from the polynomial of the step that reaches it."""
    direction = np.sign(span[1] - span[0])
    if np.any(direction * np.diff(np.concatenate(([span[0]], times, [span[1]]))) < 0):
        raise ValueError("the times must be sorted, and lie within the span")
    states, done = np.zeros((len(times), len(y0))) + y0, 0

    def finish_step(t: Any, y: Any, following_t: Any, following: Any, slopes: Any) -> None:
        nonlocal done
        while done < len(times) and direction * (times[done] - following_t) <= 0:
            part = (times[done] - t) / (following_t - t)
            powers = np.cumprod(np.full(tableau[3].shape[1], part))
            states[done] = y + (following_t - t) * ((tableau[3] @ powers) @ slopes)
            done += 1

    _steps(slope, span, y0, tableau, finish_step, *control)
    return states


def _at_steps(slope: Any, span: Any, y0: Any, tableau: Any, *control: Any) -> Any:
    times, states = [span[0]], [y0.copy()]

    def finish_step(t: Any, y: Any, following_t: Any, following: Any, slopes: Any) -> None:
        times.append(following_t)
        states.append(following.copy())

    _steps(slope, span, y0, tableau, finish_step, *control)
    return np.array(times), np.array(states)


def _accurately(slope: Any, span: Any, y0: Any, times: Any, atol: Any, max_step: Any) -> Any:
    atol = np.minimum(atol, _FINE_ATOL)
    max_step = min(max_step, abs(span[1] - span[0]) / _FINE_STEPS)
    return _at_times(slope, span, y0, times, _RK45, _FINE_RTOL, atol, max_step, None, True)


def _initial(y0: Any, start: Any, end: Any) -> Any:
    if np.iscomplexobj(y0):
        refuse("a complex state is not supported", "Integrate its real and imaginary parts.")
    if np.ndim(y0) > 1:
        raise ValueError("`y0` must be 1-dimensional.")
    return (np.float64(start), np.float64(end)), np.atleast_1d(np.asarray(y0, float))


def _as_slope(result: Any, y: Any) -> Any:
    return np.zeros(len(y)) + np.ravel(result)


def _states(report: Any) -> Any:
    if not report.success:
        raise RuntimeError(f"solve_ivp failed, so there is no derivative: {report.message}")
    return report.y


@implements_solver(integrate.solve_ivp)
def _solve_ivp(
    solver: Any,
    fun: Any,
    t_span: Any,
    y0: Any,
    method: Any = "RK45",
    t_eval: Any = None,
    args: Any = None,
    **options: Any,
) -> Any:
    refuse_options(solver, options, ("dense_output", "events", "vectorized"))
    span, start = _initial(y0, *t_span)
    atol, max_step = np.asarray(options.get("atol", 1e-6)), options.get("max_step", np.inf)
    times = None if t_eval is None else np.array(t_eval, float)

    def slope(t: Any, y: Any) -> Any:
        return _as_slope(fun(t, y, *(() if args is None else args)), y)

    if method not in ("RK45", "RK23"):
        if times is None:
            refuse("this method is only supported with `t_eval`", "Give it, or use RK45.")
        ours = _accurately(slope, span, start, times, atol, max_step).T
        theirs = solved(
            ours, _states, solver, fun, span, start, method, times, args=args, **options
        )
        return Report(t=times, y=with_derivatives(theirs, ours), success=True, status=0)
    control = options.get("rtol", 1e-3), atol, max_step, options.get("first_step"), False
    tableau = _RK45 if method == "RK45" else _RK23
    if times is None:
        times, states = _at_steps(slope, span, start, tableau, *control)
    else:
        states = _at_times(slope, span, start, times, tableau, *control)
    return Report(t=times, y=states.T, success=True, status=0)


def _odeint_states(result: Any) -> Any:
    states, report = result
    if not report["message"].startswith(("Integration successful", "Nothing was done")):
        raise RuntimeError(f"odeint failed, so there is no derivative: {report['message']}")
    return states


@implements_solver(integrate.odeint)
def _odeint(solver: Any, func: Any, y0: Any, t: Any, args: Any = (), **options: Any) -> Any:
    refuse_options(solver, options, ("full_output",))
    times = np.asarray(t, float)
    span, start = _initial(y0, times[0], times[-1])

    def slope(t: Any, y: Any) -> Any:
        return _as_slope(func(t, y, *args) if options.get("tfirst") else func(y, t, *args), y)

    atol = _FINE_ATOL if options.get("atol") is None else np.asarray(options["atol"])
    ours = _accurately(slope, span, start, times, atol, options.get("hmax") or np.inf)
    options = options | {"full_output": True}
    theirs = solved(ours, _odeint_states, solver, func, start, times, args, **options)
    return with_derivatives(theirs, ours)
