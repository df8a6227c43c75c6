"""Bounds the tapes of long time loops.

The tapes hold one window of steps. The forward loop keeps its state at the start of each window,
and the backward loop runs a window again when it gets there. If the tapes fit in the budget there
is one window, and nothing runs twice.
"""

from __future__ import annotations

import os
from dataclasses import replace

from s2sad.ir.builder import Builder
from s2sad.ir.dependence import Access, Accesses
from s2sad.ir.effects import GROW, READ, effects
from s2sad.ir.nodes import (
    Alloc,
    Block,
    Buffer,
    For,
    If,
    Loop,
    Program,
    Reserve,
    Slab,
    Statement,
    While,
    map_blocks,
    walk,
)
from s2sad.ir.operands import F64, INT, Index, constant, is_constant, variables
from s2sad.ir.rewrite import Rewriter, expand
from s2sad.optimize.fusion import inner_variables

_DEFAULT_BUDGET = 1024  # megabytes, for each loop


def checkpoint_loops(program: Program) -> Program:
    budget = int(float(os.environ.get("S2SAD_TAPE_MB", _DEFAULT_BUDGET)) * 2**20)
    arrays = [p for p in program.parameters if isinstance(p, Buffer)]
    arrays += [s.buffer for s in walk(program.body) if isinstance(s, Alloc)]

    def visit(block: Block) -> Block:
        block = tuple(map_blocks(s, visit) if isinstance(s, If) else s for s in block)
        for loop in [
            s for s in block if isinstance(s, Loop) and not getattr(s, "independent", False)
        ]:
            if (
                loop in block
                and (pair := _Pair.find(block, loop, program))
                and not pair.is_modest(arrays)
            ):
                block = pair.windowed(budget)
        return block

    return program.with_body(visit(program.body))


def _step(loop: Loop) -> Index:
    return loop.var - getattr(loop, "start", 0)


def _long_axes(shape: tuple[Index, ...]) -> int:
    return sum(not is_constant(extent) for extent in shape)


class _Pair:
    """A forward loop, its backward loop, and the tapes that only they use."""

    def __init__(
        self, block: Block, accesses: Accesses, forward: Loop, backward: For, tapes: list[Buffer]
    ) -> None:
        self.block, self.accesses = block, accesses
        self.forward, self.backward, self.tapes = forward, backward, tapes

    @classmethod
    def find(cls, block: Block, forward: Loop, program: Program) -> _Pair | None:
        if effects(forward).effectful or getattr(forward, "backward", False):
            return None
        accesses = Accesses(block)
        found: dict[For, list[Buffer]] = {}
        for buffer in sorted(effects(forward).writes & accesses.allocations.keys(), key=hash):
            uses = accesses.of[buffer]
            others = {use.loops[0] if use.loops else None for use in uses} - {forward}
            backward = others.pop() if len(others) == 1 else None
            if (
                not (isinstance(backward, For) and backward.backward)
                or buffer in effects(backward).writes
            ):
                continue
            by_step = all(
                use.kind == GROW or use.index[:1] == (_step(use.loops[0]),) for use in uses
            )
            if by_step and not any(buffer is result for result in program.results):
                found.setdefault(backward, []).append(buffer)
        if len(found) != 1:
            return None
        ((backward, tapes),) = found.items()
        if isinstance(forward, For) and forward.operands != backward.operands:
            return None
        pair = cls(block, accesses, forward, backward, tapes)
        grown = (a for x in pair.state() for a in accesses.of[x] if a.kind == GROW)
        return None if any(grown) or pair.row_shapes() is None else pair

    def row_shapes(self) -> list[tuple[Index, ...]] | None:
        """The shape of one step on each tape, if that is known before the loop."""
        shapes, varying = [], inner_variables(self.forward) | {self.forward.var}
        for tape in self.tapes:
            wanted = {a.statement.operands[1:] for a in self.accesses.of[tape] if a.kind == GROW}
            shapes.append(wanted.pop() if wanted else tape.shape[1:])
            if wanted or not varying.isdisjoint(variables(shapes[-1])):
                return None
        return shapes

    def is_modest(self, arrays: list[Buffer]) -> bool:
        """Whether the tapes grow no faster than some array that is needed anyway."""
        axes = max(map(_long_axes, self.row_shapes() or ()))
        steps = set(variables(self.forward.operands))
        others = [x.shape for x in arrays if x not in self.tapes and _long_axes(x.shape) > axes]
        return axes == 0 or any(not steps.isdisjoint(variables(shape)) for shape in others)

    def _inside(self, buffer: Buffer) -> list[Access]:
        return [a for a in self.accesses.of[buffer] if a.loops and a.loops[0] is self.forward]

    def state(self) -> list[Buffer]:
        """What the forward loop reads, and would not find again as it was."""
        read = sorted(effects(self.forward).reads - set(self.tapes), key=hash)
        intact = self.accesses.stays_intact
        return [x for x in read if not all(intact(a) for a in self._inside(x) if a.kind == READ)]

    def windowed(self, budget: int) -> Block:
        forward, backward, state = self.forward, self.backward, self.state()
        b, rows = Builder(forward.location), self.row_shapes() or []
        size: Index = 1
        for tape, shape in zip(self.tapes, rows, strict=True):
            size = size + b.size(shape) * tape.dtype.itemsize
        # However small the budget, the square root of the steps is the least that can be kept.
        steps = forward.stop - forward.start if isinstance(forward, For) else None
        root = (
            32 if steps is None else b.cast(b.let("sqrt", b.cast(b.let("max", steps, 1), F64)), INT)
        )
        window = b.let("max", b.let("floordiv", budget, size), root, name="window")
        count = 0 if steps is None else b.let("floordiv", b.let("max", steps - 1, 0), window)
        length = 0 if steps is None else b.let("min", window, b.let("max", steps, 0))
        short = [
            b.alloc(x.dtype, (length, *shape), x.name)
            for x, shape in zip(self.tapes, rows, strict=True)
        ]
        kept = {x: b.alloc(x.dtype, (count, *x.shape), f"checkpoint_{x.name}") for x in state}

        def on_window(loop: Loop, slot: Index) -> Block:
            tapes = Rewriter()
            for old, new in zip(self.tapes, short, strict=True):
                tapes.buffers[old] = lambda index, new=new: (new, (slot, *index[1:]))  # type: ignore[misc]

            def regrown(s: Statement) -> Block | None:
                if not (isinstance(s, Reserve) and s.buffer in self.tapes):
                    return None
                return (
                    replace(
                        s, buffer=short[self.tapes.index(s.buffer)], shape=(slot + 1, *s.shape[1:])
                    ),
                )

            clearing = Builder(loop.location)
            for old, new in zip(self.tapes, short, strict=True) if loop is forward else ():
                if getattr(self.accesses.allocations[old].statement, "zeroed", False):
                    if isinstance(loop, While):
                        clearing.emit(Reserve(new, (slot + 1, *new.shape[1:])))
                    clearing.fill(Slab(new, (slot,)), constant(0, new.dtype))
            return clearing.finish() + tapes.block(expand(loop.body, regrown))

        with b.within() as body:
            step = _step(forward)
            slot = b.let("mod", step, window, name="slot")
            with b.within() as saving:
                number = b.let("floordiv", step, window)
                for buffer, copies in kept.items():
                    if isinstance(forward, While):
                        b.emit(Reserve(copies, (number + 1, *buffer.shape), location=b.location))
                    b.copy(Slab(copies, (number,)), Slab(buffer))
            needed = steps is None or b.let("lt", step + window, steps)
            b.emit(
                If(b.let("and", b.let("eq", slot, 0), needed), saving.finish(), location=b.location)
            )
            b.emit(*on_window(forward, slot))
        b.emit(forward.with_blocks(body.finish()))
        first_half, b = b.finish(), Builder(backward.location)
        step = _step(backward)
        slot = b.let("mod", step, window, name="slot")
        with b.within() as again:
            private, number = Rewriter(fresh=True), b.let("floordiv", step, window)
            for buffer, copies in kept.items():
                private.rename(buffer, own := b.alloc(buffer.dtype, buffer.shape, buffer.name))
                b.copy(Slab(own), Slab(copies, (number,)), buffer.shape)
            outputs = effects(forward).writes - {*state, *self.tapes}
            with b.loop(window, independent=False) as k:
                private.values[forward.var] = backward.var - slot + k
                b.emit(
                    *private.block(expand(on_window(forward, k), lambda s: _without(s, outputs)))
                )
        ended = b.let(
            "and", b.let("eq", slot + 1, window), b.let("lt", backward.var + 1, backward.stop)
        )
        b.emit(If(ended, again.finish(), location=b.location))
        b.emit(*on_window(backward, slot))
        changes: dict[Statement, Block] = {
            self.accesses.allocations[x].statement: () for x in self.tapes
        }
        changes |= {forward: first_half, backward: (backward.with_blocks(b.finish()),)}
        return expand(self.block, changes.get)


def _without(s: Statement, outputs: set[Buffer]) -> Block | None:
    return () if not s.blocks and not outputs.isdisjoint(effects(s).writes) else None
