"""Forward mode: each active statement is followed by its tangent."""

from __future__ import annotations

from collections.abc import Sequence

from s2sad.autodiff.activity import Flow, Node
from s2sad.autodiff.partials import SINGULAR, differentiable_operands, scale
from s2sad.autodiff.reverse import derivative_name, no_rule
from s2sad.autodiff.shadows import Shadowing
from s2sad.ir.effects import effects
from s2sad.ir.nodes import (
    Alloc,
    Buffer,
    Call,
    For,
    Let,
    Load,
    Program,
    Statement,
    Store,
    While,
    walk,
)
from s2sad.ir.operands import F64, Operand, Var, constant, dtype_of


def forward(
    program: Program,
    inputs: Sequence[Node],
    tangents: Sequence[Operand | Buffer],
    outputs: Sequence[Operand | Buffer],
) -> Program:
    """Appends to the results the tangent of each of `outputs`."""
    flow = Flow(program.body)
    steep = (
        s for s in walk(program.body) if isinstance(s, Call) or getattr(s, "op", "") in SINGULAR
    )
    unbounded = flow.downstream(x for s in steep for x in effects(s).defines | effects(s).writes)
    sweep = _Tangents(flow.active(inputs, outputs), unbounded)
    sweep.shadows.update(zip(inputs, tangents, strict=True))
    sweep.run(program.body)
    results = tuple(map(sweep.of_result, outputs))
    return Program(program.parameters, sweep.b.finish(), program.results + results)


class _Tangents(Shadowing):
    """Zero wins in each product, except in the plain products of a recurrence, where the test would
    hold up the next step. If such a product is not finite then neither is its value, and whatever
    hides that value from the result has a partial derivative of zero, which wins in its turn.
    """

    def __init__(self, active: set[Node], unbounded: set[Node]) -> None:
        super().__init__(active)
        self.unbounded = unbounded  # whose tangents can be infinite although they are finite
        self.carried: set[Buffer] = set()  # by the enclosing loops
        self.recurrent: set[Operand] = set()

    def statement(self, s: Statement) -> None:
        outer = self.carried
        if isinstance(s, While) or (isinstance(s, For) and not s.independent):
            self.carried = outer | effects(s).writes
        super().statement(s)
        self.carried = outer

    def nothing(self, value: Operand) -> Operand:
        return constant(0, dtype_of(value))

    def of_result(self, result: Operand | Buffer) -> Operand | Buffer:
        if isinstance(result, (Var, Buffer)) and result in self.active:
            return self.shadows[result]
        dtype = dtype_of(result) if dtype_of(result).kind == "f" else F64
        if not isinstance(result, Buffer):
            return constant(0, dtype)
        return self.b.alloc(dtype, result.shape, derivative_name(result), zeroed=True)

    def allocate(self, s: Alloc) -> Buffer:
        return self.b.alloc(s.buffer.dtype, s.buffer.shape, derivative_name(s.buffer), s.zeroed)

    def load(self, s: Load) -> Operand:
        if s.buffer in self.carried:
            self.recurrent.add(s.var)
        return self.b.load(self.shadows[s.buffer], s.index, derivative_name(s.var))

    def store(self, s: Store) -> None:
        self.b.store(self.shadows[s.buffer], s.index, self.shadow(s.value), s.combine)

    def operation(self, s: Let) -> Operand:
        b, total = self.b, constant(0, s.var.dtype)
        for position in differentiable_operands(s):
            if (operand := s.args[position]) in self.active:
                if recurs := operand in self.recurrent:
                    self.recurrent.add(s.var)
                plain = recurs and s.op in ("mul", "square") and operand not in self.unbounded
                term = scale(b, s, position, self.shadows[operand], careful=not plain)
                total = b.let("add", total, b.cast(term, s.var.dtype))
        if type(total) is Var:
            total.name = total.name or derivative_name(s.var)
        return total

    def call(self, s: Call) -> None:
        d_inputs, d_outputs = self.slabs(s.inputs), self.slabs(s.outputs)
        if any(d_outputs) and any(d_inputs):
            if s.routine.pushforward is None:
                raise no_rule(s)
            s.routine.pushforward(self.b, s, d_inputs, d_outputs)
        else:
            for slab in filter(None, d_outputs):
                self.b.fill(slab, constant(0, slab.buffer.dtype))
