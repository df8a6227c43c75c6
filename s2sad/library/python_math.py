"""The `math` module. Domain errors give NaN or an infinity, as with NumPy scalars."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from s2sad.frontend.registry import implements
from s2sad.library.basis import operation

_OPERATIONS = {
    **{name: name for name in "exp exp2 expm1 log2 log10 log1p sqrt cbrt erf erfc".split()},
    **{name: name for name in "sin cos tan sinh cosh tanh copysign fmod".split()},
    **{f"a{name}": f"arc{name}" for name in "sin cos tan tan2 sinh cosh tanh".split()},
    "fabs": "abs",
    "lgamma": "gammaln",
}


def _define(function: Any, op: str) -> None:
    @implements(function)
    def definition(*args: Any) -> float:
        return float(operation(op, *[float(x) for x in args]))


for _name, _op in _OPERATIONS.items():
    _define(getattr(math, _name), _op)


@implements(math.log)
def _log(x: Any, base: Any = None) -> float:
    return float(np.log(float(x)) if base is None else np.log(float(x)) / np.log(float(base)))


@implements(math.pow)
def _pow(x: Any, y: Any) -> float:
    return float(np.power(float(x), float(y)))
