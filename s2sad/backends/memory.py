"""Allocates once, outside of loops, and otherwise as late as possible."""

from __future__ import annotations

from dataclasses import replace

from s2sad.backends.bulk import CLEAR
from s2sad.backends.threads import Parallel
from s2sad.ir.effects import effects, growing_buffers
from s2sad.ir.nodes import (
    Alloc,
    Block,
    Buffer,
    Call,
    Let,
    Loop,
    Program,
    Slab,
    Statement,
    map_blocks,
)
from s2sad.ir.operands import INT
from s2sad.ir.ranges import Ranges
from s2sad.optimize.fusion import inner_variables


def place_allocations(program: Program) -> Program:
    growing = growing_buffers(program.body)
    return program.with_body(_hoist(_sink(program.body), growing, False))


def _sink(block: Block) -> Block:
    waiting: dict[Buffer, Statement] = {}
    result: list[Statement] = []
    for s in block:
        if isinstance(s, Alloc):
            waiting[s.buffer] = s
            continue
        used = effects(s).buffers
        result += [waiting.pop(buffer) for buffer in sorted(used & waiting.keys(), key=hash)]
        result.append(map_blocks(s, _sink))
    return (*result, *waiting.values())


def _hoist(block: Block, growing: set[Buffer], in_loop: bool) -> Block:
    result: list[Statement] = []
    for s in block:
        repeats = (in_loop or isinstance(s, Loop)) and not isinstance(s, Parallel)
        if s.blocks:
            varying = inner_variables(s) | {getattr(s, "var", None)}
            bodies = []
            for body in s.blocks:
                kept: list[Statement] = []
                for x in _hoist(body, growing, repeats):
                    if repeats and isinstance(x, Alloc) and _can_leave(x, growing, varying):
                        result.append(replace(x, zeroed=False))
                        kept += [Call(CLEAR, (), (Slab(x.buffer),), location=x.location)] * x.zeroed
                    elif repeats and isinstance(x, Let) and _is_fixed_size(x, varying):
                        result.append(x)
                        varying.discard(x.var)
                    else:
                        kept.append(x)
                bodies.append(tuple(kept))
            s = s.with_blocks(*bodies)
        result.append(s)
    return tuple(result)


def _is_fixed_size(s: Let, varying: set[object]) -> bool:
    """Whether it works out an extent or a number of chunks that is the same in every iteration."""
    if s.var.dtype != INT or not varying.isdisjoint(effects(s).uses):
        return False
    is_safe_division = s.op == "floordiv" and Ranges().nonnegative(s.args[1] - 1)
    return is_safe_division or s.op in ("mul", "max", "chunk_count")


def _can_leave(alloc: Alloc, growing: set[Buffer], varying: set[object]) -> bool:
    shape = alloc.buffer.shape
    fixed = bool(shape) and alloc.buffer not in growing and varying.isdisjoint(effects(alloc).uses)
    return fixed and all(map(Ranges().nonnegative, shape))
