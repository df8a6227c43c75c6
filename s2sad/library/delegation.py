"""SciPy's solvers keep computing their own values. A plain definition adds the derivatives."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from s2sad.frontend.opaque import run_on_host
from s2sad.frontend.registry import F, intrinsic
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Value
from s2sad.library.basis import compile_time, operation, refuse
from s2sad.library.instances import StandIn
from s2sad.rules.constants import detached_numbers
from s2sad.rules.python import as_python, layout_like, portable


def implements_solver(*solvers: Any) -> Callable[[F], F]:
    """The definition, whose first argument is the solver, is used if the host cannot run that."""

    def register(definition: F) -> F:
        for solver in solvers:
            intrinsic(solver)(functools.partial(_call, solver, definition))
        return definition

    return register


def _call(solver: Any, definition: Any, t: Trace, /, *args: Value, **keywords: Value) -> Value:
    given, values = portable(t, (args, tuple(keywords.values())), lambda t, value: value)
    if found := run_on_host(t, solver, given, dict(zip(keywords, values, strict=True))):
        return found[0]
    named = dict(zip(inspect.signature(solver).parameters, args, strict=False))
    return t.call(definition, solver, **named, **keywords)


@compile_time
def solved(t: Trace, like: Value, read: Any, solver: Any, /, *args: Value, **options: Value) -> Any:
    """`read(solver(*args, **options))`, run as Python: a constant with the layout of `like`."""
    given = portable(t, (args, tuple(options.values())), detached_numbers)
    call = (read, solver, tuple(options), *given)
    if found := as_python(t, solver.__name__, _read_result, call, layout_like(like)):
        return found[0]
    t.refuse(
        f"`{solver.__name__}` runs as Python, and cannot be given these values",
        "Give it a function of numbers, arrays and containers of them.",
    )


def _read_result(read: Any, solver: Any, names: Any, args: Any, values: Any) -> Any:
    return read(solver(*args, **dict(zip(names, values, strict=True))))


def with_derivatives(value: Any, source: Any, is_valid: Any = True) -> Any:
    """`value`, with the derivatives of `source`, or NaN for them unless `is_valid`."""
    return operation("graft", value, source * np.where(is_valid, 1.0, np.nan))


def as_arguments(args: Any) -> Any:
    return args if isinstance(args, tuple) else (args,)


def refuse_options(solver: Any, options: Any, names: tuple[str, ...]) -> None:
    for name in names:
        if options.get(name):
            refuse(
                f"`{solver.__name__}` is not supported with `{name}` on differentiated values",
                "Leave that argument out.",
            )


class Report(StandIn):
    """What stands for a solver's result object. It has the solution, and no diagnostics."""

    def __init__(self, **fields: Any) -> None:
        for name, value in fields.items():
            setattr(self, name, value)

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    @property
    def message(self) -> Any:
        return "the solver's message is not kept in compiled code"
