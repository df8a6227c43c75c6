"""The common form of the values that meet where paths join, or that share a list."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from s2sad.frontend.heaps import Handle, Heap, handle_of, request
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import (
    UNBOUND,
    Array,
    Complex,
    Function,
    Huge,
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
    number,
    number_dtype,
    python_type,
    remake_tuple,
)
from s2sad.ir.nodes import Buffer
from s2sad.ir.operands import INT, DType, Operand, substitute, variables


class Mismatch(Exception):  # noqa: N818
    """Two values have no common layout."""


@dataclass(frozen=True, eq=False)
class Fixed:
    """The same value on every path."""

    value: Value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fixed) and same(self.value, other.value)

    def __hash__(self) -> int:
        return hash(type(self.value))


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
    labels: tuple[Any, ...] = ()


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
    """A variable that some paths leave unassigned, or give another type."""

    inner: Layout
    otherwise: Layout = Fixed(UNBOUND)


@dataclass(frozen=True)
class Reference:
    """A list in a heap."""

    heap: Heap
    sites: frozenset[Site]


@dataclass(frozen=True)
class Rounded:
    """An integer that may outgrow 64 bits."""

    sites: frozenset[Site]


@dataclass(frozen=True)
class Growing:
    """An array whose first axis has different lengths on different paths."""

    dtype: DType
    row: Shape


Layout = Fixed | Number | Grid | Group | Table | Optional | Rounded | Growing | Reference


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
        return Grid(value.dtype, value.shape, value.contiguous or None, value.labels)
    if is_complex(value):
        return Group(Complex, None, tuple(map(Fixed, members_of(t, value))))
    if isinstance(value, Rows):
        return Table(value.item, value.columns)
    if isinstance(value, Perhaps):
        return Optional(Fixed(value.value), Fixed(value.otherwise))
    if handle := handle_of(value):
        return Reference(handle.heap, handle.sites)
    if isinstance(value, Huge):
        return Rounded(value.sites)
    if isinstance(value, (tuple, dict, Mutable)):
        if isinstance(value, Instance) and value.origin and not value.origin[1]:
            return layout  # its attributes live on the host
        if getattr(value, "longest", None) is not None or getattr(value, "factory", None):
            return layout  # a copy would lose its behaviour
        label = tuple(value) if isinstance(value, dict) else getattr(value, "kind", None)
        return Group(type(value), label, tuple(map(Fixed, members_of(t, value))))
    return layout


def general(t: Trace, layout: Layout) -> Layout:
    """The layout with every number and array in it free to vary."""
    layout = _opened(t, layout)
    if isinstance(layout, Group):
        return Group(layout.kind, layout.label, tuple(general(t, m) for m in layout.members))
    if isinstance(layout, (Table, Optional, Rounded, Growing)):
        raise Mismatch("it holds lists whose length is not a small constant")
    if isinstance(layout, Fixed) and not is_static(layout.value):
        if not isinstance(layout.value, (Function, Instance)):
            raise Mismatch("it is neither numbers, arrays nor containers of them")
    return layout


def item_layout(t: Trace, items: Value) -> Number | None:
    """The layout of the items, if they are in a list and are all numbers."""
    if not isinstance(items, List):
        return None
    state = t.memory.read(items.state)
    if isinstance(state, tuple) and not all(map(is_number, state)):
        return None
    item = as_table(t, Fixed(state)).item or Number(INT, True)
    return item if isinstance(item, Number) else None


def _consider_heap(t: Trace, items: List) -> None:
    """A list of numbers that is about to be an item of rows has to be in a heap."""
    if items.site and items.site not in t.hints.in_heaps and (item := item_layout(t, items)):
        request(t, frozenset([items.site]), item)


def as_table(t: Trace, layout: Layout) -> Table:
    layout = _opened(t, layout)
    if isinstance(layout, Table):
        return layout
    assert isinstance(layout, Group)
    item = None
    for member in layout.members:
        if isinstance(member, Fixed) and isinstance(member.value, List):
            _consider_heap(t, member.value)
        item = general(t, member if item is None else join(t, item, member))
    return Table(item, None)


def _name(layout: Layout) -> str:
    if isinstance(layout, Grid):
        return f"an array of {layout.dtype} with {len(layout.shape)} axes"
    if isinstance(layout, Fixed):
        return f"a {python_type(layout.value).__name__}"
    return "a number" if isinstance(layout, Number) else "a container"


def _loosened(t: Trace, layout: Layout) -> Layout:
    """As `general`, for a whole variable. None stays a constant."""
    layout = _opened(t, layout)
    return layout if isinstance(layout, (Table, Rounded, Growing)) else general(t, layout)


def either(t: Trace, first: Layout, second: Layout) -> Optional:
    """For a variable whose two types have nothing in common."""
    return Optional(_loosened(t, first), _loosened(t, second))


def fits(t: Trace, layout: Layout, other: Layout) -> bool:
    """Whether the two can be joined without another alternative."""
    if Fixed(UNBOUND) in (layout, other):
        return layout == other
    try:
        join(t, layout, other, grows=isinstance(layout, Growing))
    except Mismatch:
        return False
    return True


def _join_optional(t: Trace, optional: Optional, other: Layout) -> Optional:
    """Each alternative of `other` joins the one that it fits."""
    sides = [_loosened(t, optional.inner), _loosened(t, optional.otherwise)]
    opened = _opened(t, other)
    for part in (opened.inner, opened.otherwise) if isinstance(opened, Optional) else (other,):
        side = 0 if fits(t, sides[0], part) else 1
        if not fits(t, sides[side], part):
            raise Mismatch("it has more than two types")
        sides[side] = _loosened(t, join(t, sides[side], part, grows=True))
    return Optional(*sides)


def join(
    t: Trace, first: Layout, second: Layout, is_list: bool = False, grows: bool = False
) -> Layout:
    """A layout that holds what either does.

    `is_list` says that both are the state of a list, and `grows` that lengths of arrays may differ.
    """
    if first == second:
        return first
    for missing, other in ((first, second), (second, first)):
        if missing == Fixed(UNBOUND):
            if not isinstance(other := _opened(t, other), Optional):
                return Optional(_loosened(t, other))
    a, b = _opened(t, first), _opened(t, second)
    if isinstance(a, Optional):
        return _join_optional(t, a, second)
    if isinstance(b, Optional):
        return _join_optional(t, b, first)
    if isinstance(a, Reference) and isinstance(b, Reference):
        if a.heap is b.heap:
            return Reference(a.heap, a.sites | b.sites)
        if a.heap.item != b.heap.item and a.sites and b.sites:
            request(t, a.sites | b.sites, join(t, a.heap.item, b.heap.item))
    for huge, other in ((a, b), (b, a)):
        if isinstance(huge, Rounded) and isinstance(other, (Rounded, Number)):
            if isinstance(other, Number) and not (other.weak and other.dtype.kind == "i"):
                t.keep_exact(huge.sites)
            return Rounded(huge.sites | getattr(other, "sites", frozenset()))
    if isinstance(a, Number) and isinstance(b, Number):
        t.widenings += (a.dtype.kind == "f") != (b.dtype.kind == "f")
        kinds = [n.dtype.type(0).item() if n.weak else n.dtype for n in (a, b)]
        return Number(np.result_type(*kinds), a.weak and b.weak)
    for real, pair in ((a, b), (b, a)):
        if isinstance(real, Number) and isinstance(pair, Group) and pair.kind is Complex:
            return join(t, pair, Group(Complex, None, (real, real)))
    if isinstance(a, Grid) and isinstance(b, Grid) and _compatible(t, a, b):
        return Grid(a.dtype, a.shape, a.contiguous and b.contiguous, a.labels or b.labels)
    if grows and isinstance(a, (Grid, Growing)) and isinstance(b, (Grid, Growing)):
        rows = [Grid(x.dtype, x.row if isinstance(x, Growing) else x.shape[1:]) for x in (a, b)]
        if all(getattr(x, "shape", True) for x in (a, b)) and _compatible(t, *rows):
            return Growing(a.dtype, rows[0].shape)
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
    if isinstance(layout, Growing):
        return replace(layout, row=tuple(map(moved, layout.row)))
    if isinstance(layout, Optional):
        return Optional(*(portable(t, x, older_than) for x in (layout.inner, layout.otherwise)))
    return layout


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
    elif isinstance(layout, Reference):
        yield Number(INT, True)
    elif isinstance(layout, Group):
        for member in layout.members:
            yield from leaves_of(member)


def flatten(t: Trace, layout: Layout, value: Value, site: Site | None) -> Iterator[Value]:
    """The numbers and arrays of a value, in the order of `leaves_of`."""
    if isinstance(layout, (Number, Grid)):
        yield value
    elif isinstance(layout, Reference):
        yield number(value.state.storage.position)
    elif isinstance(layout, Group):
        for member, inner in zip(layout.members, copied_members(t, value, site), strict=True):
            yield from flatten(t, member, inner, site)


def unflatten(t: Trace, layout: Layout, leaves: Iterator[Value], site: Site | None) -> Value:
    if isinstance(layout, Group):
        return regroup(t, layout, [unflatten(t, m, leaves, site) for m in layout.members], site)
    if isinstance(layout, Reference):
        return List(Handle(t, layout.heap, next(leaves).operand, layout.sites).slot())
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
