"""Saves or recomputes each forward value that the backward code names out of scope.

A tape is an ordinary buffer with one axis for each loop around the value, so the result can be
optimised and differentiated like any other code.
"""

from __future__ import annotations

from dataclasses import dataclass

from s2sad.ir.builder import Builder
from s2sad.ir.dependence import Accesses
from s2sad.ir.effects import block_effects, effects, mentions
from s2sad.ir.nodes import (
    Alloc,
    Block,
    Buffer,
    Call,
    If,
    Let,
    Load,
    Loop,
    Reserve,
    Slab,
    Statement,
)
from s2sad.ir.operands import Index, Var, variables
from s2sad.ir.ops import COSTLY, OPS
from s2sad.ir.rewrite import Rewriter
from s2sad.storage.min_cut import min_cut
from s2sad.storage.snapshots import is_stable

Node = Var | Buffer
Path = tuple[object, ...]  # the enclosing loops' variables, and (condition, arm) for branches
_GROWTH = 8  # how much more a tape is taken to cost with each further axis


@dataclass(frozen=True)
class _Definition:
    statement: Let | Load | Alloc
    path: Path
    position: tuple[Index, ...]  # on a tape


def _arms(s: Statement, path: Path) -> list[Path]:
    if isinstance(s, If):
        return [(*path, (s.condition, arm)) for arm in (True, False)]
    return [(*path, s.var)] if isinstance(s, Loop) else []


def record(block: Block) -> Block:
    recorder = _Recorder(block)
    return recorder.rewrite(block) if recorder.wanted else block


class _Recorder:
    def __init__(self, block: Block) -> None:
        self.definitions: dict[Node, _Definition] = {}
        self.wanted: dict[Node, None] = {}
        self.pending: list[Alloc] = []  # tapes to allocate before the current outermost statement
        self._survey(block, (), (), set())
        if not self.wanted:
            return
        self.accesses = Accesses(block)
        self.tapes = {node: self._tape(node) for node in self._choose()}
        # Where it can, a buffer is built on its tape, so that saving it copies nothing.
        self.in_place = Rewriter()
        for node, tape in self.tapes.items():
            if isinstance(node, Buffer) and not self._is_copied(node):
                position = self.definitions[node].position
                self.in_place.buffers[node] = lambda i, t=tape, p=position: (t, p + i)  # type: ignore[misc]

    def _survey(
        self, block: Block, path: Path, position: tuple[Index, ...], outer: set[Node]
    ) -> None:
        visible = set(outer)
        for s in block:
            for node in mentions(s):
                if node in self.definitions and node not in visible:
                    self.wanted[node] = None
            if isinstance(s, (Let, Load, Alloc)) and path:
                node = s.buffer if isinstance(s, Alloc) else s.var
                self.definitions[node] = _Definition(s, path, position)
                visible.add(node)
            step = (s.var - getattr(s, "start", 0),) if isinstance(s, Loop) else ()
            for inner, arm in zip(s.blocks, _arms(s, path), strict=True):
                self._survey(inner, arm, position + step, visible)

    def _operands(self, node: Node) -> list[Node] | None:
        """What it takes to compute the node again, or None if it has to be saved."""
        definition = self.definitions[node]
        s = definition.statement
        if isinstance(s, Alloc) or not definition.position:
            return None
        if isinstance(s, Let) and OPS[s.op].cost >= COSTLY:
            return None
        if isinstance(s, Load) and not is_stable(self.accesses, self.accesses.at[s][0]):
            return None
        if isinstance(s, Load) and s.buffer in self.definitions and not s.index:
            return None
        return [other for other in mentions(s) if other in self.definitions]

    def _choose(self) -> list[Node]:
        needs: dict[Node, list[Node] | None] = {}
        pending = list(self.wanted)
        while pending:
            if (node := pending.pop()) not in needs:
                needs[node] = self._operands(node)
                pending += needs[node] or ()
                if isinstance(node, Buffer) and node in self.wanted and self._is_copied(node):
                    extents = [v for v in variables(node.shape) if v in self.definitions]
                    self.wanted |= dict.fromkeys(extents)
                    pending += extents
        cost = {}
        for node in needs:
            axes = len(self.definitions[node].position) + len(getattr(node, "shape", ()))
            cost[node] = _GROWTH**axes * (
                4 if isinstance(node, Var) else 5 if self._is_copy(node) else 3
            )
        return sorted(min_cut(self.wanted, needs, cost), key=hash)

    def _is_copy(self, buffer: Buffer) -> bool:
        """A buffer is built on its tape for free, unless it only exists in order to be saved."""
        writes = [a for a in self.accesses.of[buffer] if a.changes]
        return len(writes) == 1 and bool(writes[0].loops) and len(writes[0].loops[-1].body) == 2

    def _varies(self, buffer: Buffer) -> bool:
        path = self.definitions[buffer].path
        return any(var in self.definitions or var in path for var in variables(buffer.shape))

    def _is_copied(self, buffer: Buffer) -> bool:
        """A routine needs contiguous memory, which a tape for arrays of varying shape is not."""
        called = any(isinstance(a.statement, Call) for a in self.accesses.of[buffer])
        return called and self._varies(buffer)

    def _tape(self, node: Node) -> Buffer:
        """It starts empty, and `Reserve` statements make room."""
        row = node.shape if isinstance(node, Buffer) else ()
        position = self.definitions[node].position
        if isinstance(node, Buffer) and (self._varies(node) or not position):
            row = (0,) * len(row)
        return Buffer(node.dtype, (0,) * len(position) + row, f"saved_{node.name}".rstrip("_"))

    def rewrite(self, block: Block) -> Block:
        b = Builder()
        for s in block:
            with b.within() as scope:
                self._statement(b, s, (), set())
            b.emit(*self.pending, *scope.finish())
            self.pending.clear()
        return self.in_place.block(b.finish())

    def _block(self, b: Builder, block: Block, path: Path, outer: set[Node]) -> Block:
        visible = set(outer)
        with b.within() as scope:
            # All at once, and in their first order, so that the code reads like the source again.
            outside = block_effects(block)
            for node in sorted(outside.uses | outside.buffers, key=hash):
                self._provide(b, node, path, visible)
            for s in block:
                self._statement(b, s, path, visible)
            for s in block:
                if isinstance(s, Alloc) and s.buffer in self.tapes and self._is_copied(s.buffer):
                    b.copy(self._slot(s.buffer), Slab(s.buffer))
        return scope.finish()

    def _slot(self, node: Node) -> Slab:
        return Slab(self.tapes[node], self.definitions[node].position)

    def _statement(self, b: Builder, s: Statement, path: Path, visible: set[Node]) -> None:
        summary = effects(s)
        b.location = s.location
        if s.blocks:
            arms = zip(s.blocks, _arms(s, path), strict=True)
            b.emit(s.with_blocks(*(self._block(b, inner, arm, visible) for inner, arm in arms)))
            return
        visible |= summary.defines | summary.allocates
        defined = next(iter(summary.defines | summary.allocates), None)
        if defined not in self.tapes:
            b.emit(s)
            return
        slot = self._slot(defined)
        self.pending.append(Alloc(slot.buffer, getattr(s, "zeroed", False), location=s.location))
        if slot.buffer.shape:
            room = (*(i + 1 for i in slot.prefix), *getattr(defined, "shape", ()))
            b.emit(Reserve(slot.buffer, room, location=s.location))
        if defined not in self.in_place.buffers:
            b.emit(s)
        if isinstance(defined, Var):
            b.store(slot.buffer, slot.prefix, defined)

    def _provide(self, b: Builder, wanted: Node, path: Path, visible: set[Node]) -> None:
        """Brings a forward value into scope, if this is the block that mirrors its own."""
        pending: list[tuple[Node, bool]] = [(wanted, False)]
        while pending:
            node, ready = pending.pop()
            definition = self.definitions.get(node)
            if definition is None or node in visible or node in self.in_place.buffers:
                continue
            if definition.path != path[: len(definition.path)]:
                continue
            s = definition.statement
            b.location = s.location
            if not ready:
                pending.append((node, True))
                if isinstance(s, Alloc) or node not in self.tapes:
                    pending += [(other, False) for other in reversed(mentions(s))]
                continue
            visible.add(node)
            if node not in self.tapes:
                b.emit(s)
            elif isinstance(node, Var):
                b.emit(Load(node, self.tapes[node], definition.position, location=s.location))
            else:
                b.emit(Alloc(node, location=s.location))
                b.copy(Slab(node), self._slot(node), node.shape)
