"""Stores a list of short vectors by columns while an inner loop runs along it many times."""

from __future__ import annotations

from dataclasses import replace

from s2sad.ir.builder import Builder
from s2sad.ir.dependence import Access, Accesses
from s2sad.ir.effects import READ, effects, growing_buffers
from s2sad.ir.nodes import Block, Buffer, For, Load, Program, Statement, Store
from s2sad.ir.operands import coefficient, is_constant, variables
from s2sad.ir.rewrite import expand


def store_by_columns(program: Program) -> Program:
    growing = growing_buffers(program.body)
    return program.with_body(expand(program.body, lambda s: _transposed(s, growing)))


def _is_long(loop: object) -> bool:
    return isinstance(loop, For) and not is_constant(loop.stop - loop.start)


def _is_strided(use: Access) -> bool:
    """Whether a vectorisable loop steps along the rows, and an outer one makes it do so again."""
    *outer, inner = use.loops
    if not (_is_long(inner) and inner.independent) or any(effects(s).has_loop for s in inner.body):  # type: ignore[attr-defined]
        return False
    repeats = any(_is_long(loop) and loop.var not in variables(use.index) for loop in outer)
    return repeats and abs(coefficient(use.index[0], inner.var)) == 1


def _transposed(loop: Statement, growing: set[Buffer]) -> Block | None:
    if not isinstance(loop, For) or not any(effects(s).has_loop for s in loop.body):
        return None
    accesses, before, after = Accesses((loop,)), Builder(loop.location), Builder(loop.location)
    changes: dict[Statement, Block] = {}
    for buffer in sorted(effects(loop).buffers - growing, key=hash):
        uses, short = accesses.of[buffer], buffer.shape[1:]
        if (
            not short
            or not all(map(is_constant, short))
            or {u.kind for u in uses} not in ({READ}, {"add"})
        ):
            continue
        if not all(isinstance(u.statement, (Load, Store)) for u in uses) or not any(
            map(_is_strided, uses)
        ):
            continue
        columns = _columns_of(buffer, uses[0].kind == READ, before, after)
        for use in uses:
            index = (*use.index[1:], use.index[0])
            changes[use.statement] = (replace(use.statement, buffer=columns, index=index),)  # type: ignore[call-arg]
    if not changes:
        return None
    loop = loop.with_blocks(
        expand(expand(loop.body, changes.get), lambda s: _transposed(s, growing))
    )
    return (*before.finish(), loop, *after.finish())


def _columns_of(buffer: Buffer, is_read: bool, before: Builder, after: Builder) -> Buffer:
    shape = (*buffer.shape[1:], buffer.shape[0])
    columns = before.alloc(buffer.dtype, shape, f"{buffer.name}_T", zeroed=not is_read)
    b = before if is_read else after
    with b.loops(buffer.shape) as index:
        turned = (*index[1:], index[0])
        if is_read:
            b.store(columns, turned, b.load(buffer, index))
        else:
            b.store(buffer, index, b.load(columns, turned), "add")
    return columns
