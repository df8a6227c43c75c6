"""Stores a list of short vectors by columns while an inner loop runs along it many times."""

from __future__ import annotations

from s2sad.ir.builder import Builder
from s2sad.ir.dependence import Access, Accesses
from s2sad.ir.effects import READ, effects, growing_buffers
from s2sad.ir.nodes import Block, Buffer, For, Load, Program, Slab, Statement, Store
from s2sad.ir.operands import coefficient, is_constant, variables
from s2sad.ir.rewrite import Rewriter, expand
from s2sad.optimize.fusion import inner_variables


def store_by_columns(program: Program) -> Program:
    growing = growing_buffers(program.body)
    return program.with_body(expand(program.body, lambda s: _transposed(s, growing)))


def _is_long(loop: object) -> bool:
    return isinstance(loop, For) and not is_constant(loop.stop - loop.start)


def _is_strided(use: Access, axis: int) -> bool:
    """Whether a vectorisable loop steps along the axis, and an outer one makes it do so again."""
    *outer, inner = use.loops
    if not (isinstance(inner, For) and _is_long(inner) and inner.independent):
        return False
    repeats = any(_is_long(loop) and loop.var not in variables(use.index) for loop in outer)
    is_innermost = not any(effects(s).has_loop for s in inner.body)
    return repeats and is_innermost and abs(coefficient(use.index[axis], inner.var)) == 1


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


def _transposed(loop: Statement, growing: set[Buffer]) -> Block | None:
    if not isinstance(loop, For) or not any(effects(s).has_loop for s in loop.body):
        return None
    accesses, before, after = Accesses((loop,)), Builder(loop.location), Builder(loop.location)
    turned = Rewriter()
    for buffer in sorted(effects(loop).buffers - growing, key=hash):
        if (rows := _vectors(loop, accesses.of[buffer])) is None:
            continue
        is_read, k = buffer in effects(loop).reads, len(rows.prefix)
        shape = (*rows.shape[1:], rows.shape[0])
        columns = before.alloc(buffer.dtype, shape, f"{buffer.name}_T", zeroed=not is_read)
        turned.buffers[buffer] = lambda i, columns=columns, k=k: (columns, (*i[k + 1 :], i[k]))  # type: ignore[misc]
        b = before if is_read else after
        with b.loops(rows.shape) as index:
            ends = (buffer, rows.prefix + index), turned.element(buffer, rows.prefix + index)
            source, target = ends if is_read else ends[::-1]
            b.store(*target, b.load(*source), None if is_read else "add")
    if not turned.buffers:
        return None
    body = expand(turned.block(loop.body), lambda s: _transposed(s, growing))
    return (*before.finish(), loop.with_blocks(body), *after.finish())
