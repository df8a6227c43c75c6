"""Finds the arguments that `wrt` names, and makes them independent variables."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from s2sad.autodiff.activity import Node
from s2sad.frontend import arrays
from s2sad.frontend.host import Recipe
from s2sad.frontend.inputs import lift
from s2sad.frontend.interpreter import signature_of
from s2sad.frontend.scalars import operand_of
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Function, Scalar, Value, is_weak, number_dtype
from s2sad.ir.nodes import Buffer, Let
from s2sad.ir.operands import F64, Operand, Var
from s2sad.transforms import trees

Wrt = int | str | tuple[int | str, ...]
_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


def positional_names(parameters: Mapping[str, inspect.Parameter]) -> list[str]:
    return [name for name, parameter in parameters.items() if parameter.kind in _POSITIONAL]


def each_of(wrt: Wrt) -> tuple[int | str, ...]:
    return wrt if isinstance(wrt, tuple) else (wrt,)


@dataclass
class Arguments:
    """The arguments of one call, which `wrt` can name by position or by parameter name."""

    t: Trace
    function: Value
    signature: inspect.Signature | None
    args: list[Value]
    keywords: dict[str, Value]
    outermost: bool = False  # whether Python receives the result

    def parameters(self) -> Mapping[str, inspect.Parameter]:
        if self.signature is None and isinstance(self.function, Function):
            return signature_of(self.function.source.node).parameters
        return self.signature.parameters if self.signature else {}

    def key(self, wrt: int | str) -> int | str:
        """Where the argument is: a position in `args`, or a key of `keywords`."""
        parameters = self.parameters()
        names = positional_names(parameters)
        position = names.index(wrt) if isinstance(wrt, str) and wrt in names else wrt
        if isinstance(position, int) and -len(self.args) <= position < len(self.args):
            return position % len(self.args)
        name = names[position] if isinstance(position, int) and position < len(names) else str(wrt)
        if name not in self.keywords:
            if name not in parameters or parameters[name].default is inspect.Parameter.empty:
                self.t.fail(TypeError(f"the differentiated argument {name!r} is missing"))
            default = parameters[name].default
            if self.signature is None:
                self.keywords[name] = self.function.default(default)
            else:
                self.keywords[name] = lift(self.t, self.t.host.constant(default))
        return name

    def __getitem__(self, key: int | str) -> Value:
        return self.args[key] if isinstance(key, int) else self.keywords[key]

    def __setitem__(self, key: int | str, value: Value) -> None:
        if isinstance(key, int):
            self.args[key] = value
        else:
            self.keywords[key] = value

    def call(self) -> Value:
        return self.t.call(self.function, *self.args, **self.keywords)


@dataclass
class Variables:
    """The differentiated arguments. `nodes` has an entry for each leaf that is differentiable."""

    structure: trees.Structure
    leaves: list[Value | None] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)

    @property
    def active(self) -> list[Value]:
        return [leaf for leaf in self.leaves if leaf is not None]

    def arranged(self, t: Trace, values: Sequence[Value]) -> Value:
        """One value for each node, in the containers of the arguments."""
        given = iter(values)
        leaves = [None if leaf is None else next(given) for leaf in self.leaves]
        return trees.unflatten(t, self.structure, leaves, others=False)

    def shaped(self, t: Trace, results: Sequence[Operand | Buffer]) -> Value:
        pairs = zip(results, self.active, strict=True)
        return self.arranged(t, [trees.from_ir(t, *pair) for pair in pairs])


def activate(arguments: Arguments, wrt: Wrt) -> Variables:
    """Replaces the arguments by copies that nothing else refers to."""
    t = arguments.t
    keys = [arguments.key(one) for one in each_of(wrt)]
    if len(set(keys)) < len(keys):
        t.fail(ValueError("wrt names an argument twice"))
    structure, leaves = trees.flatten(t, tuple(arguments[key] for key in keys))
    trees.require_real(t, structure)
    found, copies = Variables(structure if isinstance(wrt, tuple) else structure.members[0]), []
    for position, leaf in enumerate(leaves):
        mark = t.site("input"), len(t.open_sites), wrt, position
        kind = number_dtype(leaf).kind
        if kind == "b" or (kind != "f" and mark in t.hints.integer_inputs):
            found.leaves.append(None)
            copies.append(leaf)
            continue
        node, copy = _independent(t, leaf, mark)
        found.nodes.append(node)
        found.leaves.append(copy)
        copies.append(copy)
    for key, value in zip(keys, trees.unflatten(t, structure, copies), strict=True):
        arguments[key] = value
    return found


def _independent(t: Trace, leaf: Value, mark: object) -> tuple[Node, Value]:
    promoted = number_dtype(leaf).kind != "f"
    dtype, source = F64 if promoted else number_dtype(leaf), t.recipes.of(leaf)
    recipe = source
    if isinstance(source, Recipe):
        recipe = Recipe("1.0 * {0}" if promoted else "{0}", (source,), active=True)
    if promoted:
        t.promoted[recipe if isinstance(recipe, Recipe) else Recipe("")] = mark
    if isinstance(leaf, Array) and leaf.shape:
        copy = arrays.copy(t, leaf, dtype)
        copy.buffer.name, copy.contiguous = leaf.buffer.name, leaf.contiguous
        copy.labels = leaf.labels
        t.stand_ins[copy.buffer] = t.stand_ins.get(leaf.buffer, leaf.buffer)
        t.named.add(copy.buffer)
        return copy.buffer, t.recipes.remember(copy, lambda: recipe)
    operand = operand_of(t, arrays.read(t, leaf), dtype)
    origin = leaf.buffer if isinstance(leaf, Array) else getattr(leaf, "operand", None)
    var = Var(dtype, getattr(origin, "name", ""))
    t.b.emit(Let(var, "cast", (operand,), location=t.b.location))
    t.recipes.of_var[var] = recipe
    t.named.add(var)
    return var, Scalar(var, is_weak(leaf))
