"""Every iterable as a `Sequence`, which a loop can run over with a run-time index."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable
from dataclasses import replace

from s2sad.frontend import arrays, records, rows
from s2sad.frontend.host import Blocked, Recipe
from s2sad.frontend.inputs import SHORT, adopt, lift
from s2sad.frontend.layouts import Fixed, Mismatch, as_table, leaves_of, same
from s2sad.frontend.loops import MOST_UNROLLED, Repetition, repeat
from s2sad.frontend.memory import Slot
from s2sad.frontend.positions import range_length
from s2sad.frontend.scalars import apply, index_of
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import (
    Array,
    Complex,
    Dict,
    DictView,
    Instance,
    List,
    Range,
    Rows,
    Sequence,
    Site,
    Symbolic,
    Value,
    is_complex,
    is_number,
    number,
    python_type,
)
from s2sad.ir.operands import Index, Operand, is_constant

ENDLESS = 2**31 - 1  # items; more than any loop in Python gets through


def of_items(t: Trace, items: tuple[Value, ...]) -> Sequence:
    """Many items of one layout go into buffers, so that a loop over them stays a loop."""
    if len(items) > SHORT and (table := tabled(t, items)):
        return Sequence(
            0, len(items), lambda i: items[i] if is_constant(i) else rows.get(t, table, i)
        )
    return Sequence(0, len(items), items.__getitem__, static=True)


def is_plain(item: Value) -> bool:
    """Whether it is made of numbers alone, so that a copy is as good as the original."""
    if isinstance(item, tuple):
        return all(map(is_plain, item))
    return is_number(item.real if is_complex(item) else item)


def tabled(t: Trace, items: tuple[Value, ...], also: tuple[Value, ...] = ()) -> Rows | None:
    """The items as rows whose layout holds `also` too, if all are numbers or tuples of them."""
    try:
        layout = as_table(t, Fixed(items + also)).item
    except Mismatch:
        return None
    return rows.converted(t, items, layout) if all(map(is_plain, items + also)) else None


def sequence(t: Trace, value: Value) -> Sequence:
    if isinstance(value, Sequence):
        if value.spent is not None:
            if t.memory.read(value.spent) is not False:
                t.refuse("this iterator is used a second time", "Make a list of it first.")
            t.memory.write(value.spent, True)
        for confirm in value.checks:
            confirm()
        taken = 0 if value.taken is None else index_of(t, t.memory.read(value.taken))
        return replace(value, start=value.start + taken, spent=None, taken=None)
    if isinstance(value, range):
        value = Range(value.start, value.stop, value.step)
    if isinstance(value, Range):
        return _of_range(t, value)
    if isinstance(value, Array):
        if not value.shape:
            t.fail(TypeError("iteration over a 0-d array"))
        return Sequence(0, value.shape[0], lambda i: row(t, value, i))
    if isinstance(value, Complex):
        real, imag = sequence(t, value.real), sequence(t, value.imag)
        return replace(real, item=lambda i: Complex(real.item(i), imag.item(i)))
    if isinstance(value, List):
        return records.of(t, value) or _of_list(t, value)
    if isinstance(value, Dict):
        value = DictView(value, "keys")
    if isinstance(value, DictView):
        return _of_dict(t, value)
    if isinstance(value, Instance):
        written = getattr(value.kind, "__iter__", None)
        if (
            hasattr(written, "__code__")
            and not value.origin
            and not hasattr(value.kind, "__next__")
        ):
            return sequence(t, t.call(t.attribute(value, "__iter__")))
        recipe = t.recipes.of_call(list, (value,), {})
        if isinstance(recipe, Recipe) and value.origin:
            # An iterator that the call itself has made on the host is new at each call.
            fresh = value.origin[0].template.startswith("call_python") and not t.open_sites
            if not hasattr(value.kind, "__next__") or fresh:
                t.run(recipe, effectful=hasattr(value.kind, "__next__"))
                return sequence(t, lift(t, recipe))
        t.refuse(f"cannot loop over a {value.kind.__name__} here", "Make a list of it first.")
    if isinstance(value, Symbolic) or not isinstance(value, Iterable):
        t.fail(TypeError(f"{python_type(value).__name__!r} object is not iterable"))
    if isinstance(value, tuple):
        return of_items(t, value)
    items = tuple(itertools.islice(value, MOST_UNROLLED + 1))
    if len(items) > MOST_UNROLLED:
        t.refuse("this Python iterable is too long to write out", "Use `range` or an array.")
    return of_items(t, adopt(t, items))


def row(t: Trace, array: Array, position: Index) -> Value:
    """`array[position]` for a position that is in range."""
    result = arrays.view(array, array.shape[1:], lambda index: (position, *index), array.contiguous)
    result.prefix = None if array.prefix is None else (*array.prefix, position)
    item = result if result.shape else arrays.read(t, result)
    return t.recipes.remember(item, lambda: t.recipes.combine("{0}[{1}]", array, number(position)))


def _of_range(t: Trace, span: Range) -> Sequence:
    if span.step == 1:
        return Sequence(span.start, span.stop, number)

    def item(i: Index) -> Value:
        return number(span.start + apply(t, "mul", [i, span.step]))

    return Sequence(0, range_length(t, span), item)


def item_of(t: Trace, owner: Value, state: Rows, position: Index) -> Value:
    """An item of a sequence that is kept as rows, with a recipe if the sequence has one."""
    item = rows.get(t, state, position)
    if isinstance(owner, List) and isinstance(whole := t.recipes.of(owner), Recipe):
        t.recipes.remember(item, lambda: t.recipes.combine("{0}[{1}]", whole, number(position)))
    return item


def with_recipes(t: Trace, items: Sequence, iterable: Recipe | Blocked) -> Sequence:
    """The same items, which the host could take from `iterable`."""

    listed = t.recipes.combine("list({0})", iterable)

    def item(i: Index) -> Value:
        recipe = t.recipes.combine("{0}[{1}]", listed, number(i - items.start))
        return t.recipes.remember(items.item(i), lambda: recipe)

    if isinstance(iterable, Blocked) or items.stop == ENDLESS:
        return items
    count = number(items.stop - items.start)
    t.recipes.remember(count, lambda: t.recipes.combine("len({0})", listed))
    return replace(items, item=item)


def columns(t: Trace, value: Value) -> Value | None:
    """`zip(*value)` for a long list of tuples, as a list for each field; else None."""
    state = t.memory.read(value.state) if isinstance(value, List) else None
    if not isinstance(state, Rows) or not issubclass(getattr(state.item, "kind", int), tuple):
        return None
    if not t.guess(t.b.let("le", state.length, SHORT)):
        buffers = iter(state.columns)
        t.require(t.b.let("lt", 0, state.length), ValueError("there is nothing to unzip"))
        fields = (
            replace(state, item=member, columns=tuple(next(buffers) for _ in leaves_of(member)))
            for member in state.item.members
        )
        return tuple(List(t.memory.slot(rows.converted(t, f, f.item))) for f in fields)
    return None


def _of_list(t: Trace, items: List) -> Sequence:
    state = t.memory.read(items.state)
    found = of_items(t, state) if isinstance(state, tuple) else None

    def require_length(matters: Operand) -> None:
        kept = t.b.let("eq", rows.length_of(t.memory.read(items.state)), rows.length_of(state))
        changed = t.refusal("this list changes length during a loop over it", "Loop over a copy.")
        t.require(t.b.let("or", t.b.let("not", matters), kept), changed)

    def item(i: Index) -> Value:
        now = t.memory.read(items.state)
        if found and same(now, state):
            return found.item(i)
        require_length(True)
        if isinstance(now, Rows):
            return item_of(t, items, now, i)
        return now[t.static(number(i), "the position in this list")]

    return Sequence(
        0, rows.length_of(state), item, bool(found and found.static), endings=(require_length,)
    )


def _of_dict(t: Trace, view: DictView) -> Sequence:
    state = t.memory.read(view.table.state)
    found = of_items(t, tuple(getattr(state, view.method)()))

    def require_keys(matters: Operand) -> None:
        if list(t.memory.read(view.table.state)) != list(state):
            changed = t.refusal(
                "this dict changes its keys during a loop over it", "Loop over a copy."
            )
            t.require(t.b.let("not", matters), changed)

    def item(i: Index) -> Value:
        if (now := t.memory.read(view.table.state)) is state:
            return found.item(i)
        require_keys(True)
        return tuple(getattr(now, view.method)())[t.static(number(i), "the position in this dict")]

    return replace(found, item=item, endings=(require_keys,))


def length(t: Trace, items: Sequence) -> Index:
    return t.b.let("max", items.stop - items.start, 0)


def listed(t: Trace, value: Value) -> list[Value]:
    """The items one by one, which fixes their number."""
    is_view = isinstance(value, List) and value.records and not value.origin
    if isinstance(value, List) and not is_view:
        if isinstance(state := t.memory.read(value.state), tuple):
            return list(state)
    if isinstance(value, tuple):
        return list(value)
    items = sequence(t, value)
    start, stop = t.static((number(items.start), number(items.stop)), "the number of items")
    if stop - start > MOST_UNROLLED:
        t.refuse("there are too many items to handle one by one", "Use an array operation.")
    finish(items)
    return [items.item(i) for i in range(start, stop)]


def unpacked(t: Trace, value: Value, count: int) -> list[Value]:
    if isinstance(value, tuple) and len(value) == count:
        return list(value)
    items = sequence(t, value)
    problem = ValueError(f"wrong number of values to unpack (expected {count})")
    t.require(t.b.let("eq", length(t, items), count), problem)
    finish(items)
    return [items.item(items.start + i) for i in range(count)]


def is_short(items: Sequence) -> bool:
    count = items.stop - items.start
    return items.static or (is_constant(count) and count <= SHORT)


def for_each(
    t: Trace,
    site: Site,
    value: Value,
    action: Callable[[Value], object],
    halts: tuple[Slot, ...] = (),
) -> None:
    items = sequence(t, value)

    def iteration(i: Index) -> None:
        action(items.item(i))

    repeat(t, Repetition(site, items.start, items.stop, iteration, halts), unroll=is_short(items))
    finish(items, used_up=not halts)


def finish(items: Sequence, used_up: bool = True) -> None:
    """Tells the generators behind `items` that the program has stopped taking from them."""
    for confirm in items.checks:
        confirm()
    for end in items.endings:
        end(used_up)


def iterator(t: Trace, items: Sequence) -> Sequence:
    return replace(items, spent=t.memory.slot(False), taken=t.memory.slot(0, "taken"))
