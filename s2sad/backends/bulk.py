"""Replaces loops that only copy or clear an array by one call."""

from __future__ import annotations

from s2sad.ir.effects import effects, growing_buffers
from s2sad.ir.nodes import (
    Alloc,
    Block,
    Buffer,
    Call,
    For,
    Load,
    Program,
    Routine,
    Slab,
    Statement,
    Store,
    map_blocks,
)
from s2sad.ir.operands import Index, constant, identity, is_constant, variables
from s2sad.ir.slices import perfect_nest

CLEAR = Routine("clear")
COPY = Routine("copy_into")


def use_bulk_calls(program: Program) -> Program:
    growing = growing_buffers(program.body)
    return program.with_body(_visit(program.body, growing))


def _visit(block: Block, growing: set[Buffer]) -> Block:
    result: list[Statement] = []
    untouched: dict[Buffer, int] = {}
    for s in block:
        call = _as_call(s, growing) if isinstance(s, For) else None
        s = call or map_blocks(s, lambda inner: _visit(inner, growing))
        if isinstance(s, Call) and s.routine is CLEAR and not s.outputs[0].prefix:
            if (buffer := s.outputs[0].buffer) in untouched:
                result[untouched[buffer]] = Alloc(buffer, True, location=s.location)
                continue
        for buffer in effects(s).buffers:
            untouched.pop(buffer, None)
        if isinstance(s, Alloc):
            untouched[s.buffer] = len(result)
        result.append(s)
    return tuple(result)


def _as_call(loop: For, growing: set[Buffer]) -> Call | None:
    loops, body = perfect_nest(loop)
    counters, shape = tuple(x.var for x in loops), tuple(x.stop for x in loops)

    def slab(buffer: Buffer, index: tuple[Index, ...]) -> Slab | None:
        part = Slab(buffer, index[: -len(loops)])
        whole = index[-len(loops) :] == counters and part.shape == shape and buffer not in growing
        return part if whole and set(counters).isdisjoint(variables(part.prefix)) else None

    if not body or any(x.start != 0 for x in loops) or all(map(is_constant, shape)):
        return None
    store = body[-1]
    if (
        not isinstance(store, Store)
        or store.combine
        or not (target := slab(store.buffer, store.index))
    ):
        return None
    if len(body) == 1 and identity(store.value) == identity(constant(0, store.buffer.dtype)):
        return Call(CLEAR, (), (target,), location=loop.location)
    if len(body) == 2 and isinstance(load := body[0], Load) and store.value is load.var:
        if load.buffer is not store.buffer and (source := slab(load.buffer, load.index)):
            return Call(COPY, (source,), (target,), location=loop.location)
    return None
