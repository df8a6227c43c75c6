"""Nested containers, as the numbers and arrays in them."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from s2sad.frontend import arrays, containers, iteration, views
from s2sad.frontend.layouts import Number
from s2sad.frontend.scalars import operand_of
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import (
    Array,
    Dict,
    Instance,
    List,
    Rows,
    Value,
    is_weak,
    number,
    remake_tuple,
)
from s2sad.ir.nodes import Buffer
from s2sad.ir.operands import Operand, dtype_of

LEAF, COLUMN, OTHER = "leaf", "column", "other"


@dataclass(frozen=True)
class Structure:
    """`kind` is a container's class; LEAF; COLUMN for a long list of numbers; or OTHER."""

    kind: Any
    detail: Any = None  # the keys or fields, whether a column holds Python numbers, or the OTHER
    members: tuple[Structure, ...] = ()


def flatten(t: Trace, value: Value) -> tuple[Structure, list[Value]]:
    leaves: list[Value] = []

    def visit(item: Value) -> Structure:
        if isinstance(item, Instance) and hasattr(item.kind, "__array__"):
            item = views.as_array(t, item)
        if arrays.is_numeric(item):
            leaves.append(item)
            return Structure(LEAF)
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
