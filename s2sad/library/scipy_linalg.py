"""Functions of `scipy.linalg`."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.linalg

from s2sad.frontend.registry import implements
from s2sad.library.linalg_factors import triangular_solve


@implements(scipy.linalg.solve_triangular)
def _solve_triangular(a: Any, b: Any, lower: Any = False) -> Any:
    return (
        triangular_solve(a, b[:, None], lower)[:, 0]
        if b.ndim == 1
        else triangular_solve(a, b, lower)
    )
