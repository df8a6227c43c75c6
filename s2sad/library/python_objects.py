"""Attributes by name, copies, dataclasses and named tuples."""

from __future__ import annotations

import copy
import dataclasses
import inspect
import types
from typing import Any

import numpy as np

from s2sad.frontend import containers, objects
from s2sad.frontend.opaque import call_opaque
from s2sad.frontend.registry import implements, intrinsic
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import (
    Dict,
    Instance,
    List,
    Rows,
    Symbolic,
    Value,
    python_type,
    remake_tuple,
)


@intrinsic(hasattr)
def _hasattr(t: Trace, owner: Value, name: Value) -> bool:
    name = t.static(name, "the name of an attribute")
    if isinstance(owner, Instance) and name in t.memory.read(owner.state):
        return True
    if isinstance(owner, Symbolic) and not (isinstance(owner, Instance) and owner.origin):
        return hasattr(python_type(owner), name)
    if isinstance(owner, tuple):
        return hasattr(owner, name)
    if isinstance(owner, Instance):
        if isinstance(inspect.getattr_static(owner.kind, name, None), property):
            return True
        owner = owner.origin and owner.origin[0]
    return bool(t.static(t.recipes.combine("hasattr({0}, {1})", owner, name), "this test"))


@intrinsic(getattr)
def _getattr(t: Trace, owner: Value, name: Value, *default: Value) -> Value:
    if default and not _hasattr(t, owner, name):
        return default[0]
    return t.attribute(owner, t.static(name, "the name of an attribute"))


@intrinsic(setattr, object.__setattr__)
def _setattr(t: Trace, owner: Value, name: Value, value: Value) -> None:
    objects.set_attribute(t, owner, t.static(name, "the name of an attribute"), value)


@intrinsic(types.SimpleNamespace)
def _namespace(t: Trace, /, **attributes: Value) -> Instance:
    return Instance(t.memory.slot(attributes), kind=types.SimpleNamespace)


@intrinsic(vars)
def _vars(t: Trace, owner: Value) -> Value:
    if isinstance(owner, Instance) and owner.origin is None:
        return Dict(owner.state)
    return call_opaque(t, vars, (owner,), {})


def _copied(t: Trace, value: Value, deep: dict[int, Value] | None) -> Value:
    def inner(item: Value) -> Value:
        if deep is None:
            return item
        if id(item) not in deep:
            deep[id(item)] = item, _copied(t, item, deep)
        return deep[id(item)][1]

    if python_type(value) is np.ndarray:
        return t.call(np.copy, value)
    if isinstance(value, tuple):
        return remake_tuple(type(value), map(inner, value))
    if isinstance(value, List):
        state = containers.state_of(t, value)
        if isinstance(state, Rows):
            made = t.call(list if deep is None else _deep_items, value)
        else:
            made = containers.new_list(t, tuple(map(inner, state)))
        made.longest = value.longest
        return made
    if not isinstance(value, (Dict, Instance)):
        return value
    if isinstance(value, Instance):
        hooks = ("__copy__", "__deepcopy__", "__getstate__", "__setstate__", "__slots__")
        if any(hook in vars(base) for base in value.kind.__mro__[:-1] for hook in hooks):
            return call_opaque(t, copy.copy if deep is None else copy.deepcopy, (value,), {})
        state = objects.attributes_of(t, value)
    else:
        state = containers.state_of(t, value)
    slot = t.memory.slot({key: inner(item) for key, item in state.items()})
    return dataclasses.replace(value, state=slot, origin=None, merged_at=None)


def _deep_items(items: Any) -> Any:
    return [copy.deepcopy(item) for item in items]


@intrinsic(copy.copy)
def _copy(t: Trace, value: Value) -> Value:
    return _copied(t, value, None)


@intrinsic(copy.deepcopy)
def _deepcopy(t: Trace, value: Value) -> Value:
    return _copied(t, value, {})


@intrinsic(dataclasses.fields)
def _fields(t: Trace, value: Value) -> Value:
    with t.as_program():
        return dataclasses.fields(value if isinstance(value, type) else python_type(value))


@intrinsic(dataclasses.is_dataclass)
def _is_dataclass(t: Trace, value: Value) -> bool:
    return dataclasses.is_dataclass(value if isinstance(value, type) else python_type(value))


@implements(dataclasses.replace)
def _replace(value: Any, /, **changes: Any) -> Any:
    kept = {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.init}
    return type(value)(**(kept | changes))


def _plain(value: Any, convert: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return convert(value)
    if isinstance(value, dict):
        return {key: _plain(item, convert) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)([_plain(item, convert) for item in value])
    return copy.deepcopy(value)


@implements(dataclasses.asdict)
def _asdict(value: Any) -> Any:
    return {f.name: _plain(getattr(value, f.name), _asdict) for f in dataclasses.fields(value)}


@implements(dataclasses.astuple)
def _astuple(value: Any) -> Any:
    return tuple(_plain(getattr(value, f.name), _astuple) for f in dataclasses.fields(value))
