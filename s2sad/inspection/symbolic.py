"""Runs a program on SymPy expressions.

A buffer is the list of the writes to it. An independent loop of unknown length runs once, on a
symbol, and its writes then stand for all of its iterations. Any other loop is written out.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from s2sad.autodiff.derivation import DEFINITIONS, x, y
from s2sad.errors import Location, UnsupportedError
from s2sad.ir.nodes import (
    Alloc,
    Block,
    Buffer,
    Call,
    For,
    If,
    Let,
    Load,
    Statement,
    Store,
    Swap,
    While,
)
from s2sad.ir.operands import Affine, Operand, Var

Expr = Any
Limits = tuple[sp.Symbol, Expr, Expr]  # a symbol, with its first and last value
_MOST_WORK = 100_000  # nodes visited, so that a refusal comes within seconds
_CHOICE_WORK = 30  # how much slower SymPy is with each node of a condition or a choice
_LARGEST = 5_000  # nodes in an expression that is written without sharing


def _is_flag(value: Expr) -> bool:
    return isinstance(value, sp.logic.boolalg.Boolean) and not isinstance(value, sp.Symbol)


def _select(test: Expr, chosen: Expr, other: Expr) -> Expr:
    return (
        sp.ITE(test, chosen, other)
        if _is_flag(chosen)
        else sp.Piecewise((chosen, test), (other, True))
    )


def _extreme(kind: Any, first: Expr, second: Expr) -> Expr:
    """Left to itself, SymPy would try to compare every pair of candidates."""
    is_easy = first.is_Number and second.is_Number or first.is_infinite or second.is_infinite
    return kind(first, second, evaluate=bool(is_easy))


_OPERATIONS: dict[str, Callable[..., Expr]] = {
    **dict.fromkeys(("product", "chain"), operator.mul),
    **dict.fromkeys(("detach", "graft"), lambda value, *_: value),
    **dict.fromkeys(("max", "maximum"), functools.partial(_extreme, sp.Max)),
    **dict.fromkeys(("min", "minimum"), functools.partial(_extreme, sp.Min)),
    **{"lt": sp.Lt, "le": sp.Le, "eq": sp.Eq, "ne": sp.Ne, "and": sp.And, "or": sp.Or},
    **{"not": sp.Not, "xor": sp.Xor, "sign": sp.sign, "floor": sp.floor, "ceil": sp.ceiling},
    **dict.fromkeys(("isnan", "isinf"), lambda _: sp.false),
    "isfinite": lambda _: sp.true,
    "floordiv": operator.floordiv,
    "mod": sp.Mod,
    "int_power": operator.pow,
    "select": _select,
}


class NoClosedForm(UnsupportedError):
    def __init__(self, reason: str, location: Location | None) -> None:
        way_out = "Use shorter inputs, or read the generated code or the graph instead."
        super().__init__(f"there is no formula to show: {reason}", way_out, location)


@dataclass(frozen=True)
class _Write:
    index: tuple[Expr, ...]
    value: Expr
    combine: str | None
    condition: Expr
    loops: tuple[Limits, ...] = ()  # that have ended, innermost first


def number(value: Any) -> Expr:
    """Exact where a short fraction is."""
    value = value.item() if hasattr(value, "item") else value
    if type(value) is float and (value * 64).is_integer() and abs(value) < 1e9:
        return sp.Rational(value)
    return sp.sympify(value)


class Machine:
    def __init__(self, values: dict[Var, Expr], inputs: dict[Buffer, Callable[..., Expr]]) -> None:
        self.values, self.inputs = values, inputs
        self.writes: dict[Buffer, list[_Write]] = {}
        self.ranges: list[Limits] = []  # of the symbols that are in scope
        self.condition: Expr = sp.true
        self.location: Location | None = None
        self._work = 0
        self._sizes: dict[Expr, int] = {}

    def of(self, operand: Operand) -> Expr:
        if isinstance(operand, Affine):
            return sum(factor * self.values[var] for var, factor in operand.terms) + operand.offset
        return self.values[operand] if isinstance(operand, Var) else number(operand)

    def run(self, block: Block) -> None:
        for s in block:
            self.location = s.location
            self._spend(10)
            try:
                self._execute(s)
            except TypeError as error:  # as when SymPy is to compare a NaN
                raise NoClosedForm(f"SymPy fails here ({error})", s.location) from None

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > _MOST_WORK:
            raise NoClosedForm("it would be too long", self.location)

    def _execute(self, s: Statement) -> None:
        match s:
            case Let(var, op, args):
                self._define(var, self._apply(op, list(map(self.of, args)), var))
            case Load(var, buffer, index):
                self._define(var, self.read(buffer, tuple(map(self.of, index))))
            case Alloc(buffer):
                self.writes[buffer] = []
            case Store(buffer, index, value, combine):
                write = _Write(tuple(map(self.of, index)), self.of(value), combine, self.condition)
                if not (index or combine or self.ranges) and self.condition is sp.true:
                    self.writes[buffer].clear()
                self.writes[buffer].append(write)
            case Swap(first, second) if self.condition is sp.true:
                self.writes[first], self.writes[second] = self.writes[second], self.writes[first]
            case If(condition, then, otherwise):
                outer, test = self.condition, self._truth(self.of(condition))
                for arm, holds in ((then, test), (otherwise, sp.Not(test))):
                    self.condition = sp.And(outer, holds)
                    self.run(arm if self.condition is not sp.false else ())
                self.condition = outer
            case For():
                self._loop(s)
            case While(var, body, running):
                self.values[var] = sp.Integer(0)
                while (goes_on := self.read(running, ())) is sp.true:
                    self.run(body)
                    self.values[var] += 1
                if goes_on is not sp.false:
                    raise NoClosedForm("the length of this loop depends on the values", s.location)
            case Call() | Swap():
                raise NoClosedForm("this step is not made of elementary operations", s.location)

    @staticmethod
    def _truth(value: Expr) -> Expr:
        return value if _is_flag(value) else sp.Ne(value, 0)

    def _define(self, var: Var, value: Expr) -> None:
        if self._size(value) > _LARGEST:
            raise NoClosedForm("it would be too long", self.location)
        self.values[var] = value

    def _size(self, value: Expr) -> int:
        if value not in self._sizes:
            self._sizes[value] = 1 + sum(map(self._size, value.args))
        return self._sizes[value]

    def _apply(self, op: str, args: list[Expr], var: Var) -> Expr:
        if op in ("select", "max", "maximum", "min", "minimum") or var.dtype.kind == "b":
            self._spend(_CHOICE_WORK * sum(self._size(arg) for arg in args if not arg.is_Number))
        if op == "cast":
            (value,), kind = args, var.dtype.kind
            if _is_flag(value) or kind == "b":
                return self._truth(value) if kind == "b" else _select(value, sp.S.One, sp.S.Zero)
            return (
                value if kind == "f" or value.is_integer else sp.sign(value) * sp.floor(abs(value))
            )
        if op in DEFINITIONS:
            return DEFINITIONS[op].xreplace(dict(zip((x, y), args, strict=False)))
        return (_OPERATIONS.get(op) or sp.Function(op))(*args)

    def _loop(self, loop: For) -> None:
        start, stop = self.of(loop.start), self.of(loop.stop)
        if (count := stop - start).is_number:
            for step in reversed(range(count)) if loop.backward else range(count):
                self.values[loop.var] = start + step
                self.run(loop.body)
            return
        if not loop.independent:
            raise NoClosedForm("the iterations of this loop build on each other", loop.location)
        symbol = self.values[loop.var] = sp.Dummy("k", integer=True)
        before = {buffer: len(writes) for buffer, writes in self.writes.items()}
        self.ranges.append((symbol, start, stop - 1))
        self.run(loop.body)
        limits = self.ranges.pop()
        for buffer, count in before.items():
            writes = self.writes[buffer]
            writes[count:] = [replace(w, loops=(*w.loops, limits)) for w in writes[count:]]

    def read(self, buffer: Buffer, index: Sequence[Expr]) -> Expr:
        if buffer in self.inputs:
            return self.inputs[buffer](*index)
        value = sp.false if buffer.dtype.kind == "b" else sp.S.Zero
        for write in self.writes[buffer]:
            self._spend(1)
            if any(
                a.is_Number and b.is_Number and a != b
                for a, b in zip(write.index, index, strict=True)
            ):
                continue
            test, written = self._at(write, index)
            self._spend(
                10 if test is sp.true else _CHOICE_WORK * self._size(test) + self._size(value)
            )
            if test is sp.false:
                continue
            if write.combine == "add":
                value += _select(test, written, sp.S.Zero)
            else:
                written = _OPERATIONS[write.combine](value, written) if write.combine else written
                value = _select(test, written, value)
        return value

    def _at(self, write: _Write, index: Sequence[Expr]) -> tuple[Expr, Expr]:
        """Whether the write reaches the element, and what it puts there."""
        gaps = [mine - wanted for mine, wanted in zip(write.index, index, strict=True)]
        solved: dict[sp.Symbol, Expr] = {}
        for symbol, _, _ in write.loops:
            gap = next(
                (g for g in gaps if abs(g.coeff(symbol)) == 1 and not g.atoms(sp.Indexed)), None
            )
            if gap is not None:
                solution = {symbol: symbol - gap * gap.coeff(symbol)}
                gaps = [g.xreplace(solution) for g in gaps]
                solved = {k: v.xreplace(solution) for k, v in solved.items()} | solution
        summed = [
            tuple(sp.Tuple(*loop).xreplace(solved)) for loop in write.loops if loop[0] not in solved
        ]
        if summed and write.combine != "add":
            raise NoClosedForm("this reduction is not a sum", self.location)
        margins = [
            m for s, first, last in write.loops if s in solved for m in (s - first, last - s)
        ]
        tests = [sp.Eq(gap, 0) for gap in gaps] + [write.condition.xreplace(solved)]
        tests += [
            sp.Ge(m, 0)
            for m in (m.xreplace(solved) for m in margins)
            if not self._is_proven(m, summed)
        ]
        test, value = sp.And(*tests), write.value.xreplace(solved)
        if self.condition is not sp.true:
            test = test.xreplace(dict.fromkeys(sp.And.make_args(self.condition), sp.true))
        if summed and test is not sp.false:
            return sp.true, sp.Sum(_select(test, value, sp.S.Zero), *summed)
        return test, value

    def _is_proven(self, margin: Expr, inner: Sequence[Any]) -> bool:
        """Whether it is at least 0 for all values of the symbols in scope."""
        for symbol, first, last in (*inner, *reversed(self.ranges)):
            margin = margin.xreplace({symbol: last if margin.coeff(symbol).is_negative else first})
        return bool(margin.is_number and margin >= 0)
