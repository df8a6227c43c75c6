"""Forward mode: each active statement is followed by its tangent."""

from __future__ import annotations

from collections.abc import Sequence

from s2sad.autodiff.activity import Flow, Node
from s2sad.autodiff.partials import differentiable_operands, scale
from s2sad.autodiff.reverse import derivative_name, no_rule
from s2sad.ir.builder import Builder
from s2sad.ir.nodes import (
    Alloc,
    Block,
    Buffer,
    Call,
    Let,
    Load,
    Program,
    Reserve,
    Slab,
    Statement,
    Store,
    Swap,
)
from s2sad.ir.operands import F64, Operand, Var, constant, dtype_of


def forward(
    program: Program,
    inputs: Sequence[Node],
    tangents: Sequence[Operand | Buffer],
    outputs: Sequence[Operand | Buffer],
) -> Program:
    """Appends to the results the tangent of each of `outputs`."""
    active = Flow(program.body).active(inputs, outputs)
    sweep = _Sweep(active, dict(zip(inputs, tangents, strict=True)))
    sweep.run(program.body)
    results = tuple(map(sweep.tangent_of_result, outputs))
    return Program(program.parameters, sweep.b.finish(), program.results + results)


class _Sweep:
    def __init__(self, active: set[Node], tangents: dict[Node, Operand | Buffer]) -> None:
        self.b, self.active, self.tangents = Builder(), active, tangents

    def _tangent(self, value: Operand) -> Operand:
        is_active = type(value) is Var and value in self.active
        return self.tangents[value] if is_active else constant(0, dtype_of(value))

    def tangent_of_result(self, result: Operand | Buffer) -> Operand | Buffer:
        if isinstance(result, (Var, Buffer)) and result in self.active:
            return self.tangents[result]
        dtype = dtype_of(result) if dtype_of(result).kind == "f" else F64
        if not isinstance(result, Buffer):
            return constant(0, dtype)
        return self.b.alloc(dtype, result.shape, derivative_name(result), zeroed=True)

    def run(self, block: Block) -> None:
        b = self.b
        for s in block:
            arms = []
            for inner in s.blocks:
                with b.within() as scope:
                    self.run(inner)
                arms.append(scope.finish())
            b.location = s.location
            b.emit(s.with_blocks(*arms))
            self._follow(s)

    def _follow(self, s: Statement) -> None:
        b, tangents = self.b, self.tangents
        if isinstance(s, Call):
            self._call(s)
        elif isinstance(s, Let) and s.var in self.active:
            total = constant(0, s.var.dtype)
            for position in differentiable_operands(s):
                if s.args[position] in self.active:
                    term = scale(b, s, position, tangents[s.args[position]], careful=True)
                    total = b.let("add", total, b.cast(term, s.var.dtype))
            if type(total) is Var:
                total.name = total.name or derivative_name(s.var)
            tangents[s.var] = total
        elif isinstance(s, Load) and s.var in self.active:
            tangents[s.var] = b.load(tangents[s.buffer], s.index, derivative_name(s.var))
        elif isinstance(s, Swap) and s.first in self.active:
            b.emit(Swap(tangents[s.first], tangents[s.second], location=s.location))
        elif isinstance(s, Alloc) and s.buffer in self.active:
            shape, name = s.buffer.shape, derivative_name(s.buffer)
            tangents[s.buffer] = b.alloc(s.buffer.dtype, shape, name, s.zeroed)
        elif isinstance(s, Reserve) and s.buffer in self.active:
            b.emit(Reserve(tangents[s.buffer], s.shape, location=s.location))
        elif isinstance(s, Store) and s.buffer in self.active:
            b.store(tangents[s.buffer], s.index, self._tangent(s.value), s.combine)

    def _call(self, s: Call) -> None:
        def tangent(part: Slab | Operand) -> Slab | None:
            is_active = isinstance(part, Slab) and part.buffer in self.active
            return Slab(self.tangents[part.buffer], part.prefix) if is_active else None

        d_inputs, d_outputs = (tuple(map(tangent, group)) for group in (s.inputs, s.outputs))
        if any(d_outputs) and any(d_inputs):
            if s.routine.pushforward is None:
                raise no_rule(s)
            s.routine.pushforward(self.b, s, d_inputs, d_outputs)
        else:
            for slab in filter(None, d_outputs):
                self.b.fill(slab, constant(0, slab.buffer.dtype))
