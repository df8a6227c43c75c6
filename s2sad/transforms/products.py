"""Products of a Jacobian or a Hessian with a vector, by forward mode."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, replace

from s2sad.frontend.values import Value
from s2sad.transforms import blocks, trees
from s2sad.transforms.base import Transformation
from s2sad.transforms.gradient import Gradient
from s2sad.transforms.inputs import Arguments, Wrt, activate, each_of, positional_names
from s2sad.transforms.outputs import trace_call


class _Tangent(inspect.Parameter):
    """The parameter that a product adds to the function's own."""


def _tangent_name(parameters: Mapping[str, inspect.Parameter]) -> str:
    name = "v"
    while name in parameters:
        name += "_"
    return name


def _tangent_position(names: list[str], wrt: Wrt, count: int) -> int:
    """Right after the last differentiated one of `count` positional arguments."""
    positions = (
        (one if one >= 0 else one + count) if isinstance(one, int) else [*names, one].index(one)
        for one in each_of(wrt)
    )
    return min(max(positions, default=-1) + 1, count)


@dataclass(frozen=True)
class Pushforward(Transformation):
    wrt: Wrt = 0
    has_aux: bool = False
    suffix = "jvp"
    title = "Value and Jacobian-vector product"

    def signature(self, original: inspect.Signature) -> inspect.Signature:
        parameters, names = (
            list(original.parameters.values()),
            positional_names(original.parameters),
        )
        position = _tangent_position(names, self.wrt, len(names))
        if not position:
            return original
        last = parameters[position - 1]
        default = last.empty if last.default is last.empty else None
        tangent = _Tangent(_tangent_name(original.parameters), last.kind, default=default)
        return original.replace(
            parameters=[*parameters[:position], tangent, *parameters[position:]]
        )

    def apply(self, arguments: Arguments) -> Value:
        value, tangent, aux = self.push(arguments, self.take_tangent(arguments))
        return (value, tangent, aux) if self.has_aux else (value, tangent)

    def take_tangent(self, arguments: Arguments) -> Value:
        """Leaves the function's own arguments, and its own signature."""
        if signature := arguments.signature:
            # In a product of a product, the outer one's vector has the longer name.
            given = signature.parameters
            ours = max((n for n, p in given.items() if isinstance(p, _Tangent)), default=None)
            own = [p for name, p in given.items() if name != ours]
            arguments.signature = signature.replace(parameters=own)
        parameters, args = arguments.parameters(), arguments.args
        if (name := _tangent_name(parameters)) in arguments.keywords:
            return arguments.keywords.pop(name)
        if not args or (len(args) == 1 and not arguments.keywords):
            arguments.t.fail(TypeError("the vector is missing, after the differentiated argument"))
        return args.pop(_tangent_position(positional_names(parameters), self.wrt, len(args) - 1))

    def push(self, arguments: Arguments, vector: Value) -> tuple[Value, Value, Value]:
        t, variables = arguments.t, activate(arguments, self.wrt)
        parts = trees.flatten_like(t, variables.structure, vector, "the vector")
        given = [p for p, leaf in zip(parts, variables.leaves, strict=True) if leaf is not None]
        tangents = [
            trees.conform(t, part, node, "the vector")
            for part, node in zip(given, variables.nodes, strict=True)
        ]
        outputs = trace_call(arguments, self.has_aux)
        results = blocks.push_forward(
            t, outputs.program, variables.nodes, tangents, outputs.results
        )
        value, aux = outputs.values(t, results)
        return value, outputs.shaped(t, results[len(outputs.program.results) :], False), aux


@dataclass(frozen=True)
class HessianProduct(Pushforward):
    suffix = "hvp"
    title = "Hessian-vector product"

    def apply(self, arguments: Arguments) -> Value:
        vector = self.take_tangent(arguments)
        _, product, aux = self.push(of_gradient(arguments, self.wrt, self.has_aux), vector)
        return (product, aux) if self.has_aux else product


def of_gradient(arguments: Arguments, wrt: Wrt, has_aux: bool) -> Arguments:
    """The same call, of the function's gradient."""
    keys = [arguments.key(one) for one in each_of(wrt)]  # which also fills in defaults
    gradient = Gradient(tuple(keys) if isinstance(wrt, tuple) else keys[0], has_aux)
    signature = inspect.Signature(list(arguments.parameters().values()))
    return replace(arguments, function=gradient.of(arguments.function), signature=signature)
