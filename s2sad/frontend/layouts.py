"""The common form of the values that meet where paths join, or that share a list."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from s2sad.frontend.trace import Trace
from s2sad.frontend.values import (
    UNBOUND,
    Array,
    Complex,
    Function,
    Instance,
    List,
    Mutable,
    Perhaps,
    Rows,
    Scalar,
    Shape,
    Site,
    Value,
    is_complex,
    is_number,
    is_static,
    is_weak,
    number_dtype,
    python_type,
    remake_tuple,
)
from s2sad.ir.nodes import Buffer
from s2sad.ir.operands import DType, Operand, substitute, variables


class Mismatch(Exception):  # noqa: N818
    """Two values have no common layout."""


@dataclass(frozen=True, eq=False)
class Fixed:
    """The same value on every path."""

    value: Value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fixed) and same(self.value, other.value)


@dataclass(frozen=True)
class Number:
    dtype: DType
    weak: bool


@dataclass(frozen=True)
class Grid:
    """An array. Other paths may name its extents differently, and are checked at run time."""

    dtype: DType
    shape: Shape
    contiguous: bool | None = None


@dataclass(frozen=True)
class Group:
    """A tuple, a complex value, a dict's state, or a mutable with its state as the only member."""

    kind: type
    label: Any  # a dict's keys, or an instance's class
    members: tuple[Layout, ...]


@dataclass(frozen=True)
class Table:
    """The state of a list whose length varies. It has `columns` if every path has those."""

    item: Layout | None
    columns: tuple[Buffer, ...] | None


@dataclass(frozen=True)
class Optional:
    """A variable that some paths leave unassigned."""

    inner: Layout


Layout = Fixed | Number | Grid | Group | Table | Optional


def same(first: Value, second: Value) -> bool:
    if first is second:
        return True
    if type(first) is not type(second):
        return False
    if isinstance(first, Scalar):
        return bool(first.operand == second.operand and first.weak == second.weak)
    if isinstance(first, tuple):
        return len(first) == len(second) and all(map(same, first, second))
    simple = is_static(first) and (is_number(first) or isinstance(first, (str, complex)))
    return simple and repr(first) == repr(second)


def members_of(t: Trace, value: Value) -> tuple[Value, ...]:
    if isinstance(value, Mutable):
        return (t.memory.read(value.state),)
    if is_complex(value) or is_number(value):
        return (value.real, value.imag) if is_complex(value) else (value, 0.0)
    return tuple(value.values() if isinstance(value, dict) else value)


def _opened(t: Trace, layout: Layout) -> Layout:
    """A fixed value, described one level more generally."""
    if not isinstance(layout, Fixed):
        return layout
    value = layout.value
    if is_number(value):
        return Number(number_dtype(value), is_weak(value))
    if isinstance(value, Array):
        return Grid(value.dtype, value.shape, value.contiguous or None)
    if is_complex(value):
        return Group(Complex, None, tuple(map(Fixed, members_of(t, value))))
    if isinstance(value, Rows):
        return Table(value.item, value.columns)
    if isinstance(value, Perhaps):
        return Optional(Fixed(value.value))
    if isinstance(value, (tuple, dict, Mutable)):
        if isinstance(value, Instance) and value.origin and not value.origin[1]:
            return layout  # its attributes live on the host
        label = tuple(value) if isinstance(value, dict) else getattr(value, "kind", None)
        return Group(type(value), label, tuple(map(Fixed, members_of(t, value))))
    return layout


def general(t: Trace, layout: Layout) -> Layout:
    """The layout with every number and array in it free to vary."""
    layout = _opened(t, layout)
    if isinstance(layout, Group):
        return Group(layout.kind, layout.label, tuple(general(t, m) for m in layout.members))
    if isinstance(layout, (Table, Optional)):
        raise Mismatch("it holds lists whose length is not a small constant")
    if isinstance(layout, Fixed) and not is_static(layout.value):
        if not isinstance(layout.value, (Function, Instance)):
            raise Mismatch("it is neither numbers, arrays nor containers of them")
    return layout


def as_table(t: Trace, layout: Layout) -> Table:
    layout = _opened(t, layout)
    if isinstance(layout, Table):
        return layout
    assert isinstance(layout, Group)
    item = None
    for member in layout.members:
        item = general(t, member if item is None else join(t, item, member))
    return Table(item, None)


def _name(layout: Layout) -> str:
    if isinstance(layout, Grid):
        return f"an array of {layout.dtype} with {len(layout.shape)} axes"
    if isinstance(layout, Fixed):
        return f"a {python_type(layout.value).__name__}"
    return "a number" if isinstance(layout, Number) else "a container"


def join(t: Trace, first: Layout, second: Layout, is_list: bool = False) -> Layout:
    """A layout that holds what either does. `is_list` says that both are the state of a list."""
    if first == second:
        return first
    for missing, other in ((first, second), (second, first)):
        if missing == Fixed(UNBOUND):
            other = _opened(t, other)
            inner = other.inner if isinstance(other, Optional) else other
            return Optional(inner if isinstance(inner, Table) else general(t, inner))
    a, b = _opened(t, first), _opened(t, second)
    if isinstance(a, Optional) or isinstance(b, Optional):
        return Optional(general(t, join(t, getattr(a, "inner", a), getattr(b, "inner", b))))
    if isinstance(a, Number) and isinstance(b, Number):
        kinds = [n.dtype.type(0).item() if n.weak else n.dtype for n in (a, b)]
        return Number(np.result_type(*kinds), a.weak and b.weak)
    for real, pair in ((a, b), (b, a)):
        if isinstance(real, Number) and isinstance(pair, Group) and pair.kind is Complex:
            return join(t, pair, Group(Complex, None, (real, real)))
    if isinstance(a, Grid) and isinstance(b, Grid) and _compatible(t, a, b):
        return Grid(a.dtype, a.shape, a.contiguous and b.contiguous)
    if isinstance(a, Group) and isinstance(b, Group):
        if (a.kind, a.label, len(a.members)) == (b.kind, b.label, len(b.members)):
            holds_list = a.kind is List
            pairs = zip(a.members, b.members, strict=True)
            return Group(a.kind, a.label, tuple(join(t, x, y, holds_list) for x, y in pairs))
    if is_list:
        x, y = as_table(t, a), as_table(t, b)
        item = general(t, join(t, x.item, y.item)) if x.item and y.item else x.item or y.item
        return Table(item, x.columns if x.columns == y.columns else None)
    names = _name(a), _name(b)
    raise Mismatch(
        f"{names[0]} on one path, and {'another' if len({*names}) == 1 else names[1]} on another"
    )


def _compatible(t: Trace, a: Grid, b: Grid) -> bool:
    if a.dtype != b.dtype or len(a.shape) != len(b.shape):
        return False
    pairs = zip(a.shape, b.shape, strict=True)
    return all(x == y or not (1 in (x, y) or t.b.ranges.nonzero(x - y)) for x, y in pairs)


def portable(t: Trace, layout: Layout, older_than: int) -> Layout:
    """The layout with its extents computed in the current scope, from older variables."""

    def moved(operand: Operand) -> Operand:
        inner = [v for v in variables([operand]) if v.serial > older_than and not t.is_input(v)]
        if not all(var in t.b.definitions for var in inner):
            raise Mismatch("the size of an array is only known inside")
        lets = [t.b.definitions[var] for var in inner]
        again = {s.var: t.b.let(s.op, *map(moved, s.args), dtype=s.var.dtype) for s in lets}
        return substitute(operand, again)

    if isinstance(layout, Grid):
        return replace(layout, shape=tuple(map(moved, layout.shape)))
    if isinstance(layout, Group):
        return replace(layout, members=tuple(portable(t, m, older_than) for m in layout.members))
    if isinstance(layout, Table) and layout.item:
        old = layout.columns and all(c.serial < older_than or t.is_input(c) for c in layout.columns)
        return Table(portable(t, layout.item, older_than), layout.columns if old else None)
    return (
        Optional(portable(t, layout.inner, older_than)) if isinstance(layout, Optional) else layout
    )


def holds_complex(t: Trace, value: Value) -> bool:
    """Whether the value is complex, or a sequence with something complex in it."""
    if isinstance(value, (tuple, List)):
        return any(holds_complex(t, member) for member in members_of(t, value))
    if isinstance(value, Rows):
        return value.item is not None and _has_complex(value.item)
    return is_complex(value)


def _has_complex(layout: Layout) -> bool:
    return isinstance(layout, Group) and (
        layout.kind is Complex or any(map(_has_complex, layout.members))
    )


def leaves_of(layout: Layout) -> Iterator[Number | Grid]:
    if isinstance(layout, (Number, Grid)):
        yield layout
    elif isinstance(layout, Group):
        for member in layout.members:
            yield from leaves_of(member)


def flatten(t: Trace, layout: Layout, value: Value, site: Site | None) -> Iterator[Value]:
    """The numbers and arrays of a value, in the order of `leaves_of`."""
    if isinstance(layout, (Number, Grid)):
        yield value
    elif isinstance(layout, Group):
        for member, inner in zip(layout.members, copied_members(t, value, site), strict=True):
            yield from flatten(t, member, inner, site)


def unflatten(t: Trace, layout: Layout, leaves: Iterator[Value], site: Site | None) -> Value:
    if isinstance(layout, Group):
        return regroup(t, layout, [unflatten(t, m, leaves, site) for m in layout.members], site)
    return layout.value if isinstance(layout, Fixed) else next(leaves)


def copied_members(t: Trace, value: Value, site: Site | None) -> tuple[Value, ...]:
    if isinstance(value, Mutable):
        value.merged_at = site or "a copy"
    return members_of(t, value)


def regroup(t: Trace, layout: Group, members: list[Value], site: Site | None) -> Value:
    if issubclass(layout.kind, Mutable):
        made = layout.kind(t.memory.slot(members[0]), merged_at=site or "a copy")
        if isinstance(made, Instance):
            made.kind = layout.label
        return made
    if layout.kind is Complex:
        return Complex(*members)
    if layout.kind is dict:
        return dict(zip(layout.label, members, strict=True))
    return remake_tuple(layout.kind, members)
