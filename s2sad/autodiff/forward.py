"""Forward mode: each active statement is followed by its tangent."""

from __future__ import annotations

from collections.abc import Sequence

from s2sad.autodiff.activity import Flow, Node
from s2sad.autodiff.partials import differentiable_operands, scale
from s2sad.autodiff.reverse import derivative_name, no_rule
from s2sad.autodiff.shadows import Shadowing
from s2sad.ir.nodes import Alloc, Buffer, Call, Let, Load, Program, Store
from s2sad.ir.operands import F64, Operand, Var, constant, dtype_of


def forward(
    program: Program,
    inputs: Sequence[Node],
    tangents: Sequence[Operand | Buffer],
    outputs: Sequence[Operand | Buffer],
) -> Program:
    """Appends to the results the tangent of each of `outputs`."""
    active = Flow(program.body).active(inputs, outputs)
    sweep = _Tangents(active)
    sweep.shadows.update(zip(inputs, tangents, strict=True))
    sweep.run(program.body)
    results = tuple(map(sweep.of_result, outputs))
    return Program(program.parameters, sweep.b.finish(), program.results + results)


class _Tangents(Shadowing):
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
        return self.b.load(self.shadows[s.buffer], s.index, derivative_name(s.var))

    def store(self, s: Store) -> None:
        self.b.store(self.shadows[s.buffer], s.index, self.shadow(s.value), s.combine)

    def operation(self, s: Let) -> Operand:
        b, total = self.b, constant(0, s.var.dtype)
        for position in differentiable_operands(s):
            if s.args[position] in self.active:
                term = scale(b, s, position, self.shadows[s.args[position]], careful=True)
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
