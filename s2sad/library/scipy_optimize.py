"""SciPy's root finders and minimisers run as Python. No derivative passes through a direct call."""

from __future__ import annotations

from typing import Any

from scipy import optimize

from s2sad.library.basis import refuse
from s2sad.library.delegation import implements_solver

_SOLVERS = (
    "anderson bisect brenth brentq broyden1 broyden2 curve_fit fixed_point fsolve least_squares "
    "leastsq minimize minimize_scalar newton newton_krylov ridder root root_scalar toms748"
)


@implements_solver(*(getattr(optimize, name) for name in _SOLVERS.split()))
def _refused(solver: Any, /, *args: Any, **keywords: Any) -> None:
    refuse(
        f"`scipy.optimize.{solver.__name__}` cannot be differentiated or compiled",
        "Pass it as the solver of s2sad.root or s2sad.fixed_point, which differentiate the "
        "solution implicitly. For a minimum, find the root of the gradient.",
    )
