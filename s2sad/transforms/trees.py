"""Nested containers, as the numbers and arrays in them."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from s2sad.frontend import arrays, containers, iteration, labelled, views
from s2sad.frontend.host import complex_from
from s2sad.frontend.layouts import Number
from s2sad.frontend.scalars import operand_of
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import (
    Array,
    Complex,
    Dict,
    Instance,
    List,
    Rows,
    Value,
    is_complex,
    is_weak,
    number,
    remake_tuple,
)
from s2sad.ir.nodes import Buffer
from s2sad.ir.operands import Operand, constant, dtype_of

LEAF, COLUMN, OTHER = "leaf", "column", "other"


@dataclass(frozen=True)
class Structure:
    """`kind` is a container's class; LEAF; COLUMN for a long list of numbers; or OTHER."""

    kind: Any
    detail: Any = None  # the keys or fields, whether a column holds Python numbers, or the OTHER
    members: tuple[Structure, ...] = ()


class Built(tuple[Any, ...]):
    """As a result of compiled code, `(function, *args)` reaches the caller as `function(*args)`."""

    def __new__(cls, function: Callable[..., Any], *args: Any) -> Any:
        return function(*args)

    @classmethod
    def _make(cls, items: Iterable[Value]) -> Built:
        return tuple.__new__(cls, items)


def built(function: Callable[..., Any], *args: Value) -> Built:
    return Built._make((function, *args))


class _Parts:
    """The kind of a complex value, whose leaves are its real and imaginary parts."""

    def __new__(cls, real: Any, imag: Any) -> Any:
        return complex_from(real, imag)

    @staticmethod
    def _make(parts: Iterable[Value]) -> Complex:
        return Complex(*parts)


def flatten(t: Trace, value: Value) -> tuple[Structure, list[Value]]:
    leaves: list[Value] = []

    def visit(item: Value) -> Structure:
        if isinstance(item, Instance) and hasattr(item.kind, "__array__"):
            item = labelled.as_array(t, item)
        if arrays.is_numeric(item):
            leaves.append(item)
            return Structure(LEAF)
        if is_complex(item):
            return Structure(_Parts, None, (visit(item.real), visit(item.imag)))
        if isinstance(item, tuple):
            return Structure(type(item), None, tuple(map(visit, item)))
        if isinstance(item, Instance) and dataclasses.is_dataclass(item.kind):
            names = tuple(field.name for field in dataclasses.fields(item.kind))
            return Structure(item.kind, names, tuple(visit(t.attribute(item, n)) for n in names))
        if not isinstance(item, (List, Dict)):
            return Structure(OTHER, item)
        state = containers.state_of(t, item)
        if isinstance(item, Dict):
            return Structure(dict, tuple(state), tuple(map(visit, state.values())))
        if isinstance(state, Rows) and isinstance(state.item, Number):
            leaves.append(views.as_array(t, item))
            return Structure(COLUMN, state.item.weak)
        return Structure(list, None, tuple(map(visit, iteration.listed(t, item))))

    return visit(value), leaves


def parts_of(structure: Structure) -> Iterator[Structure]:
    yield structure
    for member in structure.members:
        yield from parts_of(member)


def others_in(structure: Structure) -> list[Value]:
    return [part.detail for part in parts_of(structure) if part.kind is OTHER]


def refuse_objects(t: Trace, structure: Structure, reason: str) -> None:
    """An object may hold real numbers that are not among the leaves."""
    for other in others_in(structure):
        if isinstance(other, Instance):
            t.refuse(
                reason.format(other.kind.__name__),
                "Use numbers and arrays, or tuples, lists, dicts or dataclasses of them.",
            )


def require_real(t: Trace, structure: Structure) -> None:
    refuse_objects(t, structure, "a {} cannot be differentiated")
    if any(part.kind is _Parts for part in parts_of(structure)):
        t.refuse(
            "a complex input or result cannot be differentiated",
            "Pass or return its real and imaginary parts.",
        )


def flatten_like(t: Trace, structure: Structure, value: Value, what: str) -> list[Value]:
    """The part of `value` at each leaf of `structure`. None stands for all the leaves below it."""
    kind, detail, members = structure.kind, structure.detail, structure.members
    if kind in (LEAF, COLUMN, OTHER):
        return [] if kind is OTHER else [value]
    parts: list[Value] | None = None
    if value is None:
        parts = [None] * len(members)
    elif detail is None and isinstance(value, (tuple, List, Array)):
        parts = list(iteration.listed(t, value))
    elif kind is dict and isinstance(value, Dict):
        state = containers.state_of(t, value)
        parts = [state[key] for key in detail] if set(state) == set(detail) else None
    elif isinstance(value, Instance) and value.kind is kind:
        parts = [t.attribute(value, name) for name in detail]
    if parts is None or len(parts) != len(members):
        contents = f"{len(members)} items" if detail is None else f"the entries {list(detail)}"
        t.fail(ValueError(f"{what} must be a {kind.__name__} with {contents}"))
    pairs = zip(members, parts, strict=True)
    return [leaf for member, part in pairs for leaf in flatten_like(t, member, part, what)]


def conform(t: Trace, value: Value, like: Operand | Buffer, what: str) -> Operand | Buffer:
    """A tangent or an adjoint for `like`, in a buffer of its own. None is zero."""
    shape = like.shape if isinstance(like, Buffer) else ()
    dtype = dtype_of(like)
    if value is None:
        return t.b.alloc(dtype, shape, zeroed=True) if shape else constant(0, dtype)
    value = views.as_operand(t, value)
    given = arrays.shape_of(value)
    problem = f"{what} has the wrong shape: {arrays.describe(given)} for {arrays.describe(shape)}"
    if len(given) != len(shape):
        t.fail(ValueError(problem))
    for extents in zip(given, shape, strict=True):
        arrays.same_extent(t, *extents, problem)
    if not shape:
        return operand_of(t, arrays.read(t, value), dtype)
    return arrays.copy(t, arrays.view(value, shape, tuple), dtype).buffer


def unflatten(
    t: Trace, structure: Structure, leaves: Iterable[Value], others: bool = True
) -> Value:
    """Without `others`, None stands for whatever is neither a container nor numeric."""
    return _build(t, structure, iter(leaves), others)


def _build(t: Trace, structure: Structure, leaves: Iterator[Value], others: bool) -> Value:
    kind, detail = structure.kind, structure.detail
    if kind is OTHER:
        return detail if others else None
    if kind in (LEAF, COLUMN):
        leaf = next(leaves)
        if kind is LEAF or leaf is None:
            return leaf
        if not isinstance(leaf, Array) or leaf.ndim != 1:
            return leaf
        column = leaf if leaf.prefix == () else arrays.copy(t, leaf)
        rows = Rows(Number(column.dtype, detail), (column.buffer,), 0, column.shape[0])
        return containers.new_list(t, rows)
    members = tuple(_build(t, member, leaves, others) for member in structure.members)
    if kind is list:
        return containers.new_list(t, members)
    if detail is None:
        return remake_tuple(kind, members)
    state = dict(zip(detail, members, strict=True))
    return (
        containers.new_dict(t, state) if kind is dict else Instance(t.memory.slot(state), kind=kind)
    )


def to_ir(t: Trace, leaf: Value) -> Operand | Buffer:
    """A fresh buffer for an array, so that no two results share one."""
    if isinstance(leaf, Array) and leaf.shape:
        copy = arrays.copy(t, leaf).buffer
        copy.name = leaf.buffer.name
        return copy
    return operand_of(t, arrays.read(t, leaf))


def from_ir(t: Trace, result: Operand | Buffer, like: Value) -> Value:
    if isinstance(result, Buffer):
        return arrays.whole(result)
    if isinstance(like, Array):
        return arrays.copy(t, number(result, weak=False))
    return number(result, is_weak(like) and dtype_of(result).itemsize != 4)
