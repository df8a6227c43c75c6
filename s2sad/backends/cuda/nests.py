"""Decides which loops of a nest run at once, and finds the sums in which threads collide.

The outer loops of a kernel are its *rows*. Each row belongs to a *team* of neighbouring threads,
the *lanes*, which share the iterations of the independent loops inside. With no such loop a team
is one thread.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from s2sad.ir.dependence import Access, Accesses
from s2sad.ir.effects import effects
from s2sad.ir.nodes import Block, Call, For, Let, Load, Loop, Statement, Store, walk
from s2sad.ir.operands import Index, Var, is_constant, variables
from s2sad.optimize.fusion import inner_variables

_NARROW = 32  # a loop that is known to be no longer is not worth threads of its own


def _is_long(s: Statement) -> bool:
    if not isinstance(s, For):
        return isinstance(s, Loop)
    return not is_constant(trips := s.stop - s.start) or trips > _NARROW


def _is_wide(s: Statement) -> bool:
    return isinstance(s, For) and s.independent and _is_long(s)


def _rows(loop: For) -> tuple[list[For], Block]:
    """The rectangular nest of independent loops, and its body with what stood between them."""
    loops, body = [loop], loop.body
    varying, written = inner_variables(loop) | {loop.var}, effects(loop).writes
    while body and isinstance(inner := body[-1], For) and inner.independent:
        movable = all(
            isinstance(s, Let) or (isinstance(s, Load) and s.buffer not in written)
            for s in body[:-1]
        )
        if not movable or not varying.isdisjoint(variables(inner.operands)):
            break
        loops, body = [*loops, inner], body[:-1] + inner.body
    return loops, body


def is_kernel(s: Statement) -> bool:
    if not (isinstance(s, For) and s.independent and any(map(_is_wide, _rows(s)[0]))):
        return False
    # A routine is launched by the host, and small integers have no atomic operations.
    return not any(
        isinstance(x, Call) or (isinstance(x, Store) and x.combine and x.buffer.dtype.itemsize < 4)
        for x in walk(s.body)
    )


class Nest:
    def __init__(self, loop: For) -> None:
        self.rows, self.body = _rows(loop)
        self.outside = effects(loop)
        self.varying = inner_variables(loop) | {loop.var}
        body = self.body
        for row in reversed(self.rows):
            body = (row.with_blocks(body),)
        self.accesses = Accesses(body)
        self._sources = self._trace_rows()
        self.lane_loops = self._choose_lane_loops()

    def _trace_rows(self) -> dict[Var, frozenset[Var]]:
        every = frozenset(row.var for row in self.rows)
        sources = {var: frozenset({var}) for var in every}
        for s in walk(self.body):
            if isinstance(s, Load) and any(use.changes for use in self.accesses.of[s.buffer]):
                sources[s.var] = every
            elif isinstance(s, (Let, Load)):
                parts = (sources.get(var, ()) for var in variables(s.operands))
                sources[s.var] = frozenset().union(*parts)
        return sources

    def rows_in(self, index: Iterable[Index]) -> frozenset[Var]:
        """The row counters that an index depends on."""
        return frozenset().union(*(self._sources.get(var, ()) for var in variables(index)))

    def _streams(self, loop: For) -> Iterator[tuple[Index, ...]]:
        """The indices in the loop that move both with it and from row to row."""
        for s in walk(loop.body):
            if isinstance(s, (Load, Store)) and s.buffer in self.outside.buffers:
                if loop.var in variables(s.index) and self.rows_in(s.index):
                    yield s.index

    def _candidates(self, block: Block) -> Iterator[For]:
        for s in block:
            if isinstance(s, For) and _is_wide(s):
                deeper = {x.var for x in walk(s.body) if isinstance(x, For) and _is_wide(x)}
                if all(deeper.isdisjoint(variables(index[-1:])) for index in self._streams(s)):
                    yield s
                    continue
            for inner in s.blocks:
                yield from self._candidates(inner)

    def _choose_lane_loops(self) -> list[For]:
        loops = list(self._candidates(self.body))
        ends = [(x.var, variables(index[-1:])) for x in loops for index in self._streams(x)]
        along_lanes = sum(var in end for var, end in ends)
        along_rows = sum(self.rows[-1].var in end for _, end in ends)
        # Lanes would repeat a recurrence, and a lane that fails would leave its team waiting.
        recurs = any(_is_long(s) and set(loops).isdisjoint(walk((s,))) for s in self.body)
        fails = any(effects(loop).raises for loop in loops)
        return [] if recurs or fails or along_rows > along_lanes else loops

    def lane_axis(self, use: Access) -> int | None:
        """The axis along which the lanes of a team differ."""
        counters = {loop.var for loop in use.loops if loop in self.lane_loops}
        axes = [k for k, i in enumerate(use.index) if not counters.isdisjoint(variables([i]))]
        return axes[-1] if axes else None

    def collides(self, use: Access) -> bool:
        """Whether another thread may change the element at the same time."""
        accesses = self.accesses
        levels = [k for k, x in enumerate(use.loops) if k < len(self.rows) or x in self.lane_loops]
        return any(
            accesses.carried(use, other, level) or accesses.carried(other, use, level)
            for level in levels
            if level >= accesses.depth(use.buffer)
            for other in accesses.of[use.buffer]
            if other.changes and other.loops[: level + 1] == use.loops[: level + 1]
        )
