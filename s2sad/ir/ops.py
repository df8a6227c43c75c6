"""The scalar operations of `Let`.

The operands of an operation share one dtype, except for the condition of `select` and the
exponent of `powi`. An operation without `syntax` is printed as a call of the support function of
the same name.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from s2sad.ir.operands import BOOL, DType, Operand, dtype_of

COSTLY = 10  # from this cost up, a value is worth saving rather than computing again


@dataclass(frozen=True)
class Op:
    evaluate: Callable[..., Any]
    syntax: str | None = None
    cost: int = 1
    is_predicate: bool = False


def _special(name: str) -> Callable[..., Any]:
    def evaluate(*args: Any) -> Any:
        import scipy.special  # slow to import, and rarely needed here

        return getattr(scipy.special, name)(*args)

    return evaluate


def _first(value: Any, *_: Any) -> Any:
    return value


OPS: dict[str, Op] = {
    "add": Op(np.add, "{0} + {1}"),
    "sub": Op(np.subtract, "{0} - {1}"),
    "mul": Op(np.multiply, "{0} * {1}"),
    "product": Op(np.multiply, "{0} * {1}"),  # a term of a matrix product: zero has no privilege
    "div": Op(np.divide, "{0} / {1}", 4),
    "neg": Op(np.negative, "-{0}"),
    "square": Op(np.square, "{0} * {0}"),
    "powi": Op(np.power, "{0}**{1}", 3),  # a small, constant, positive exponent
    "floordiv": Op(np.floor_divide, "{0} // {1}", 6),
    "mod": Op(np.mod, "{0} % {1}", 6),
    "abs": Op(np.abs, "abs({0})"),
    "min": Op(min, "min({0}, {1})"),  # integers only
    "max": Op(max, "max({0}, {1})"),
    "and": Op(np.bitwise_and, "{0} & {1}"),
    "or": Op(np.bitwise_or, "{0} | {1}"),
    "xor": Op(np.bitwise_xor, "{0} ^ {1}"),
    "shift_left": Op(np.left_shift, "{0} << {1}"),
    "shift_right": Op(np.right_shift, "{0} >> {1}"),
    "not": Op(np.logical_not, "not {0}", is_predicate=True),
    "lt": Op(np.less, "{0} < {1}", is_predicate=True),
    "le": Op(np.less_equal, "{0} <= {1}", is_predicate=True),
    "eq": Op(np.equal, "{0} == {1}", is_predicate=True),
    "ne": Op(np.not_equal, "{0} != {1}", is_predicate=True),
    "select": Op(lambda test, a, b: a if test else b, "{1} if {0} else {2}"),
    "cast": Op(_first, "{dtype}({0})"),
    # A product in which an exact zero beats an infinity or NaN.
    "chain": Op(lambda a, b: 0.0 if a == 0 or b == 0 else np.multiply(a, b), cost=2),
    # The value of the operand, with no derivative.
    "detach": Op(_first, cost=0),
    # The value of the first operand, with the derivative of the second.
    "graft": Op(_first, cost=0),
    "sqrt": Op(np.sqrt, cost=6),
    "chunk_count": Op(lambda wanted, trips: max(1, min(wanted, trips, 32))),
    "int_power": Op(np.power, cost=COSTLY),
}
for _name in "maximum minimum sign floor ceil trunc rint copysign".split():
    OPS[_name] = Op(getattr(np, _name))
for _name in "isnan isinf isfinite signbit".split():
    OPS[_name] = Op(getattr(np, _name), is_predicate=True)
for _name in (
    "exp exp2 expm1 log log2 log10 log1p power cbrt hypot fmod logaddexp sin cos tan arcsin "
    "arccos arctan arctan2 sinh cosh tanh arcsinh arccosh arctanh"
).split():
    OPS[_name] = Op(getattr(np, _name), cost=20)
for _name in "erf erfc erfcx expit".split():
    OPS[_name] = Op(_special(_name), cost=20)
for _name in "gammaln digamma polygamma".split():
    OPS[_name] = Op(_special(_name), cost=60)

# Calls of SciPy's compiled code. The prefix leaves names such as `k1` and `gamma` to the user.
SCIPY_ROUTINES = (
    "j0 j1 y0 y1 i0 i1 k0 k1 i0e i1e k0e k1e jv yv iv kv ive kve "
    "gamma beta binom poch erfinv erfcinv dawsn expi exp1"
).split()
for _name in SCIPY_ROUTINES:
    OPS[f"scipy_{_name}"] = Op(_special(_name), cost=100)

COMMUTATIVE = frozenset(
    {"add", "mul", "product", "chain", "and", "or", "xor", "eq", "ne", "min", "max"}
)


def result_dtype(op: str, args: Sequence[Operand]) -> DType:
    return BOOL if OPS[op].is_predicate else dtype_of(args[1 if op == "select" else 0])
