"""A function applied to each item of a batch, in one independent loop."""

from __future__ import annotations

from dataclasses import dataclass, replace

from s2sad.autodiff.directions import can_spread
from s2sad.frontend import arrays, views
from s2sad.frontend.host import Blocked
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, List, Native, Value
from s2sad.ir.effects import block_effects, effects
from s2sad.ir.nodes import Block, Buffer, Call, For, Let, Slab, Statement, walk
from s2sad.ir.operands import INT, Index, Var, dtype_of, variables
from s2sad.transforms import trees
from s2sad.transforms.base import Transformation
from s2sad.transforms.inputs import Arguments, positional_names
from s2sad.transforms.outputs import trace_call
from s2sad.transforms.sweeps import shape_of
from s2sad.transforms.tables import in_passes

InAxes = int | None | tuple[int | None, ...]
_Batch = tuple[trees.Structure, list[Array]]  # with the batch axis first


@dataclass(frozen=True)
class Vectorised(Transformation):
    in_axes: InAxes = 0
    suffix = "vmap"
    title = "Batched form"
    order = 0

    def apply(self, arguments: Arguments) -> Value:
        t, b = arguments.t, arguments.t.b
        batches = {key: _batch(t, arguments[key], axis) for key, axis in self._axes(arguments)}
        count = _common_length(t, [leaf for _, leaves in batches.values() for leaf in leaves])
        item = Var(INT)
        t.recipes.of_var[item], t.magnitudes[item] = Blocked(), 31
        site = t.site("vmap")
        if site in t.hints.static_sites:  # something inside asked for this loop to be unrolled
            raise t.hints.static_sites[site]
        t.open_sites.append((site, True))
        try:
            with b.within() as scope:
                b.ranges.bound(item, 0, count - 1)
                for key, (structure, leaves) in batches.items():
                    items = [_item(t, leaf, item) for leaf in leaves]
                    arguments[key] = trees.unflatten(t, structure, items)
                outputs = trace_call(_as_aux(arguments), has_aux=True)
        finally:
            t.open_sites.pop()
        results = outputs.program.results
        shapes = [shape_of(result) for result in results]
        body = _hoist_extents(t, scope.finish() + outputs.program.body, shapes, item)
        stacks = [b.alloc(dtype_of(r), (count, *s)) for r, s in zip(results, shapes, strict=True)]
        with b.within() as stores:
            for stack, result in zip(stacks, results, strict=True):
                if isinstance(result, Buffer):
                    b.copy(Slab(stack, (item,)), Slab(result))
                else:
                    b.store(stack, (item,), result)
        body += stores.finish()
        independent = not block_effects(body).effectful
        if _is_recurrence(body) and can_spread(body, item):
            in_passes(b, body, item, count, stacks)
        else:
            b.emit(For(item, body, 0, count, False, independent, location=b.location))
        return trees.unflatten(t, outputs.aux_structure, map(arrays.whole, stacks))

    def _axes(self, arguments: Arguments) -> list[tuple[int | str, int]]:
        """One axis for all is also that of the keyword arguments, as in JAX."""
        keys: list[int | str] = [*range(len(arguments.args)), *arguments.keywords]
        if not isinstance(self.in_axes, tuple):
            return [] if self.in_axes is None else [(key, self.in_axes) for key in keys]
        names = positional_names(arguments.parameters())
        if not len(arguments.args) <= len(self.in_axes) <= max(len(names), len(arguments.args)):
            problem = f"in_axes has {len(self.in_axes)} entries for {len(arguments.args)} arguments"
            arguments.t.fail(ValueError(problem))
        axes: dict[int | str, int | None] = dict(enumerate(self.in_axes))
        axes.update(zip(names, self.in_axes, strict=False))
        return [(key, axis) for key in keys if (axis := axes.get(key)) is not None]


def _is_recurrence(body: Block) -> bool:
    """Whether the code steps through single numbers, so that only a batch can fill a vector."""
    statements = list(walk(body))
    steps = [s for s in statements if isinstance(s, For) and not s.independent]
    scalar = steps and not any(effects(x).has_loop for s in steps for x in s.body)
    return bool(scalar) and not any(isinstance(s, Call) for s in statements)


def _as_aux(arguments: Arguments) -> Arguments:
    """Nothing of the result is differentiated here, so it may be whatever an aux may."""
    return replace(arguments, function=Native(lambda t, /, *_, **__: (None, arguments.call())))


def _batch(t: Trace, value: Value, axis: int) -> _Batch:
    structure, leaves = trees.flatten(t, value)
    if isinstance(value, List) and not any(map(arrays.shape_of, leaves)):
        structure, leaves = trees.flatten(t, views.as_array(t, value))
    trees.refuse_objects(t, structure, "a {} cannot be split into a batch")
    if not all(map(arrays.shape_of, leaves)):
        t.fail(ValueError("vmap cannot split a single number; give it None in in_axes"))
    moved = []
    for leaf in leaves:
        first = views.axis_from(t, axis, leaf.ndim)
        moved.append(views.transpose(leaf, (first, *(k for k in range(leaf.ndim) if k != first))))
    return structure, moved


def _common_length(t: Trace, leaves: list[Array]) -> Index:
    if not leaves:
        t.fail(ValueError("vmap needs at least one array with a batch axis"))
    count = leaves[0].shape[0]
    for leaf in leaves[1:]:
        count = arrays.same_extent(t, count, leaf.shape[0], "the batches differ in length")
    return count


def _item(t: Trace, batch: Array, position: Index) -> Value:
    """A copy, which the function may write to."""
    row = arrays.view(batch, batch.shape[1:], lambda index: (position, *index))
    return arrays.copy(t, row) if row.shape else arrays.read(t, row)


def _hoist_extents(t: Trace, body: Block, shapes: list[tuple[Index, ...]], item: Var) -> Block:
    """Emits the statements that compute the shapes, and returns the others."""
    needed = {var for shape in shapes for var in variables(shape)}
    early: list[Statement] = []
    for s in reversed(body):
        if isinstance(s, Let) and s.var in needed:
            early.append(s)
            needed = (needed - {s.var}) | effects(s).uses
    if item in needed or any(effects(s).defines & needed for s in body):
        t.refuse(
            "the shape of the result may differ between the items of the batch",
            "Return arrays of one shape, for example with np.where in place of a mask.",
        )
    t.b.emit(*reversed(early))
    return tuple(s for s in body if s not in early)
