"""Stores a list of short vectors by columns while an inner loop runs along it many times."""

from __future__ import annotations

import math
from functools import partial

from s2sad.ir.builder import Builder
from s2sad.ir.dependence import Access, Accesses
from s2sad.ir.effects import READ, effects, growing_buffers
from s2sad.ir.nodes import Block, Buffer, For, Load, Program, Slab, Statement, Store
from s2sad.ir.operands import (
    coefficient,
    combine,
    is_constant,
    offset_of,
    terms_of,
    variables,
)
from s2sad.ir.rewrite import Indices, Rewriter, expand
from s2sad.optimize.fusion import inner_variables

_WIDEST = 8


def store_by_columns(program: Program) -> Program:
    growing = growing_buffers(program.body)
    return program.with_body(expand(program.body, lambda s: _transposed(s, growing)))


def _is_long(loop: object) -> bool:
    return isinstance(loop, For) and not is_constant(loop.stop - loop.start)


def _is_strided(use: Access, axis: int, step: int = 1) -> bool:
    """Whether a vectorisable loop steps along the axis, and an outer one makes it do so again."""
    *outer, inner = use.loops
    if not (isinstance(inner, For) and _is_long(inner) and inner.independent):
        return False
    repeats = any(_is_long(loop) and loop.var not in variables(use.index) for loop in outer)
    is_innermost = not any(effects(s).has_loop for s in inner.body)
    return repeats and is_innermost and abs(coefficient(use.index[axis], inner.var)) == step


def _vectors(loop: For, uses: list[Access]) -> Slab | None:
    """The one list of short vectors that the loop only reads or only adds to, with a stride."""
    buffer, kinds = uses[0].buffer, {use.kind for use in uses}
    axis = max((k for k, extent in enumerate(buffer.shape) if not is_constant(extent)), default=-1)
    if not 0 <= axis < len(buffer.shape) - 1 or kinds not in ({READ}, {"add"}):
        return None
    prefix = uses[0].index[:axis]
    if not all(isinstance(u.statement, (Load, Store)) and u.index[:axis] == prefix for u in uses):
        return None
    guarded = effects(loop).raises or any(use.conditions for use in uses)
    if prefix and (guarded or (inner_variables(loop) | {loop.var}) & set(variables(prefix))):
        return None
    return Slab(buffer, prefix) if any(_is_strided(use, axis) for use in uses) else None


def _packed_width(uses: list[Access]) -> int:
    """How many components each vector has, if a flat array is used as a list of vectors."""
    if len(uses[0].buffer.shape) != 1 or {use.kind for use in uses} not in ({READ}, {"add"}):
        return 1
    if not all(isinstance(use.statement, (Load, Store)) for use in uses):
        return 1
    width = math.gcd(*(k for use in uses for _, k in terms_of(use.index[0])))
    return width if 1 < width <= _WIDEST and any(_is_strided(use, 0, width) for use in uses) else 1


def _turned(columns: Buffer, axis: int, width: int, index: Indices) -> tuple[Buffer, Indices]:
    if width == 1:
        return columns, (*index[axis + 1 :], index[axis])
    row, component = divmod(offset_of(index[0]), width)
    return columns, (component, combine(((v, k // width) for v, k in terms_of(index[0])), row))


def _transposed(loop: Statement, growing: set[Buffer]) -> Block | None:
    if not isinstance(loop, For) or not any(effects(s).has_loop for s in loop.body):
        return None
    accesses, before, after = Accesses((loop,)), Builder(loop.location), Builder(loop.location)
    turned = Rewriter()
    for buffer in sorted(effects(loop).buffers - growing, key=hash):
        is_read, width = buffer in effects(loop).reads, _packed_width(accesses.of[buffer])
        b = before if is_read else after
        if width > 1:
            rows = Slab(buffer)
            shape = (width, before.let("floordiv", buffer.shape[0] + width - 1, width))
        elif vectors := _vectors(loop, accesses.of[buffer]):
            rows, shape = vectors, (*vectors.shape[1:], vectors.shape[0])
        else:
            continue
        columns = before.alloc(buffer.dtype, shape, f"{buffer.name}_T", zeroed=not is_read)
        turned.buffers[buffer] = partial(_turned, columns, len(rows.prefix), width)
        with b.loops(rows.shape) as index:
            place = (*index[1:], index[0])
            if width > 1:
                place = tuple(b.let(op, index[0], width) for op in ("mod", "floordiv"))
            ends = (buffer, rows.prefix + index), (columns, place)
            source, target = ends if is_read else ends[::-1]
            b.store(*target, b.load(*source), None if is_read else "add")
    if not turned.buffers:
        return None
    body = expand(turned.block(loop.body), lambda s: _transposed(s, growing))
    return (*before.finish(), loop.with_blocks(body), *after.finish())
