"""Before reverse mode: copies the arrays that the backward pass needs whole but that change later."""

from __future__ import annotations

from dataclasses import replace

from s2sad.ir.builder import Builder
from s2sad.ir.dependence import Access, Accesses
from s2sad.ir.effects import GROW, READ, effects
from s2sad.ir.nodes import Block, Call, For, Program, Slab, Statement, Swap, walk
from s2sad.ir.rewrite import Rewriter, expand


def is_stable(accesses: Accesses, access: Access) -> bool:
    """Whether the backward pass will find the element as it is now."""
    moves = any(a.kind == GROW or isinstance(a.statement, Swap) for a in accesses.of[access.buffer])
    return not (
        moves and accesses.depth(access.buffer) + _branches(accesses, access)
    ) and accesses.stays_intact(access)


def _branches(accesses: Accesses, access: Access) -> int:
    allocation = accesses.allocations.get(access.buffer)
    return allocation.conditions if allocation else 0


def take_snapshots(program: Program) -> Program:
    accesses = Accesses(program.body)

    def protect(s: Statement) -> Block | None:
        if isinstance(s, Call) and s.routine.pullback:
            return _around_call(s, accesses)
        if isinstance(s, For) and s.independent and any(effects(x).has_loop for x in s.body):
            return _before_nest(s, accesses, protect)
        return None

    return program.with_body(expand(program.body, protect))


def _fresh(b: Builder, slab: Slab) -> Slab:
    return Slab(
        b.alloc(slab.buffer.dtype, slab.shape, slab.buffer.name and f"{slab.buffer.name}_kept")
    )


def _around_call(call: Call, accesses: Accesses) -> Block:
    b = Builder(call.location)
    changing = {Slab(a.buffer, a.index) for a in accesses.at[call] if not is_stable(accesses, a)}
    copies = {
        p: _fresh(b, p) for p in call.inputs + call.outputs if isinstance(p, Slab) and p in changing
    }
    for slab in copies:
        if slab not in call.outputs:
            b.copy(copies[slab], slab)
    inputs = tuple(copies.get(p, p) if isinstance(p, Slab) else p for p in call.inputs)
    b.emit(replace(call, inputs=inputs, outputs=tuple(copies.get(p, p) for p in call.outputs)))
    for slab in call.outputs:
        if slab in copies:
            b.copy(slab, copies[slab])
    return b.finish()


def _before_nest(loop: For, accesses: Accesses, protect: object) -> Block:
    """A nest that reads each element many times is cheaper to run again than to record."""
    b, renamed, summary = Builder(loop.location), Rewriter(), effects(loop)
    inside = [a for s in walk(loop.body) for a in accesses.at.get(s, ()) if a.kind == READ]
    for buffer in sorted(summary.reads - summary.writes, key=hash):
        reads = [a for a in inside if a.buffer is buffer]
        reused = any(len(a.loops) - a.loops.index(loop) > _long_axes(buffer.shape) for a in reads)
        fixed_size = all(a.kind != GROW for a in accesses.of[buffer])
        if reused and fixed_size and not all(is_stable(accesses, a) for a in reads):
            b.copy(copy := _fresh(b, Slab(buffer)), Slab(buffer))
            renamed.rename(buffer, copy.buffer)
    body = expand(loop.body, protect)  # type: ignore[arg-type]
    return (*b.finish(), loop.with_blocks(renamed.block(body) if renamed.buffers else body))


def _long_axes(shape: tuple[object, ...]) -> int:
    return sum(type(extent) is not int or extent > 8 for extent in shape)
