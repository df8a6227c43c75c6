"""SciPy's solvers run as Python, so no derivative can pass through a direct call of one."""

from __future__ import annotations

import functools
from typing import Any

import scipy.optimize

from s2sad.frontend.opaque import run_on_host
from s2sad.frontend.registry import intrinsic
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Value
from s2sad.rules.python import portable

_SOLVERS = (
    "anderson bisect brenth brentq broyden1 broyden2 curve_fit fixed_point fsolve least_squares "
    "leastsq minimize minimize_scalar newton newton_krylov ridder root root_scalar toms748"
)


def _call_solver(solver: Any, t: Trace, /, *args: Value, **keywords: Value) -> Value:
    args, values = portable(t, (args, tuple(keywords.values())), lambda t, value: value)
    if found := run_on_host(t, solver, args, dict(zip(keywords, values, strict=True))):
        return found[0]
    t.refuse(
        f"`scipy.optimize.{solver.__name__}` cannot be differentiated or compiled",
        "Pass it as the solver of s2sad.root or s2sad.fixed_point, which differentiate the "
        "solution implicitly. For a minimum, find the root of the gradient.",
    )


for _name in _SOLVERS.split():
    _solver = getattr(scipy.optimize, _name)
    intrinsic(_solver)(functools.partial(_call_solver, _solver))
