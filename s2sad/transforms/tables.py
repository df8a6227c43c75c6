"""Runs the code for one direction in many, and collects the results in tables."""

from __future__ import annotations

from collections.abc import Callable

from s2sad.autodiff.directions import can_spread, spread
from s2sad.frontend.trace import Trace
from s2sad.ir.builder import Builder
from s2sad.ir.effects import block_effects
from s2sad.ir.nodes import Alloc, Block, Buffer, For, Program, Store
from s2sad.ir.operands import INT, Index, Var, dtype_of, is_constant
from s2sad.ir.rewrite import Rewriter, expand
from s2sad.transforms import blocks
from s2sad.transforms.sweeps import Results, shape_of

_WIDEST_PASS = 64  # directions; more would crowd the tangents out of the cache
_NARROWEST_PASS = 16  # fewer are not worth a thread


def tabulate(
    t: Trace, count: Index, sweep: Callable[[Index], tuple[Results, Results]], axis: int
) -> tuple[Results, list[Buffer]]:
    """`sweep(direction)` returns what is the same in each of `count` directions, and what is not.

    Returns the former, and the latter as tables with the directions on `axis`, 0 or -1.
    """
    b, direction = t.b, Var(INT, minimum=0)
    tables: list[Buffer] = []

    def emit() -> Results:
        b.ranges.bound(direction, 0, count - 1)
        common, own = sweep(direction)
        for result in own:
            shape = shape_of(result)
            tables.append(b.alloc(dtype_of(result), (*shape, count) if axis else (count, *shape)))
            with b.loops(shape) as index:
                value = b.load(result, index) if shape else result
                b.store(tables[-1], (*index, direction) if axis else (direction, *index), value)
        return (*tables, *common)

    one = blocks.traced(t, emit)
    tables = list(one.results[: len(tables)])
    spreads = can_spread(one.body, direction)
    is_short = is_constant(count) and count <= _WIDEST_PASS
    if spreads and (is_short or block_effects(one.body).effectful):
        b.emit(*spread(one.body, direction, 0, count, tables))
    else:
        _in_passes(b, one, direction, count, tables, spreads)
    return one.results[len(tables) :], tables


def _in_passes(
    b: Builder, one: Program, direction: Var, count: Index, tables: list[Buffer], spreads: bool
) -> None:
    """Each pass evaluates the function for itself, so that passes can run on different threads."""

    def without(kind: type[Alloc | Store]) -> Block:
        return expand(
            one.body, lambda s: () if isinstance(s, kind) and s.buffer in tables else None
        )

    # Of this copy, only what the tables' shapes and the common results need will remain.
    b.emit(*Rewriter({direction: 0}).block(without(Store)))
    body = Rewriter(fresh=True).block(without(Alloc))
    if not spreads:
        b.emit(For(direction, body, 0, count, location=b.location))
        return
    fewest = b.let("floordiv", count + (_WIDEST_PASS - 1), _WIDEST_PASS)
    passes = b.let("max", fewest, b.let("min", 2, b.let("floordiv", count, _NARROWEST_PASS)))
    with b.loop(passes) as number:
        first, stop = (b.let("floordiv", b.times(count, k), passes) for k in (number, number + 1))
        width = b.let("max", stop - first, 0, name="directions")
        b.emit(*spread(body, direction, first, width, tables))
