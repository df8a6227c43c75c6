"""Reverse mode.

The backward code that comes out simply names the forward variables and buffers that it needs, in
or out of scope, and each backward loop shares its variable with the forward loop. It is the job of
`s2sad.storage` to make that a valid program.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from s2sad.autodiff.activity import Flow, Node
from s2sad.autodiff.partials import differentiable_operands, scale
from s2sad.autodiff.zeros import needs_care
from s2sad.errors import UnsupportedError
from s2sad.ir.builder import Builder, Scope
from s2sad.ir.dependence import Accesses
from s2sad.ir.effects import effects
from s2sad.ir.nodes import (
    Alloc,
    Block,
    Buffer,
    Call,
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
    map_blocks,
)
from s2sad.ir.operands import INT, Index, Operand, Var, constant, is_constant
from s2sad.ir.rewrite import expand


def derivative_name(node: Node) -> str:
    return node.name and f"d_{node.name}"


def reverse(
    program: Program, inputs: Sequence[Node], seeds: Sequence[Operand | Buffer | None]
) -> Program:
    """Appends to the results the adjoint of each input, given that of each result, or None."""
    measured = Measurements()
    body = measured.add_to(program.body)
    seeded = [(r, seed) for r, seed in zip(program.results, seeds, strict=True) if seed is not None]
    sweep = _Sweep(body, inputs, seeded, measured)
    adjoints = sweep.run_from_top(body, inputs, seeded)
    return Program(program.parameters, body + sweep.b.finish(), program.results + adjoints)


@dataclass
class Measurements:
    """Makes the forward code record how long `while` loops ran and how large buffers grew."""

    trips: dict[Var, Var] = field(default_factory=dict)
    shapes: dict[Buffer, tuple[Index, ...]] = field(default_factory=dict)

    def add_to(self, block: Block) -> Block:
        b, sizes = Builder(), {}
        for position, s in enumerate(block):
            b.location = s.location
            if isinstance(s, While):
                count = b.alloc(INT, (), "steps", zeroed=True)
                b.emit(replace(s, body=(*self.add_to(s.body), Store(count, (), s.var + 1))))
                self.trips[s.var] = trips = b.load(count, name="steps")
                trips.minimum = 0
                continue
            b.emit(map_blocks(s, self.add_to))
            if isinstance(s, Alloc) and s.buffer.shape and _grows(s.buffer, block[position:]):
                sizes[s.buffer] = [b.alloc(INT, (), "size") for _ in s.buffer.shape]
                for cell, extent in zip(sizes[s.buffer], s.buffer.shape, strict=True):
                    b.store(cell, (), extent)
        for buffer, cells in sizes.items():
            self.shapes[buffer] = tuple(b.load(cell) for cell in cells)

        def recorded(s: Statement) -> Block | None:
            if not (isinstance(s, Reserve) and s.buffer in sizes):
                return None
            return s, *(
                Store(c, (), n, "max") for c, n in zip(sizes[s.buffer], s.shape, strict=True)
            )

        return expand(b.finish(), recorded) if sizes else b.finish()


def _grows(buffer: Buffer, block: Block) -> bool:
    return any(
        (isinstance(s, Reserve) and s.buffer is buffer) or any(_grows(buffer, b) for b in s.blocks)
        for s in block
        if buffer in effects(s).overwrites
    )


@dataclass
class _Level:
    """The adjoints of the variables that one block defines."""

    start: Scope
    sums: dict[Var, Operand] = field(default_factory=dict)
    cells: dict[Var, Buffer] = field(default_factory=dict)  # for what inner blocks contribute


class _Sweep:
    def __init__(
        self,
        body: Block,
        inputs: Sequence[Node],
        seeded: Sequence[tuple[Operand, Operand]],
        measured: Measurements,
    ) -> None:
        flow = Flow(body)
        self.b, self.measured, self.accesses = Builder(), measured, Accesses(body)
        self.active = flow.active(inputs, (result for result, _ in seeded))
        exposed = [r for r, seed in seeded if not isinstance(seed, Buffer) and is_constant(seed)]
        self.careful = needs_care(body, flow, self.accesses, exposed)
        self.shadows: dict[Buffer, Buffer] = {}
        self.homes: dict[Var, _Level] = {}
        self.level = _Level(self.b.scope.gap())

    def run_from_top(
        self, body: Block, inputs: Sequence[Node], seeded: Sequence[tuple[Operand, Operand]]
    ) -> tuple[Operand | Buffer, ...]:
        b = self.b
        for node in inputs:
            if isinstance(node, Var):
                self.homes[node] = self.level
            else:
                self._shadow(node)
        self._open(body)
        for result, seed in seeded:
            if isinstance(result, Buffer) and result in self.active:
                with b.loops(result.shape) as index:
                    b.store(self.shadows[result], index, b.load(seed, index), "add")
            elif not isinstance(result, Buffer):
                self._add(result, seed)
        self._statements(body)
        found = [self._total(n) if isinstance(n, Var) else self.shadows[n] for n in inputs]
        return tuple(
            constant(0, n.dtype) if d is None else d for n, d in zip(inputs, found, strict=True)
        )

    def _shadow(self, buffer: Buffer) -> None:
        shape = self.measured.shapes.get(buffer, buffer.shape)
        self.shadows[buffer] = self.b.alloc(buffer.dtype, shape, derivative_name(buffer), True)

    def _open(self, block: Block) -> None:
        for s in block:
            if isinstance(s, (Let, Load)):
                self.homes[s.var] = self.level
                if isinstance(s, Let):  # the partial of a sine may be a cosine that is there anyway
                    self.b.reuse(s)
            elif isinstance(s, Alloc) and s.buffer in self.active:
                self.b.location = s.location
                self._shadow(s.buffer)

    def _add(self, value: Operand, term: Operand) -> None:
        if type(value) is not Var or value not in self.active:
            return
        b, home, term = self.b, self.homes[value], self.b.cast(term, value.dtype)
        if home is self.level:
            home.sums[value] = b.let("add", home.sums[value], term) if value in home.sums else term
            return
        if value not in home.cells:
            with b.within(home.start):
                home.cells[value] = b.alloc(value.dtype, (), derivative_name(value), zeroed=True)
        b.store(home.cells[value], (), term, "add")

    def _total(self, var: Var) -> Operand | None:
        if var in self.level.cells:
            self._add(var, self.b.load(self.level.cells.pop(var)))
        total = self.level.sums.get(var)
        if type(total) is Var and not total.name:
            total.name = derivative_name(var)
        return total

    def _block(self, block: Block) -> Block:
        outer = self.level
        with self.b.within() as scope:
            self.level = _Level(scope.gap())
            self._open(block)
            self._statements(block)
        self.level = outer
        return scope.finish()

    def _statements(self, block: Block) -> None:
        for s in reversed(block):
            self.b.location = s.location
            if isinstance(s, (Let, Load)):
                if (adjoint := self._total(s.var)) is not None:
                    self._definition(s, adjoint)
            elif not self.active.isdisjoint(effects(s).writes):
                self._effect(s)

    def _definition(self, s: Let | Load, adjoint: Operand) -> None:
        if isinstance(s, Load):
            self.b.store(self.shadows[s.buffer], s.index, adjoint, "add")
            return
        for position in differentiable_operands(s):
            if s.args[position] in self.active:
                self._add(
                    s.args[position], scale(self.b, s, position, adjoint, s.var in self.careful)
                )

    def _effect(self, s: Statement) -> None:
        b, at = self.b, s.location
        if isinstance(s, Store):
            shadow = self.shadows[s.buffer]
            adjoint = b.load(shadow, s.index)
            if not s.combine and not self._writes_first(s):
                b.store(shadow, s.index, constant(0, shadow.dtype))
            self._add(s.value, adjoint)
        elif isinstance(s, Swap):
            b.emit(Swap(self.shadows[s.first], self.shadows[s.second], location=at))
        elif isinstance(s, For):
            backward = not (s.backward or s.independent)
            b.emit(replace(s, body=self._block(s.body), backward=backward))
        elif isinstance(s, While):
            b.emit(
                For(s.var, self._block(s.body), 0, self.measured.trips[s.var], True, location=at)
            )
        elif isinstance(s, If):
            b.emit(s.with_blocks(*map(self._block, s.blocks)))
        elif isinstance(s, Call):
            self._call(s)

    def _writes_first(self, s: Statement) -> bool:
        """Whether the adjoint of what the statement replaces can be left, as nothing reads it."""
        writes = [access for access in self.accesses.at[s] if access.changes]
        return all(
            a.buffer in self.accesses.allocations and self.accesses.is_first(a) for a in writes
        )

    def _call(self, s: Call) -> None:
        def shadow(part: Slab | Operand) -> Slab | None:
            is_active = isinstance(part, Slab) and part.buffer in self.active
            return Slab(self.shadows[part.buffer], part.prefix) if is_active else None

        d_outputs, d_inputs = (tuple(map(shadow, group)) for group in (s.outputs, s.inputs))
        if any(d_inputs):
            if s.routine.pullback is None:
                raise no_rule(s)
            s.routine.pullback(self.b, s, d_outputs, d_inputs)
        if not self._writes_first(s):
            for slab in filter(None, d_outputs):
                self.b.fill(slab, constant(0, slab.buffer.dtype))


def no_rule(s: Call) -> UnsupportedError:
    return UnsupportedError(
        f"`{s.routine.label or s.routine.name}` has no derivative",
        "Give it a rule with s2sad.custom_vjp, or wrap its input in s2sad.stop_gradient.",
        s.location,
    )
