"""Merges loops over the same range, and shrinks the temporaries that then live in one iteration."""

from __future__ import annotations

from dataclasses import replace
from itertools import islice

from s2sad.ir.dependence import Accesses, own_axis
from s2sad.ir.effects import bring_together, effects
from s2sad.ir.nodes import Alloc, Block, Buffer, For, If, Program, Statement, map_blocks, walk
from s2sad.ir.operands import Var
from s2sad.ir.rewrite import Rewriter

_WINDOW = 400  # statements to look back over
_MOST_TRIED = 6  # of those that share an array, so that the time stays linear


def fuse(program: Program) -> Program:
    kept = {result for result in program.results if isinstance(result, Buffer)}

    def visit(block: Block) -> Block:
        return tuple(map_blocks(s, visit) for s in _contract(_fuse(block), kept))

    return program.with_body(visit(program.body))


def inner_variables(statement: Statement) -> set[Var]:
    return {s.var for block in statement.blocks for s in walk(block) if hasattr(s, "var")}


def can_interleave(first: For, second: For) -> bool:
    """Whether two independent loops over one variable only meet within an iteration."""
    a, b = effects(first), effects(second)
    shared = (a.writes & b.reads) | (a.reads & b.writes)
    shared |= (a.overwrites & b.writes) | (a.writes & b.overwrites)
    if not shared:
        return True
    if any(not buffer.shape for buffer in shared):
        return False
    accesses, varying = Accesses((first, second)), inner_variables(first) | inner_variables(second)
    return all(own_axis(accesses.of[buffer], first.var, varying) is not None for buffer in shared)


def _is_related(first: Statement, second: Statement, arrays: set[Buffer]) -> bool:
    if not (isinstance(first, For) and isinstance(second, For)):
        return first.operands[0] is second.operands[0]
    summary = effects(first)
    shares = not (arrays.isdisjoint(summary.reads) and arrays.isdisjoint(summary.writes))
    return shares and first.independent and first.stop - first.start == second.stop - second.start


def _merged(first: Statement, second: Statement) -> Statement | None:
    if isinstance(first, If) and isinstance(second, If):
        return first.with_blocks(first.then + second.then, first.otherwise + second.otherwise)
    assert isinstance(first, For) and isinstance(second, For)
    body = Rewriter({second.var: first.var + (second.start - first.start)}).block(second.body)
    if not can_interleave(first, replace(first, body=body)):
        return None
    return replace(first, body=first.body + body)


def _fuse(block: Block) -> Block:
    done: list[Statement] = []
    for s in block:
        done.append(s)
        position = len(done) - 1
        while position >= 0 and (isinstance(s, If) or (isinstance(s, For) and s.independent)):
            position = _fuse_upwards(done, position)
    return tuple(done)


def _fuse_upwards(done: list[Statement], position: int) -> int:
    """Merges the statement with an earlier one, and returns where it now is, or -1."""
    second = done[position]
    arrays = {buffer for buffer in effects(second).buffers if buffer.shape}
    candidates = (
        k
        for k in range(position - 1, max(position - _WINDOW, -1), -1)
        if type(done[k]) is type(second) and _is_related(done[k], second, arrays)
    )
    for earlier in islice(candidates, _MOST_TRIED):
        if (merged := _merged(first := done[earlier], second)) is None:
            continue
        if split := bring_together(effects(first), done[earlier + 1 : position], effects(second)):
            done[earlier : position + 1] = [*split[0], merged, *split[1]]
            return earlier + len(split[0])
    return -1


def _contract(block: Block, kept: set[Buffer]) -> Block:
    """Moves each buffer that one statement alone uses into it; in a loop it loses an axis."""
    users: dict[Buffer, list[int]] = {}
    for position, s in enumerate(block):
        if not isinstance(s, Alloc):
            for buffer in effects(s).buffers:
                users.setdefault(buffer, []).append(position)
    moving: dict[int, list[Alloc]] = {}
    for s in block:
        if isinstance(s, Alloc) and s.buffer not in kept and len(users.get(s.buffer, ())) == 1:
            moving.setdefault(users[s.buffer][0], []).append(s)
    result: list[Statement] = list(block)
    moved: set[Statement] = set()
    for position, allocs in moving.items():
        s = block[position]
        if isinstance(s, For):
            result[position] = _into_loop(s, allocs, moved)
        elif isinstance(s, If):
            for alloc in allocs:
                arms = [any(alloc.buffer in effects(x).buffers for x in arm) for arm in s.blocks]
                if sum(arms) == 1:
                    pairs = zip(arms, s.blocks, strict=True)
                    s = s.with_blocks(*((alloc, *arm) if used else arm for used, arm in pairs))
                    moved.add(alloc)
            result[position] = s
    return tuple(s for s in result if s not in moved)


def _into_loop(loop: For, allocs: list[Alloc], moved: set[Statement]) -> Statement:
    if not any(alloc.buffer.shape for alloc in allocs):
        return loop
    accesses, varying = Accesses((loop,)), inner_variables(loop)
    rewriter, inner = Rewriter(), []
    for alloc in allocs:
        old = alloc.buffer
        if (axis := own_axis(accesses.of[old], loop.var, varying)) is not None:
            new = Buffer(old.dtype, old.shape[:axis] + old.shape[axis + 1 :], old.name)
            rewriter.buffers[old] = lambda i, new=new, k=axis: (new, i[:k] + i[k + 1 :])  # type: ignore[misc]
            inner.append(replace(alloc, buffer=new))
            moved.add(alloc)
    return loop.with_blocks((*inner, *rewriter.block(loop.body))) if inner else loop
