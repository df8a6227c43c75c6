"""A gradient that also reports where its infinities and NaNs began, and how large its adjoints are.

The code is not optimised first, so that all the user's variables and operations are still there.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from s2sad.autodiff.activity import Node
from s2sad.autodiff.reverse import derivative_name, reverse
from s2sad.autodiff.shadows import Labelling
from s2sad.errors import Location
from s2sad.frontend import arrays
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Value, number
from s2sad.ir.builder import Builder
from s2sad.ir.effects import effects
from s2sad.ir.nodes import (
    Block,
    Buffer,
    Call,
    For,
    Let,
    Load,
    Program,
    Slab,
    Statement,
    Store,
    walk,
)
from s2sad.ir.operands import F64, Operand, Var
from s2sad.ir.rewrite import expand
from s2sad.storage.snapshots import take_snapshots
from s2sad.storage.sweeps import plan_storage
from s2sad.transforms import blocks, trees
from s2sad.transforms.base import Transformation
from s2sad.transforms.inputs import Arguments, Wrt, activate
from s2sad.transforms.outputs import trace_call
from s2sad.transforms.sweeps import shape_of

_WORDS = {
    "add": "+",
    "sub": "-",
    "mul": "*",
    "product": "@",
    "div": "/",
    "power": "**",
    "powi": "**",
    "square": "**",
}


@dataclass(frozen=True)
class Origin(Location):
    """The operation that first gave an infinity or NaN, as its value or as its derivative."""

    operation: str
    in_derivative: bool = False

    def describe(self) -> str:
        what = f"the {'derivative' if self.in_derivative else 'value'} of `{self.operation}`"
        what = what if self.operation else "a value that is read here"
        return f"{self.file}:{self.line}: {what} is not finite\n    {self.text}"


@dataclass(frozen=True)
class Findings:
    origin: Origin | None
    adjoints: dict[str, float]  # the largest magnitude, by variable
    iterations: dict[tuple[Location, str], np.ndarray[Any, Any]]  # the same, by loop and variable


@dataclass(frozen=True)
class Probe(Transformation):
    """For the sum of all the function's results."""

    wrt: Wrt = 0
    suffix = "probe"
    title = "Findings about the gradient"

    def apply(self, arguments: Arguments) -> Value:
        t, inputs = arguments.t, activate(arguments, self.wrt).nodes
        program = trace_call(arguments, accept=_total, trace=blocks.as_written).program
        named = {x for x in t.named if x.name and x.dtype.kind == "f"}
        program = program.with_body(_in_cells(_with_operations(program.body), named))
        program = take_snapshots(blocks.with_parameters(program, inputs))
        both = plan_storage(_marked_backward(reverse(program, inputs, [1.0]), program))
        gradients = both.results[1:]
        origins, sizes = _Origins(both.body), _Sizes(t.b, sorted({x.name for x in named}))
        origins.run(both.body)
        label = origins.joined([Slab(g) if isinstance(g, Buffer) else g for g in gradients])
        for s in origins.b.finish():
            sizes.emit(s)
        for node, gradient in zip(inputs, gradients, strict=True):
            with t.b.loops(shape_of(gradient)) as index:
                sizes.note(
                    t.b, derivative_name(node), t.b.load(gradient, index) if index else gradient
                )
        findings = functools.partial(_findings, origins.places, sizes.names, list(sizes.tables))
        return trees.built(
            findings, number(label), *map(arrays.whole, (sizes.largest, *sizes.tables.values()))
        )


def _total(t: Trace, value: Value) -> Value:
    total: Value = np.float64(0)
    for leaf in trees.flatten(t, value)[1]:
        total = t.call(np.add, total, t.call(np.sum, leaf))
    return total


def _findings(
    places: Sequence[Location | None],
    names: Sequence[str],
    loops: Sequence[tuple[Location, str]],
    label: int,
    largest: np.ndarray[Any, Any],
    *tables: np.ndarray[Any, Any],
) -> Findings:
    place = places[label]
    if place is not None and not isinstance(place, Origin):
        place = Origin(place.file, place.line, place.text, "")
    reached = {name: float(size) for name, size in zip(names, largest, strict=True) if size != -1}
    return Findings(place, reached, dict(zip(loops, tables, strict=True)))


def _with_operations(block: Block) -> Block:
    """Reverse mode copies locations, so its statements will name the operation too."""

    def noted(s: Statement) -> Block | None:
        if not isinstance(s, (Let, Call)) or (at := s.location) is None:
            return None
        name = _WORDS.get(s.op, s.op) if isinstance(s, Let) else s.routine.label or s.routine.name
        return (replace(s, location=Origin(at.file, at.line, at.text, name)),)

    return expand(block, noted)


def _marked_backward(both: Program, forward: Program) -> Program:
    own = set(walk(forward.body))

    def noted(s: Statement) -> Block | None:
        if s in own or s.blocks or not isinstance(s.location, Origin):
            return None
        return (replace(s, location=replace(s.location, in_derivative=True)),)

    return both.with_body(expand(both.body, noted))


def _in_cells(block: Block, named: set[Node]) -> Block:
    """Passes each named number through a cell, so that its adjoint is read from one too."""

    def through_cell(s: Statement) -> Block | None:
        if not isinstance(s, (Let, Load)) or s.var not in named:
            return None
        b, value = Builder(s.location), Var(s.var.dtype)
        b.emit(replace(s, var=value))
        b.store(cell := b.alloc(value.dtype, (), s.var.name), (), value)
        return (*b.finish(), Load(s.var, cell, location=s.location))

    return expand(block, through_cell)


class _Origins(Labelling):
    """A value that is not finite is labelled with the place where that began."""

    def __init__(self, block: Block) -> None:
        defined = (x for s in walk(block) for x in effects(s).defines | effects(s).allocates)
        super().__init__({node for node in defined if node.dtype.kind == "f"})
        self.places: list[Location | None] = [None]

    def join(self, first: Operand, second: Operand) -> Operand:
        return self.b.let("select", self.b.let("eq", first, 0), second, first)

    def _or_here(self, label: Operand, s: Statement) -> Operand:
        self.places.append(s.location)
        return self.join(label, len(self.places) - 1 if s.location else 0)

    def _unless_finite(self, s: Let | Load, label: Operand) -> Operand:
        return self.b.let("select", self.b.let("isfinite", s.var), 0, self._or_here(label, s))

    def statement(self, s: Statement) -> None:
        super().statement(replace(s, independent=False) if isinstance(s, For) else s)

    def operation(self, s: Let) -> Operand:
        if s.op == "select":
            return self._unless_finite(
                s, self.b.let("select", s.args[0], *map(self.shadow, s.args[1:]))
            )
        return self._unless_finite(s, functools.reduce(self.join, map(self.shadow, s.args)))

    def load(self, s: Load) -> Operand:
        return self._unless_finite(s, super().load(s) if s.buffer in self.active else 0)

    def store(self, s: Store) -> None:
        labels, label = self.shadows[s.buffer], self.shadow(s.value)
        self.b.store(
            labels, s.index, self.join(self.b.load(labels, s.index), label) if s.combine else label
        )

    def call(self, s: Call) -> None:
        b, label = self.b, self._or_here(self.joined(s.inputs), s)
        for output, labels in zip(s.outputs, self.slabs(s.outputs), strict=True):
            if labels is not None:
                with b.loops(output.shape) as index:
                    finite = b.let("isfinite", b.load(output.buffer, output.prefix + index))
                    b.store(labels.buffer, labels.prefix + index, b.let("select", finite, 0, label))


class _Sizes:
    """Keeps the largest adjoint of each name, and in outermost loops that of each iteration."""

    def __init__(self, b: Builder, names: list[str]) -> None:
        self.b, self.names = b, names
        self._positions = {derivative_name(Var(F64, name)): k for k, name in enumerate(names)}
        self.largest = b.alloc(F64, (len(names),), "largest")
        b.fill(Slab(self.largest), -1.0)
        self.tables: dict[tuple[Location, str], Buffer] = {}

    def note(self, b: Builder, name: str, adjoint: Operand, loop: For | None = None) -> None:
        if (position := self._positions.get(name)) is None:
            return
        size = b.let("abs", b.cast(adjoint, F64))
        b.store(self.largest, (position,), size, "maximum")
        if loop is not None and loop.location is not None:
            if (key := (loop.location, self.names[position])) not in self._open:
                trips = self.b.let("max", loop.stop - loop.start, 0)
                self.tables[key] = self._open[key] = self.b.alloc(F64, (trips,), zeroed=True)
            b.store(self._open[key], (loop.var - loop.start,), size, "maximum")

    def emit(self, top: Statement) -> None:
        loop = top if isinstance(top, For) and top.backward else None
        self._open: dict[tuple[Location, str], Buffer] = {}

        def watched(s: Statement) -> Block | None:
            if not isinstance(s, Load) or s.var.dtype.kind != "f":
                return None
            self.note(b := Builder(s.location), s.buffer.name, s.var, loop)
            return (s, *b.finish())

        self.b.emit(*expand((top,), watched))
