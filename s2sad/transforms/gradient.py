"""The gradient of a scalar function."""

from __future__ import annotations

from dataclasses import dataclass

from s2sad.frontend import arrays
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Value, python_type
from s2sad.ir.operands import constant, dtype_of
from s2sad.transforms import blocks
from s2sad.transforms.base import Transformation
from s2sad.transforms.inputs import Arguments, Wrt, activate
from s2sad.transforms.outputs import trace_call


def scalar_result(t: Trace, value: Value) -> Value:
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
        outputs = trace_call(arguments, self.has_aux, scalar_result)
        dtype = dtype_of(outputs.program.results[0])
        seeds = outputs.padded([constant(1, dtype) if dtype.kind == "f" else None])
        results = blocks.pull_back(t, outputs.program, variables.nodes, seeds)
        value, aux = outputs.values(t, results)
        return self.arrange(value, aux, variables.shaped(t, results[len(seeds) :]))

    def arrange(self, value: Value, aux: Value, gradient: Value) -> Value:
        return (value, aux) if self.has_aux else value, gradient


@dataclass(frozen=True)
class Gradient(ValueAndGradient):
    suffix = "grad"
    title = "Gradient"

    def arrange(self, value: Value, aux: Value, gradient: Value) -> Value:
        return (gradient, aux) if self.has_aux else gradient
