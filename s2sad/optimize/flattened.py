"""Turns a loop over a flattened matrix back into a nest, so that no index needs a division."""

from __future__ import annotations

from s2sad.ir.builder import Builder
from s2sad.ir.nodes import Block, For, Let, Program, Statement, walk
from s2sad.ir.operands import Index, combine, is_constant, offset_of, terms_of
from s2sad.ir.ranges import Ranges
from s2sad.ir.rewrite import Rewriter, expand
from s2sad.optimize.allocation import skip_zero_fills
from s2sad.optimize.simplify import simplify


def nest_flattened_loops(program: Program) -> Program:
    products = {s.var: s.args for s in walk(program.body) if isinstance(s, Let) and s.op == "mul"}

    def rows_in(size: Index, width: Index) -> Index | None:
        if is_constant(width):
            exact = width > 0 and not any(
                k % width for _, k in (*terms_of(size), (0, offset_of(size)))
            )
            return (
                combine(((v, k // width) for v, k in terms_of(size)), offset_of(size) // width)
                if exact
                else None
            )
        factors = products.get(size, ())
        return factors[factors[0] == width] if width in factors else None

    def nested(s: Statement) -> Block | None:
        if not (isinstance(s, For) and s.start == 0 and not s.backward):
            return None
        divisions = (
            x for x in s.body if isinstance(x, Let) and x.op == "floordiv" and x.args[0] is s.var
        )
        width = next((x.args[1] for x in divisions), None)
        if (
            width is None
            or not Ranges().nonnegative(width)
            or (rows := rows_in(s.stop, width)) is None
        ):
            return None
        b = Builder(s.location)
        with b.loops((rows, width), s.independent) as (i, j):
            b.emit(*Rewriter({s.var: b.times(i, width) + j}).block(s.body))
        return b.finish()

    if expand(program.body, nested) == program.body:
        return program
    # Zero fills go first, as only the flat loop is seen to write all of a flat array.
    return simplify(program.with_body(expand(skip_zero_fills(program).body, nested)))
