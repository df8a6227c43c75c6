"""Lists, tuples and dicts."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from s2sad.frontend import heaps, iteration, outside, records, rows
from s2sad.frontend.host import Blocked, Recipe, is_captured
from s2sad.frontend.inputs import SHORT
from s2sad.frontend.layouts import Fixed, Layout, Mismatch, Number, as_table, item_layout, join
from s2sad.frontend.positions import checked_index, slice_range
from s2sad.frontend.registry import intrinsic, method
from s2sad.frontend.scalars import index_of
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import (
    Dict,
    DictView,
    Instance,
    List,
    Mutable,
    Rows,
    Sequence,
    Value,
    is_static,
    number,
    python_type,
)
from s2sad.ir.operands import Index, is_constant

State = Rows | tuple[Value, ...]


def new_list(t: Trace, state: State = ()) -> List:
    return List(t.memory.slot(state), site=t.b.location)


def new_dict(t: Trace, state: dict[Any, Value]) -> Dict:
    return Dict(t.memory.slot(state))


def state_of(t: Trace, container: Value) -> Any:
    return t.memory.read(container.state) if isinstance(container, Mutable) else container


def change(t: Trace, container: Mutable, state: Any) -> None:
    _allow_change(t, container)
    if (handle := heaps.handle_of(container)) is None:
        t.memory.write(container.state, state)
        return
    _note_change_of_row(t, container)
    if isinstance(state, Rows) and state.columns == (handle.heap.items,):
        handle.store(state)
    else:
        _fill(t, handle, None, state)


def _fit(t: Trace, handle: heaps.Handle, more: State) -> None:
    """Sees to it that the heap's type of number holds these items too."""
    item = _common_item(t, Rows(handle.heap.item, (), 0, 0), more)
    if not isinstance(item, Number):
        t.refuse("a row of numbers gets an item that is not a number", "Give all one type.")
    if item != handle.heap.item:
        heaps.request(t, handle.sites, item)


def _fill(t: Trace, handle: heaps.Handle, kept: Rows | None, more: State) -> None:
    _fit(t, handle, more)
    state = handle.with_room(kept, rows.length_of(more))
    rows.put_all(t, state, state.length, more)
    handle.store(replace(state, length=state.length + rows.length_of(more)))


def _nest(t: Trace, items: State) -> None:
    """Moves the lists among the items to a heap, where an earlier attempt found a need to."""
    for inner in items if isinstance(items, tuple) else ():
        if isinstance(inner, List) and inner.site in t.hints.in_heaps and not inner.state.storage:
            if t.memory.is_local(inner.state) and not inner.merged_at and item_layout(t, inner):
                heap = heaps.heap_for(t, t.hints.in_heaps[inner.site])
                handle = heaps.new_handle(t, heap, frozenset([inner.site]))
                _fill(t, handle, None, state_of(t, inner))
                inner.state = handle.slot()


def _outlives_call(container: Mutable) -> bool:
    return container.origin is not None and is_captured(container.origin[0])


def _note_change_of_row(t: Trace, items: Value) -> None:
    """A list that was taken from another list may be older than any code that is running."""
    t.lasting_effects += items.site is None


def _allow_change(t: Trace, container: Mutable) -> None:
    if container.merged_at is not None:
        refusal = t.refusal(
            "this container is changed in place, but which names it has depends on a loop or a "
            "branch, or it is an item of a long list",
            "Build a new container instead of changing it, or use an array.",
        )
        open_loops = [site for site, is_loop in t.open_sites if is_loop]
        site = (
            container.merged_at if container.merged_at != "a copy" else (open_loops or [None])[-1]
        )
        t.make_static(site, refusal)
    if _outlives_call(container):
        outside.will_change(t, container)
    t.changed_containers.add(container)


def _common_item(t: Trace, state: State, more: State) -> Layout | None:
    try:
        ours = as_table(t, Fixed(state))
        return as_table(t, join(t, ours, as_table(t, Fixed(more)), is_list=True)).item
    except Mismatch as problem:
        refusal = t.refusal(
            f"the items of this list differ in type ({problem})",
            "Give them all one type and shape.",
        )
        t.make_static(t.open_sites[-1][0] if t.open_sites else None, refusal)


def _as_rows(t: Trace, state: State, more: State = ()) -> Rows:
    """The state as rows that can also hold the items of `more`."""
    item = _common_item(t, state, more)
    return (
        state if isinstance(state, Rows) and state.item == item else rows.converted(t, state, item)
    )


def _is_plain(state: State) -> bool:
    return isinstance(state, Rows) or all(map(iteration.is_plain, state))


def _is_table(t: Trace, state: Any) -> bool:
    """Whether all items are lists of numbers that are in a heap, or may yet be moved to one."""

    def is_row(item: Value) -> bool:
        movable = getattr(item, "site", None) and item.site not in t.hints.in_heaps
        return bool(heaps.handle_of(item) or (movable and item_layout(t, item)))

    return all(map(is_row, state))


def _sliced(t: Trace, state: State, part: slice) -> State:
    if isinstance(state, tuple):
        return state[slice(*t.static((part.start, part.stop, part.step), "this slice of a list"))]
    start, step, length = slice_range(t, part, state.length)
    if step == 1:
        return rows.converted(
            t, replace(state, start=state.start + start, length=length), state.item
        )
    result = Rows(state.item, rows.new_columns(t, state.item), 0, length)
    rows.reserve(t, result, length)
    with t.b.loop(length) as i:
        rows.put(t, result, i, rows.get(t, state, start + t.b.let("mul", i, step)))
    return result


def _position(t: Trace, container: Value, key: Value, item: State = ()) -> tuple[State, Index]:
    """Items that are not all numbers need a static position. Numbers move into rows instead."""
    _nest(t, item)
    if handle := heaps.handle_of(container):
        _fit(t, handle, item)
    state, recipe = state_of(t, container), t.recipes.of(key)
    dynamic = _is_plain(state) or recipe == Blocked()  # no unrolling would make that a constant
    if isinstance(state, tuple) and isinstance(recipe, Recipe) and len(state) <= SHORT:
        dynamic = dynamic and len(set(map(python_type, state))) == 1  # rows would convert them
    if not dynamic and isinstance(recipe, Blocked):
        dynamic = _is_table(t, state)
    index = index_of(t, key if dynamic else t.static(key, "this index into a list"))
    if isinstance(state, Rows) or not is_constant(index):
        old, state = state, _as_rows(t, state, item)
        if isinstance(container, List) and state is not old and container.merged_at is None:
            t.memory.write(container.state, state)
    return state, checked_index(t, index, rows.length_of(state), "list index")


def key_of(t: Trace, key: Value) -> Any:
    return t.static(key, "a dictionary key")


def _of_records(t: Trace, table: Sequence, key: Value) -> Value:
    if not isinstance(key, slice):
        return table.item(checked_index(t, index_of(t, key), table.stop, "list index"))
    start, step, length = slice_range(t, key, table.stop)
    return records.as_list(t, length, lambda i: table.item(start + t.b.let("mul", i, step)))


def _by_words(t: Trace, container: Dict, key: Value) -> tuple[Value] | None:
    """Looks up a key with run-time words in it, in a table of all that it can be."""
    if is_static(key) or container.factory or not (found := records.possible_keys(t, key)):
        return None
    (keys, position), state = found, state_of(t, container)
    values = [state[k] for k in keys if k in state]
    if not values or not (
        table := iteration.tabled(t, tuple(state.get(k, values[0]) for k in keys))
    ):
        return None
    for missing in (i for i, k in enumerate(keys) if k not in state):
        t.emit_check(t.b.let("ne", position, missing), KeyError(keys[missing]))
    return (rows.get(t, table, position),)


def get_item(t: Trace, container: Value, key: Value) -> Value:
    if table := records.of(t, container):
        return _of_records(t, table, key)
    if isinstance(container, Dict):
        if found := _by_words(t, container, key):
            return found[0]
        key, state = key_of(t, key), state_of(t, container)
        if key not in state and container.factory is not None:
            return setdefault(t, container, key, t.call(container.factory))
        with t.as_program():
            return state[key]
    if isinstance(key, slice):
        state = state_of(t, container)
        if isinstance(container, List) and not is_static(key) and _is_plain(state) and state:
            state = _as_rows(t, state)
        part = _sliced(t, state, key)
        return new_list(t, part) if isinstance(container, List) else part
    state, index = _position(t, container, key)
    return (
        iteration.item_of(t, container, state, index) if isinstance(state, Rows) else state[index]
    )


def set_item(t: Trace, container: List | Dict, key: Value, value: Value) -> None:
    if isinstance(container, Dict):
        change(t, container, state_of(t, container) | {key_of(t, key): value})
    elif isinstance(key, slice):
        items, new = iteration.listed(t, container), iteration.listed(t, value)
        part = slice(*t.static((key.start, key.stop, key.step), "this slice of a list"))
        with t.as_program():
            items[part] = new
        change(t, container, tuple(items))
    else:
        state, index = _position(t, container, key, (value,))
        if isinstance(state, Rows):
            _allow_change(t, container)
            rows.put(t, state, index, value)
        else:
            change(t, container, (*state[:index], value, *state[index + 1 :]))


def delete_item(t: Trace, container: Value, key: Value) -> None:
    if isinstance(key, slice):
        set_item(t, container, key, ())
    else:
        t.call(t.attribute(container, "pop"), key)


def repeated(t: Trace, container: Value, times: Value) -> Value:
    """`container * times`."""
    state, count = state_of(t, container), index_of(t, times)
    if (
        isinstance(container, List)
        and (_is_plain(state) or (not is_constant(count) and _is_table(t, state)))
        and not (is_constant(count) and count <= 64)
    ):
        source = _as_rows(t, state)
        count = t.b.let("max", count, 0)
        result = Rows(
            source.item, rows.new_columns(t, source.item), 0, t.b.times(count, source.length)
        )
        rows.reserve(t, result, result.length)
        with t.b.loop(count) as i, t.b.loop(source.length) as j:
            rows.put(t, result, t.b.times(i, source.length) + j, rows.get(t, source, j))
        return new_list(t, result)
    items = tuple(iteration.listed(t, container)) * t.static(times, "the number of repetitions")
    return new_list(t, items) if isinstance(container, List) else items


@intrinsic(list)
@method(list, "copy")
def make_list(t: Trace, iterable: Value = ()) -> List:
    if table := records.of(t, iterable):
        return records.as_list(t, table.stop, table.item)
    result = new_list(t)
    extend(t, result, iterable)
    return result


@method(list, "append")
def append(t: Trace, items: List, item: Value) -> None:
    if _outlives_call(items) and items not in t.changed_containers:
        outside.log(t, items, item)
        return
    extend(t, items, (item,))


@method(list, "extend")
def extend(t: Trace, items: List, iterable: Value) -> None:
    if not isinstance(iterable, (tuple, List)):
        iteration.for_each(t, t.site("extend"), iterable, lambda item: append(t, items, item))
        return
    _extend(t, items, state_of(t, iterable))
    trim(t, items, 0)


def trim(t: Trace, items: List, end: int) -> None:
    """Drops items from one end of a deque that is too long."""
    if items.longest is not None:
        excess = t.b.let("max", rows.length_of(state_of(t, items)) - index_of(t, items.longest), 0)
        state = state_of(t, items) if is_constant(excess) else _as_rows(t, state_of(t, items))
        if isinstance(state, Rows):
            start = state.start + (excess if end == 0 else 0)
            change(t, items, replace(state, start=start, length=state.length - excess))
        else:
            change(t, items, state[excess:] if end == 0 else state[: len(state) - excess])


def _extend(t: Trace, items: List, more: State) -> None:
    _nest(t, more)
    state = state_of(t, items)
    if handle := heaps.handle_of(items):
        _note_change_of_row(t, items)
        _fill(t, handle, state, more)
        return
    if isinstance(state, tuple) and isinstance(more, tuple):
        change(t, items, state + more)
        return
    state = _as_rows(t, state, more)
    rows.put_all(t, state, state.length, more)
    change(t, items, replace(state, length=state.length + rows.length_of(more)))


@method(list, "pop")
def pop(t: Trace, items: List, position: Value = -1) -> Value:
    state = state_of(t, items)
    if not is_static(position):
        state = _position(t, items, position)[0]
        position = position if isinstance(state, Rows) else t.static(position, "the position")
    index = checked_index(t, index_of(t, position), rows.length_of(state), "pop index")
    if isinstance(state, tuple):
        change(t, items, state[:index] + state[index + 1 :])
        return state[index]
    item = rows.get(t, state, index)
    if position != 0:
        with t.b.loop(state.length - 1, index, independent=False) as i:
            rows.put(t, state, i, rows.get(t, state, i + 1))
    change(t, items, replace(state, start=state.start + (position == 0), length=state.length - 1))
    return item


@method(list, "insert")
def insert(t: Trace, items: List, position: Value, item: Value) -> None:
    head, tail = (get_item(t, items, part) for part in (slice(position), slice(position, None)))
    append(t, head, item)
    extend(t, head, tail)
    change(t, items, state_of(t, head))


@method(list, "reverse")
def reverse(t: Trace, items: List) -> None:
    change(t, items, _sliced(t, state_of(t, items), slice(None, None, -1)))


@method(list, "sort")
def sort(t: Trace, items: List, **options: Value) -> None:
    change(t, items, state_of(t, t.call(sorted, items, **options)))


@method(list, "clear")
@method(dict, "clear")
def clear(t: Trace, container: Mutable) -> None:
    change(t, container, () if isinstance(container, List) else {})


@intrinsic(dict)
@method(dict, "copy")
def make_dict(t: Trace, source: Value = (), /, **items: Value) -> Dict:
    result = new_dict(t, {})
    update(t, result, source, **items)
    return result


@method(dict, "update")
def update(t: Trace, target: Dict, source: Value = (), /, **items: Value) -> None:
    if isinstance(source, Instance) and hasattr(source.kind, "keys"):
        source = t.call(t.attribute(source, "items"))
    if isinstance(source, Dict):
        given = state_of(t, source)
    else:
        pairs = [iteration.unpacked(t, pair, 2) for pair in iteration.listed(t, source)]
        given = {key_of(t, key): value for key, value in pairs}
    change(t, target, state_of(t, target) | given | items)


@method(dict, "get")
def get(t: Trace, table: Dict, key: Value, default: Value = None) -> Value:
    return state_of(t, table).get(key_of(t, key), default)


@method(dict, "setdefault")
def setdefault(t: Trace, table: Dict, key: Value, default: Value = None) -> Value:
    set_item(t, table, key, value := get(t, table, key, default))
    return value


@method(dict, "pop")
def pop_key(t: Trace, table: Dict, key: Value, *default: Value) -> Value:
    state, key = dict(state_of(t, table)), key_of(t, key)
    with t.as_program():
        value = state.pop(key, *default)
    change(t, table, state)
    return value


@method(dict, "keys")
def keys(t: Trace, table: Dict) -> Value:
    return DictView(table, "keys")


@method(dict, "values")
def values(t: Trace, table: Dict) -> Value:
    return DictView(table, "values")


@method(dict, "items")
def items(t: Trace, table: Dict) -> Value:
    return DictView(table, "items")


def length_of(t: Trace, container: Value) -> Value:
    table = records.of(t, container)
    return number(table.stop if table else rows.length_of(state_of(t, container)))
