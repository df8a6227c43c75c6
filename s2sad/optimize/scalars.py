"""Keeps short arrays, and sums that a loop builds in one element, in scalar variables."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from s2sad.ir.builder import Builder
from s2sad.ir.dependence import Accesses
from s2sad.ir.effects import effects
from s2sad.ir.nodes import Block, Buffer, For, Load, Loop, Program, Statement, Store
from s2sad.ir.operands import Operand, constant, variables
from s2sad.ir.ranges import Ranges
from s2sad.ir.rewrite import Indices, Rewriter, expand
from s2sad.optimize.fusion import inner_variables
from s2sad.optimize.invariants import in_bounds


def replace_short_arrays(program: Program) -> Program:
    """Splits each array that is only used with constant indices into cells."""
    accesses, rewriter = Accesses(program.body), Rewriter()
    allocs: dict[Statement, Block] = {}
    for buffer, allocation in accesses.allocations.items():
        uses = accesses.of[buffer]
        if not buffer.shape or any(buffer is result for result in program.results):
            continue
        if all(
            isinstance(a.statement, (Load, Store)) and all(type(i) is int for i in a.index)
            for a in uses
        ):
            cells = {
                index: Buffer(buffer.dtype, (), buffer.name and _element_name(buffer, index))
                for index in sorted({a.index for a in uses})
            }
            rewriter.buffers[buffer] = lambda index, cells=cells: (cells[index], ())  # type: ignore[misc]
            alloc = allocation.statement
            allocs[alloc] = tuple(replace(alloc, buffer=cell) for cell in cells.values())  # type: ignore[call-arg]
    if not allocs:
        return program
    return program.with_body(rewriter.block(expand(program.body, allocs.get)))


def _element_name(buffer: Buffer, index: Indices) -> str:
    return f"{buffer.name}_{''.join(map(str, index))}"


def sum_in_registers(program: Program) -> Program:
    """Gives a loop a cell for each element that it only ever accumulates into."""
    return program.with_body(_promote(program.body, Ranges()))


def _promote(block: Block, ranges: Ranges) -> Block:
    b = Builder()
    for s in block:
        inner = ranges.inside(s) if isinstance(s, Loop) else ranges
        if s.blocks:
            s = s.with_blocks(*(_promote(body, inner) for body in s.blocks))
        if not isinstance(s, Loop):
            b.emit(s)
            continue
        b.location = s.location
        cells: dict[tuple[Buffer, Indices], Buffer] = {}
        stores: dict[Statement, Block] = {}
        accesses, varying = Accesses((s,)), inner_variables(s) | {s.var}
        runs = isinstance(s, For) and ranges.at_most(s.start + 1, s.stop) and not effects(s).raises
        for buffer in sorted(effects(s).writes, key=hash):
            uses = accesses.of[buffer]
            if not buffer.shape or any(use.kind != uses[0].kind for use in uses):
                continue
            for use in uses if uses[0].kind in COMBINES else ():
                certain = runs and not use.conditions and len(use.loops) == 1
                if varying.isdisjoint(variables(use.index)):
                    if certain or in_bounds(ranges, buffer, use.index):
                        if (key := (buffer, use.index)) not in cells:
                            cells[key] = _new_total(b, buffer, use.index, use.kind)
                        total = Store(
                            cells[key],
                            (),
                            use.statement.operands[-1],
                            use.kind,
                            location=use.statement.location,
                        )
                        stores[use.statement] = (total,)
        b.emit(*expand((s,), stores.get) if stores else (s,))
        for (buffer, index), cell in cells.items():
            b.store(buffer, index, b.load(cell), accesses.of[buffer][0].kind)
    return b.finish()


COMBINES = ("add", "maximum", "minimum", "max", "min")


def neutral(combine: str, buffer: Buffer) -> Operand:
    limits: Any = np.iinfo(buffer.dtype) if combine in ("max", "min") else None
    value = {"add": 0, "maximum": -np.inf, "minimum": np.inf}.get(combine)
    return constant(
        value if limits is None else limits.min if combine == "max" else limits.max, buffer.dtype
    )


def _new_total(b: Builder, buffer: Buffer, index: Indices, combine: str) -> Buffer:
    fixed = tuple(i for i in index if type(i) is int)
    cell = b.alloc(
        buffer.dtype, (), _element_name(buffer, fixed) if fixed else f"{buffer.name}_sum"
    )
    b.store(cell, (), neutral(combine, buffer))
    return cell
