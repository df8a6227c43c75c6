"""Vectorises an independent loop around a recurrence, such as Monte Carlo paths over time steps.

A block of iterations advances together: the inner loops go outside, and each stretch of scalar
code becomes a loop over the lanes of the block.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import groupby

from s2sad.backends.stages import in_blocks
from s2sad.ir.builder import Builder
from s2sad.ir.effects import block_effects, effects
from s2sad.ir.nodes import (
    Alloc,
    Block,
    Buffer,
    Check,
    For,
    If,
    Let,
    Load,
    Program,
    Slab,
    Statement,
    Store,
    walk,
)
from s2sad.ir.operands import Var, constant, is_constant, variables
from s2sad.ir.rewrite import Rewriter, expand
from s2sad.optimize.fusion import inner_variables

_LANES = 32


def advance_in_lanes(program: Program) -> Program:
    return program.with_body(expand(program.body, _in_lanes))


def _in_lanes(loop: Statement) -> Block | None:
    if not (isinstance(loop, For) and loop.independent) or is_constant(loop.stop - loop.start):
        return None
    inside, varying = list(walk(loop.body)), inner_variables(loop) | {loop.var}
    inner = [s for s in inside if isinstance(s, For)]
    recurs = any(
        not s.independent and not effects(s).reads.isdisjoint(effects(s).writes) for s in inner
    )
    # An inner loop over a long vector is better vectorised as it is.
    nested = any(
        isinstance(x, For) and not is_constant(x.stop - x.start)
        for s in inner
        for x in walk(s.body)
    )
    if not recurs or nested or not all(_is_uniform(s, varying) for s in inside):
        return None
    return in_blocks(loop, _LANES, lambda b, block: _Lanes(b, block).emit(block.body))


def _is_uniform(s: Statement, varying: set[Var]) -> bool:
    if isinstance(s, (For, Alloc)):
        return varying.isdisjoint(variables(s.operands))
    return isinstance(s, (Let, Load, Store, Check)) or (
        isinstance(s, If) and not effects(s).has_loop
    )


class _Lanes:
    def __init__(self, b: Builder, loop: For) -> None:
        self.b, self.loop, self.lane = b, loop, (loop.var - loop.start,)
        self.columns: dict[Var, Buffer] = {}
        self.wide = Rewriter()

    def emit(self, block: Block) -> None:
        b, lane = self.b, self.lane
        runs = [
            tuple(run) for _, run in groupby(block, lambda s: s if isinstance(s, For) else None)
        ]
        summaries = [block_effects(run) for run in runs]
        handed = {node for summary in summaries for node in summary.uses | summary.buffers}
        for run, summary in zip(runs, summaries, strict=True):
            if isinstance(inner := run[0], For):
                with b.within() as body:
                    self.emit(inner.body)
                b.emit(replace(inner, body=body.finish(), independent=False))
                continue
            stretch = Builder()
            stretch.emit(
                *(Load(v, column, lane) for v, column in self.columns.items() if v in summary.uses)
            )
            for s in run:
                b.location = stretch.location = s.location
                if isinstance(s, Alloc) and s.buffer in handed:
                    self._widen(s, stretch)
                    continue
                stretch.emit(s)
                if isinstance(s, (Let, Load)) and s.var in handed:
                    self.columns[s.var] = b.alloc(s.var.dtype, (_LANES,), s.var.name)
                    stretch.store(self.columns[s.var], lane, s.var)
            b.emit(
                Rewriter(fresh=True).statement(
                    self.loop.with_blocks(self.wide.block(stretch.finish()))
                )
            )

    def _widen(self, s: Alloc, stretch: Builder) -> None:
        wide = self.b.alloc(s.buffer.dtype, (*s.buffer.shape, _LANES), s.buffer.name)
        self.wide.buffers[s.buffer] = lambda index: (wide, index + self.lane)
        if s.zeroed:
            stretch.fill(Slab(s.buffer), constant(0, wide.dtype))
