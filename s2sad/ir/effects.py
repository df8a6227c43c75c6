"""What a statement reads, writes and defines, and so which statements can change places."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from s2sad.ir.nodes import (
    Alloc,
    Block,
    Buffer,
    Call,
    Check,
    Let,
    Load,
    Loop,
    Reserve,
    Slab,
    Statement,
    Store,
    Swap,
    While,
    walk,
)
from s2sad.ir.operands import Index, Var, variables

READ, WRITE, GROW = "read", "write", "grow"  # any other kind of access is a Store's `combine`


def touches(statement: Statement) -> Iterator[tuple[Buffer, tuple[Index, ...], str]]:
    """The statement's own accesses: buffer, leading indices and kind."""
    if isinstance(statement, Load):
        yield statement.buffer, statement.index, READ
    elif isinstance(statement, Store):
        yield statement.buffer, statement.index, statement.combine or WRITE
    elif isinstance(statement, Reserve):
        yield statement.buffer, (), GROW
    elif isinstance(statement, While):
        yield statement.running, (), READ
    elif isinstance(statement, Swap):
        for buffer in (statement.first, statement.second):
            yield buffer, (), READ
            yield buffer, (), WRITE
    elif updated := statement.updates:
        yield from ((slab.buffer, slab.prefix, kind) for slab in updated for kind in (READ, WRITE))
    elif isinstance(statement, Call):
        yield from ((p.buffer, p.prefix, READ) for p in statement.inputs if isinstance(p, Slab))
        yield from ((p.buffer, p.prefix, WRITE) for p in statement.outputs)


def growing_buffers(block: Block) -> set[Buffer]:
    """Those whose `shape` is only where they start."""
    return {s.buffer for s in walk(block) if isinstance(s, Reserve)}


def mentions(statement: Statement) -> list[Var | Buffer]:
    """What the statement itself uses, in a fixed order."""
    return [*variables(statement.operands), *(buffer for buffer, _, _ in touches(statement))]


@dataclass(slots=True)
class Effects:
    """A summary as seen from outside: what is local to an inner block does not appear."""

    uses: set[Var] = field(default_factory=set)
    defines: set[Var] = field(default_factory=set)
    allocates: set[Buffer] = field(default_factory=set)
    reads: set[Buffer] = field(default_factory=set)
    writes: set[Buffer] = field(default_factory=set)  # in any way
    overwrites: set[Buffer] = field(default_factory=set)  # other than by adding
    raises: bool = False
    effectful: bool = False
    has_loop: bool = False
    size: int = 0

    @property
    def buffers(self) -> set[Buffer]:
        return self.reads | self.writes

    def include(self, other: Effects) -> None:
        self.uses |= other.uses
        self.defines |= other.defines
        self.size += other.size
        self.raises |= other.raises
        self.effectful |= other.effectful
        self.has_loop |= other.has_loop
        self.reads |= other.reads
        if other.writes:
            self.allocates |= other.allocates
            self.writes |= other.writes
            self.overwrites |= other.overwrites


def effects(statement: Statement) -> Effects:
    """Kept on the statement, which is immutable."""
    try:
        summary: Effects = statement.summary  # type: ignore[attr-defined]
    except AttributeError:
        object.__setattr__(statement, "summary", summary := _summarise(statement))
    return summary


def block_effects(block: Sequence[Statement]) -> Effects:
    total = Effects()
    for statement in block:
        total.include(effects(statement))
    total.uses -= total.defines
    for accessed in (total.reads, total.writes, total.overwrites):
        accessed -= total.allocates
    total.defines, total.allocates = set(), set()
    return total


def _summarise(statement: Statement) -> Effects:
    if type(statement) is Let:
        return Effects(set(variables(statement.args)), {statement.var}, size=1)
    summary = Effects(set(variables(statement.operands)), size=1)
    for block in statement.blocks:
        summary.include(block_effects(block))
    for buffer, _, kind in touches(statement):
        (summary.reads if kind == READ else summary.writes).add(buffer)
        if kind not in (READ, "add"):
            summary.overwrites.add(buffer)
    if isinstance(statement, (Let, Load)):
        summary.defines.add(statement.var)
    elif isinstance(statement, Alloc):
        for group in (summary.allocates, summary.writes, summary.overwrites):
            group.add(statement.buffer)
    elif isinstance(statement, Loop):
        summary.uses.discard(statement.var)
        summary.has_loop = True
    elif isinstance(statement, Check):
        summary.raises = True
    elif isinstance(statement, Call):
        summary.effectful = statement.routine.effectful
        summary.has_loop = True
    return summary


def flows(first: Effects, second: Effects) -> bool:
    """Whether data forces `second` to stay after `first`. Additions to one buffer commute."""
    return not (
        first.defines.isdisjoint(second.uses)
        and first.writes.isdisjoint(second.reads)
        and first.reads.isdisjoint(second.writes)
        and first.overwrites.isdisjoint(second.writes)
        and first.writes.isdisjoint(second.overwrites)
    ) or (first.effectful and (second.effectful or second.raises))


def must_follow(first: Effects, second: Effects) -> bool:
    """As `flows`, and nothing that a check may protect overtakes it."""
    protected = second.reads or second.writes or second.raises or second.effectful
    return bool(first.raises and protected) or flows(first, second)


def bring_together(
    first: Effects,
    between: Sequence[Statement],
    second: Effects,
    summarise: Callable[[Statement], Effects] = effects,
) -> tuple[Block, Block] | None:
    """Splits `between` into what can go before two statements and what can go after them."""
    before: list[Statement] = []
    after: list[Statement] = []
    needed = Effects()
    needed.include(second)
    for statement in reversed(between):
        summary = summarise(statement)
        if not must_follow(summary, needed):
            after.append(statement)
        elif flows(first, summary) or (first.raises and (summary.reads or summary.effectful)):
            return None
        else:
            before.append(statement)
            needed.include(summary)
    return tuple(reversed(before)), tuple(reversed(after))
