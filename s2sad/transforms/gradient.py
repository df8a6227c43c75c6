"""The gradient of a scalar function."""

from __future__ import annotations

from dataclasses import dataclass

from s2sad.frontend import arrays, iteration
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, List, Value, python_type
from s2sad.ir.nodes import Buffer
from s2sad.ir.operands import Operand, constant, dtype_of
from s2sad.transforms import blocks, trees
from s2sad.transforms.base import Transformation
from s2sad.transforms.inputs import Arguments, Wrt, activate


def split_aux(t: Trace, result: Value, has_aux: bool) -> tuple[Value, Value]:
    if not has_aux:
        return result, None
    if not isinstance(result, (tuple, List)) or len(pair := iteration.listed(t, result)) != 2:
        t.refuse("has_aux=True needs a pair as the result", "Return (result, aux).")
    return pair[0], pair[1]


def _scalar(t: Trace, value: Value) -> Value:
    if isinstance(value, Array) and not value.shape:
        return arrays.read(t, value)
    if isinstance(value, Array) or not arrays.is_numeric(value):
        kind = "None" if value is None else f"a {python_type(value).__name__}"
        kind = (
            f"an array of shape {arrays.describe(value.shape)}"
            if isinstance(value, Array)
            else kind
        )
        t.refuse(
            f"a gradient needs one real number as the result, not {kind}",
            "Sum the result, use s2sad.jacobian, or pass has_aux=True to return more.",
        )
    return value


@dataclass(frozen=True)
class ValueAndGradient(Transformation):
    wrt: Wrt = 0
    has_aux: bool = False
    suffix = "value_and_grad"
    title = "Value and gradient"

    def apply(self, arguments: Arguments) -> Value:
        t, variables = arguments.t, activate(arguments, self.wrt)
        outputs: list[tuple[trees.Structure, list[Value]]] = []

        def emit() -> list[Operand | Buffer]:
            value, aux = split_aux(t, arguments.call(), self.has_aux)
            outputs.append(trees.flatten(t, (_scalar(t, value), aux)))
            return [trees.to_ir(t, leaf) for leaf in outputs[0][1]]

        program = blocks.traced(t, emit)
        (structure, leaves), dtype = outputs[0], dtype_of(program.results[0])
        seeds = [constant(1, dtype) if dtype.kind == "f" else None] + [None] * (len(leaves) - 1)
        results = blocks.pull_back(t, program, variables.nodes, seeds)
        values = [trees.from_ir(t, *pair) for pair in zip(results, leaves, strict=False)]
        value, aux = trees.unflatten(t, structure, values)
        return self.arrange(value, aux, variables.shaped(t, results[len(leaves) :]))

    def arrange(self, value: Value, aux: Value, gradient: Value) -> Value:
        return (value, aux) if self.has_aux else value, gradient


@dataclass(frozen=True)
class Gradient(ValueAndGradient):
    suffix = "grad"
    title = "Gradient"

    def arrange(self, value: Value, aux: Value, gradient: Value) -> Value:
        return (gradient, aux) if self.has_aux else gradient
