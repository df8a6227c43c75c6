"""Runs the code for one direction in many, and collects the results in tables."""

from __future__ import annotations

from collections.abc import Callable

from s2sad.autodiff.directions import can_spread, spread, spread_with_results
from s2sad.frontend.trace import Trace
from s2sad.ir.builder import Builder
from s2sad.ir.effects import block_effects
from s2sad.ir.nodes import Alloc, Block, Buffer, For, Program, Store
from s2sad.ir.operands import INT, Index, Var, dtype_of, is_constant
from s2sad.ir.rewrite import Rewriter, expand
from s2sad.optimize import pipeline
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
    lengths: list[int] = []

    def emit() -> Results:
        b.ranges.bound(direction, 0, count - 1)
        common, own = sweep(direction)
        lengths.append(len(own))
        return (*own, *common)

    one, own = blocks.as_written(t, emit), lengths[0]
    spreads = can_spread(one.body, direction)
    is_short = is_constant(count) and count <= _WIDEST_PASS
    at_once = spreads and (is_short or block_effects(one.body).effectful)
    if at_once and axis and all(map(shape_of, one.results[:own])):
        one = pipeline.optimize(one)
        if len(set(one.results[:own]) - set(one.parameters)) == own:  # each can be its own table
            body, tables = spread_with_results(one, direction, count, one.results[:own])
            b.emit(*body)
            return one.results[own:], tables
    one = pipeline.optimize(_with_tables(one, own, direction, count, axis))
    tables = list(one.results[:own])
    if at_once:
        b.emit(*spread(one.body, direction, 0, count, tables))
    else:
        _repeated(b, one, direction, count, tables, spreads)
    return one.results[own:], tables


def _with_tables(one: Program, own: int, direction: Var, count: Index, axis: int) -> Program:
    """Writes each of the first `own` results to its place in a table, which replaces it."""
    b, tables = Builder(), []
    for result in one.results[:own]:
        shape = shape_of(result)
        tables.append(b.alloc(dtype_of(result), (*shape, count) if axis else (count, *shape)))
        with b.loops(shape) as index:
            value = b.load(result, index) if shape else result
            b.store(tables[-1], (*index, direction) if axis else (direction, *index), value)
    return blocks.with_parameters(Program((), one.body + b.finish(), (*tables, *one.results[own:])))


def _repeated(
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
    in_passes(b, body, direction, count, tables)


def in_passes(b: Builder, body: Block, direction: Var, count: Index, shared: list[Buffer]) -> None:
    """Runs the body for `direction` in `range(count)`, many at a time."""
    fewest = b.let("floordiv", count + (_WIDEST_PASS - 1), _WIDEST_PASS)
    passes = b.let("max", fewest, b.let("min", 2, b.let("floordiv", count, _NARROWEST_PASS)))
    with b.loop(passes) as number:
        first, stop = (b.let("floordiv", b.times(count, k), passes) for k in (number, number + 1))
        width = b.let("max", stop - first, 0, name="directions")
        b.emit(*spread(body, direction, first, width, shared))
