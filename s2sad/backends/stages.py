"""Gives the costly scalar work of a loop that cannot vectorise a loop of its own that can.

The loop is cut into blocks, and each block runs in stages that hand on short arrays.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

from s2sad.ir.builder import Builder
from s2sad.ir.effects import block_effects, effects
from s2sad.ir.nodes import (
    Alloc,
    Block,
    Buffer,
    Check,
    For,
    Let,
    Load,
    Program,
    Slab,
    Statement,
    Store,
    map_blocks,
)
from s2sad.ir.operands import Index, Var, coefficient, constant, is_constant, variables
from s2sad.ir.ops import COSTLY, OPS
from s2sad.ir.rewrite import Rewriter
from s2sad.ir.slices import slice_of
from s2sad.optimize.fusion import inner_variables

_BLOCK = 64
Stage = tuple[Block, bool]  # with whether its iterations are independent


def split_into_stages(program: Program) -> Program:
    def staged(s: Statement) -> Block:
        if isinstance(s, For) and has_costly(s.body) and len(stages := _stages(s)) > 1:
            return in_blocks(s, _BLOCK, lambda b, block: emit_stages(b, block, stages, _BLOCK))
        return (s,)

    def visit(block: Block) -> Block:
        return tuple(x for s in block for x in staged(map_blocks(s, visit)))

    return program.with_body(visit(program.body))


def has_costly(block: Sequence[Statement]) -> bool:
    return any(isinstance(s, Let) and OPS[s.op].cost >= COSTLY for s in block)


def _stages(loop: For) -> list[Stage]:
    if is_constant(loop.stop - loop.start):
        return []
    if not loop.independent:
        return _around_recurrence(loop)
    if any(effects(s).has_loop for s in loop.body):
        return _between_loops(loop)
    return around_arithmetic(loop) if _is_scattered(loop) else []


def _is_scattered(loop: For) -> bool:
    """Whether it checks indices, or steps through memory other than one element at a time."""
    inner = inner_variables(loop)

    def is_irregular(index: tuple[Index, ...]) -> bool:
        strided = loop.var in variables(index[:-1]) or abs(coefficient(index[-1], loop.var)) > 1
        return strided or not inner.isdisjoint(variables(index))

    indices = (s.index for s in loop.body if isinstance(s, (Load, Store)) and s.index)
    return effects(loop).raises or any(map(is_irregular, indices))


def around_arithmetic(loop: For) -> list[Stage]:
    """Reading, the costly arithmetic, and writing. Only the middle one has to vectorise."""
    written: set[Buffer] = set()
    for s in loop.body:
        if not isinstance(s, (Let, Load, Store, Check)) or written & effects(s).reads:
            return []
        written |= effects(s).writes
    lets = [s for s in loop.body if isinstance(s, Let) and s.var.dtype.kind == "f"]
    costly = [s for s in lets if OPS[s.op].cost >= OPS["div"].cost]
    waiting = {s.var for s in costly}
    for s in loop.body:
        if not waiting.isdisjoint(effects(s).uses):
            if isinstance(s, (Load, Check)):
                return []
            waiting |= effects(s).defines
    needed = set(slice_of(loop.body, (s.var for s in costly)))
    computing = tuple(s for s in loop.body if s in needed and effects(s).defines <= waiting)
    # Reads stay ahead of all writes, unless nothing here writes their array.
    early = [s for s in loop.body if isinstance(s, Check) or effects(s).reads & written]
    needed |= {*early, *slice_of(loop.body, (x for s in early for x in s.operands))}
    reading = tuple(s for s in loop.body if s in needed and s not in computing)
    writing = tuple(s for s in loop.body if s not in needed)
    return [(stage, True) for stage in (reading, computing, writing) if stage]


def _between_loops(loop: For) -> list[Stage]:
    """Not where the iterations hand on arrays: there, the scalar work is a small part."""
    if any(isinstance(s, Alloc) and s.buffer.shape for s in loop.body):
        return []
    runs = [tuple(run) for _, run in groupby(loop.body, lambda s: effects(s).has_loop)]
    merged = [sum(group, ()) for _, group in groupby(runs, has_costly)]
    return [(stage, True) for stage in merged]


def _around_recurrence(loop: For) -> list[Stage]:
    """What only reads inputs goes before the recurrence; what only feeds a total goes after it."""
    summary = effects(loop)
    if summary.raises or summary.effectful:
        return []
    late = {s.buffer for s in loop.body if isinstance(s, Alloc)} | summary.writes
    carried: set[Var] = set()
    ahead: list[Let] = []
    for s in loop.body:
        own = effects(s)
        if not isinstance(s, (Let, Load)) or own.uses & carried or own.reads & late:
            carried |= own.defines
        elif has_costly([s]):
            ahead.append(s)  # type: ignore[arg-type]
    early = slice_of(loop.body, (s.var for s in ahead))
    totals = {x for x in summary.writes - summary.reads - summary.overwrites if not x.shape}
    needed: set[Var] = set()
    tail: list[Statement] = []
    for s in reversed(loop.body):
        free = isinstance(s, Let) and s.var not in needed and s not in early
        if free or (isinstance(s, Store) and s.buffer in totals):
            tail.insert(0, s)
        else:
            needed |= effects(s).uses
    # Only what follows from a costly operation needs to wait.
    waiting: set[Var] = set()
    after: list[Statement] = []
    for s in tail:
        if has_costly([s]) or not waiting.isdisjoint(variables(s.operands)):
            after.append(s)
            waiting |= effects(s).defines
    moved = {*early, *after}
    middle = tuple(s for s in loop.body if s not in moved)
    return [stage for stage in ((early, True), (middle, False), (tuple(after), True)) if stage[0]]


def in_blocks(loop: For, size: int, emit: Callable[[Builder, For], None]) -> Block:
    """A loop over blocks of iterations. `emit` gets the loop over one block."""
    b, block = Builder(loop.location), Var(loop.var.dtype, "block", 0)
    blocks = b.let("floordiv", loop.stop - loop.start + (size - 1), size)
    with b.within() as body:
        first = loop.start + block * size
        emit(b, replace(loop, start=first, stop=b.let("min", first + size, loop.stop, name="stop")))
    b.emit(replace(loop, var=block, body=body.finish(), start=0, stop=blocks))
    return b.finish()


def emit_stages(b: Builder, loop: For, stages: list[Stage], room: int) -> None:
    lane, summaries = (loop.var - loop.start,), [block_effects(body) for body, _ in stages]
    used, touched = (
        set().union(*(getattr(x, key) for x in summaries)) for key in ("uses", "buffers")
    )
    handed = [s for body, _ in stages for s in body if isinstance(s, (Let, Load)) and s.var in used]
    # What can be read again where it is needs no room.
    intact, inner = effects(loop).reads - effects(loop).writes, inner_variables(loop)
    again = [
        s
        for s in handed
        if isinstance(s, Load) and s.buffer in intact and inner.isdisjoint(effects(s).uses)
    ]
    lanes = {
        s.var: b.alloc(s.var.dtype, (room,), s.var.name and f"{s.var.name}s")
        for s in handed
        if s not in again
    }
    cells = Rewriter()
    for s in loop.body:
        if isinstance(s, Alloc) and s.buffer in touched:
            column = b.alloc(s.buffer.dtype, (room, *s.buffer.shape), s.buffer.name)
            cells.buffers[s.buffer] = lambda index, column=column: (column, lane + index)  # type: ignore[misc]
    for (body, independent), summary in zip(stages, summaries, strict=True):
        with b.within() as scope:
            b.emit(*(Load(var, lanes[var], lane) for var in lanes if var in summary.uses))
            b.emit(*(s for s in again if s.var in summary.uses))
            for s in body:
                b.location = s.location
                if not (isinstance(s, Alloc) and s.buffer in cells.buffers):
                    b.emit(s)
                elif s.zeroed:
                    b.fill(Slab(s.buffer), constant(0, s.buffer.dtype))
                if isinstance(s, (Let, Load)) and s.var in lanes:
                    b.store(lanes[s.var], lane, s.var)
        backward = loop.backward and not independent
        stage = replace(
            loop, body=cells.block(scope.finish()), independent=independent, backward=backward
        )
        b.emit(Rewriter(fresh=True).statement(stage))
