"""Runs a dynamic program along its anti-diagonals, whose cells do not wait for each other."""

from __future__ import annotations

from dataclasses import replace

from s2sad.backends.stages import around_arithmetic, emit_stages, has_costly
from s2sad.ir.builder import Builder
from s2sad.ir.dependence import Accesses
from s2sad.ir.effects import effects
from s2sad.ir.nodes import Block, For, Let, Load, Program, Statement, Store
from s2sad.ir.operands import INT, Index, Var, coefficient, is_constant, variables
from s2sad.ir.rewrite import Rewriter, expand
from s2sad.ir.slices import perfect_nest
from s2sad.optimize.fusion import inner_variables

_ROWS = 32  # in one band, which then stays in the cache


def run_in_wavefronts(program: Program) -> Program:
    return program.with_body(expand(program.body, _skewed))


def _skewed(s: Statement) -> Block | None:
    if not isinstance(s, For):
        return None
    loops, body = perfect_nest(s)
    if len(loops) != 2 or any(
        loop.independent or is_constant(loop.stop - loop.start) for loop in loops
    ):
        return None
    straight = all(isinstance(x, (Let, Load, Store)) for x in body)
    if not straight:
        return None
    rows, columns = loops
    rectangular = (inner_variables(s) | {s.var}).isdisjoint(variables(columns.operands))
    if not rectangular or not _only_looks_back(rows, columns, body):
        return None
    b, height, width = Builder(s.location), rows.stop - rows.start, columns.stop - columns.start
    with b.loop(b.let("floordiv", height + (_ROWS - 1), _ROWS), independent=False) as band:
        count = b.let("min", height - band * _ROWS, _ROWS, name="rows")
        with b.loop(width + count - 1, independent=False) as diagonal:
            row = Var(INT, "row")
            cell = Rewriter(
                {
                    rows.var: _nth(rows, band * _ROWS + row),
                    columns.var: _nth(columns, diagonal - row),
                },
                fresh=True,
            )
            low, high = b.let("max", diagonal - width + 1, 0), b.let("min", diagonal + 1, count)
            front = For(
                row, cell.block(body), low, high, independent=True, location=columns.location
            )
            emit_stages(
                b,
                front,
                (has_costly(front.body) and around_arithmetic(front)) or [(front.body, True)],
                _ROWS,
            )
    return b.finish()


def _nth(loop: For, position: Index) -> Index:
    return loop.stop - 1 - position if loop.backward else loop.start + position


def _only_looks_back(rows: For, columns: For, body: Block) -> bool:
    """Whether cells that share an element never lie on one diagonal, or in the wrong order."""
    nest = replace(rows, body=(replace(columns, body=body),))
    accesses, summary, varying = (
        Accesses((nest,)),
        effects(nest),
        inner_variables(nest) - {columns.var},
    )
    for buffer in summary.writes & (summary.reads | summary.overwrites):
        uses = accesses.of[buffer]
        if not varying.isdisjoint(variables(i for use in uses for i in use.index)):
            return False
        axes = []
        for loop, other in ((rows, columns), (columns, rows)):
            own = (
                k
                for k, i in enumerate(uses[0].index)
                if coefficient(i, loop.var) == 1 and not coefficient(i, other.var)
            )
            axes.append((next(own, None), -1 if loop.backward else 1))
        if any(axis is None for axis, _ in axes):
            return False
        for first, second in (
            (a, b) for a in uses for b in uses if a.changes and not a.kind == b.kind == "add"
        ):
            gaps = [(first.index[axis] - second.index[axis]) * sign for axis, sign in axes]  # type: ignore[index]
            if not all(map(is_constant, gaps)) or gaps[0] * gaps[1] < 0:
                return False
    return True
