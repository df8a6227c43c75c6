"""The statements that only the CUDA target has.

Besides these, a `Let` may name a support function that is not in `OPS`, and a `Store` whose
`combine` starts with `ATOMIC` may run at the same time as others on its element.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from s2sad.ir.builder import Builder
from s2sad.ir.nodes import Block, Buffer, Let, Loop, Routine, Slab, Statement
from s2sad.ir.operands import INT, DType, Index, Operand, Var

ATOMIC = "atomic_"
SAME = "same"  # the operation of a `Let` that only names its operand
TEAM_SYNC = Routine("team_sync")


class OutOfRoom(Exception):
    """The error of a `Check` that a buffer is large enough. The message is the room's number."""


@dataclass(frozen=True, eq=False)
class Strided(Loop):
    """Runs `var` over `range(start, stop, step)`."""

    start: Index
    stop: Index
    step: Index

    @property
    def operands(self) -> tuple[Operand, ...]:
        return (self.start, self.stop, self.step)


@dataclass(frozen=True, eq=False)
class Grid(Statement):
    """Runs the body on at least so many threads at once."""

    threads: Index
    body: Block

    @property
    def blocks(self) -> tuple[Block, ...]:
        return (self.body,)

    def with_blocks(self, *blocks: Block) -> Statement:
        return replace(self, body=blocks[0])

    @property
    def operands(self) -> tuple[Operand, ...]:
        return (self.threads,)


@dataclass(frozen=True, eq=False)
class Launch(Statement):
    """A finished kernel. Passes over the host's code see its arguments, and not its body."""

    threads: Index
    arguments: tuple[Buffer | Var, ...]
    body: Block

    @property
    def operands(self) -> tuple[Operand, ...]:
        return (self.threads, *(x for x in self.arguments if isinstance(x, Var)))

    @property
    def updates(self) -> tuple[Slab, ...]:
        return tuple(Slab(x) for x in self.arguments if isinstance(x, Buffer))


def support_call(b: Builder, function: str, name: str, *args: Operand, dtype: DType = INT) -> Var:
    """The result of a support function. Having a name, it is computed where it stands."""
    var = Var(dtype, name)
    b.emit(Let(var, function, args, location=b.location))
    return var
