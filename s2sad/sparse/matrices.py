"""The transformations that return a `csr_array`."""

from __future__ import annotations

import copy
import functools
import itertools
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from s2sad.frontend import arrays, views
from s2sad.frontend.host import Recipe
from s2sad.frontend.inputs import lift, part
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Value, number
from s2sad.ir.effects import block_effects
from s2sad.ir.nodes import Buffer, If
from s2sad.ir.operands import F32, F64, INT, DType, Index, dtype_of
from s2sad.optimize import pipeline
from s2sad.sparse.dependencies import dependency_program
from s2sad.sparse.planner import Planner
from s2sad.transforms import blocks, trees
from s2sad.transforms.base import Transformation
from s2sad.transforms.inputs import Arguments, Variables, Wrt, activate
from s2sad.transforms.markers import is_reverse_only
from s2sad.transforms.outputs import Outputs, trace_call
from s2sad.transforms.products import of_gradient
from s2sad.transforms.sweeps import Results, Sweep, forward_sweep, offsets, reverse_sweep, shape_of
from s2sad.transforms.tables import tabulate

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from s2sad.sparse.colouring import Plan


@dataclass(frozen=True)
class SparseJacobian(Transformation):
    wrt: Wrt = 0
    has_aux: bool = False
    target: str = "cpu"
    suffix = "sparse_jacobian"
    title = "Entries of the sparse Jacobian"

    def apply(self, arguments: Arguments) -> Value:
        t = arguments.t
        if not arguments.outermost:
            t.refuse("a sparse matrix cannot be used in differentiated code", "Use sparse=False.")
        variables = activate(arguments, self.wrt)
        outputs = trace_call(arguments, self.has_aux)
        plan = self._planned(t, variables, outputs)
        forward_count, reverse_count = (
            _count(t, part(plan, f"{{0}}.{mode}_count")) for mode in ("forward", "reverse")
        )
        forward = backward = None
        if reverse_count != 0 or is_reverse_only(outputs.program.body):
            sweep = reverse_sweep(t, variables, outputs)
            aux, backward = _compressed(t, sweep, part(plan, "{0}.row_colours"), reverse_count)
        if forward_count != 0 or backward is None:
            sweep = forward_sweep(t, variables, outputs)
            aux, forward = _compressed(t, sweep, part(plan, "{0}.column_colours"), forward_count)
        pattern = lift(t, part(plan, "{0}.pattern"))
        matrix = trees.built(
            _matrix, pattern, _entries(t, plan, _common_dtype(variables.nodes), forward, backward)
        )
        if isinstance(self.wrt, tuple):
            matrix = trees.built(self.split, matrix, _edges(t, variables))
        return (matrix, outputs.aux(t, aux)) if self.has_aux else matrix

    def _planned(self, t: Trace, variables: Variables, outputs: Outputs) -> Recipe:
        """The host's step that gives the plan."""
        body, outer = outputs.program.body, t.b.scope
        forward = not is_reverse_only(body)
        reverse = not forward or not block_effects(body).effectful  # effects must happen once
        with t.b.within() as scope:
            sweep = (forward_sweep if forward else reverse_sweep)(t, variables, outputs)
            size = offsets(t, [shape_of(part) for part in sweep.seeded])[-1]
            seeds = Buffer(F64, (size,))
            linear = blocks.traced(
                t, lambda: [_joined(t, sweep.run(lambda k: t.b.load(seeds, (k,)))[1])]
            )
        assert outer.parent is not None
        prefix = outer.parent.finish() + outer.finish() + scope.finish()
        program = blocks.with_parameters(dependency_program(prefix, linear, seeds))
        program = blocks.with_parameters(pipeline.optimize(program))
        used = set(program.parameters)
        inputs = [p for p in t.host.parameters if not used.isdisjoint((p, *shape_of(p)))]
        plan = functools.partial(self.plan, forward, reverse)
        planner = Planner(replace(program, parameters=tuple(inputs)), plan, self.target)
        given = ", ".join(t.host.parameters[p] for p in inputs)
        return Recipe(f"{{0}}({given})", (t.host.constant(planner),))

    @staticmethod
    def plan(forward: bool, reverse: bool, *graph: Any) -> Plan:
        from s2sad.sparse import colouring  # here, as Numba and SciPy are slow to import

        pattern = colouring.pattern_of(*graph)
        return colouring.plan_jacobian(pattern if forward else pattern.T.tocsr(), forward, reverse)

    @staticmethod
    def split(matrix: csr_array, edges: tuple[int, ...]) -> tuple[Any, ...]:
        return tuple(matrix[:, start:stop] for start, stop in itertools.pairwise(edges))


@dataclass(frozen=True)
class SparseHessian(SparseJacobian):
    suffix = "sparse_hessian"
    title = "Entries of the sparse Hessian"

    def apply(self, arguments: Arguments) -> Value:
        return super().apply(of_gradient(arguments, self.wrt, self.has_aux))

    @staticmethod
    def plan(forward: bool, reverse: bool, *graph: Any) -> Plan:
        from s2sad.sparse import colouring

        return colouring.plan_hessian(colouring.pattern_of(*graph))

    @staticmethod
    def split(matrix: csr_array, edges: tuple[int, ...]) -> tuple[Any, ...]:
        rows = (matrix[start:stop] for start, stop in itertools.pairwise(edges))
        return tuple(SparseJacobian.split(row, edges) for row in rows)


def _count(t: Trace, recipe: Recipe) -> Index:
    """A small number of colours becomes a constant, so that the directions are unrolled."""
    return views.extent_of(t, lift(t, recipe, "colours"))


def _common_dtype(parts: Results) -> DType:
    return F32 if all(dtype_of(part) == F32 for part in parts) else F64


def _joined(t: Trace, parts: Results) -> Buffer:
    b, shapes = t.b, [shape_of(part) for part in parts]
    *starts, size = offsets(t, shapes)
    vector = b.alloc(_common_dtype(parts), (size,))
    for one, start, shape in zip(parts, starts, shapes, strict=True):
        with b.loops(shape) as index:
            value = b.cast(b.load(one, index) if shape else one, vector.dtype)
            b.store(vector, (start + arrays.flat_index(t, index, shape),), value)
    return vector


def _compressed(t: Trace, sweep: Sweep, colours: Recipe, count: Index) -> tuple[Results, Buffer]:
    """The function's aux, and a table with the results of the sweep for each colour."""
    b, buffer = t.b, lift(t, colours, "colour").buffer

    def one(direction: Index) -> tuple[Results, Results]:
        aux, found = sweep.run(lambda k: b.let("eq", b.cast(b.load(buffer, (k,)), INT), direction))
        return aux, [found[0] if [len(shape_of(x)) for x in found] == [1] else _joined(t, found)]

    aux, (table,) = tabulate(t, count, one, -1)
    return aux, table


def _entries(
    t: Trace, plan: Recipe, dtype: DType, forward: Buffer | None, backward: Buffer | None
) -> Array:
    b = t.b
    lines, sweeps = (lift(t, part(plan, f"{{0}}.{name}"), name) for name in ("lines", "sweeps"))
    entries = b.alloc(dtype, lines.shape, "entries")
    with b.loops(lines.shape) as index:
        line, sweep = (b.cast(b.load(array.buffer, index), INT) for array in (lines, sweeps))
        arms = []
        for table, column in ((forward, sweep), (backward, -1 - sweep)):
            if table is not None:
                with b.within() as arm:
                    b.store(entries, index, b.cast(b.load(table, (line, column)), entries.dtype))
                arms.append(arm.finish())
        b.emit(*(arms[0] if len(arms) == 1 else [If(b.let("le", 0, sweep), *arms)]))
    return arrays.whole(entries)


def _edges(t: Trace, variables: Variables) -> tuple[Value, ...]:
    """Where the columns of each differentiated argument begin, and where the last end."""
    sizes = [arrays.shape_of(leaf) if leaf is not None else (0,) for leaf in variables.leaves]
    starts = offsets(t, sizes)
    counts = (
        len(trees.flatten_like(t, member, None, "")) for member in variables.structure.members
    )
    return tuple(number(starts[k]) for k in itertools.accumulate(counts, initial=0))


def _matrix(pattern: csr_array, entries: np.ndarray[Any, Any]) -> csr_array:
    """The constructor would check the indices again, which can take longer than all else."""
    matrix = copy.copy(pattern)
    matrix.data, matrix.indices, matrix.indptr = (
        entries,
        pattern.indices.copy(),
        pattern.indptr.copy(),
    )
    return matrix
