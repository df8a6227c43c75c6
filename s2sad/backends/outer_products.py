"""Turns the outer product that a loop adds to a matrix at each step into one matrix product."""

from __future__ import annotations

from dataclasses import replace

from s2sad.ir.builder import Builder
from s2sad.ir.dependence import Accesses
from s2sad.ir.effects import effects
from s2sad.ir.nodes import (
    Block,
    Call,
    For,
    Let,
    Load,
    Program,
    Routine,
    Slab,
    Statement,
    Store,
    walk,
)
from s2sad.ir.operands import is_constant, variables
from s2sad.ir.rewrite import Rewriter, expand
from s2sad.ir.slices import slice_of
from s2sad.optimize.fusion import inner_variables

_PRODUCT = Routine("matrix_product")


def batch_outer_products(program: Program) -> Program:
    return program.with_body(expand(program.body, _batched))


def _batched(loop: Statement) -> Block | None:
    if not isinstance(loop, For) or loop.independent or is_constant(loop.stop - loop.start):
        return None
    summary, accesses = effects(loop), Accesses((loop,))
    lets = {s.var: s for s in walk(loop.body) if isinstance(s, Let)}
    before, after = Builder(loop.location), Builder(loop.location)
    changes: dict[Statement, Block] = {}
    for matrix in sorted(summary.writes - summary.reads - summary.overwrites, key=hash):
        use, *others = accesses.of[matrix]
        store = use.statement
        assert isinstance(store, Store)
        term = lets.get(store.value)
        if others or use.conditions or len(use.loops) != 3 or len(matrix.shape) != 2:
            continue
        if not (term and term.op == "product" and use.covers_buffer(1)) or any(
            map(is_constant, matrix.shape)
        ):
            continue
        outer, inner = use.loops[1:]
        assert isinstance(outer, For) and isinstance(inner, For)
        local = inner_variables(outer) | {outer.var}
        for column, row in (term.args, term.args[::-1]):
            work = slice_of(inner.body, [row])
            sources = {var for s in work for var in variables(s.operands)} - inner_variables(inner)
            changed = effects(outer).writes | {s.buffer for s in outer.body if hasattr(s, "zeroed")}  # type: ignore[attr-defined]
            stable = not any(isinstance(s, Load) and s.buffer in changed for s in work)
            if (
                work
                and stable
                and local & sources == {inner.var}
                and column not in inner_variables(inner)
            ):
                break
        else:
            continue
        steps, step = before.let("max", loop.stop - loop.start, 0), loop.var - loop.start
        factors = [
            before.alloc(matrix.dtype, (steps, x.stop), f"{matrix.name}_{side}")
            for x, side in ((outer, "left"), (inner, "right"))
        ]
        keep_row = replace(inner, body=(*work, Store(factors[1], (step, inner.var), row)))
        changes[store] = ()
        changes[inner] = (*changes.get(inner, ()), Store(factors[0], (step, outer.var), column))
        changes[outer] = (*changes.get(outer, ()), Rewriter(fresh=True).statement(keep_row))
        left, right = map(Slab, factors if store.index[0] is outer.var else factors[::-1])
        total = after.alloc(matrix.dtype, matrix.shape)
        after.emit(
            Call(_PRODUCT, (left, True, right, False), (Slab(total),), location=store.location)
        )
        with after.loops(matrix.shape) as index:
            after.store(matrix, index, after.load(total, index), "add")

    def rewritten(s: Statement) -> Block | None:
        if s not in changes or not s.blocks:
            return changes.get(s)
        return (*changes[s], s.with_blocks(expand(s.blocks[0], rewritten)))

    return (*before.finish(), *expand((loop,), rewritten), *after.finish()) if changes else None
