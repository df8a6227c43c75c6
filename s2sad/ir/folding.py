"""Rewrites of single operations. None changes a floating-point result, but for a zero's sign."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from s2sad.ir.operands import (
    BOOL,
    INT,
    DType,
    Index,
    Operand,
    combine,
    constant,
    dtype_of,
    identity,
    is_constant,
    offset_of,
    terms_of,
)
from s2sad.ir.ops import OPS

if TYPE_CHECKING:
    from s2sad.ir.builder import Builder


def fold(b: Builder, op: str, args: tuple[Operand, ...], dtype: DType) -> Operand | None:
    """A simpler operand for `op(*args)`, or None."""
    if all(map(is_constant, args)):
        with np.errstate(all="ignore"):
            return constant(OPS[op].evaluate(*args), dtype)
    if op == "select":
        return _select(b, *args)
    if op == "cast":
        return _cast(b, args[0], dtype)
    if op == "graft":
        return args[0] if is_constant(args[1]) else None
    operand_dtype = dtype_of(args[0])
    if operand_dtype == BOOL:
        return _logic(b, op, *args)
    if operand_dtype == INT and len(args) == 2:
        return _integer(b, op, *args)
    return _arithmetic(b, op, *args) if operand_dtype.kind == "f" and len(args) <= 2 else None


def _equals(operand: Operand, value: float) -> bool:
    return is_constant(operand) and bool(operand == value)


def _select(b: Builder, test: Operand, yes: Operand, no: Operand) -> Operand | None:
    if is_constant(test):
        return yes if test else no
    if identity(yes) == identity(no):
        return yes
    if negated := b.made_by(test, "not"):
        return b.let("select", negated[0], no, yes)
    if yes is test or no is test:
        return b.let("or", test, no) if yes is test else b.let("and", test, yes)
    if no is False:
        return b.let("and", test, yes)
    return b.let("or", test, no) if yes is True else None


def _cast(b: Builder, value: Operand, dtype: DType) -> Operand | None:
    if dtype_of(value) == dtype:
        return value
    source = b.made_by(value, "cast")
    if source and dtype_of(source[0]) == dtype and np.can_cast(dtype, dtype_of(value)):
        return source[0] if dtype.kind == dtype_of(value).kind else None
    return None


def _logic(b: Builder, op: str, x: Operand, y: Operand = None) -> Operand | None:
    if op == "not":
        if negated := b.made_by(x, "not"):
            return negated[0]
        for test, opposite in (("lt", "le"), ("le", "lt"), ("eq", "ne"), ("ne", "eq")):
            if (args := b.made_by(x, test)) and dtype_of(args[0]) == INT:
                return b.let(opposite, args[1], args[0])
    elif op in ("and", "or"):
        for known, other in ((x, y), (y, x)):
            if is_constant(known):
                return other if known == (op == "and") else known
        return x if x is y else None
    return None


def _integer(b: Builder, op: str, x: Index, y: Index) -> Operand | None:
    ranges = b.ranges
    if op in ("lt", "le"):
        slack = y - x - (op == "lt")
        if ranges.nonnegative(slack) or ranges.at_most(slack, -1):
            return ranges.nonnegative(slack)
        return _comparison(b, (op, x, y), "le", slack)
    if op in ("eq", "ne"):
        if x == y or ranges.nonzero(x - y):
            return (x == y) == (op == "eq")
        return _comparison(b, (op, x, y), op, y - x)
    if op in ("min", "max"):
        for small, large in ((x, y), (y, x)):
            if ranges.at_most(small, large):
                return small if op == "min" else large
    if op in ("add", "mul"):
        for known, other in ((x, y), (y, x)):
            if _equals(known, op == "mul"):
                return other
    if op in ("floordiv", "mod"):
        return _division(b, op, x, y)
    return None


def _comparison(
    b: Builder, given: tuple[str, Index, Index], op: str, slack: Index
) -> Operand | None:
    """`op(0, slack)` in a normal form, with no negative term on either side."""
    right = combine((var, k) for var, k in terms_of(slack) if k > 0)
    left, offset = right - slack + offset_of(slack), offset_of(slack)
    if op == "le" and offset < 0 and not is_constant(left):
        op, offset = "lt", offset + 1
    sides = (-offset, right) if is_constant(left) else (left, right + offset)
    return None if (op, *sides) == given else b.let(op, *sides)


def _division(b: Builder, op: str, x: Index, y: Index) -> Operand | None:
    """Splits `x` as `quotient * y + rest`, which settles both operations if `0 <= rest < y`."""
    parts: list[tuple[Index, int]] = []
    rest = x
    for var, factor in terms_of(x):
        product = b.made_by(var, "mul")
        if is_constant(y) and y > 0 and factor % y == 0:
            parts.append((var, factor // y))
        elif var is y:
            parts.append((1, factor))
        elif product and y in product:
            parts.append((product[1] if product[0] == y else product[0], factor))
        else:
            continue
        rest = rest - var * factor
    whole = offset_of(rest) // y if is_constant(y) and y > 0 else 0
    rest = rest - whole * y
    if b.ranges.nonnegative(rest) and b.ranges.at_most(rest, y - 1):
        return combine(parts, whole) if op == "floordiv" else rest
    return None


def _is_power_of_two(operand: Operand) -> bool:
    return is_constant(operand) and abs(math.frexp(operand)[0]) == 0.5 and 1 <= abs(operand) <= 64


def _arithmetic(b: Builder, op: str, x: Operand, y: Operand = None) -> Operand | None:
    if op == "neg":
        if negated := b.made_by(x, "neg"):
            return negated[0]
        product = b.made_by(x, "mul")
        return (
            b.let("mul", -product[0], product[1]) if product and is_constant(product[0]) else None
        )
    if op == "powi":
        return x if y == 1 else b.let("square", x) if y == 2 else None
    if op in ("add", "sub"):
        if _equals(y, 0) or (op == "add" and _equals(x, 0)):
            return x if _equals(y, 0) else y
        if negated := b.made_by(y, "neg"):
            return b.let("sub" if op == "add" else "add", x, negated[0])
        if op == "add" and (negated := b.made_by(x, "neg")):
            return b.let("sub", y, negated[0])
    if op in ("mul", "chain", "product") and is_constant(y):
        return b.let(op, y, x)
    if op == "product" and is_constant(x):
        return b.let("mul", x, y)
    if op == "chain" and is_constant(x) and math.isfinite(x):
        return x if x == 0 else b.let("mul", x, y)
    if op == "mul":
        if _equals(x, 1) or _equals(x, -1):
            return y if x == 1 else b.let("neg", y)
        if is_constant(x) and (negated := b.made_by(y, "neg")):
            return b.let("mul", -x, negated[0])
        return b.let("square", x) if x is y else None
    if op == "div" and _is_power_of_two(y):
        return b.let("mul", constant(1 / y, dtype_of(y)), x)
    return None
