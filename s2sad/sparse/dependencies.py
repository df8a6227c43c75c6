"""Turns a derivative into a program that records which results depend on which seeds.

It carries a label in place of each number: 0 for none, then the seeds from 1, then the nodes of a
graph, each of which joins two earlier labels. It computes real values only where they decide an
index or the length of a loop. A branch on any other real number is taken both ways.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

from s2sad.autodiff.activity import Flow, Node
from s2sad.autodiff.influence import Influence
from s2sad.autodiff.partials import differentiable_operands
from s2sad.autodiff.shadows import Labelling
from s2sad.errors import UnsupportedError
from s2sad.ir.effects import block_effects, effects, touches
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
    Program,
    Reserve,
    Slab,
    Statement,
    Store,
    Swap,
    While,
    walk,
)
from s2sad.ir.operands import INT, Index, Operand, Var, variables

_MOST_PARTS = 32


def dependency_program(prefix: Block, linear: Program, seeds: Buffer) -> Program:
    """`linear` maps the vector `seeds` to its one result, after `prefix` has run.

    The new results: the labels of that one, the two that each node joins, and the number of seeds.
    """
    (result,) = linear.results
    active = Flow(linear.body).active([seeds], [result])
    whole = prefix + linear.body
    growing = {s.buffer for s in walk(whole) if isinstance(s, Reserve)}
    recorder = _Recorder(active, _unknown(whole, seeds, growing), growing)
    b = recorder.b
    recorder.run(prefix)
    recorder.begin(seeds)
    recorder.run(linear.body)
    labels = recorder.shadows[result] if result in active else b.alloc(INT, result.shape, "", True)
    graph = b.alloc(INT, (b.load(recorder.count), 2), "edges")
    b.copy(Slab(graph), Slab(recorder.graph), graph.shape)
    return Program((), b.finish(), (labels, graph, seeds.shape[0]))


def _unknown(block: Block, seeds: Buffer, growing: set[Buffer]) -> set[Node]:
    """The values that the pattern is to hold for, whatever they are."""
    statements, influence = list(walk(block)), Influence(block)
    structural = influence.upstream(node for s in statements for node in _needs(s, growing))
    drawn = [s for s in statements if isinstance(s, Call) and s.routine.effectful]
    for s in drawn:
        if not structural.isdisjoint(effects(s).writes):
            raise UnsupportedError(
                "the sparsity pattern depends on a call that has effects",
                "Make that call beforehand, and pass its result as an argument.",
                s.location,
            )
    if seeds in structural:
        raise UnsupportedError(
            "a derivative rule loops or indexes by its tangents, so it has no sparsity pattern",
            "Use sparse=False.",
        )
    outside = block_effects(block)
    data = [node for node in outside.uses | outside.reads if node.dtype.kind == "f"]
    draws = [buffer for s in drawn for buffer in effects(s).writes]
    return influence.downstream({seeds, *data, *draws} - structural)


def _needs(s: Statement, growing: set[Buffer]) -> list[Node]:
    """What has to be known for the statement to be followed safely."""
    if isinstance(s, While):
        return [s.running]
    if isinstance(s, (For, Alloc, Reserve)) or (isinstance(s, Check) and growing):
        return [*variables(s.operands)]
    if isinstance(s, If):
        moves = any(isinstance(x, (Swap, Call, While)) for x in walk((s,)))
        return [*variables(s.operands)] if moves or growing & effects(s).buffers else []
    return [var for _, index, _ in touches(s) for var in variables(index)]


class _Recorder(Labelling):
    def __init__(self, active: set[Node], unknown: set[Node], growing: set[Buffer]) -> None:
        super().__init__(active)
        self.unknown, self.growing = unknown, growing
        self.graph = self.b.alloc(INT, (0, 2), "graph")
        self.count = self.b.alloc(INT, (), "nodes", zeroed=True)
        self.first_node: Index = 1
        self.parts: dict[Operand, frozenset[Var]] = {}  # the labels that each joined one stands for
        self.speculating = False  # in an arm that the program may not take
        self.unchecked = False  # after a check that could not be made

    def begin(self, seeds: Buffer) -> None:
        self.shadows[seeds] = labels = self.b.alloc(INT, seeds.shape, "seeds")
        with self.b.loops(seeds.shape) as (position,):
            self.b.store(labels, (position,), position + 1)
        self.first_node = seeds.shape[0] + 1

    def allocate(self, s: Alloc) -> Buffer:
        labels = super().allocate(s)
        if s.buffer in self.growing:
            self.growing.add(labels)
        return labels

    def join(self, first: Operand, second: Operand) -> Operand:
        """Reuses a label that is known to stand for the same ones, which keeps the graph small."""
        ours, theirs = (self.parts.get(x, frozenset(variables([x]))) for x in (first, second))
        if ours <= theirs or theirs <= ours:
            return second if ours <= theirs else first
        if (label := self.b.scope.lookup(both := ours | theirs)) is None:
            label = self.b.scope.known[both] = self._new_node(first, second)
            self.parts[label] = both if len(both) <= _MOST_PARTS else frozenset([label])
        return label

    def _new_node(self, first: Operand, second: Operand) -> Operand:
        b = self.b
        label = b.alloc(INT)
        b.store(label, (), b.let("max", first, second))
        with b.within() as new:
            node = b.load(self.count)
            b.emit(Reserve(self.graph, (node + 1, 2)))
            b.store(self.graph, (node, 0), first)
            b.store(self.graph, (node, 1), second)
            b.store(self.count, (), node + 1)
            b.store(label, (), node + self.first_node)
        both = b.let("lt", 0, b.let("min", first, second))
        b.emit(If(b.let("and", both, b.let("ne", first, second)), new.finish()))
        return b.load(label)

    def statement(self, s: Statement) -> None:
        b, summary = self.b, effects(s)
        if isinstance(s, If) and not self.unknown.isdisjoint(variables(s.operands)):
            before, self.speculating = self.speculating, True
            self.run(s.then + s.otherwise)
            self.speculating = before
        elif s.blocks:
            s = s.with_blocks(*map(self.nested, s.blocks))
            b.emit(replace(s, independent=False) if isinstance(s, For) else s)
        elif isinstance(s, Check):
            if self.speculating or not self.unknown.isdisjoint(summary.uses):
                self.unchecked |= not self.speculating
            else:
                b.emit(s)
        else:
            touched = summary.uses | summary.buffers | summary.defines
            if self.unknown.isdisjoint(touched) and not summary.effectful:
                self._known(s)
            self.follow(s)

    def _known(self, s: Statement) -> None:
        if isinstance(s, Load) and (self.speculating or self.unchecked):
            self.b.emit(Let(s.var, "cast", (self._load(s.buffer, s.index),)))
        elif isinstance(s, Store):
            self._in_bounds(s.buffer, s.index, lambda: self.b.emit(s))
        else:
            self.b.emit(s)

    def _in_bounds(
        self, buffer: Buffer, index: tuple[Index, ...], emit: Callable[[], None]
    ) -> None:
        """Off the program's own path, nothing has made sure that an index is in range."""
        b, inside = self.b, True
        if (self.speculating or self.unchecked) and buffer not in self.growing:
            for i, extent in zip(index, buffer.shape, strict=True):
                inside = b.let(
                    "and", inside, b.let("and", b.let("le", 0, i), b.let("lt", i, extent))
                )
        with b.within() as scope:
            emit()
        b.emit(If(inside, scope.finish()))

    def _load(self, buffer: Buffer, index: tuple[Index, ...]) -> Operand:
        b = self.b
        if not (self.speculating or self.unchecked):
            return b.load(buffer, index)
        cell = b.alloc(buffer.dtype, zeroed=True)
        self._in_bounds(buffer, index, lambda: b.store(cell, (), b.load(buffer, index)))
        return b.load(cell)

    def load(self, s: Load) -> Operand:
        return self._load(self.shadows[s.buffer], s.index)

    def store(self, s: Store) -> None:
        labels, label = self.shadows[s.buffer], self.shadow(s.value)
        if s.combine or self.speculating:
            label = self.join(self._load(labels, s.index), label)
        self._in_bounds(labels, s.index, lambda: self.b.store(labels, s.index, label))

    def operation(self, s: Let) -> Operand:
        labels = [self.shadow(s.args[k]) for k in differentiable_operands(s)]
        if s.op == "select" and self.unknown.isdisjoint(variables(s.args[:1])):
            return self.b.let("select", s.args[0], *map(self.shadow, s.args[1:]))
        return reduce(self.join, labels, 0)

    def call(self, s: Call) -> None:
        if outputs := list(filter(None, self.slabs(s.outputs))):
            label = self.joined(s.inputs)
            for slab in outputs:
                self.b.fill(slab, label)
