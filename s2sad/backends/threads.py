"""Splits independent loops into chunks for threads.

The number of chunks depends on the sizes alone, and each chunk has totals of its own that are
combined in order, so the result has the same bits on any number of threads.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from s2sad.ir.builder import Builder
from s2sad.ir.dependence import Accesses
from s2sad.ir.effects import effects
from s2sad.ir.nodes import Block, Buffer, Call, For, Let, Loop, Program, Slab, walk
from s2sad.ir.operands import INT, Index, Var, is_constant, variables
from s2sad.ir.ranges import Ranges
from s2sad.ir.rewrite import Rewriter
from s2sad.ir.slices import cost_of
from s2sad.optimize.fusion import inner_variables
from s2sad.optimize.scalars import COMBINES, neutral

_WORK_PER_CHUNK = 100_000  # simple operations
_WORK_PER_PRIVATE_ELEMENT = 200
_GUESSED_TRIPS = 16  # of a long loop, where its length is not at hand

Extent = frozenset[Var]
Weight = tuple[Counter[Extent], int]


@dataclass(frozen=True, eq=False)
class Parallel(Loop):
    """Runs the body for `var` in `range(chunks)`, at the same time."""

    chunks: Var

    @property
    def operands(self) -> tuple[Index, ...]:
        return (self.chunks,)


def use_threads(program: Program) -> Program:
    weights = list(_weights(program.body, Counter(), 1))

    def visit(block: Block, around: Counter[Extent], repeated: bool) -> Block:
        b = Builder()
        for s in block:
            b.location = s.location
            if isinstance(s, For) and s.independent and _may_be_large(s, repeated):
                own = _weights((s,), around, 1)
                if not all(any(_dwarfs(other, x) for other in weights) for x in own):
                    _split(b, s)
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


def _weights(block: Block, around: Counter[Extent], times: int) -> Iterator[Weight]:
    """For each loop, the long extents that its cost grows with, and the factor."""
    for s in block:
        inner = around + _extent(s) if isinstance(s, Loop) else around
        trips = s.stop - s.start if isinstance(s, For) else 1
        factor = times * trips if is_constant(trips) else times
        if isinstance(s, Loop):
            yield inner, factor * cost_of([x for x in s.body if not effects(x).has_loop])
        for body in s.blocks:
            yield from _weights(body, inner, factor)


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


def _contended(loop: For) -> dict[Buffer, str]:
    """The buffers in which different iterations accumulate into one element, and how."""
    accesses, found = Accesses((loop,)), {}
    for buffer in sorted(effects(loop).writes, key=hash):
        uses = [use for use in accesses.of[buffer] if use.changes]
        if all(use.kind == uses[0].kind in COMBINES for use in accesses.of[buffer]):
            if any(accesses.carried(a, b, 0) for a in uses for b in uses):
                found[buffer] = uses[0].kind
        elif any(
            a.kind in COMBINES and a.kind == b.kind and accesses.carried(a, b, 0)
            for a in uses
            for b in uses
        ):
            found[buffer] = ""
    return found


def _split(b: Builder, loop: For) -> None:
    contended = _contended(loop)
    if not all(contended.values()):
        b.emit(loop)
        return
    trips, private = loop.stop - loop.start, sum(b.size(buffer.shape) for buffer in contended)
    work = _work(b, (loop,), Ranges(), inner_variables(loop) | {loop.var})
    share = _WORK_PER_CHUNK + (0 if is_constant(private) else private * _WORK_PER_PRIVATE_ELEMENT)
    chunks = Var(INT, "chunks", 1)
    b.emit(Let(chunks, "chunk_count", (b.let("floordiv", work, share), trips), location=b.location))
    parts = {
        x: b.alloc(x.dtype, (chunks, *x.shape), f"{x.name or 'total'}_parts") for x in contended
    }
    chunk = Var(INT, "chunk")
    with b.within() as body:
        own = Rewriter()
        for buffer, combine in contended.items():
            if buffer.shape:
                own.buffers[buffer] = lambda i, part=parts[buffer]: (part, (chunk, *i))  # type: ignore[misc]
            else:
                own.rename(buffer, b.alloc(buffer.dtype, (), buffer.name))
            b.fill(own.anything(Slab(buffer)), neutral(combine, buffer))
        ends = [b.let("floordiv", b.let("mul", trips, c), chunks) for c in (chunk, chunk + 1)]
        b.emit(
            replace(
                loop,
                start=loop.start + ends[0],
                stop=loop.start + ends[1],
                body=own.block(loop.body),
            )
        )
        for buffer in contended:
            if not buffer.shape:
                b.store(parts[buffer], (chunk,), b.load(own.anything(buffer)))
    b.emit(Parallel(chunk, body.finish(), chunks, location=loop.location))
    if contended:
        with b.loop(chunks, independent=False) as c:
            for buffer, combine in contended.items():
                with b.loops(buffer.shape) as index:
                    b.store(buffer, index, b.load(parts[buffer], (c, *index)), combine)
