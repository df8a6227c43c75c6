"""Splits independent loops into chunks for threads.

The number of chunks depends on the sizes alone, and each chunk has totals of its own that are
combined in order, so the result has the same bits on any number of threads.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile

from s2sad.ir.builder import Builder
from s2sad.ir.dependence import Accesses
from s2sad.ir.effects import effects, growing_buffers
from s2sad.ir.nodes import (
    Alloc,
    Block,
    Buffer,
    Call,
    For,
    If,
    Let,
    Loop,
    Program,
    Routine,
    Slab,
    Statement,
    walk,
)
from s2sad.ir.operands import INT, Index, Var, is_constant, variables
from s2sad.ir.ranges import Ranges
from s2sad.ir.rewrite import Rewriter
from s2sad.ir.slices import cost_of
from s2sad.optimize.fusion import inner_variables
from s2sad.optimize.scalars import COMBINES, neutral

_WORK_PER_CHUNK = 100_000  # simple operations
_WORK_PER_PRIVATE_ELEMENT = 25
_COLD_START = 3  # outside a time loop the workers are asleep, and waking them takes longer
_GUESSED_TRIPS = 16  # of a long loop, where its length is not at hand

Extent = frozenset[Var]
Weight = tuple[Counter[Extent], int]


@dataclass(frozen=True, eq=False)
class Parallel(Loop):
    """Runs the body for `var` in `range(chunks)`, at the same time."""

    chunks: Var
    totals: dict[Buffer, Buffer]  # each of these cells becomes the sum of one in the body

    @property
    def updates(self) -> tuple[Slab, ...]:
        return tuple(map(Slab, self.totals))

    @property
    def operands(self) -> tuple[Index, ...]:
        return (self.chunks,)


@dataclass(frozen=True, eq=False)
class OwnPart(Alloc):
    """Makes `buffer` the chunk's own share of a total: `total` itself, or a row of `parts`."""

    total: Slab = field(kw_only=True)
    parts: Buffer = field(kw_only=True)
    chunk: Var = field(kw_only=True)

    @property
    def operands(self) -> tuple[Index, ...]:
        return (*self.total.prefix, self.chunk)

    @property
    def updates(self) -> tuple[Slab, ...]:
        return (self.total, Slab(self.parts))


ADD_PARTS = Routine("add_parts")


def use_threads(program: Program) -> Program:
    growing = growing_buffers(program.body)
    weights = list(_weights(program.body, Counter(), 1, branches=False))

    def visit(block: Block, around: Counter[Extent], repeated: bool) -> Block:
        b = Builder()
        for s in block:
            b.location = s.location
            if isinstance(s, For) and s.independent and _may_be_large(s, repeated):
                own = _weights((s,), around, 1, branches=True)
                matters = not all(any(_dwarfs(other, x) for other in weights) for x in own)
                if matters and (contended := _contended(s, growing)) is not None:
                    _split(b, s, contended, _WORK_PER_CHUNK * (1 if repeated else _COLD_START))
                    continue
            long = isinstance(s, Loop) and _is_long(s)
            inner = around + _extent(s) if isinstance(s, Loop) else around
            b.emit(s.with_blocks(*(visit(body, inner, repeated or long) for body in s.blocks)))
        return b.finish()

    return program.with_body(visit(program.body, Counter(), False))


def _extent(loop: Loop) -> Counter[Extent]:
    lengths = frozenset(
        variables([loop.stop - loop.start]) if isinstance(loop, For) else [loop.var]
    )
    return Counter([lengths] if lengths else [])


def _weights(block: Block, around: Counter[Extent], times: int, branches: bool) -> Iterator[Weight]:
    """For each loop, the long extents that its cost grows with, and the factor."""
    for s in block:
        inner = around + _extent(s) if isinstance(s, Loop) else around
        trips = s.stop - s.start if isinstance(s, For) else 1
        factor = times * trips if is_constant(trips) else times
        if isinstance(s, Loop):
            yield inner, factor * cost_of([x for x in s.body if not effects(x).has_loop])
        for body in () if isinstance(s, If) and around and not branches else s.blocks:
            yield from _weights(body, inner, factor, branches)


def _dwarfs(large: Weight, small: Weight) -> bool:
    """Whether the small one is a minor part of the work at any size, and so not worth compiling."""
    more = (large[0] - small[0]).total()
    return small[0] <= large[0] and large[1] * _GUESSED_TRIPS**more > (5 if more else 25) * small[1]


def _is_long(loop: Loop) -> bool:
    return not isinstance(loop, For) or not is_constant(n := loop.stop - loop.start) or n > 64


def _may_be_large(loop: For, repeated: bool) -> bool:
    """Within a time loop, a single pass over a vector is rarely worth the launch."""
    inner = list(walk(loop.body))
    if not _is_long(loop) or any(isinstance(s, Call) for s in inner):
        return False
    return not repeated or any(isinstance(s, Loop) and _is_long(s) for s in inner)


def _work(b: Builder, block: Block, ranges: Ranges, varying: set[Var]) -> Index:
    """Roughly; beside inner loops, scalar work is left out unless it is costly."""
    scalar = cost_of([s for s in block if not effects(s).has_loop])
    loops = [s for s in block if effects(s).has_loop]
    total: Index = 0 if loops and scalar < 20 else scalar
    for s in loops:
        inner = ranges.inside(s) if isinstance(s, Loop) else ranges
        cost = sum(_work(b, body, inner, varying) for body in s.blocks)
        if isinstance(s, For):
            trips = ranges.ceiling(s.stop - s.start, lambda var: var not in varying)
            cost = b.times(_GUESSED_TRIPS if trips is None else trips, cost)
        total = total + (
            cost * _GUESSED_TRIPS if isinstance(s, Loop) and not isinstance(s, For) else cost
        )
    return total


def _contended(loop: For, growing: set[Buffer]) -> dict[Slab, str] | None:
    """Where iterations accumulate into one element, and how. None if chunks cannot share that."""
    accesses, found = Accesses((loop,)), {}
    varying = inner_variables(loop) | {loop.var}
    for buffer in sorted(effects(loop).writes, key=hash):
        uses = accesses.of[buffer]
        sums = [use for use in uses if use.kind in COMBINES]
        if not any(accesses.carried(a, b, 0) for a in sums for b in sums):
            continue
        if any(use.kind != uses[0].kind for use in uses) or buffer in growing:
            return None
        if buffer.shape and uses[0].kind != "add":
            return None
        leading = takewhile(
            lambda same: len(set(same)) == 1 and varying.isdisjoint(variables(same)),
            zip(*(use.index[:-1] for use in uses), strict=True),
        )
        # Where the loop itself checks the indices, they cannot be used ahead of it.
        guarded = effects(loop).raises or any(use.conditions for use in uses)
        found[Slab(buffer, () if guarded else tuple(same[0] for same in leading))] = uses[0].kind
    return found


def _split(b: Builder, loop: For, contended: dict[Slab, str], least: int) -> None:
    cells = {slab.buffer: combine for slab, combine in contended.items() if not slab.shape}
    arrays = [slab for slab in contended if slab.shape]
    trips, private = loop.stop - loop.start, sum(b.size(slab.shape) for slab in arrays)
    work = _work(b, (loop,), Ranges(), inner_variables(loop) | {loop.var})
    share = least + (0 if is_constant(private) else private * _WORK_PER_PRIVATE_ELEMENT)
    chunks, chunk = Var(INT, "chunks", 1), Var(INT, "chunk")
    b.emit(Let(chunks, "chunk_count", (b.let("floordiv", work, share), trips), location=b.location))

    def parts_of(buffer: Buffer, shape: tuple[Index, ...]) -> Buffer:
        return b.alloc(buffer.dtype, shape, f"{buffer.name or 'total'}_parts")

    extremes = {cell: parts_of(cell, (chunks,)) for cell in cells if cells[cell] != "add"}
    sums = {cell: _place_for_sum(b, cell) for cell in cells if cell not in extremes}
    parts = {slab: parts_of(slab.buffer, (chunks - 1, *slab.shape)) for slab in arrays}
    with b.within() as body:
        own = Rewriter()
        for slab, rows in parts.items():
            part, skip = Buffer(rows.dtype, slab.shape, f"own_{slab.buffer.name}"), len(slab.prefix)
            b.emit(OwnPart(part, total=slab, parts=rows, chunk=chunk))
            own.buffers[slab.buffer] = lambda i, part=part, skip=skip: (part, i[skip:])  # type: ignore[misc]
        for cell, combine in cells.items():
            own.rename(cell, b.alloc(cell.dtype, (), cell.name))
            b.store(own.anything(cell), (), neutral(combine, cell))
        ends = [b.let("floordiv", b.let("mul", trips, c), chunks) for c in (chunk, chunk + 1)]
        start, stop = (loop.start + end for end in ends)
        b.emit(replace(loop, start=start, stop=stop, body=own.block(loop.body)))
        for cell, column in extremes.items():
            b.store(column, (chunk,), b.load(own.anything(cell)))
    totals = {place: own.anything(cell) for cell, place in sums.items()}
    b.emit(Parallel(chunk, body.finish(), chunks, totals, location=loop.location))
    b.emit(*(Call(ADD_PARTS, (Slab(parts[s]),), (s,), location=b.location) for s in arrays))
    for cell, place in sums.items():
        if place is not cell:
            b.store(cell, (), b.load(place), "add")
    for cell, column in extremes.items():
        with b.loop(chunks, independent=False) as c:
            b.store(cell, (), b.load(column, (c,)), cells[cell])


def _place_for_sum(b: Builder, cell: Buffer) -> Buffer:
    """The cell itself if it has only just been set to zero, and otherwise a new one."""
    emitted = b.scope.items
    uses = [
        k for k, s in enumerate(emitted) if isinstance(s, Statement) and cell in effects(s).buffers
    ]
    if uses and isinstance(emitted[uses[-1]], Alloc):
        emitted[uses[-1]] = Alloc(cell)
        return cell
    return b.alloc(cell.dtype, (), cell.name)
