"""Copies the arrays that the backward pass needs whole but that change later."""

from __future__ import annotations

from dataclasses import replace

from s2sad.ir.builder import Builder
from s2sad.ir.dependence import Access, Accesses
from s2sad.ir.effects import GROW, effects, growing_buffers
from s2sad.ir.nodes import Block, Buffer, Call, For, Load, Program, Slab, Statement, Swap, walk
from s2sad.ir.operands import is_constant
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
    """Before reverse mode, because a routine's rule reads its arrays directly."""
    accesses = Accesses(program.body)

    def protect(s: Statement) -> Block | None:
        return _around_call(s, accesses) if isinstance(s, Call) and s.routine.pullback else None

    return program.with_body(expand(program.body, protect))


def snapshot_nests(block: Block) -> Block:
    """After reverse mode, so that the copies get no adjoints. Those that go unused fold away."""
    accesses, growing = Accesses(block), growing_buffers(block)
    loops = [s for s in walk(block) if isinstance(s, For) and s.independent]
    last = {loop.var: loop for loop in loops}

    def protect(s: Statement, copied: set[Buffer]) -> Block | None:
        if not (isinstance(s, For) and s.independent) or last[s.var] is s:
            return None
        b, renamed, summary = Builder(s.location), Rewriter(), effects(s)
        inside = [a for x in walk(s.body) for a in accesses.at.get(x, ())]
        for buffer in sorted(summary.reads - summary.writes - growing - copied, key=hash):
            reads = [a for a in inside if a.buffer is buffer]
            if _is_reused(s, reads) and not all(is_stable(accesses, a) for a in reads):
                b.copy(copy := _fresh(b, Slab(buffer)), Slab(buffer))
                renamed.rename(buffer, copy.buffer)
        body = expand(s.body, lambda x: protect(x, copied | renamed.buffers.keys()))
        return (*b.finish(), s.with_blocks(renamed.block(body) if renamed.buffers else body))

    return expand(block, lambda s: protect(s, set()))


def _is_reused(loop: For, reads: list[Access]) -> bool:
    """Whether the nest reads about every element, several times, so that a copy pays."""
    long_axes = [extent for extent in reads[0].buffer.shape if not is_constant(extent)]
    nest = max((a.loops[a.loops.index(loop) :] for a in reads), key=len)
    lengths = [x.stop - x.start for x in nest if isinstance(x, For)]
    for extent in long_axes:
        if (length := next((n for n in lengths if is_constant(extent - n)), None)) is None:
            return False
        lengths.remove(length)
    if not all(isinstance(a.statement, Load) for a in reads):
        return False
    repeats = len(nest) > max(len(long_axes), 1)
    return repeats or (bool(long_axes) and len({a.index for a in reads}) > 1)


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
