"""Spreads the work of one row over the lanes of its team.

All lanes compute the row's scalars, so they agree on every branch. One of them stores.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from s2sad.backends.cuda.nodes import TEAM_SYNC, Strided, support_call
from s2sad.ir.builder import Builder
from s2sad.ir.effects import block_effects, effects
from s2sad.ir.nodes import Block, Buffer, Call, For, If, Loop, Statement, Store, walk
from s2sad.ir.operands import Operand, Var
from s2sad.ir.rewrite import Rewriter
from s2sad.optimize.scalars import neutral


def new_total(b: Builder, buffer: Buffer, combine: str) -> Buffer:
    """A cell for one thread's part of what is accumulated in `buffer`."""
    cell = b.alloc(buffer.dtype, (), f"{buffer.name or 'total'}_part")
    b.store(cell, (), neutral(combine, buffer))
    return cell


def extreme_or_sum(combine: str) -> str:
    """Across threads, integers use the same functions as floats."""
    return {"max": "maximum", "min": "minimum"}.get(combine, combine)


@dataclass(frozen=True)
class Team:
    lanes: Var
    lane: Var
    is_leader: Operand
    counters: Collection[Var]  # of the loops whose iterations the lanes share
    totals: Collection[Buffer]  # the cells that are summed over all threads
    ordered: set[Buffer]  # the arrays through which one lane may see another's work

    def repeated(self, block: Block) -> Block:
        """The body of a loop, whose next iteration must not overtake it."""
        waits = not self.ordered.isdisjoint(block_effects(block).writes)
        return self._spread(block) + (self._sync(),) * waits

    def _sync(self) -> Statement:
        return Call(TEAM_SYNC, (self.lanes,), ())

    def _spread(self, block: Block) -> Block:
        b = Builder()
        touched: set[Buffer] = set()
        written: set[Buffer] = set()
        for s in block:
            b.location, summary = s.location, effects(s)
            if summary.writes & touched or summary.reads & written:
                b.emit(self._sync())
                touched, written = set(), set()
            touched |= summary.buffers & self.ordered
            written |= summary.writes & self.ordered
            if isinstance(s, For) and s.var in self.counters:
                self._share(b, s)
            elif isinstance(s, Store) and (s.index or s.buffer in self.totals):
                b.emit(If(self.is_leader, (s,), location=s.location))
            else:
                visit = self.repeated if isinstance(s, Loop) else self._spread
                b.emit(s.with_blocks(*map(visit, s.blocks)))
        return b.finish()

    def _share(self, b: Builder, loop: For) -> None:
        outer = effects(loop).writes.difference(self.totals)
        sums = {
            s.buffer: s.combine
            for s in walk(loop.body)
            if isinstance(s, Store) and s.combine and not s.index and s.buffer in outer
        }
        own = Rewriter()
        for cell, combine in sums.items():
            own.rename(cell, new_total(b, cell, combine))
        body, first = own.block(loop.body), loop.start + self.lane
        b.emit(Strided(loop.var, body, first, loop.stop, self.lanes, location=loop.location))
        for cell, combine in sums.items():
            function, part = f"team_{extreme_or_sum(combine)}", b.load(own.anything(cell))
            name = f"{cell.name or 'total'}_team"
            whole = support_call(b, function, name, part, self.lanes, dtype=cell.dtype)
            b.store(cell, (), whole, combine)
