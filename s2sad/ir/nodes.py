"""The statements of the IR.

Scalars are assigned once. All mutation goes through buffers, which never overlap; a buffer of
rank 0 is a *cell*, and is printed as a plain variable. Indices are always in range and never
negative: the front end wraps and checks them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from s2sad.errors import Location
from s2sad.ir.operands import DType, Index, Operand, Var, next_serial


class Buffer:
    """A C-ordered array. One that is the target of `Reserve` can outgrow `shape`."""

    __slots__ = ("dtype", "name", "serial", "shape")

    def __init__(self, dtype: DType, shape: tuple[Index, ...] = (), name: str = "") -> None:
        self.dtype, self.shape, self.name = dtype, shape, name
        self.serial = next_serial()

    def __hash__(self) -> int:
        return self.serial

    def __repr__(self) -> str:
        return f"{self.name}@{self.serial}"


@dataclass(frozen=True, slots=True)
class Slab:
    """The contiguous part of a buffer that its leading indices select."""

    buffer: Buffer
    prefix: tuple[Index, ...] = ()

    @property
    def shape(self) -> tuple[Index, ...]:
        return self.buffer.shape[len(self.prefix) :]


@dataclass(frozen=True, eq=False)
class Routine:
    """What a `Call` runs: the support function `name`, with a derivative rule if it has one.

    `pullback(builder, call, d_outputs, d_inputs)` emits code that adds to `d_inputs`;
    `pushforward(builder, call, d_inputs, d_outputs)` code that fills `d_outputs`. An entry is
    None where there is no derivative. An `effectful` routine is never repeated, moved or dropped.
    """

    name: str
    pullback: Callable[..., None] | None = None
    pushforward: Callable[..., None] | None = None
    effectful: bool = False
    label: str = ""  # what the user calls it


@dataclass(frozen=True, eq=False)
class Statement:
    location: Location | None = field(default=None, kw_only=True)

    @property
    def blocks(self) -> tuple[Block, ...]:
        return ()

    def with_blocks(self, *blocks: Block) -> Statement:
        return self

    @property
    def operands(self) -> tuple[Operand, ...]:
        """The scalars that the statement itself reads, apart from those in its blocks."""
        return ()

    @property
    def updates(self) -> tuple[Slab, ...]:
        """For a backend's own statements: the memory that it may both read and write."""
        return ()


Block: TypeAlias = tuple[Statement, ...]


@dataclass(frozen=True, eq=False)
class Let(Statement):
    """A pure scalar operation from `ops.OPS`. It cannot fail."""

    var: Var
    op: str
    args: tuple[Operand, ...]

    @property
    def operands(self) -> tuple[Operand, ...]:
        return self.args


@dataclass(frozen=True, eq=False)
class Alloc(Statement):
    """Starts a buffer's life, which lasts to the end of the enclosing block."""

    buffer: Buffer
    zeroed: bool = False

    @property
    def operands(self) -> tuple[Operand, ...]:
        return self.buffer.shape


@dataclass(frozen=True, eq=False)
class Reserve(Statement):
    """Grows a buffer to at least `shape`, keeping its contents; zeroed if its Alloc is."""

    buffer: Buffer
    shape: tuple[Index, ...]

    @property
    def operands(self) -> tuple[Operand, ...]:
        return self.shape


@dataclass(frozen=True, eq=False)
class Load(Statement):
    var: Var
    buffer: Buffer
    index: tuple[Index, ...] = ()

    @property
    def operands(self) -> tuple[Operand, ...]:
        return self.index


@dataclass(frozen=True, eq=False)
class Store(Statement):
    """Writes one element, or with a `combine` of add, maximum or minimum, accumulates into it."""

    buffer: Buffer
    index: tuple[Index, ...]
    value: Operand
    combine: str | None = None

    @property
    def operands(self) -> tuple[Operand, ...]:
        return (*self.index, self.value)


@dataclass(frozen=True, eq=False)
class Swap(Statement):
    """Exchanges the contents of two buffers of one shape, in constant time."""

    first: Buffer
    second: Buffer


@dataclass(frozen=True, eq=False)
class Loop(Statement):
    var: Var
    body: Block

    @property
    def blocks(self) -> tuple[Block, ...]:
        return (self.body,)

    def with_blocks(self, *blocks: Block) -> Statement:
        return replace(self, body=blocks[0])


@dataclass(frozen=True, eq=False)
class For(Loop):
    """Runs `var` over `range(start, stop)`, or the same values `backward`.

    The iterations of an `independent` loop share no element that one of them writes, except by
    accumulating into it, so they can run in any order or at once.
    """

    start: Index
    stop: Index
    backward: bool = False
    independent: bool = False

    @property
    def operands(self) -> tuple[Operand, ...]:
        return (self.start, self.stop)


@dataclass(frozen=True, eq=False)
class While(Loop):
    """Runs the body for as long as the cell `running` is true; `var` counts from 0."""

    running: Buffer


@dataclass(frozen=True, eq=False)
class If(Statement):
    condition: Operand
    then: Block
    otherwise: Block = ()

    @property
    def blocks(self) -> tuple[Block, ...]:
        return (self.then, self.otherwise)

    def with_blocks(self, *blocks: Block) -> Statement:
        return replace(self, then=blocks[0], otherwise=blocks[1])

    @property
    def operands(self) -> tuple[Operand, ...]:
        return (self.condition,)


@dataclass(frozen=True, eq=False)
class Check(Statement):
    """Raises `error(message)` unless the condition holds."""

    condition: Operand
    error: type[BaseException]
    message: str

    @property
    def operands(self) -> tuple[Operand, ...]:
        return (self.condition,)


@dataclass(frozen=True, eq=False)
class Call(Statement):
    """Runs a routine on scalars and slabs. It overwrites all of `outputs`, and nothing else."""

    routine: Routine
    inputs: tuple[Slab | Operand, ...]
    outputs: tuple[Slab, ...]

    @property
    def operands(self) -> tuple[Operand, ...]:
        parts = [p.prefix if isinstance(p, Slab) else (p,) for p in self.inputs + self.outputs]
        return tuple(operand for part in parts for operand in part)


@dataclass(frozen=True, eq=False)
class Program:
    """A block with its interface. The extents of buffer parameters are implied parameters.

    Buffers that the body uses without allocating them stay alive after it.
    """

    parameters: tuple[Var | Buffer, ...]
    body: Block
    results: tuple[Any, ...]  # operands, and buffers allocated at the top of the body

    def with_body(self, body: Block) -> Program:
        return Program(self.parameters, body, self.results)


def walk(block: Block) -> Iterator[Statement]:
    """Every statement, in the order of the text."""
    for statement in block:
        yield statement
        for inner in statement.blocks:
            yield from walk(inner)


def map_blocks(statement: Statement, change: Callable[[Block], Block]) -> Statement:
    """The statement with `change` applied to its blocks; the same object if none changed."""
    old = statement.blocks
    if not old:
        return statement
    new = tuple(change(block) for block in old)
    return statement if new == old else statement.with_blocks(*new)
