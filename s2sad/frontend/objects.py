"""Attributes, and the construction of the user's own objects."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import sys
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from s2sad.frontend import arrays, containers, labelled, outside, registry, ufuncs
from s2sad.frontend.host import Outside
from s2sad.frontend.inputs import adopt, is_library_object, part, read_outside
from s2sad.frontend.opaque import call_opaque
from s2sad.frontend.source import is_generated
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import (
    Complex,
    Function,
    Instance,
    Method,
    Native,
    Partial,
    Symbolic,
    Value,
    is_static,
    python_type,
)

_MISSING: Any = object()
_OF_NAMED_TUPLES: dict[str, Any] = {
    "_replace": lambda t, owner, /, **changes: construct(
        t, type(owner), (), owner._asdict() | changes
    ),
    "_asdict": lambda t, owner: containers.new_dict(t, owner._asdict()),
}


def _is_fixed(owner: Any) -> bool:
    """Whether the attributes of a static value stay as they are."""
    if isinstance(owner, (ModuleType, type)):
        name = owner.__name__ if isinstance(owner, ModuleType) else owner.__module__
        package = name.partition(".")[0]
        return package in registry.TRUSTED or package in sys.stdlib_module_names
    return True


def table_key(value: Value) -> type:
    if isinstance(value, Complex):
        return Complex
    return np.ndarray if arrays.is_numeric(value) else python_type(value)


def get_attribute(t: Trace, owner: Value, name: str) -> Value:
    if isinstance(owner, Instance):
        return _of_instance(t, owner, name)
    if labelled.has_labels(owner) and (found := labelled.get_attribute(t, owner, name)):
        return found
    if isinstance(owner, tuple) and type(owner) is not tuple and name in vars(type(owner)):
        found = vars(type(owner))[name]
        if isinstance(found, (FunctionType, property)) and name not in _OF_NAMED_TUPLES:
            return _bound(t, owner, type(owner), name, found)
    if isinstance(owner, tuple) and name in _OF_NAMED_TUPLES and hasattr(owner, "_fields"):
        return Native(lambda t, /, **keywords: _OF_NAMED_TUPLES[name](t, owner, **keywords))
    if isinstance(owner, Function) and name in ("__name__", "__qualname__", "__doc__"):
        return owner.source.name if name != "__doc__" else None
    if isinstance(owner, Function) and owner.recipe:
        return read_outside(t, Outside(owner.recipe, name), name)
    if isinstance(owner, np.ufunc) and ufuncs.is_supported(owner):
        if found := ufuncs.method_of(owner, name):
            return found
    key = table_key(owner), name
    if key in registry.PROPERTIES:
        value = t.call(registry.PROPERTIES[key], owner)
        return t.recipes.remember(value, lambda: t.recipes.combine(f"{{0}}.{name}", owner))
    if key in registry.METHODS:
        return Method(owner, name)
    if isinstance(owner, Symbolic):
        if callable(getattr(python_type(owner), name, None)):
            return Method(owner, name)
        return call_opaque(t, getattr, (owner, name), {})
    if isinstance(owner, frozenset) and not hasattr(owner, name) and hasattr(set, name):
        t.refuse("sets cannot be changed in place", "Write `s = s | {item}`, or use a dict.")
    if not _is_fixed(owner):
        return read_outside(t, Outside(t.host.constant(owner), name), name)
    with t.as_program():
        value = getattr(owner, name)
    if isinstance(owner, tuple) and not is_static(owner):
        return value if name not in ("count", "index") else Method(owner, name)
    return adopt(t, value)


def _bound(t: Trace, owner: Value, kind: type, name: str, found: Any) -> Value:
    """What a descriptor of the class gives for `owner`."""
    if isinstance(found, (property, functools.cached_property)):
        return t.call(found.fget if isinstance(found, property) else found.func, owner)
    function = get_attribute(t, kind, name)
    return Partial(function, (owner,)) if isinstance(found, FunctionType) else function


def _of_instance(t: Trace, owner: Instance, name: str) -> Value:
    state, kind = t.memory.read(owner.state), owner.kind
    found = inspect.getattr_static(kind, name, _MISSING)
    if name in state and not isinstance(found, property):
        return state[name]
    if name == "__class__":
        return kind
    if (kind, name) in registry.METHODS:
        return Method(owner, name)
    written = found.fget if isinstance(found, property) else found
    if isinstance(written, FunctionType) and not is_library_object(written):
        shadowed = owner.origin and name in getattr(
            t.host.value(t.run(owner.origin[0])), "__dict__", ()
        )
        if not shadowed:
            return _bound(t, owner, kind, name, found)
    if owner.origin is None:
        if found is _MISSING and getattr(kind, "is_stand_in", False):
            t.refuse(f"`.{name}` is not supported on differentiated values", "Use arrays instead.")
        if found is _MISSING:
            t.fail(AttributeError(f"{kind.__name__!r} object has no attribute {name!r}"))
        return _bound(t, owner, kind, name, found)
    if inspect.isroutine(found) and (_is_fixed(kind) or is_library_object(found)):
        return Method(owner, name)
    return read_outside(t, Outside(owner.origin[0], name), name)


def attributes_of(t: Trace, owner: Instance) -> dict[str, Value]:
    """What `vars(owner)` holds."""
    names = tuple(t.memory.read(owner.state))
    if owner.origin:
        names = t.static(part(owner.origin[0], "tuple(vars({0}))"), "these names") + names
    return {name: get_attribute(t, owner, name) for name in names}


def set_attribute(t: Trace, owner: Value, name: str, value: Value) -> None:
    if isinstance(owner, Instance):
        found = inspect.getattr_static(owner.kind, name, None)
        if isinstance(found, property) and found.fset:
            t.call(found.fset, owner, value)
            return
        if owner.origin is None:
            containers.change(t, owner, t.memory.read(owner.state) | {name: value})
            return
        outside.assign(t, Outside(owner.origin[0], name), value)
    elif isinstance(owner, Function) and owner.recipe:
        outside.assign(t, Outside(owner.recipe, name), value)
    elif is_static(owner):
        outside.assign(t, Outside(t.host.constant(owner), name), value)
    else:
        t.refuse(f"`.{name}` cannot be set on this value", "Make a new value instead.")


def is_user_class(kind: Any) -> bool:
    if not isinstance(kind, type) or issubclass(kind, BaseException):
        return False
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return True
    own = kind.__module__.startswith("s2sad.library") or not _is_fixed(kind)
    return own and (issubclass(kind, tuple) or kind.__new__ is object.__new__)


def construct(t: Trace, kind: Any, args: tuple[Value, ...], keywords: dict[str, Value]) -> Value:
    if issubclass(kind, tuple):
        with t.as_program():
            return kind(*args, **keywords)
    made = Instance(t.memory.slot({}), kind=kind)
    if is_generated(kind.__init__) and hasattr(kind, "__dataclass_fields__"):
        with t.as_program():
            bound = inspect.signature(kind).bind(*args, **keywords)
        given = bound.arguments
        for field in dataclasses.fields(kind):
            if field.name in given:
                set_attribute(t, made, field.name, given[field.name])
            elif field.default_factory is not dataclasses.MISSING:
                set_attribute(t, made, field.name, t.call(field.default_factory))
            elif field.default is not dataclasses.MISSING:
                set_attribute(t, made, field.name, adopt(t, field.default))
        if hasattr(kind, "__post_init__"):
            stored = {field.name for field in dataclasses.fields(kind)}
            bound.apply_defaults()
            only_passed = [value for name, value in bound.arguments.items() if name not in stored]
            t.call(get_attribute(t, made, "__post_init__"), *only_passed)
    elif kind.__init__ is not object.__init__:
        t.call(get_attribute(t, made, "__init__"), *args, **keywords)
    return made
