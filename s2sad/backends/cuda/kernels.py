"""Turns each nest of independent loops into a grid of threads, with the memory that it needs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from s2sad.backends.cuda.nests import Nest, is_kernel
from s2sad.backends.cuda.nodes import ATOMIC, SAME, Grid, Strided, support_call
from s2sad.backends.cuda.rooms import Rooms
from s2sad.backends.cuda.teams import Team, extreme_or_sum, new_total
from s2sad.ir.builder import Builder
from s2sad.ir.dependence import Access
from s2sad.ir.effects import READ, touches
from s2sad.ir.nodes import (
    Alloc,
    Block,
    Buffer,
    Call,
    For,
    Let,
    Loop,
    Routine,
    Slab,
    Statement,
    Store,
    walk,
)
from s2sad.ir.operands import INT, Index, Var, constant, is_constant, variables
from s2sad.ir.ranges import Ranges
from s2sad.ir.rewrite import Indices, Rewriter, expand
from s2sad.optimize.scalars import COMBINES

T = TypeVar("T")
_LARGEST_LOCAL = 512  # elements of an array that a thread keeps on its own stack
_BLOCK_TOTALS = {c: Routine(f"block_{extreme_or_sum(c)}") for c in COMBINES}


def fits_in_thread(buffer: Buffer) -> bool:
    return all(map(is_constant, buffer.shape)) and math.prod(buffer.shape) <= _LARGEST_LOCAL


def make_grids(block: Block, rooms: Rooms, repeated: bool = False) -> Block:
    """`repeated` code gets no helper kernels, whose launches would cost more than they save."""

    def visit(s: Statement) -> Block | None:
        if isinstance(s, For) and is_kernel(s):
            return _Kernel(s, rooms, repeated).finish()
        if isinstance(s, Loop):
            return (s.with_blocks(make_grids(s.body, rooms, True)),)
        return None

    return expand(block, visit)


def _zero_by_loops(s: Statement) -> Block | None:
    if not (isinstance(s, Alloc) and s.zeroed and s.buffer.shape):
        return None
    b = Builder(s.location)
    b.emit(replace(s, zeroed=False))
    b.fill(Slab(s.buffer), constant(0, s.buffer.dtype))
    return b.finish()


def _moved_last(items: Sequence[T], axis: int | None) -> tuple[T, ...]:
    return tuple(items) if axis is None else (*items[:axis], *items[axis + 1 :], items[axis])


class _Kernel:
    def __init__(self, loop: For, rooms: Rooms, repeated: bool) -> None:
        self.nest = Nest(replace(loop, body=expand(loop.body, _zero_by_loops)))
        self.rooms, self.repeated, self.location = rooms, repeated, loop.location
        # What the host does before and after the launch, and each thread around its rows.
        self.before, self.after, self.first, self.last = (Builder(loop.location) for _ in range(4))
        self.changes: dict[Statement, Block] = {}
        self.moved = Rewriter()
        self.totals: dict[tuple[Buffer, Indices], Buffer] = {}
        before = self.before
        self.trips = [before.let("max", row.stop - row.start, 0) for row in self.nest.rows]
        self.rows = before.size(self.trips)
        self.lanes = self._lane_count(self.rows)
        self.scratch = self._scratch_shapes()
        size = sum(before.size(shape) * x.dtype.itemsize for x, shape in self.scratch.items())
        self.teams = support_call(before, "team_count", "teams", self.rows, self.lanes, size)
        self.team = self.thread = support_call(self.first, "thread_index", "thread")
        if self.nest.lane_loops:
            self.team = support_call(self.first, "quotient", "team", self.thread, self.lanes)

    def finish(self) -> Block:
        nest, before, first = self.nest, self.before, self.first
        for buffer, shape in self.scratch.items():
            self._allocate_scratch(buffer, shape)
        for buffer, uses in list(nest.accesses.of.items()):
            if any(use.kind in COMBINES for use in uses):
                self._place_sums(buffer, uses)
            elif not self.repeated and buffer in nest.outside.reads - nest.outside.writes:
                self._transpose_for_lanes(buffer, uses)
        body = self.moved.block(expand(nest.body, self.changes.get))
        if nest.lane_loops:
            body = self._team(body).repeated(body)
        row = Var(INT, "row")
        stop = first.let("select", first.let("lt", self.team, self.teams), self.rows, 0)
        body = self._counters(row) + body
        first.emit(Strided(row, body, self.team, stop, self.teams, location=self.location))
        threads, code = before.times(self.teams, self.lanes), first.finish() + self.last.finish()
        return (
            *make_grids(before.finish(), self.rooms, True),
            Grid(threads, code, location=self.location),
            *make_grids(self.after.finish(), self.rooms, True),
        )

    def _team(self, body: Block) -> Team:
        lane = self.first.let("and", self.thread, self.lanes - 1, name="lane")
        is_leader = self.first.let("eq", lane, 0, name="is_leader")
        counters = {loop.var for loop in self.nest.lane_loops}
        return Team(self.lanes, lane, is_leader, counters, {*self.totals.values()}, _ordered(body))

    def _counters(self, row: Index) -> Block:
        """Neighbouring rows differ in the innermost loop, and so touch neighbouring memory."""
        b, trips = Builder(self.location), self.trips
        for depth, loop in reversed(list(enumerate(self.nest.rows))):
            rest = support_call(b, "quotient", "outer", row, trips[depth]) if depth else 0
            counter = loop.start + row - b.times(rest, trips[depth])
            b.emit(Let(loop.var, SAME, (counter,), location=self.location))
            row = rest
        return b.finish()

    def _ceiling(self, extent: Index, loops: Sequence[Loop]) -> Index | None:
        ranges = Ranges()
        for loop in loops:
            ranges = ranges.inside(loop)
        return ranges.ceiling(extent, lambda var: var not in self.nest.varying)

    def _lane_count(self, rows: Index) -> Index:
        if not self.nest.lane_loops:
            return 1
        loops = [*self.nest.rows, *(s for s in walk(self.nest.body) if isinstance(s, Loop))]
        width: Index = 1
        for loop in self.nest.lane_loops:
            trips = self._ceiling(loop.stop - loop.start, loops)
            width = self.before.let("max", width, 32 if trips is None else trips)
        return support_call(self.before, "lane_count", "lanes", rows, width)

    def _scratch_shapes(self) -> dict[Buffer, list[Index]]:
        """The arrays of a row that live in device memory, each with a shape that fits any row."""
        shapes: dict[Buffer, list[Index]] = {}
        for buffer, allocation in self.nest.accesses.allocations.items():
            if not buffer.shape or (fits_in_thread(buffer) and self._is_private(buffer)):
                continue
            checks, shapes[buffer] = Builder(allocation.statement.location), []
            for extent in buffer.shape:
                if (limit := self._ceiling(extent, allocation.loops)) is None:
                    self.rooms.require(checks, extent, limit := self.rooms.new(self.before))
                shapes[buffer].append(self.before.let("max", limit, 0))
            self.changes[allocation.statement] = checks.finish()
        return shapes

    def _is_private(self, buffer: Buffer) -> bool:
        """Whether an array of a row belongs to one thread, and not to a team."""
        nest = self.nest
        loops = nest.accesses.allocations[buffer].loops
        return not nest.lane_loops or any(loop in nest.lane_loops for loop in loops)

    def _allocate_scratch(self, buffer: Buffer, shape: list[Index]) -> None:
        """The last axis is the one along which neighbouring threads differ."""
        b, thread, team = self.before, self.thread, self.team
        if self._is_private(buffer):
            wide = b.alloc(buffer.dtype, (*shape, b.times(self.teams, self.lanes)), buffer.name)
            self.moved.buffers[buffer] = lambda index: (wide, (*index, thread))
        else:
            tall = b.alloc(buffer.dtype, (self.teams, *shape), buffer.name)
            self.moved.buffers[buffer] = lambda index: (tall, (team, *index))

    def _transpose_for_lanes(self, buffer: Buffer, uses: list[Access]) -> None:
        """Where all teams read a table across its rows, they get a copy that runs the other way."""
        nest, b = self.nest, self.before
        axes = [nest.lane_axis(use) for use in uses if not nest.rows_in(use.index)]
        axis = next((axis for axis in axes if axis is not None), None)
        if axis is None or axis == len(buffer.shape) - 1:
            return
        turned = b.alloc(buffer.dtype, _moved_last(buffer.shape, axis), f"{buffer.name}_turned")
        with b.loops(buffer.shape) as index:
            b.store(turned, _moved_last(index, axis), b.load(buffer, index))
        self.moved.buffers[buffer] = lambda index: (turned, _moved_last(index, axis))

    def _place_sums(self, buffer: Buffer, uses: list[Access]) -> None:
        """A sum goes to a register if it can, and is atomic only where threads collide."""
        nest = self.nest
        is_outer = buffer in nest.outside.writes
        only_summed = is_outer and all(use.kind == uses[0].kind for use in uses)
        spread: list[Access] = []
        for use in uses:
            s = use.statement
            if not (isinstance(s, Store) and s.combine and (s.index or is_outer)):
                continue
            # An index that is never reached may be out of range, but a zero is never added.
            fixed = nest.varying if s.combine == "add" else set(variables(s.index))
            if only_summed and fixed.isdisjoint(variables(s.index)):
                self.changes[s] = (replace(s, buffer=self._total(s, s.combine), index=()),)
            elif nest.collides(use):
                self.changes[s] = (replace(s, combine=ATOMIC + extreme_or_sum(s.combine)),)
                if only_summed and len(nest.rows_in(s.index)) < len(nest.rows):
                    spread.append(use)
        if spread and uses[0].kind == "add" and not self.repeated:
            self._sum_in_copies(buffer, spread)

    def _total(self, s: Store, combine: str) -> Buffer:
        """A thread's own cell, which is combined within its block before it goes to memory."""
        if (s.buffer, s.index) not in self.totals:
            self.totals[s.buffer, s.index] = cell = new_total(self.first, s.buffer, combine)
            part, target = self.last.load(cell), Slab(s.buffer, s.index)
            self.last.emit(Call(_BLOCK_TOTALS[combine], (part,), (target,), location=s.location))
        return self.totals[s.buffer, s.index]

    def _sum_in_copies(self, buffer: Buffer, uses: list[Access]) -> None:
        """Where all rows add to the same elements, several copies keep them from queueing."""
        nest, b, axis = self.nest, self.before, self.nest.lane_axis(uses[0])
        count = support_call(b, "copy_count", "copies", b.size(buffer.shape), self.teams)
        shape = (count, *_moved_last(buffer.shape, axis))
        copies = b.alloc(buffer.dtype, shape, f"{buffer.name}_copies", zeroed=True)
        # Neighbours that add to neighbouring elements should do so in the same copy.
        together = not nest.lane_loops and nest.rows[-1].var in nest.rows_in(uses[0].index)
        group = support_call(self.first, "block_index", "block") if together else self.team
        own = self.first.let("mod", group, count, name="copy")
        for use in uses:
            (s,) = self.changes[use.statement]
            assert isinstance(s, Store)
            index = (own, *_moved_last(s.index, axis))
            self.changes[use.statement] = (replace(s, buffer=copies, index=index),)
        b = self.after
        with b.loops(buffer.shape) as index:
            total = new_total(b, buffer, "add")
            with b.loop(count, independent=False) as k:
                b.store(total, (), b.load(copies, (k, *_moved_last(index, axis))), "add")
            b.store(buffer, index, b.load(total), "add")


def _ordered(body: Block) -> set[Buffer]:
    """The arrays that are changed, apart from those that only get atomic operations."""
    uses = [(buffer, kind) for s in walk(body) for buffer, _, kind in touches(s) if buffer.shape]
    changed = {buffer for buffer, kind in uses if kind != READ}
    return {buffer for buffer, kind in uses if buffer in changed and not kind.startswith(ATOMIC)}
