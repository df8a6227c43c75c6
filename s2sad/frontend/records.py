"""Long input lists of dicts, objects, strings or arrays, read from columns by one loop.

An item is then a copy that only the compiled code has. If the program needs more of it, or could
tell it from the original, the function is interpreted again with the list's real items.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from s2sad.frontend import arrays
from s2sad.frontend import record_forms as forms
from s2sad.frontend.inputs import lift, part
from s2sad.frontend.layouts import Number
from s2sad.frontend.memory import Deferred
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import (
    Array,
    Dict,
    Instance,
    List,
    Perhaps,
    Rows,
    Scalar,
    Sequence,
    Text,
    Value,
    is_static,
    number,
    remake_tuple,
)
from s2sad.ir.operands import Index, Operand

_MOST_KEYS = 1024


@dataclass(frozen=True, eq=False)
class Word(Text):
    """One of a sorted tuple of strings. Its `values` are that tuple and the position in it."""


def of(t: Trace, value: Value) -> Sequence | None:
    """The items of a list, if they are read from columns."""
    if not isinstance(value, List) or not value.is_unread_table():
        return None
    if value.records is None and value.origin is not None:
        recipe = value.origin[0]
        parts = part(recipe, "{1}({0})", t.host.constant(forms.taken_apart))
        form = t.host.value(t.run(parts))[0]
        t.host.guard(f"{t.run(parts)}[0] == {t.host.names.constant(form)}")
        t.record_lists.add(t.run(recipe))
        count = len(t.host.value(t.run(parts))[1])
        columns = [lift(t, part(parts, f"{{0}}[1][{k}]"), "field") for k in range(count)]
        length = lift(t, part(recipe, "np.empty((len({0}), 0))")).shape[0]
        value.records = Sequence(0, length, lambda i: _Reader(t, columns, i).read(form))
    return value.records


def as_list(t: Trace, length: Index, item: Callable[[Index], Value]) -> List:
    state = t.memory.slot(Deferred(t.use_whole_lists))
    return List(state, is_table=True, records=Sequence(0, length, item))


class _Reader:
    """Builds the item at one position."""

    def __init__(self, t: Trace, columns: list[Array], position: Index) -> None:
        self.t, self.columns, self.position = t, columns, position
        self._spans: dict[int, tuple[Index, Index]] = {}

    def _load(self, column: int) -> Operand:
        return self.t.b.load(self.columns[column].buffer, (self.position,))

    def read(self, form: forms.Form) -> Value:
        match form:
            case forms.Numbers(column, weak):
                return Scalar(self._load(column), weak)
            case forms.Words(codes, vocabulary):
                return Word(tuple.__getitem__, (vocabulary, number(self._load(codes))))
            case forms.Arrays(column):
                row = arrays.whole(self.columns[column].buffer, (self.position,))
                row.contiguous = row.ndim == 1 or None
                return row
            case forms.Ragged():
                return self._ragged(form)
            case forms.Fields(members=members, optional=optional, present=present):
                values = list(map(self.read, members))
                if present is None:
                    return self._record(form, values)
                others = [None if k in optional else value for k, value in enumerate(values)]
                return Perhaps(
                    self._load(present), *(self._record(form, v) for v in (values, others))
                )
        return None

    def _record(self, form: forms.Fields, values: list[Value]) -> Value:
        slot, named = self.t.memory.slot, dict(zip(form.keys, values, strict=True))
        if issubclass(form.kind, tuple):
            return remake_tuple(form.kind, values)
        if form.kind is list:
            return List(slot(tuple(values)), merged_at="a copy")
        if form.kind is dict:
            return Dict(slot(named), merged_at="a copy")
        return Instance(slot(named), merged_at="a copy", kind=form.kind)

    def _span(self, column: int) -> tuple[Index, Index]:
        if column not in self._spans:
            b, ends = self.t.b, self.columns[column].buffer
            start, stop = (b.load(ends, (self.position + k,)) for k in (0, 1))
            start.minimum = 0
            self.t.magnitudes |= {start: 31, stop: 31}
            self._spans[column] = start, b.let("max", stop - start, 0)
        return self._spans[column]

    def _ragged(self, form: forms.Ragged) -> Value:
        t, inner, (start, length) = self.t, form.inner, self._span(form.ends)
        if form.is_array:
            assert isinstance(inner, forms.Arrays)
            joined = self.columns[inner.column]
            shape = (length, *joined.shape[1:])
            return arrays.view(joined, shape, lambda i: (start + i[0], *i[1:]), joined.contiguous)
        if isinstance(inner, forms.Numbers):
            buffer = self.columns[inner.column].buffer
            rows = Rows(Number(buffer.dtype, inner.weak), (buffer,), start, length)
            return List(t.memory.slot(rows), merged_at="a copy")
        return as_list(t, length, lambda i: _Reader(t, self.columns, start + i).read(inner))


def words_equal(t: Trace, first: Value, second: Value) -> Operand | None:
    """None unless one is a word, and their codes can decide it."""
    word, other = (first, second) if isinstance(first, Word) else (second, first)
    if not isinstance(word, Word):
        return None
    vocabulary, code = word.values
    if isinstance(other, Word) and other.values[0] == vocabulary:
        return t.b.let("eq", code.operand, other.values[1].operand)
    if is_static(other):
        return other in vocabulary and t.b.let("eq", code.operand, vocabulary.index(other))
    return None


def possible_keys(t: Trace, key: Value) -> tuple[list[Any], Index] | None:
    """For a word or a tuple with words in it: all that it can be, and its position among those."""
    keys: list[Any] = [()]
    position: Index = 0
    for item in key if type(key) is tuple else (key,):
        if not (isinstance(item, Word) or is_static(item)):
            return None
        options, code = item.values if isinstance(item, Word) else ((item,), 0)
        if len(keys) * len(options) > _MOST_KEYS:
            return None
        keys = [(*start, last) for start, last in itertools.product(keys, options)]
        position = position * len(options) + getattr(code, "operand", 0)
    return (keys if type(key) is tuple else [k for (k,) in keys]), position


def confirm_unchanged(t: Trace) -> None:
    """Columns are copies, so they would miss a change to anything that the caller can reach."""
    written = {t.stand_ins.get(buffer, buffer) for buffer in t.versions}
    changed = any(container.origin for container in t.changed_containers)
    if t.record_lists and (changed or t.outside or t.host.effects or written & set(t.host.arrays)):
        t.use_whole_lists()
