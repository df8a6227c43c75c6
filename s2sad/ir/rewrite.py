"""Substitution and copying of statements."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from s2sad.ir.nodes import (
    Alloc,
    Block,
    Buffer,
    Call,
    Check,
    For,
    If,
    Let,
    Load,
    Reserve,
    Slab,
    Statement,
    Store,
    Swap,
    While,
    map_blocks,
)
from s2sad.ir.operands import Index, Operand, Var, substitute

Indices = tuple[Index, ...]
Relocation = Callable[[Indices], tuple[Buffer, Indices]]


class Rewriter:
    """Replaces variables and buffers. With `fresh`, what the code defines is renamed too."""

    def __init__(
        self,
        values: Mapping[Var, Operand] | None = None,
        buffers: Mapping[Buffer, Relocation] | None = None,
        fresh: bool = False,
    ) -> None:
        self.values = dict(values or {})
        self.buffers = dict(buffers or {})
        self.fresh = fresh

    def rename(self, old: Buffer, new: Buffer) -> None:
        self.buffers[old] = lambda index: (new, index)

    def operand(self, operand: Operand) -> Operand:
        return substitute(operand, self.values)

    def operands(self, operands: Indices) -> Indices:
        return tuple([substitute(operand, self.values) for operand in operands])

    def element(self, buffer: Buffer, index: Indices = ()) -> tuple[Buffer, Indices]:
        index = self.operands(index)
        return self.buffers[buffer](index) if buffer in self.buffers else (buffer, index)

    def anything(self, item: Any) -> Any:
        if isinstance(item, Slab):
            return Slab(*self.element(item.buffer, item.prefix))
        return self.element(item)[0] if isinstance(item, Buffer) else self.operand(item)

    def define(self, var: Var) -> Var:
        if self.fresh:
            self.values[var] = var = var.fresh()
        return var

    def block(self, block: Block) -> Block:
        return tuple([self.statement(statement) for statement in block])

    def statement(self, s: Statement) -> Statement:
        at = s.location
        if isinstance(s, Let):
            args = self.operands(s.args)
            return Let(self.define(s.var), s.op, args, location=at)
        if isinstance(s, Load):
            element = self.element(s.buffer, s.index)
            return Load(self.define(s.var), *element, location=at)
        if isinstance(s, Store):
            element = self.element(s.buffer, s.index)
            return Store(*element, self.operand(s.value), s.combine, location=at)
        if isinstance(s, Alloc):
            shape = self.operands(s.buffer.shape)
            if not self.fresh and shape == s.buffer.shape:
                return s
            self.rename(s.buffer, buffer := Buffer(s.buffer.dtype, shape, s.buffer.name))
            return Alloc(buffer, s.zeroed, location=at)
        if isinstance(s, For):
            start, stop = self.operands((s.start, s.stop))
            var = self.define(s.var)
            return For(var, self.block(s.body), start, stop, s.backward, s.independent, location=at)
        if isinstance(s, While):
            var = self.define(s.var)
            return While(var, self.block(s.body), self.anything(s.running), location=at)
        if isinstance(s, If):
            test = self.operand(s.condition)
            return If(test, self.block(s.then), self.block(s.otherwise), location=at)
        if isinstance(s, Check):
            return replace(s, condition=self.operand(s.condition))
        if isinstance(s, Reserve):
            return Reserve(self.anything(s.buffer), self.operands(s.shape), location=at)
        if isinstance(s, Swap):
            return Swap(self.anything(s.first), self.anything(s.second), location=at)
        assert isinstance(s, Call)
        inputs, outputs = (tuple(map(self.anything, group)) for group in (s.inputs, s.outputs))
        return Call(s.routine, inputs, outputs, location=at)


def expand(block: Block, replacement: Callable[[Statement], Block | None]) -> Block:
    """Replaces statements at any depth; None keeps one and looks inside it."""
    result: list[Statement] = []
    for statement in block:
        new = replacement(statement)
        if new is None:
            result.append(map_blocks(statement, lambda inner: expand(inner, replacement)))
        else:
            result += new
    return tuple(result)
