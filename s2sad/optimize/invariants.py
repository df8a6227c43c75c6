"""Moves work and checks out of loops, and checks of extents to the top of their block."""

from __future__ import annotations

from s2sad.ir.builder import Builder
from s2sad.ir.effects import effects
from s2sad.ir.nodes import (
    Block,
    Buffer,
    Check,
    For,
    Let,
    Load,
    Loop,
    Program,
    Statement,
    map_blocks,
)
from s2sad.ir.operands import (
    INT,
    Index,
    Operand,
    Var,
    coefficient,
    dtype_of,
    is_constant,
    substitute,
    variables,
)
from s2sad.ir.ranges import Ranges

_PARTIAL = ("floordiv", "mod", "int_power")  # on Python integers these can raise


def in_bounds(ranges: Ranges, buffer: Buffer, index: tuple[Index, ...]) -> bool:
    pairs = zip(index, buffer.shape, strict=True)
    return all(ranges.nonnegative(i) and ranges.at_most(i + 1, extent) for i, extent in pairs)


def hoist_invariants(b: Builder, loop: Loop) -> None:
    """Emits the loop, preceded by what its body does that is the same in every iteration."""
    changing, varying = set(effects(loop).writes), {loop.var}
    runs: Operand = b.let("lt", loop.start, loop.stop) if isinstance(loop, For) else False
    unguarded = runs is True  # the loop runs, and nothing so far can have raised
    body: list[Statement] = []
    counted = loop if isinstance(loop, For) and not effects(loop).effectful else None
    for s in loop.body:
        summary = effects(s)
        fixed = varying.isdisjoint(summary.uses)
        if isinstance(s, Let) and fixed and (unguarded or s.op not in _PARTIAL):
            b.emit(s)
        elif (
            isinstance(s, Load)
            and fixed
            and s.buffer not in changing
            and (unguarded or in_bounds(b.ranges, s.buffer, s.index))
        ):
            b.emit(s)
        elif (
            isinstance(s, Check)
            and counted
            and (test := _for_all(b, counted, s, varying)) is not None
        ):
            b.location = s.location
            b.check(b.let("or", b.let("not", runs), test), s.error, s.message)
        else:
            body.append(s)
            varying |= summary.defines
            changing |= summary.allocates
            unguarded &= not summary.raises
    if body:
        b.emit(loop.with_blocks(tuple(body)))


def _for_all(b: Builder, loop: For, check: Check, varying: set[Var]) -> Operand | None:
    """A condition that holds exactly if the check passes in every iteration."""
    if varying.isdisjoint(variables([check.condition])):
        return check.condition
    test = b.definitions.get(check.condition)
    if test is None or test.op not in ("lt", "le") or dtype_of(test.args[0]) != INT:
        return None
    slack = test.args[1] - test.args[0]
    if not (varying - {loop.var}).isdisjoint(variables(test.args)):
        return None
    worst = {loop.var: loop.start if coefficient(slack, loop.var) > 0 else loop.stop - 1}
    return b.let(test.op, *(substitute(side, worst) for side in test.args))


def check_extents_first(program: Program) -> Program:
    """Lets all code in a block rely on equal extents, and so lets more loops fuse."""
    return program.with_body(_checks_first(program.body))


def _is_total_on_integers(s: Let) -> bool:
    safe = s.op not in _PARTIAL or is_constant(s.args[1])
    return safe and all(dtype_of(x).kind != "f" for x in (s.var, *s.args))


def _checks_first(block: Block) -> Block:
    early: list[Statement] = []
    late: list[Statement] = []
    computed: set[Var] = set()
    open_ended = True  # nothing that the user would notice has happened yet
    for s in block:
        summary = effects(s)
        movable = isinstance(s, Check) or (isinstance(s, Let) and _is_total_on_integers(s))
        if open_ended and movable and computed.isdisjoint(summary.uses):
            early.append(s)
            continue
        late.append(map_blocks(s, _checks_first))
        computed |= summary.defines
        own_check = isinstance(s, Check) and s.error not in (IndexError, ValueError)
        open_ended &= not (summary.effectful or own_check)
    return (*early, *late)
