"""Whether two accesses can meet on one element of a buffer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from s2sad.ir.effects import GROW, READ, touches
from s2sad.ir.nodes import Alloc, Block, Buffer, For, Let, Load, Loop, Statement
from s2sad.ir.operands import Index, Operand, Var, coefficient, substitute, variables
from s2sad.ir.ranges import Ranges


@dataclass(frozen=True, eq=False, slots=True)
class Access:
    statement: Statement
    buffer: Buffer
    index: tuple[Index, ...]
    kind: str
    loops: tuple[Loop, ...]
    conditions: int  # how many branches enclose it
    position: int

    @property
    def changes(self) -> bool:
        return self.kind not in (READ, GROW)

    @property
    def is_element(self) -> bool:
        return self.kind != GROW and len(self.index) == len(self.buffer.shape)

    def covers_buffer(self, depth: int, apart_from: Collection[int] = ()) -> bool:
        """Whether its loops from `depth` inwards visit every element exactly once."""
        loops = {loop.var: loop for loop in self.loops[depth:]}
        for axis, (index, extent) in enumerate(zip(self.index, self.buffer.shape, strict=False)):
            if axis in apart_from or (extent == 1 and index == 0):
                continue
            loop = loops.pop(index, None)
            if not (isinstance(loop, For) and loop.start == 0 and loop.stop == extent):
                return False
        return not loops


class Accesses:
    """All accesses in a block, by buffer."""

    def __init__(self, block: Block) -> None:
        self.of: dict[Buffer, list[Access]] = defaultdict(list)
        self.at: dict[Statement, list[Access]] = defaultdict(list)
        self.allocations: dict[Buffer, Access] = {}
        self._depth: dict[Var, int] = {}
        self._position = 0
        self._collect(block, (), 0)

    def _collect(self, block: Block, loops: tuple[Loop, ...], conditions: int) -> None:
        for statement in block:
            self._position += 1
            place = (loops, conditions, self._position)
            for buffer, index, kind in touches(statement):
                access = Access(statement, buffer, index, kind, *place)
                self.of[buffer].append(access)
                self.at[statement].append(access)
            if isinstance(statement, (Let, Load)):
                self._depth[statement.var] = len(loops)
            elif isinstance(statement, Alloc):
                buffer = statement.buffer
                self.allocations[buffer] = Access(statement, buffer, (), "alloc", *place)
            elif isinstance(statement, Loop):
                self._depth[statement.var] = len(loops) + 1
                self._collect(statement.body, (*loops, statement), conditions)
            else:
                for inner in statement.blocks:
                    self._collect(inner, loops, conditions + 1)

    def depth(self, buffer: Buffer) -> int:
        """How many loops enclose the buffer's whole life."""
        return len(self.allocations[buffer].loops) if buffer in self.allocations else 0

    def may_precede(self, first: Access, second: Access) -> bool:
        """Whether `first` may touch an element that `second` touches later."""
        shared = 0
        for a, b in zip(first.loops, second.loops, strict=False):
            if a is not b:
                break
            shared += 1
        if first.position < second.position and self._meet(first, second, shared, False):
            return True
        levels = range(self.depth(first.buffer), shared)
        return any(self.carried(first, second, level) for level in levels)

    def carried(self, first: Access, second: Access, level: int) -> bool:
        """Whether `second` may meet `first` in a later iteration of their loop at `level`."""
        return self._meet(first, second, level, True)

    def stays_intact(self, access: Access) -> bool:
        """Whether nothing changes the element for the rest of its buffer's life."""
        others = self.of[access.buffer]
        return not any(other.changes and self.may_precede(access, other) for other in others)

    def is_first(self, access: Access) -> bool:
        """Whether nothing has touched the element before."""
        others = self.of[access.buffer]
        return not any(other.kind != GROW and self.may_precede(other, access) for other in others)

    def _meet(self, first: Access, second: Access, level: int, later: bool) -> bool:
        """The loops outside `level` are in the same iteration for both."""
        if not first.index or not second.index:
            return True
        if all(type(i) is int for i in first.index + second.index):
            return all(a == b for a, b in zip(first.index, second.index, strict=False))
        ranges, again = Ranges(), {}
        bounds = [i for loop in second.loops for i in loop.operands]
        inner = [loop.var for loop in second.loops] + variables((*second.index, *bounds))
        for var in sorted(set(inner), key=lambda var: var.serial):
            if self._depth.get(var, 0) > level:
                again[var] = var.fresh()
        for loops, renaming in ((first.loops, {}), (second.loops[level:], again)):
            for loop in loops:
                if isinstance(loop, For):
                    low, high = (substitute(i, renaming) for i in (loop.start, loop.stop - 1))
                    ranges.bound(renaming.get(loop.var, loop.var), low, high)
        if later:
            loop = first.loops[level]
            if isinstance(loop, For) and loop.backward:
                ranges.bound(again[loop.var], high=loop.var - 1)
            else:
                ranges.bound(again[loop.var], low=loop.var + 1)
        pairs = zip(first.index, second.index, strict=False)
        return not any(ranges.nonzero(substitute(b, again) - a) for a, b in pairs)


def own_axis(accesses: list[Access], var: Var, varying: set[Var]) -> int | None:
    """An axis on which all accesses have one index, different for each value of `var`."""
    for axis in range(min(len(access.index) for access in accesses)):
        index: Operand = accesses[0].index[axis]
        same = all(access.index[axis] == index for access in accesses)
        if same and coefficient(index, var) and varying.isdisjoint(variables([index])):
            return axis
    return None
