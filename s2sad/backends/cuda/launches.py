"""Closes a grid into a kernel, which takes plain pointers and numbers."""

from __future__ import annotations

from dataclasses import replace

from s2sad.backends.cuda.nodes import Grid, Launch
from s2sad.ir.builder import Builder
from s2sad.ir.effects import block_effects
from s2sad.ir.nodes import Alloc, Block, Buffer, Call, Load, Slab, Store
from s2sad.ir.operands import Index

Cells = dict[Buffer, Buffer]  # the array of one element that holds each cell between kernels


def launch(grid: Grid, cells: Cells) -> Launch:
    b = Builder()
    if grid.threads == 1:  # the only thread can hold the cells in registers
        outside = block_effects(grid.body)
        held = sorted(outside.buffers & cells.keys(), key=hash)
        for cell in held:
            b.emit(Alloc(cell))
            b.store(cell, (), b.load(cells[cell], (0,)))
        b.emit(*flattened(grid.body, {}))
        for cell in held:
            if cell in outside.writes:
                b.store(cells[cell], (0,), b.load(cell))
    else:
        b.emit(*flattened(grid.body, cells))
    outside = block_effects(body := b.finish())
    arrays, numbers = sorted(outside.buffers, key=hash), sorted(outside.uses, key=hash)
    return Launch(grid.threads, (*arrays, *numbers), body, location=grid.location)


def flattened(block: Block, cells: Cells) -> Block:
    """The block with one index for each element."""
    _flatten(b := Builder(), block, cells)
    return b.finish()


def _flatten(b: Builder, block: Block, cells: Cells) -> None:
    def element(buffer: Buffer, index: tuple[Index, ...]) -> tuple[Buffer, tuple[Index, ...]]:
        if not index:
            return (cells[buffer], (0,)) if buffer in cells else (buffer, ())
        offset = index[0]
        for i, extent in zip(index[1:], buffer.shape[1:], strict=True):
            offset = b.times(offset, extent) + i
        return buffer, (offset,)

    for s in block:
        b.location = s.location
        if isinstance(s, (Load, Store)):
            buffer, index = element(s.buffer, s.index)
            s = replace(s, buffer=buffer, index=index)
        elif isinstance(s, Call):
            s = replace(s, outputs=tuple(Slab(*element(x.buffer, x.prefix)) for x in s.outputs))
        blocks = []
        for inner in s.blocks:
            with b.within() as scope:
                _flatten(b, inner, cells)
            blocks.append(scope.finish())
        b.emit(s.with_blocks(*blocks))
