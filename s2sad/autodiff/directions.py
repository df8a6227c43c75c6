"""Carries many directions through one pass.

The code for one direction is split into what depends on the direction and what does not. The rest
runs once. The dependent statements get an innermost loop over the directions, and their buffers a
last axis, so that the loop vectorises.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from s2sad.autodiff.activity import Node
from s2sad.autodiff.impulses import skip_zero_lanes
from s2sad.autodiff.influence import Influence
from s2sad.ir.builder import Builder
from s2sad.ir.effects import Effects, block_effects, effects, must_follow
from s2sad.ir.nodes import (
    Alloc,
    Block,
    Buffer,
    Call,
    For,
    Let,
    Program,
    Reserve,
    Statement,
    Store,
    Swap,
    While,
    walk,
)
from s2sad.ir.operands import INT, Index, Var, variables
from s2sad.ir.ops import COSTLY, OPS
from s2sad.ir.rewrite import Relocation, Rewriter


def spread(
    block: Block, direction: Var, first: Index, count: Index, shared: Collection[Buffer]
) -> Block:
    """The block for `count` directions from `first`. Each has its own part of the `shared`."""
    return _Spreader(block, direction, first, count, shared, ()).block(block)


def spread_with_results(
    program: Program, direction: Var, count: Index, results: Sequence[Buffer]
) -> tuple[Block, list[Buffer]]:
    """The body for all `count` directions, and `results` with the directions as their last axis."""
    spreader = _Spreader(program.body, direction, 0, count, (), results)
    b = Builder()
    b.emit(*spreader.block(program.body))
    tables = [spreader.wide[result] for result in results]
    for number, result in enumerate(results):
        if result in spreader.leading:
            wide, tables[number] = tables[number], b.alloc(result.dtype, (*result.shape, count))
            with b.loops(tables[number].shape) as index:
                b.store(tables[number], index, b.load(wide, (index[-1], *index[:-1])))
    return b.finish(), tables


def can_spread(block: Block, direction: Var) -> bool:
    """Whether all directions allocate and iterate alike, which only a user's rule can prevent."""
    varying = Influence(block).downstream([direction])
    return not any(
        _differs(s, varying)
        and any(isinstance(x, (Alloc, Reserve, Swap, While)) for x in walk((s,)))
        for s in walk(block)
    )


def _differs(s: Statement, varying: set[Node]) -> bool:
    deciding: list[Node] = [s.running] if isinstance(s, While) else [*variables(s.operands)]
    return not varying.isdisjoint(deciding)


class _Spreader:
    def __init__(
        self,
        block: Block,
        direction: Var,
        first: Index,
        count: Index,
        shared: Collection[Buffer],
        results: Collection[Buffer],
    ) -> None:
        self.direction, self.first, self.count = direction, first, count
        self.varying = Influence(block).downstream([direction, *results])
        self.shared = set(shared)
        self.uses = Counter(var for s in walk(block) for var in variables(s.operands))
        self.wide: dict[Buffer, Buffer] = {}
        self.saved: dict[Var, Buffer] = {}
        # A routine needs contiguous memory, so its buffers have the directions first.
        self.leading = {b for s in walk(block) if isinstance(s, Call) for b in effects(s).buffers}
        self.leading |= {
            s.buffer
            for s in walk(block)
            if isinstance(s, Store) and s.index[1:] and s.index[0] is direction
        }
        swaps = [{s.first, s.second} for s in walk(block) if isinstance(s, Swap)]
        while pairs := [pair for pair in swaps if len(pair & self.leading) == 1]:
            self.leading.update(*pairs)

    def _with_axis(self, buffer: Buffer, index: tuple[Index, ...], i: Index) -> tuple[Index, ...]:
        return (i, *index) if buffer in self.leading else (*index, i)

    def _varies(self, s: Statement) -> bool:
        summary = effects(s)
        return not self.varying.isdisjoint(summary.uses | summary.buffers | summary.defines)

    def block(self, block: Block) -> Block:
        done: list[Statement] = []
        waiting: list[Statement] = []  # varying statements, which the others can overtake
        pending = Effects()
        for s in block:
            if isinstance(s, Alloc):
                done.append(self._allocation(s))
                continue
            whole = isinstance(s, (Swap, Reserve)) or (s.blocks and not self._is_for_each_lane(s))
            if self._varies(s) and not whole:
                waiting.append(s)
                pending.include(effects(s))
                continue
            if self._varies(s) or must_follow(pending, effects(s)):
                done += self._loop(waiting)
                waiting, pending = [], Effects()
            done.append(self._once(s) if self._varies(s) else s)
        return (*done, *self._loop(waiting))

    def _is_for_each_lane(self, s: Statement) -> bool:
        """Also true of a cheap loop that only writes along the rows of separate directions."""
        if _differs(s, self.varying):
            return True
        return effects(s).writes <= self.leading & self.varying and not any(
            isinstance(x, (Swap, Reserve, Call))
            or (isinstance(x, Let) and OPS[x.op].cost >= COSTLY)
            for x in walk((s,))
        )

    def _allocation(self, s: Alloc) -> Alloc:
        buffer = s.buffer
        if buffer not in self.varying or buffer in self.shared:
            return s
        shape = self._with_axis(buffer, buffer.shape, self.count)
        self.wide[buffer] = Buffer(buffer.dtype, shape, buffer.name)
        return replace(s, buffer=self.wide[buffer])

    def _once(self, s: Statement) -> Statement:
        if isinstance(s, Swap):
            return replace(s, first=self.wide[s.first], second=self.wide[s.second])
        if isinstance(s, Reserve):
            shape = self._with_axis(s.buffer, s.shape, self.count)
            return replace(s, buffer=self.wide[s.buffer], shape=shape)
        return s.with_blocks(*map(self.block, s.blocks))

    def _loop(self, statements: list[Statement]) -> Block:
        if not statements:
            return ()
        b, lane, summary = Builder(statements[0].location), Var(INT), block_effects(statements)
        renamer = Rewriter({self.direction: self.first + lane}, fresh=True)
        for buffer in summary.buffers & self.wide.keys():
            renamer.buffers[buffer] = self._lane_of(buffer, lane)
        inside = Counter(var for s in walk(tuple(statements)) for var in variables(s.operands))
        defined = [var for s in statements for var in effects(s).defines]
        kept = [var for var in defined if self.uses[var] > inside[var]]
        for var in kept:
            self.saved[var] = b.alloc(var.dtype, (self.count,), var.name)
        with b.within() as scope:
            for var in sorted(summary.uses & self.saved.keys(), key=hash):
                renamer.values[var] = b.load(self.saved[var], (lane,), var.name)
            b.emit(*renamer.block(tuple(statements)))
            for var in kept:
                b.store(self.saved[var], (lane,), renamer.operand(var))
        loop = For(
            lane, scope.finish(), 0, self.count, False, not summary.effectful, location=b.location
        )
        return (*b.finish(), *skip_zero_lanes(loop))

    def _lane_of(self, buffer: Buffer, lane: Var) -> Relocation:
        return lambda index: (self.wide[buffer], self._with_axis(buffer, index, lane))
