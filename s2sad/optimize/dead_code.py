"""Removes what nothing reads."""

from __future__ import annotations

from s2sad.ir.effects import block_effects, effects
from s2sad.ir.nodes import (
    Alloc,
    Block,
    Buffer,
    If,
    Loop,
    Program,
    Reserve,
    Statement,
    Store,
    Swap,
    While,
)
from s2sad.ir.operands import Var, variables

Live = set[Var | Buffer]


def remove_dead_code(program: Program) -> Program:
    live: Live = set(block_effects(program.body).writes)  # buffers that outlive the block
    for result in program.results:
        live.update([result] if isinstance(result, Buffer) else variables([result]))
    return program.with_body(_sweep(program.body, live))


def _sweep(block: Block, live: Live) -> Block:
    """Goes backwards, and leaves in `live` what is needed on entry."""
    kept: list[Statement] = []
    mentioned: set[Buffer] = set()
    overwritten: dict[Buffer, set[object]] = {}
    for s in reversed(block):
        if isinstance(s, Store) and s.index in overwritten.get(s.buffer, ()):
            continue
        if isinstance(s, Alloc):
            if s.buffer not in mentioned and s.buffer not in live:
                continue
            if s.zeroed and s.buffer not in live and not s.buffer.shape:
                s = Alloc(s.buffer, location=s.location)
            live.discard(s.buffer)
            live.update(effects(s).uses)
        elif (s := _needed(s, live)) is None:  # type: ignore[assignment]
            continue
        kept.append(s)
        summary = effects(s)
        mentioned |= summary.reads
        mentioned |= summary.writes
        for buffer in summary.reads:
            overwritten.pop(buffer, None)
        if isinstance(s, Store) and not s.combine:
            overwritten.setdefault(s.buffer, set()).add(s.index)
    return tuple(reversed(kept))


def _needed(s: Statement, live: Live) -> Statement | None:
    summary = effects(s)
    visible = summary.raises or summary.effectful
    if not visible and live.isdisjoint(summary.defines) and live.isdisjoint(summary.writes):
        return None
    if isinstance(s, Loop):
        return _loop(s, live)
    if isinstance(s, If):
        other = set(live)
        arms = _sweep(s.then, live), _sweep(s.otherwise, other)
        live |= other
        s = s if arms == s.blocks else s.with_blocks(*arms)
    elif isinstance(s, Swap):
        needed = [b for a, b in ((s.first, s.second), (s.second, s.first)) if a in live]
        live -= {s.first, s.second}
        live.update(needed)
    elif isinstance(s, Store):
        if not s.index and not s.combine:
            live.discard(s.buffer)
    elif not isinstance(s, Reserve):
        live -= summary.defines
        live |= summary.reads
    live.update(variables(s.operands))
    return s


def _loop(s: Loop, live: Live) -> Statement:
    if isinstance(s, While):
        live.add(s.running)
    written = effects(s).writes
    while True:
        inside = set(live)
        body = _sweep(s.body, inside)
        grew = not (inside - live).isdisjoint(written)
        live |= inside
        if not grew:
            break
    live.discard(s.var)
    live.update(variables(s.operands))
    return s if body == s.body else s.with_blocks(body)
