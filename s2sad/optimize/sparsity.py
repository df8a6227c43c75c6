"""Skips an inner loop that would only add zeros, as behind a maximum, a mask or a rectifier."""

from __future__ import annotations

from s2sad.ir.builder import Builder
from s2sad.ir.effects import effects
from s2sad.ir.nodes import Block, For, If, Let, Program, Statement, Store, walk
from s2sad.ir.operands import Operand, Var, constant, is_constant
from s2sad.ir.rewrite import expand


def skip_zero_work(program: Program) -> Program:
    lets = {s.var: s for s in walk(program.body) if isinstance(s, Let)}
    known: dict[Var, frozenset[Var]] = {}

    def factors(value: Operand) -> frozenset[Var]:
        """The selected values whose being zero makes this zero."""
        let = lets.get(value) if type(value) is Var else None
        if let is None:
            return frozenset()
        if value not in known:
            parts = [factors(arg) for arg in let.args] if let.op in _PASSES_ZERO else []
            if let.op == "select" and any(is_constant(x) and x == 0 for x in let.args[1:]):
                known[value] = frozenset({value})
            elif let.op in ("add", "sub"):
                known[value] = parts[0] & parts[1]
            elif let.op == "mul" and not any(map(is_constant, let.args)):
                known[value] = frozenset()  # it may be the user's own, where 0 * inf is NaN
            else:
                known[value] = frozenset().union(*parts)
        return known[value]

    def guarded(s: Statement) -> Block | None:
        if not isinstance(s, For):
            return None
        summary = effects(s)
        if summary.overwrites or summary.raises or summary.effectful:
            return None
        terms = [
            x.value for x in walk(s.body) if isinstance(x, Store) and x.buffer in summary.writes
        ]
        common = frozenset.intersection(*map(factors, terms)) if terms else frozenset()
        inside = {x.var for x in walk(s.body) if isinstance(x, Let)}
        if (factor := min(common - inside, key=hash, default=None)) is None:
            return None
        b = Builder(s.location)
        b.emit(If(b.let("ne", factor, constant(0, factor.dtype)), (s,), location=s.location))
        return b.finish()

    return program.with_body(expand(program.body, guarded))


_PASSES_ZERO = ("add", "sub", "neg", "cast", "mul", "chain")
