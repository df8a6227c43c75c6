"""Dense Jacobians and Hessians."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from s2sad.frontend import arrays, views
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Shape, Value, number
from s2sad.ir import operands
from s2sad.ir.effects import block_effects, effects
from s2sad.ir.nodes import Buffer
from s2sad.ir.operands import Index, Operand, constant, dtype_of, is_constant
from s2sad.transforms import blocks, trees
from s2sad.transforms.base import Transformation
from s2sad.transforms.inputs import Arguments, Variables, Wrt, activate
from s2sad.transforms.markers import is_reverse_only
from s2sad.transforms.outputs import Outputs, trace_call
from s2sad.transforms.products import of_gradient
from s2sad.transforms.tables import Results, tabulate

Blocks = list[list[Array]]  # by output, then by input


def shape_of(part: Operand | Buffer) -> Shape:
    return part.shape if isinstance(part, Buffer) else ()


def offsets(t: Trace, shapes: Sequence[Shape]) -> list[Index]:
    """Where each array begins if they are laid end to end, and where the last ends."""
    return list(itertools.accumulate((arrays.size_of(t, shape) for shape in shapes), initial=0))


def seeds(t: Trace, parts: Results, is_set: Callable[[Index], Operand]) -> list[Operand | Buffer]:
    """Arrays like `parts` of zeros and ones, by the position in all of them together."""

    def seed(part: Operand | Buffer, offset: Index) -> Operand | Buffer:
        shape, dtype = shape_of(part), dtype_of(part)

        def element(index: Shape) -> Operand:
            chosen = is_set(offset + arrays.flat_index(t, index, shape))
            return t.b.let("select", chosen, constant(1, dtype), constant(0, dtype))

        if not shape:
            return element(())
        return arrays.tabulate(t, shape, lambda index: number(element(index), weak=False)).buffer

    return list(map(seed, parts, offsets(t, [shape_of(part) for part in parts])))


def _section(t: Trace, table: Buffer, axis: int, offset: Index, shape: Shape) -> Array:
    """The directions from `offset` on, as axes of `shape`."""
    rest = table.shape[:-1] if axis else table.shape[1:]

    def locate(index: Shape) -> Shape:
        if axis:
            return (*index[: len(rest)], offset + arrays.flat_index(t, index[len(rest) :], shape))
        return (offset + arrays.flat_index(t, index[: len(shape)], shape), *index[len(shape) :])

    return arrays.view(arrays.whole(table), rest + shape if axis else shape + rest, locate)


def _by_columns(t: Trace, variables: Variables, outputs: Outputs) -> tuple[Results, Blocks]:
    nodes, program = variables.nodes, outputs.program
    shapes = [shape_of(node) for node in nodes]
    *starts, count = offsets(t, shapes)

    def sweep(direction: Index) -> tuple[Results, Results]:
        tangents = seeds(t, nodes, lambda position: t.b.let("eq", position, direction))
        results = blocks.push_forward(t, program, nodes, tangents, outputs.results)
        return results[len(outputs.leaves) : len(program.results)], results[len(program.results) :]

    aux, tables = tabulate(t, count, sweep, -1)
    places = list(zip(starts, shapes, strict=True))
    return aux, [[_section(t, table, -1, *place) for place in places] for table in tables]


def _by_rows(t: Trace, variables: Variables, outputs: Outputs) -> tuple[Results, Blocks]:
    sized = outputs.results
    if _sized_inside(outputs):  # of this copy, only what the shapes need will remain
        sized = blocks.spliced(t, blocks.fresh_copy(outputs.program))[: len(sized)]
    shapes = [shape_of(result) for result in sized]
    *starts, count = offsets(t, shapes)

    def sweep(direction: Index) -> tuple[Results, Results]:
        given = seeds(t, sized, lambda position: t.b.let("eq", position, direction))
        adjoints = outputs.padded([s if dtype_of(s).kind == "f" else None for s in given])
        results = blocks.pull_back(t, outputs.program, variables.nodes, adjoints)
        return results[len(given) : len(adjoints)], results[len(adjoints) :]

    aux, tables = tabulate(t, count, sweep, 0)
    places = zip(starts, shapes, strict=True)
    return aux, [[_section(t, table, 0, *place) for table in tables] for place in places]


def _sized_inside(outputs: Outputs) -> bool:
    """Whether it takes a run of the function to know the shapes of its results."""
    extents = {var for result in outputs.results for var in operands.variables(shape_of(result))}
    return any(effects(s).defines & extents for s in outputs.program.body)


def _has_fewer_outputs(t: Trace, variables: Variables, value: Value) -> bool:
    inputs, outputs = (
        offsets(t, [arrays.shape_of(leaf) for leaf in leaves])[-1]
        for leaves in (variables.active, trees.flatten(t, value)[1])
    )
    fewer = t.b.let("lt", outputs, inputs)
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
        would_repeat_effects = _sized_inside(outputs) and block_effects(body).effectful
        backward = (wide[0] and not would_repeat_effects) or is_reverse_only(body)
        aux, found = (_by_rows if backward else _by_columns)(t, variables, outputs)
        return self.arrange(t, variables, outputs, found, aux)

    def arrange(
        self, t: Trace, variables: Variables, outputs: Outputs, found: Blocks, aux: Results
    ) -> Value:
        def own(block: Array) -> Value:
            return arrays.copy(t, block) if block.shape else arrays.read(t, block)

        rows = [variables.arranged(t, list(map(own, row))) for row in found]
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
