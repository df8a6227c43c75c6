"""Sizes growing buffers in advance, and drops zero fills that nothing needs."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import takewhile

from s2sad.ir.builder import Builder
from s2sad.ir.dependence import Access, Accesses
from s2sad.ir.effects import GROW, WRITE, effects
from s2sad.ir.nodes import (
    Alloc,
    Block,
    Buffer,
    For,
    Loop,
    Program,
    Reserve,
    Statement,
    Store,
    Swap,
    walk,
)
from s2sad.ir.operands import variables
from s2sad.ir.ranges import Ranges
from s2sad.ir.rewrite import Rewriter, expand
from s2sad.optimize.fusion import inner_variables


def reserve_early(program: Program) -> Program:
    if not any(isinstance(s, Reserve) for s in walk(program.body)):
        return program
    rewriter = Rewriter()
    body = rewriter.block(_hoist(program.body, Ranges(), rewriter))
    return Program(program.parameters, body, tuple(map(rewriter.anything, program.results)))


def _hoist(block: Block, ranges: Ranges, resized: Rewriter) -> Block:
    result: list[Statement] = []
    for s in block:
        inner = ranges.inside(s) if isinstance(s, Loop) else ranges
        if any(isinstance(x, Reserve) for body in s.blocks for x in walk(body)):
            s = s.with_blocks(*(_hoist(body, inner, resized) for body in s.blocks))
            varying, outer = inner_variables(s) | {getattr(s, "var", None)}, effects(s).writes
            lifted: dict[Statement, Block] = {}
            for x in (x for body in s.blocks for x in body if isinstance(x, Reserve)):
                shape = [inner.ceiling(extent, lambda v: v not in varying) for extent in x.shape]  # noqa: B023
                if x.buffer in outer and not any(extent is None for extent in shape):
                    result.append(replace(x, shape=tuple(shape)))
                    lifted[x] = ()
            s = expand((s,), lifted.get)[0]
            grows = any(isinstance(x, Reserve) and x.buffer in outer for x in walk((s,)))
            s = replace(s, independent=False) if grows and isinstance(s, For) else s
        result.append(s)
    for alloc in [s for s in result if isinstance(s, Alloc)]:
        if any(isinstance(s, Reserve) and s.buffer is alloc.buffer for s in result):
            result = _allocate_once(result, alloc, resized)
    return tuple(result)


def _allocate_once(block: list[Statement], alloc: Alloc, resized: Rewriter) -> list[Statement]:
    """Allocates just before the first use, with all the room that is known to be needed by then."""
    old = alloc.buffer
    uses = [k for k, s in enumerate(block) if old in effects(s).buffers and s is not alloc]
    first = next((k for k in uses if not isinstance(block[k], Reserve)), uses[-1] + 1)
    later = {var for s in block[first:] for var in effects(s).defines}
    b, shape, merged = Builder(alloc.location), old.shape, {alloc}
    for s in (block[k] for k in uses):
        if isinstance(s, Reserve) and later.isdisjoint(variables(s.shape)):
            shape = tuple(b.let("max", *pair) for pair in zip(shape, s.shape, strict=True))
            merged.add(s)  # type: ignore[arg-type]
    resized.rename(old, b.alloc(old.dtype, shape, old.name, alloc.zeroed))
    return [s for s in (*block[:first], *b.finish(), *block[first:]) if s not in merged]


def skip_zero_fills(program: Program) -> Program:
    """If the first thing done to a buffer writes each element once, it need not start as zero."""
    accesses = Accesses(program.body)
    changes: dict[Statement, Block] = {}
    for buffer, allocation in accesses.allocations.items():
        alloc, uses = allocation.statement, accesses.of[buffer]
        assert isinstance(alloc, Alloc)
        if not (alloc.zeroed and buffer.shape and uses) or any(use.kind == GROW for use in uses):
            continue
        fill = _fill(buffer, uses, len(allocation.loops))
        if not fill or any(use.conditions != allocation.conditions for use in fill):
            continue
        rest = [use for use in uses if use not in fill]
        if not any(_may_come_first(accesses, other, use) for other in rest for use in fill):
            changes[alloc] = (replace(alloc, zeroed=False),)
            for use in fill:
                if isinstance(use.statement, Store):
                    changes[use.statement] = (replace(use.statement, combine=None),)
    return program.with_body(expand(program.body, changes.get)) if changes else program


def _may_come_first(accesses: Accesses, other: Access, use: Access) -> bool:
    """Also where only the order of an independent loop, which nothing promises, says otherwise."""
    shared = takewhile(lambda pair: pair[0] is pair[1], zip(other.loops, use.loops, strict=False))
    levels = [k for k, (loop, _) in enumerate(shared) if isinstance(loop, For) and loop.independent]
    unordered = any(
        accesses.carried(use, other, k) for k in levels if k >= accesses.depth(use.buffer)
    )
    return unordered or accesses.may_precede(other, use)


def _fill(buffer: Buffer, uses: list[Access], depth: int) -> list[Access]:
    """The first accesses, if between them they write every element exactly once."""
    fixed = [axis for axis, i in enumerate(uses[0].index) if type(i) is int]
    wanted = math.prod(
        buffer.shape[axis] if type(buffer.shape[axis]) is int else 0 for axis in fixed
    )
    group: dict[tuple[int, ...], Access] = {}
    for use in uses:
        key = tuple(use.index[axis] for axis in fixed if axis < len(use.index))
        if len(key) == len(fixed) and all(type(i) is int for i in key) and key not in group:
            if (
                use.kind in (WRITE, "add")
                and not isinstance(use.statement, Swap)
                and use.covers_buffer(depth, apart_from=fixed)
            ):
                group[key] = use
    return list(group.values()) if wanted and len(group) == wanted else []
