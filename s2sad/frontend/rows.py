"""Lists whose length or indices are only known at run time, kept in growable buffers."""

from __future__ import annotations

from s2sad.frontend import arrays
from s2sad.frontend.aliasing import Share
from s2sad.frontend.host import Blocked
from s2sad.frontend.layouts import Grid, Layout, Number, flatten, leaves_of, unflatten
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Rows, Scalar, Site, Value, number
from s2sad.ir.nodes import Buffer, Reserve
from s2sad.ir.operands import INT, Index


def new_columns(t: Trace, item: Layout | None, name: str = "") -> tuple[Buffer, ...]:
    leaves = leaves_of(item) if item else ()
    return tuple(t.b.alloc(leaf.dtype, (0, *getattr(leaf, "shape", ())), name) for leaf in leaves)


def reserve(t: Trace, rows: Rows, length: Index) -> None:
    for column in rows.columns:
        shape = (rows.start + length, *column.shape[1:])
        t.b.emit(Reserve(column, shape, location=t.b.location))


def copy_into(t: Trace, target: Array, source: Array) -> None:
    """Copies an array to the buffer that stands in for it."""
    refusal = t.refusal(
        "an array here has different shapes on different paths or iterations",
        "Allocate it once at its largest size, and use slices of it.",
    )
    for ours, theirs in zip(target.shape, source.shape, strict=True):
        equal = t.b.let("eq", ours, theirs)
        if t.record_lists and isinstance(t.recipes.of(number(equal)), Blocked):
            t.use_whole_lists()  # whose arrays may each have their own length
        t.emit_check(equal, refusal)
    with arrays.elements(t, target.shape) as index:
        arrays.write(t, target, index, arrays.read(t, source, index))


def share(t: Trace, target: Array, source: Array, site: Site | None, partly: bool = False) -> None:
    with t.b.within() as body:
        copy_into(t, target, source)
    pairs = ((target.buffer, source.buffer),)
    t.b.emit(Share(pairs, body.finish(), site, partly, location=t.b.location))


def get(t: Trace, rows: Rows, position: Index) -> Value:
    def leaf(layout: Number | Grid, column: Buffer) -> Value:
        if isinstance(layout, Number):
            var = t.b.load(column, (rows.start + position,))
            # Once the loop is written out, the item may be a constant or have a recipe.
            if isinstance(at := t.recipes.of(number(position)), Blocked) and layout.dtype == INT:
                t.recipes.of_var[var] = at
            return Scalar(var, layout.weak)
        result = arrays.new_array(t, layout.dtype, layout.shape)
        result.contiguous = layout.contiguous
        share(t, result, arrays.whole(column, (rows.start + position,)), rows.site)
        return result

    return unflatten(t, rows.item, map(leaf, leaves_of(rows.item), rows.columns), rows.site)


def put(t: Trace, rows: Rows, position: Index, item: Value) -> None:
    for column, leaf in zip(rows.columns, flatten(t, rows.item, item, rows.site), strict=True):
        target = arrays.whole(column, (rows.start + position,))
        t.will_write(target)
        if isinstance(leaf, Array):
            share(t, target, leaf, rows.site, partly=True)
        else:
            arrays.write(t, target, (), leaf)


def length_of(state: Rows | tuple[Value, ...]) -> Index:
    return state.length if isinstance(state, Rows) else len(state)


def put_all(t: Trace, rows: Rows, position: Index, items: Rows | tuple[Value, ...]) -> None:
    reserve(t, rows, position + length_of(items))
    if not isinstance(items, Rows):
        for offset, item in enumerate(items):
            put(t, rows, position + offset, item)
    elif items.item is not None:
        with arrays.elements(t, (items.length,)) as (offset,):
            put(t, rows, position + offset, get(t, items, offset))


def converted(t: Trace, items: Rows | tuple[Value, ...], item: Layout | None) -> Rows:
    """The items in fresh columns for the given layout."""
    rows = Rows(item, new_columns(t, item), 0, length_of(items), getattr(items, "site", None))
    put_all(t, rows, 0, items)
    return rows
