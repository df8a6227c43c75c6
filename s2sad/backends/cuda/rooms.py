"""Gives a fixed size to buffers that grow, since a kernel cannot allocate.

An extent that is not known in advance becomes a *room*, a number that the generated module keeps.
If a call needs more, the room is doubled and the call starts again, which nobody can tell.
"""

from __future__ import annotations

from collections import defaultdict

from s2sad.backends.cuda.nodes import OutOfRoom, support_call
from s2sad.ir.builder import Builder
from s2sad.ir.effects import effects
from s2sad.ir.nodes import Alloc, Block, Buffer, Loop, Program, Reserve, Statement, walk
from s2sad.ir.operands import Index, Var, variables
from s2sad.ir.rewrite import Rewriter, expand


class Rooms:
    def __init__(self) -> None:
        self._numbers: dict[Var, int] = {}

    def new(self, b: Builder) -> Var:
        room = support_call(b, "current_room", "room", len(self._numbers))
        self._numbers[room] = len(self._numbers)
        return room

    def require(self, b: Builder, extent: Index, room: Var) -> None:
        b.check(b.let("le", extent, room), OutOfRoom, str(self._numbers[room]))


def stop_growth(program: Program, rooms: Rooms) -> Program:
    """Replaces each `Reserve` by a check."""
    reserves: dict[Buffer, list[Reserve]] = defaultdict(list)
    for s in walk(program.body):
        if isinstance(s, Reserve):
            reserves[s.buffer].append(s)
    top, resized = Builder(), Rewriter()
    changes: dict[Statement, Block] = {}

    def resize(alloc: Alloc, later: set[Var]) -> None:
        old, b, shape = alloc.buffer, Builder(alloc.location), []
        checks = {reserve: Builder(reserve.location) for reserve in reserves[old]}
        for axis, extent in enumerate(old.shape):
            room = None
            for reserve, check in checks.items():
                wanted = reserve.shape[axis]
                if not later.isdisjoint(variables([wanted])):
                    room = rooms.new(top) if room is None else room
                    rooms.require(check, wanted, room)
                    wanted = room
                extent = b.let("max", extent, wanted)
            shape.append(extent)
        resized.rename(old, b.alloc(old.dtype, shape, old.name, alloc.zeroed))
        changes.update({s: emitted.finish() for s, emitted in [(alloc, b), *checks.items()]})

    later: set[Var] = set()
    for s in reversed(list(walk(program.body))):
        later |= {s.var} if isinstance(s, Loop) else effects(s).defines
        if isinstance(s, Alloc) and s.buffer in reserves:
            resize(s, later)
    body = top.finish() + resized.block(expand(program.body, changes.get))
    return Program(program.parameters, body, tuple(map(resized.anything, program.results)))
