"""Finds the sums and the independent iterations in loops that people wrote by hand."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from s2sad.ir.builder import Builder
from s2sad.ir.dependence import Accesses
from s2sad.ir.effects import GROW, READ, WRITE, effects
from s2sad.ir.nodes import (
    Block,
    Buffer,
    For,
    Let,
    Load,
    Program,
    Statement,
    Store,
    map_blocks,
    walk,
)
from s2sad.ir.operands import INT, Operand, Var, coefficient, is_constant, variables


def find_accumulations(program: Program) -> Program:
    """Turns `a[i] = a[i] + x + y` into accumulations, if the partial sums have no other use."""
    statements = list(walk(program.body))
    uses = Counter(var for s in statements for var in variables(s.operands))
    uses.update(variables(r for r in program.results if not isinstance(r, Buffer)))
    lets = {s.var: s for s in statements if isinstance(s, Let)}

    def terms(value: Operand, loads: set[Var]) -> list[tuple[str, Operand]] | None:
        """What is added to or subtracted from one of `loads`, in order."""
        for load in loads:
            if value is load:
                return []
            if load.dtype == INT and coefficient(value, load) == 1:
                return [("add", value - load)]
        let = lets.get(value) if type(value) is Var else None
        if let is None or let.op not in ("add", "sub") or uses[value] > 1:
            return None
        for total, term in (let.args, let.args[::-1])[: 2 if let.op == "add" else 1]:
            if (earlier := terms(total, loads)) is not None:
                # Two constants in a row are there for their rounding.
                repeats = is_constant(term) and any(is_constant(x) for _, x in earlier)
                return None if repeats else [*earlier, (let.op, term)]
        return None

    def visit(block: Block, current: dict[Var, Load]) -> Block:
        """`current` holds the loads whose element has not been written since."""
        b = Builder()
        for s in block:
            written = effects(s).writes
            if isinstance(s, Load):
                current[s.var] = s
            elif isinstance(s, Store) and not s.combine:
                same = {
                    v
                    for v, load in current.items()
                    if (load.buffer, load.index) == (s.buffer, s.index)
                }
                found = terms(s.value, same) if same else None
                b.location = s.location
                for op, term in found or ():
                    b.store(s.buffer, s.index, term if op == "add" else _negated(b, term), "add")
                s = None if found else s  # type: ignore[assignment]
            elif s.blocks:
                repeats = written if hasattr(s, "var") else ()
                outer = {v: load for v, load in current.items() if load.buffer not in repeats}
                s = map_blocks(s, lambda inner: visit(inner, dict(outer)))  # noqa: B023
            if written:
                current = {v: load for v, load in current.items() if load.buffer not in written}
            if s is not None:
                b.emit(s)
        return b.finish()

    return program.with_body(visit(program.body, {}))


def _negated(b: Builder, term: Operand) -> Operand:
    return -term if type(term) is not Var or term.dtype == INT else b.let("neg", term)


def mark_independent(program: Program) -> Program:
    return program.with_body(_mark(program.body))


def _mark(block: Block) -> Block:
    marked: list[Statement] = []
    for s in block:
        s = map_blocks(s, _mark)
        if isinstance(s, For) and not s.independent and _is_independent(s):
            s = replace(s, independent=True, backward=False)
        marked.append(s)
    return tuple(marked)


def _is_independent(loop: For) -> bool:
    summary = effects(loop)
    if summary.effectful or any(not b.shape for b in summary.writes & summary.reads):
        return False
    accesses = Accesses((loop,))
    for buffer in summary.writes:
        found = accesses.of[buffer]
        kinds = {access.kind for access in found}
        if GROW in kinds:
            return False
        if len(kinds) == 1 and kinds.isdisjoint((READ, WRITE)):
            continue
        pairs = ((a, b) for a in found for b in found if a.changes or b.changes)
        if any(accesses.carried(a, b, 0) for a, b in pairs):
            return False
    return True
