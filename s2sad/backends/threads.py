"""Splits independent loops into chunks for threads.

The number of chunks depends on the sizes alone, and each chunk has totals of its own that are
combined in order, so the result has the same bits on any number of threads.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from s2sad.ir.builder import Builder
from s2sad.ir.dependence import Accesses
from s2sad.ir.effects import effects
from s2sad.ir.nodes import Block, Buffer, Call, For, Let, Loop, Program, Slab, walk
from s2sad.ir.operands import INT, Index, Var, is_constant
from s2sad.ir.ops import OPS
from s2sad.ir.ranges import Ranges
from s2sad.ir.rewrite import Rewriter
from s2sad.optimize.fusion import inner_variables
from s2sad.optimize.scalars import COMBINES, neutral

_WORK_PER_CHUNK = 100_000  # simple operations
_WORK_PER_PRIVATE_ELEMENT = 200
_GUESSED_TRIPS = 8  # of a loop whose length is only known inside


@dataclass(frozen=True, eq=False)
class Parallel(Loop):
    """Runs the body for `var` in `range(chunks)`, at the same time."""

    chunks: Var

    @property
    def operands(self) -> tuple[Index, ...]:
        return (self.chunks,)


def use_threads(program: Program) -> Program:
    return program.with_body(_visit(program.body, repeated=False))


def _visit(block: Block, repeated: bool) -> Block:
    b = Builder()
    for s in block:
        b.location = s.location
        if isinstance(s, For) and s.independent and _may_be_large(s, repeated):
            _split(b, s)
        else:
            inside = repeated or (isinstance(s, Loop) and _is_long(s))
            b.emit(s.with_blocks(*(_visit(inner, inside) for inner in s.blocks)))
    return b.finish()


def _is_long(loop: Loop) -> bool:
    return not isinstance(loop, For) or not is_constant(n := loop.stop - loop.start) or n > 64


def _may_be_large(loop: For, repeated: bool) -> bool:
    """Within a time loop, a single pass over a vector is rarely worth the launch."""
    inner = list(walk(loop.body))
    if not _is_long(loop) or any(isinstance(s, Call) for s in inner):
        return False
    return not repeated or any(isinstance(s, Loop) and _is_long(s) for s in inner)


def _work(b: Builder, block: Block, ranges: Ranges, varying: set[Var]) -> Index:
    total: Index = 0
    for s in block:
        inner = ranges.inside(s) if isinstance(s, Loop) else ranges
        cost = sum(_work(b, body, inner, varying) for body in s.blocks)
        if isinstance(s, For):
            trips = ranges.ceiling(s.stop - s.start, lambda var: var not in varying)
            cost = b.times(_GUESSED_TRIPS if trips is None else trips, cost)
        elif isinstance(s, Loop):
            cost = cost * _GUESSED_TRIPS
        total = total + (cost if s.blocks else OPS[s.op].cost if isinstance(s, Let) else 1)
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
