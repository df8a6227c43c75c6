"""Multiplies a tangent or an adjoint by a partial derivative. Both modes use only this."""

from __future__ import annotations

import functools
import json
from pathlib import Path
from typing import Any

from s2sad.errors import UnsupportedError
from s2sad.ir.builder import Builder
from s2sad.ir.nodes import Let
from s2sad.ir.operands import Operand, constant, dtype_of, is_constant

# Their slope is infinite at a point where their value is finite.
SINGULAR = frozenset(
    "sqrt cbrt power hypot arcsin arccos arccosh arctan2 scipy_jv scipy_iv scipy_ive".split()
)
_FLAT = frozenset("detach sign floor ceil trunc rint floordiv".split())
TABLE_FILE = Path(__file__).with_name("partials.json")
_SAME_AS = {"product": "mul", "chain": "mul"}


@functools.cache
def table() -> dict[str, list[Any]]:
    """As `python -m s2sad.autodiff.derivation` wrote it: importing SymPy would take too long."""
    derived: dict[str, list[Any]] = json.loads(TABLE_FILE.read_text(encoding="utf-8"))
    return derived


def differentiable_operands(s: Let) -> list[int]:
    if s.var.dtype.kind != "f" or s.op in _FLAT:
        return []
    positions = {"graft": [1], "polygamma": [1], "copysign": [0]}.get(s.op, range(len(s.args)))
    return [k for k in positions if dtype_of(s.args[k]).kind == "f" and not is_constant(s.args[k])]


def emit_tree(b: Builder, tree: Any, symbols: dict[str, Operand], dtype: Any) -> Operand:
    if isinstance(tree, str):
        return b.cast(symbols[tree], dtype)
    if not isinstance(tree, list):
        return constant(tree, dtype)
    args = [emit_tree(b, part, symbols, dtype) for part in tree[1:]]
    return b.let("powi", args[0], int(args[1])) if tree[0] == "powi" else b.let(tree[0], *args)


def scale(b: Builder, s: Let, position: int, factor: Operand, careful: bool) -> Operand:
    """`factor` times the partial derivative of `s`. If `careful`, an exact zero wins."""
    op, args, dtype = s.op, s.args, dtype_of(factor)
    zero = constant(0, dtype)
    if op in ("cast", "graft"):
        return factor
    if op == "select":
        return b.let("select", args[0], *((factor, zero) if position == 1 else (zero, factor)))
    if op in ("maximum", "minimum"):
        mine, other = args[position], args[1 - position]
        loses = b.let("lt", *((mine, other) if op == "maximum" else (other, mine)))
        share = b.let(
            "select", b.let("eq", *args), b.let("mul", constant(0.5, dtype), factor), factor
        )
        return b.let("select", loses, zero, share)
    if op in ("mod", "fmod"):
        if position == 0:
            return factor
        tree: Any = ["rint", ["div", ["sub", "r", "x"], "y"]]
    elif op == "copysign":
        tree = ["mul", ["sign", "x"], ["sign", "r"]]
    else:
        tree = table()[_SAME_AS.get(op, op)][position]
    if tree is None:
        reason = f"`{op.removeprefix('scipy_')}` has no derivative with respect to its order"
        raise UnsupportedError(
            reason, "Keep the order fixed, or use s2sad.stop_gradient.", s.location
        )
    symbols = dict(zip("xy", args, strict=False)) | {"r": s.var}
    times = "product" if op == "product" else "chain" if careful or op == "chain" else "mul"
    if isinstance(tree, list) and tree[0] == "div":
        if op == "div":
            # Both partials share one reciprocal, which waits for no adjoint and leaves loops.
            factor, tree = (
                b.let(times, factor, emit_tree(b, ["div", 1.0, tree[2]], symbols, dtype)),
                tree[1],
            )
        elif times == "mul":
            factor, tree = b.let("div", factor, emit_tree(b, tree[2], symbols, dtype)), tree[1]
    if isinstance(tree, list) and tree[0] == "mul" and isinstance(tree[1], float):
        factor, tree = _times_constant(b, constant(tree[1], dtype), factor), tree[2]
    return b.let(times, factor, emit_tree(b, tree, symbols, dtype))


def _times_constant(b: Builder, number: Operand, factor: Operand) -> Operand:
    scaled = b.made_by(factor, "mul")
    if scaled and is_constant(scaled[0]):
        return b.let("mul", b.let("mul", number, scaled[0]), scaled[1])
    return b.let("mul", number, factor)
