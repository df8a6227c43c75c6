"""Dense Jacobians and Hessians."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

from s2sad.autodiff.activity import Node
from s2sad.frontend import arrays, views
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Shape, Value
from s2sad.ir.effects import block_effects
from s2sad.ir.nodes import Buffer
from s2sad.ir.operands import Index, is_constant
from s2sad.transforms import trees
from s2sad.transforms.base import Transformation
from s2sad.transforms.inputs import Arguments, Variables, Wrt, activate
from s2sad.transforms.markers import is_reverse_only
from s2sad.transforms.outputs import Outputs, trace_call
from s2sad.transforms.products import of_gradient
from s2sad.transforms.sweeps import Results, Sweep, forward_sweep, offsets, reverse_sweep, shape_of
from s2sad.transforms.tables import tabulate

Blocks = list[list[Array]]  # by output, then by input


def _section(t: Trace, table: Buffer, axis: int, offset: Index, shape: Shape) -> Array:
    """The directions from `offset` on, as axes of `shape`."""
    rest = table.shape[:-1] if axis else table.shape[1:]

    def locate(index: Shape) -> Shape:
        if axis:
            return (*index[: len(rest)], offset + arrays.flat_index(t, index[len(rest) :], shape))
        return (offset + arrays.flat_index(t, index[: len(shape)], shape), *index[len(shape) :])

    return arrays.view(arrays.whole(table), rest + shape if axis else shape + rest, locate)


def _unit_vectors(t: Trace, sweep: Sweep, axis: int) -> tuple[Results, Blocks]:
    """For each table, its section for each seeded array."""
    shapes = [shape_of(part) for part in sweep.seeded]
    *starts, count = offsets(t, shapes)

    def one(direction: Index) -> tuple[Results, Results]:
        return sweep.run(lambda position: t.b.let("eq", position, direction))

    aux, tables = tabulate(t, count, one, axis)
    places = list(zip(starts, shapes, strict=True))
    return aux, [[_section(t, table, axis, *place) for place in places] for table in tables]


def _by_columns(t: Trace, variables: Variables, outputs: Outputs) -> tuple[Results, Blocks]:
    return _unit_vectors(t, forward_sweep(t, variables, outputs), -1)


def _by_rows(t: Trace, variables: Variables, outputs: Outputs) -> tuple[Results, Blocks]:
    aux, columns = _unit_vectors(t, reverse_sweep(t, variables, outputs), 0)
    return aux, [[column[k] for column in columns] for k in range(len(outputs.leaves))]


def _has_fewer_outputs(t: Trace, variables: Variables, value: Value) -> bool:
    inputs, outputs = (
        offsets(t, [arrays.shape_of(leaf) for leaf in leaves])[-1]
        for leaves in (variables.active, trees.flatten(t, value)[1])
    )
    fewer = t.b.let("le", 2 * outputs, inputs)  # a reverse direction costs about two forward ones
    known = t.guess(fewer)
    return is_constant(outputs) if known is None else known


@dataclass(frozen=True)
class Jacobian(Transformation):
    wrt: Wrt = 0
    has_aux: bool = False
    suffix = "jacobian"
    title = "Jacobian"

    def apply(self, arguments: Arguments) -> Value:
        t, variables = arguments.t, activate(arguments, self.wrt)
        wide: list[bool] = []

        def measure(t: Trace, value: Value) -> Value:
            wide.append(_has_fewer_outputs(t, variables, value))
            return value

        outputs = trace_call(arguments, self.has_aux, measure)
        body = outputs.program.body
        would_repeat_effects = outputs.is_sized_inside and block_effects(body).effectful
        backward = (wide[0] and not would_repeat_effects) or is_reverse_only(body)
        aux, found = (_by_rows if backward else _by_columns)(t, variables, outputs)
        return self.arrange(t, variables, outputs, found, aux)

    def arrange(
        self, t: Trace, variables: Variables, outputs: Outputs, found: Blocks, aux: Results
    ) -> Value:
        def own(block: Array, node: Node) -> Value:
            copy = arrays.copy(t, block, node.dtype)
            return copy if copy.shape else arrays.read(t, copy)

        rows = [variables.arranged(t, list(map(own, row, variables.nodes))) for row in found]
        result = trees.unflatten(t, outputs.structure, rows, others=False)
        return (result, outputs.aux(t, aux)) if self.has_aux else result


@dataclass(frozen=True)
class Hessian(Jacobian):
    suffix = "hessian"
    title = "Hessian"

    def apply(self, arguments: Arguments) -> Value:
        arguments = of_gradient(arguments, self.wrt, self.has_aux)
        t, variables = arguments.t, activate(arguments, self.wrt)
        outputs = trace_call(arguments, self.has_aux)
        aux, found = _by_columns(t, variables, outputs)
        # What nothing reads is not computed, so reading one triangle saves the work for the other.
        ranks = [len(shape_of(node)) for node in variables.nodes]
        for i, j in itertools.combinations(range(len(found)), 2):
            found[j][i] = _mirrored(found[i][j], ranks[i])
        for i, row in enumerate(found):
            row[i] = _from_triangle(t, row[i]) if ranks[i] == 1 else row[i]
        return self.arrange(t, variables, outputs, found, aux)


def _mirrored(block: Array, rank: int) -> Array:
    return views.transpose(block, (*range(rank, block.ndim), *range(rank)))


def _from_triangle(t: Trace, block: Array) -> Array:
    """A long block is left alone: its loops are not unrolled, and compute both triangles anyway."""
    if not is_constant(block.shape[0]):
        return block
    return arrays.view(block, block.shape, lambda ij: (t.b.let("min", *ij), t.b.let("max", *ij)))
