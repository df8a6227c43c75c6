"""One sweep of folding, value numbering, store-to-load forwarding, unrolling and hoisting.

It is also what gives every variable and buffer a single definition again after code was copied.
"""

from __future__ import annotations

from dataclasses import replace

from s2sad.ir.builder import Builder
from s2sad.ir.effects import effects
from s2sad.ir.nodes import (
    Alloc,
    Block,
    Buffer,
    Check,
    For,
    If,
    Let,
    Load,
    Loop,
    Program,
    Statement,
    Store,
    While,
)
from s2sad.ir.operands import (
    INT,
    Index,
    Operand,
    Var,
    constant,
    dtype_of,
    identity,
    is_constant,
    substitute,
    terms_of,
)
from s2sad.ir.ops import OPS
from s2sad.ir.rewrite import Indices, Rewriter, expand
from s2sad.ir.slices import cost_of
from s2sad.optimize.invariants import hoist_invariants

_LONGEST_UNROLLED = 8  # iterations
_LARGEST_UNROLLED = 400  # simple operations
_ZERO = "zero"  # marks a buffer whose other elements are still zero

Contents = dict[Buffer, dict[Indices | str, Operand]]


def simplify(program: Program, largest: int = _LARGEST_UNROLLED) -> Program:
    """`largest` limits the cost of a loop that is unrolled."""
    simplifier = _Simplifier(largest)
    simplifier.run(program.body)
    results = tuple(map(simplifier.anything, program.results))
    return Program(program.parameters, simplifier.b.finish(), results)


def drop_markers(program: Program) -> Program:
    """Removes the operations that only direct differentiation, once there is no more to do."""

    def dropped(s: Statement) -> Block | None:
        is_marker = isinstance(s, Let) and s.op in ("detach", "graft")
        return (replace(s, op="cast", args=s.operands[:1]),) if is_marker else None  # type: ignore[call-arg]

    return program.with_body(expand(program.body, dropped))


def _unrolled_size(block: Block) -> int:
    size = 0
    for s in block:
        inner = sum(map(_unrolled_size, s.blocks))
        if isinstance(s, Loop):
            trips = s.stop - s.start if isinstance(s, For) else None
            short = type(trips) is int and trips <= _LONGEST_UNROLLED
            inner = inner * trips if short else _LARGEST_UNROLLED  # type: ignore[operator]
        size += inner or cost_of([s])
    return size


def _only_moves_rows(loop: For) -> bool:
    """Whether it is part of a copy or a fill of long arrays, which later passes want whole."""
    moves = all(isinstance(s, (Load, Store)) and loop.var in s.index for s in loop.body)
    return moves and not any(all(map(is_constant, x.shape)) for x in effects(loop).buffers)


def _distinct(first: Indices, second: Indices) -> bool:
    return any(is_constant(gap := a - b) and gap != 0 for a, b in zip(first, second, strict=True))


class _Simplifier(Rewriter):
    def __init__(self, largest: int) -> None:
        super().__init__(fresh=True)
        self.b, self.largest = Builder(), largest
        self.contents: Contents = {}
        self.equal: dict[Var, Index] = {}  # extents that a check has shown to be other extents

    def operand(self, operand: Operand) -> Operand:
        operand = substitute(substitute(operand, self.values), self.equal)
        if type(operand) is Var and operand.dtype.kind == "b":
            known = self.b.scope.lookup(operand)
            return operand if known is None else known
        return operand

    def operands(self, operands: Indices) -> Indices:
        return tuple([self.operand(operand) for operand in operands])

    def run(self, block: Block) -> None:
        for s in block:
            self.b.location = s.location
            if isinstance(s, Let):
                self._let(s)
            elif isinstance(s, Load):
                self._load(s)
            elif isinstance(s, Store):
                self._store(*self.element(s.buffer, s.index), self.operand(s.value), s.combine)
            elif isinstance(s, Loop):
                self._loop(s)
            elif isinstance(s, If):
                self._if(s)
            elif isinstance(s, Check):
                self._check(s)
            else:
                if isinstance(s, Alloc) and not s.buffer.shape:
                    s = replace(s, zeroed=True)  # as speculation may read it
                self.b.emit(s := self.statement(s))
                self._forget(effects(s).writes)
                if isinstance(s, Alloc) and s.zeroed:
                    self.contents[s.buffer] = {_ZERO: True}

    def _forget(self, buffers: set[Buffer]) -> None:
        for buffer in buffers:
            self.contents.pop(buffer, None)

    def _define(self, old: Var, new: Operand) -> None:
        self.values[old] = new
        if type(new) is Var:
            new.name = new.name or old.name
            if old.minimum is not None and new.minimum is None:
                self.b.ranges.bound(new, old.minimum)

    def _let(self, s: Let) -> None:
        args = self.operands(s.args)
        self._define(s.var, self.b.let(s.op, *args, dtype=s.var.dtype))

    def _known(self, buffer: Buffer, index: Indices) -> Operand | None:
        known = self.contents.get(buffer, {})
        if index in known:
            return known[index]
        if _ZERO in known and all(key is _ZERO or _distinct(key, index) for key in known):  # type: ignore[arg-type]
            return constant(0, buffer.dtype)
        return None

    def _load(self, s: Load) -> None:
        buffer, index = self.element(s.buffer, s.index)
        if (value := self._known(buffer, index)) is None:
            value = self.b.load(buffer, index)
            value.minimum = s.var.minimum
            self.contents[buffer] = self.contents.get(buffer, {}) | {index: value}
        self._define(s.var, value)
        if type(value) is Var and not (index or value.name):
            value.name = buffer.name

    def _store(self, buffer: Buffer, index: Indices, value: Operand, combine: str | None) -> None:
        old = self._known(buffer, index)
        if combine == "add" and is_constant(value) and value == 0:
            return
        if combine and old is not None:
            value, combine = self.b.let(combine, old, value), None
        if not combine and old is not None and identity(old) == identity(value):
            return
        self.b.store(buffer, index, value, combine)
        known = self.contents.get(buffer, {})
        kept = {k: v for k, v in known.items() if k is _ZERO or _distinct(k, index)}  # type: ignore[arg-type]
        if combine or len(kept) + (index in known) < len(known):
            kept.pop(_ZERO, None)
        self.contents[buffer] = kept if combine else kept | {index: value}

    def _check(self, s: Check) -> None:
        condition = self.operand(s.condition)
        self.b.check(condition, s.error, s.message)
        sides = self.b.made_by(condition, "eq")
        gap = sides[0] - sides[1] if sides and dtype_of(sides[0]) == INT else 0
        # The newest variable gives way, but a product says more than a plain extent does.
        for var, factor in sorted(
            reversed(terms_of(gap)), key=lambda t: bool(self.b.made_by(t[0], "mul"))
        ):
            if abs(factor) == 1:
                value = var - gap * factor
                if var.minimum is not None:
                    self.b.ranges.assume_nonnegative(value - var.minimum)
                self.equal = {v: substitute(e, {var: value}) for v, e in self.equal.items()}
                self.equal[var] = value
                break

    def _nested(self, block: Block) -> Contents:
        outer = self.contents, self.equal
        self.contents = dict(self.contents)
        self.run(block)
        inner, (self.contents, self.equal) = self.contents, outer
        return inner

    def _written_by(self, s: Statement) -> set[Buffer]:
        return {self.anything(buffer) for buffer in effects(s).writes}

    def _loop(self, s: Loop) -> None:
        b, var = self.b, s.var.fresh()
        loop: Loop
        if isinstance(s, For):
            start, stop = self.operands((s.start, s.stop))
            if b.ranges.at_most(stop, start):
                return
            trips = stop - start
            if type(trips) is int and trips <= _LONGEST_UNROLLED:
                small = trips * _unrolled_size(s.body) <= self.largest
                if trips == 1 or (small and not _only_moves_rows(s)):
                    for step in range(trips)[:: -1 if s.backward else 1]:
                        self.values[s.var] = start + step
                        self.run(s.body)
                    return
            loop = For(var, (), start, stop, s.backward, s.independent, location=s.location)
        else:
            assert isinstance(s, While)
            loop = While(var, (), self.anything(s.running), location=s.location)
        self._forget(self._written_by(s))
        self.values[s.var] = var
        with b.within() as body:
            body.ranges = b.ranges.inside(loop)
            self._nested(s.body)
        hoist_invariants(b, loop.with_blocks(body.finish()))  # type: ignore[arg-type]

    def _if(self, s: If) -> None:
        b, condition = self.b, self.operand(s.condition)
        if is_constant(condition):
            self.run(s.then if condition else s.otherwise)
            return
        if all(map(_is_speculable, s.then + s.otherwise)):
            self._speculate(s, condition)
            return
        arms = []
        for arm, holds in ((s.then, True), (s.otherwise, False)):
            with b.within() as scope:
                b.assume(condition, holds)
                self._nested(arm)
            arms.append(scope.finish())
        self._forget(self._written_by(s))
        if any(arms):
            b.emit(If(condition, *arms, location=s.location))

    def _speculate(self, s: If, condition: Operand) -> None:
        stored: list[dict[Buffer, Operand]] = [{}, {}]
        for arm, values in zip(s.blocks, stored, strict=True):
            for x in arm:
                if isinstance(x, Store):
                    values[x.buffer] = self.operand(x.value)
                else:
                    self.run((x,))
        for cell in stored[0] | stored[1]:
            old = Var(cell.dtype)
            if not all(cell in values for values in stored):
                self._load(Load(old, cell))
            chosen = (values.get(cell, self.operand(old)) for values in stored)
            self._store(self.anything(cell), (), self.b.let("select", condition, *chosen), None)


def _is_speculable(s: Statement) -> bool:
    """Whether the statement only computes a condition, as the arms of `and` and `or` do."""
    if isinstance(s, Store):
        return not s.index and not s.combine and s.buffer.dtype.kind == "b"
    return isinstance(s, Let) and OPS[s.op].cost <= 2
