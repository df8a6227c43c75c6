"""Gives each active variable and buffer a shadow, which moves through the code as it does."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

from s2sad.autodiff.activity import Node
from s2sad.ir.builder import Builder
from s2sad.ir.nodes import (
    Alloc,
    Block,
    Buffer,
    Call,
    Let,
    Load,
    Reserve,
    Slab,
    Statement,
    Store,
    Swap,
)
from s2sad.ir.operands import INT, Operand, Var


class Shadowing(ABC):
    """Emits each statement into `b`, and then what it does to the shadows."""

    def __init__(self, active: set[Node]) -> None:
        self.b, self.active = Builder(), active
        self.shadows: dict[Node, Operand] = {}  # a buffer for a buffer

    @abstractmethod
    def nothing(self, value: Operand) -> Operand:
        """The shadow of a value that is not active."""

    @abstractmethod
    def allocate(self, s: Alloc) -> Buffer: ...

    @abstractmethod
    def operation(self, s: Let) -> Operand: ...

    @abstractmethod
    def store(self, s: Store) -> None: ...

    @abstractmethod
    def call(self, s: Call) -> None: ...

    def load(self, s: Load) -> Operand:
        return self.b.load(self.shadows[s.buffer], s.index)

    def shadow(self, value: Operand) -> Operand:
        is_active = type(value) is Var and value in self.active
        return self.shadows[value] if is_active else self.nothing(value)

    def slabs(self, parts: Sequence[Slab | Operand]) -> tuple[Slab | None, ...]:
        return tuple(
            Slab(self.shadows[part.buffer], part.prefix)
            if isinstance(part, Slab) and part.buffer in self.active
            else None
            for part in parts
        )

    def run(self, block: Block) -> None:
        for s in block:
            self.b.location = s.location
            self.statement(s)

    def nested(self, block: Block) -> Block:
        with self.b.within() as scope:
            self.run(block)
        return scope.finish()

    def statement(self, s: Statement) -> None:
        self.b.emit(s.with_blocks(*map(self.nested, s.blocks)))
        self.follow(s)

    def follow(self, s: Statement) -> None:
        shadows, active = self.shadows, self.active
        if isinstance(s, Call):
            self.call(s)
        elif isinstance(s, (Let, Load)) and s.var in active:
            shadows[s.var] = self.operation(s) if isinstance(s, Let) else self.load(s)
        elif isinstance(s, Swap) and s.first in active:
            self.b.emit(Swap(shadows[s.first], shadows[s.second], location=s.location))
        elif isinstance(s, Alloc) and s.buffer in active:
            shadows[s.buffer] = self.allocate(s)
        elif isinstance(s, Reserve) and s.buffer in active:
            self.b.emit(Reserve(shadows[s.buffer], s.shape, location=s.location))
        elif isinstance(s, Store) and s.buffer in active:
            self.store(s)


class Labelling(Shadowing):
    """The shadows are integers, with 0 for none."""

    @abstractmethod
    def join(self, first: Operand, second: Operand) -> Operand: ...

    def nothing(self, value: Operand) -> Operand:
        return 0

    def allocate(self, s: Alloc) -> Buffer:
        return self.b.alloc(INT, s.buffer.shape, zeroed=True)

    def joined(self, parts: Sequence[Slab | Operand]) -> Operand:
        """Of all the elements of all the parts."""
        b = self.b
        total = b.alloc(INT, zeroed=True)
        for part, slab in zip(parts, self.slabs(parts), strict=True):
            with b.loops(slab.shape if slab else (), independent=False) as index:
                label = b.load(slab.buffer, slab.prefix + index) if slab else self.shadow(part)
                b.store(total, (), self.join(b.load(total), label))
        return b.load(total)
