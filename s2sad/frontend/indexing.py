"""Subscripts of arrays: integers, slices, new axes, index arrays and masks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from s2sad.frontend import arrays
from s2sad.frontend.positions import checked_index, slice_range
from s2sad.frontend.scalars import demote_inputs, index_of, operand_of
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Shape, Value, is_number, number_dtype
from s2sad.frontend.views import as_array, as_operand
from s2sad.ir.nodes import If
from s2sad.ir.operands import BOOL, INT, Index


@dataclass(frozen=True)
class Selection:
    """The elements that index arrays pick from `base`. Some may be picked more than once."""

    base: Array
    shape: Shape
    locate: Callable[[Shape], Shape]


def nonzero(t: Trace, mask: Array) -> list[Array]:
    """The indices of the true elements, one array for each axis."""
    b, size = t.b, arrays.size_of(t, mask.shape)
    found = [arrays.new_array(t, INT, (size,)) for _ in mask.shape]
    count = b.alloc(INT, (), "count", zeroed=True)
    with arrays.elements(t, mask.shape, independent=False) as index:
        chosen = operand_of(t, arrays.read(t, mask, index), BOOL)
        with b.within() as then:
            position = b.load(count)
            for column, i in zip(found, index, strict=True):
                b.store(column.buffer, (position,), i)
            b.store(count, (), position + 1)
        b.emit(If(chosen, then.finish(), location=b.location))
    total = b.load(count, name="count")
    total.minimum, t.magnitudes[total] = 0, 31
    return [arrays.view(column, (total,), tuple, True) for column in found]


def _normalised(t: Trace, array: Array, key: Value) -> list[Value]:
    """One part per axis, and None per new axis. An Ellipsis stays, as it separates index arrays."""
    parts: list[Value] = []
    for part in key if isinstance(key, tuple) else (key,):
        if not (part is None or part is ... or isinstance(part, slice) or is_number(part)):
            part = as_array(t, part)
            part = as_array(t, part, INT) if 0 in part.shape and part.dtype != BOOL else part
            part = part if part.shape else arrays.read(t, part)
        if is_number(part) and number_dtype(part) == BOOL:
            t.refuse("a single True or False is used as an index", "Convert it with int().")
        parts.append(part)
    widths = [
        0 if p is None or p is ... else p.ndim if isinstance(p, Array) and p.dtype == BOOL else 1
        for p in parts
    ]
    if sum(widths) > array.ndim:
        t.fail(IndexError(f"too many indices for array: array is {array.ndim}-dimensional"))
    if sum(part is ... for part in parts) > 1:
        t.fail(IndexError("an index can only have a single ellipsis ('...')"))
    rest = [slice(None)] * (array.ndim - sum(widths))
    result: list[Value] = []
    axis = 0
    for part, width in zip(parts, widths, strict=True):
        if part is ...:
            result += [part, *rest]
            axis, rest = axis + len(rest), []
        elif isinstance(part, Array) and part.dtype == BOOL:
            _check_mask(t, part, array.shape[axis : axis + width])
            result += nonzero(t, part)
        elif isinstance(part, Array) and part.dtype.kind == "f":
            demote_inputs(t, part)
            t.fail(IndexError("arrays used as indices must be of integer (or boolean) type"))
        else:
            result.append(part)
        axis += width
    return result + rest


def _check_mask(t: Trace, mask: Array, shape: Shape) -> None:
    for ours, theirs in zip(mask.shape, shape, strict=True):
        problem = IndexError("boolean index did not match indexed array")
        t.require(t.b.let("eq", ours, theirs), problem)


def select(t: Trace, array: Array, key: Value, for_writing: bool = False) -> Array | Selection:
    """A view for basic indices, and a selection if there are index arrays."""
    parts = _normalised(t, array, key)
    gathers = any(isinstance(part, Array) for part in parts)
    shape: list[Index] = []
    sources: list[Callable[[Shape], Index]] = []  # for each axis of `array`
    picks: list[tuple[int, Value]] = []  # position in the view, and the indices
    prefix: list[Index] | None = []
    for part in parts:
        if part is None:
            shape.append(1)
            prefix = None
        elif part is not ...:
            extent, at = array.shape[len(sources)], len(shape)
            if isinstance(part, slice):
                start, step, length = slice_range(t, part, extent)
                sources.append(lambda i, a=start, s=step, at=at: a + _scaled(t, i[at], s))  # type: ignore[misc]
                shape.append(length)
                prefix = prefix if (start, step, length) == (0, 1, extent) else None
            elif gathers:
                picks.append((at, arrays.apart_from(t, part, array) if for_writing else part))
                sources.append(lambda i, at=at: i[at])  # type: ignore[misc]
                shape.append(extent)
            else:
                position = checked_index(t, index_of(t, part, IndexError), extent)
                sources.append(lambda _, position=position: position)  # type: ignore[misc]
                prefix = None if shape or prefix is None else [*prefix, position]
    base = arrays.view(array, tuple(shape), lambda index: tuple(f(index) for f in sources), None)
    if prefix is not None and array.prefix is not None:
        base.prefix = (*array.prefix, *prefix)
    if len(shape) < 2 or (prefix is not None and array.contiguous):
        base.contiguous = True
    if not gathers:
        return base
    advanced = [k for k, p in enumerate(parts) if not (p is None or p is ... or type(p) is slice)]
    return _gather(t, base, picks, adjacent=advanced[-1] - advanced[0] == len(advanced) - 1)


def _scaled(t: Trace, index: Index, step: Index) -> Index:
    return index * step if type(step) is int else t.b.let("mul", index, step)


def _gather(t: Trace, base: Array, picks: list[tuple[int, Value]], adjacent: bool) -> Selection:
    axes = [axis for axis, _ in picks]
    picked, indices = arrays.broadcast(t, [part for _, part in picks])
    others = [axis for axis in range(base.ndim) if axis not in axes]
    first = axes[0] if adjacent else 0
    kept = [base.shape[axis] for axis in others]

    def locate(index: Shape) -> Shape:
        inner = index[first : first + len(picked)]
        found = dict(zip(others, index[:first] + index[first + len(picked) :], strict=True))
        for axis, source in zip(axes, indices, strict=True):
            position = index_of(t, arrays.read(t, source, inner), IndexError)
            found[axis] = checked_index(t, position, base.shape[axis])
        return tuple(found[axis] for axis in range(base.ndim))

    return Selection(base, (*kept[:first], *picked, *kept[first:]), locate)


def get_item(t: Trace, array: Array, key: Value) -> Value:
    chosen = select(t, array, key)
    if isinstance(chosen, Selection):
        return gathered(t, chosen)
    keeps_axes = key is ... or (isinstance(key, tuple) and any(part is ... for part in key))
    return chosen if chosen.shape or keeps_axes else arrays.read(t, chosen)


def gathered(t: Trace, chosen: Selection) -> Array:
    return arrays.tabulate(t, chosen.shape, lambda i: arrays.read(t, chosen.base, chosen.locate(i)))


def set_item(t: Trace, array: Array, key: Value, value: Value) -> None:
    value = as_operand(t, value)
    is_mask = isinstance(key, Array) and key.dtype == BOOL and 0 < key.ndim <= array.ndim
    if is_mask and is_number(value):
        _set_where(t, array, key, value)
    elif isinstance(chosen := select(t, array, key, for_writing=True), Selection):
        scatter(t, chosen, value, lambda index, item: arrays.write(t, chosen.base, index, item))
    else:
        arrays.assign(t, chosen, value)


def scatter(t: Trace, chosen: Selection, value: Value, put: Callable[[Shape, Value], None]) -> None:
    """Calls `put` with each picked index of the base and its value, in NumPy's order."""
    t.will_write(chosen.base)
    value = arrays.apart_from(t, value, chosen.base)
    shape, (value,) = arrays.broadcast(t, [value], onto=chosen.shape)
    with arrays.elements(t, shape, independent=False) as index:
        put(chosen.locate(index[len(index) - len(chosen.shape) :]), arrays.read(t, value, index))


def _set_where(t: Trace, array: Array, mask: Array, value: Value) -> None:
    t.will_write(array)
    _check_mask(t, mask, array.shape[: mask.ndim])
    mask = arrays.apart_from(t, mask, array)
    with arrays.elements(t, array.shape) as index:
        chosen = arrays.read(t, mask, index[: mask.ndim]).operand
        old = arrays.read(t, array, index).operand
        new = t.b.let("select", chosen, operand_of(t, value, array.dtype), old)
        t.b.store(array.buffer, array.locate(index), new)
