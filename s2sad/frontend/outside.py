"""Assignments to what outlives the call: attributes, globals, and captured containers."""

from __future__ import annotations

import operator
from typing import Any, NoReturn

from s2sad.frontend import callbacks
from s2sad.frontend.branches import branch, in_each_case
from s2sad.frontend.host import Outside, Recipe
from s2sad.frontend.inputs import slot_of
from s2sad.frontend.layouts import same
from s2sad.frontend.memory import Slot, Unmergeable, force
from s2sad.frontend.trace import Retry, Trace
from s2sad.frontend.values import UNBOUND, List, Mutable, Perhaps, Rows, Scalar, Value, is_static


def _setter(variable: Outside) -> Any:
    return operator.setitem if variable.is_item else setattr


def assign(t: Trace, variable: Outside, value: Value) -> None:
    """The host assigns at once if it can. If not, a slot stands for the variable until the end."""
    if variable.name not in t.hints.assigned_outside:
        recipe = t.recipes.combine(
            "{0}({1}, {2}, {3})", _setter(variable), variable.owner, variable.name, value
        )
        unshared = is_static(value) or isinstance(value, Scalar)
        if unshared and isinstance(recipe, Recipe) and not recipe.active and not t.open_sites:
            t.run(recipe, effectful=True)
            return
        t.hints.assigned_outside.add(variable.name)
        raise Retry(None)
    variable, slot = slot_of(t, variable)
    t.memory.write(slot, value)
    location = t.b.location

    def write_back() -> None:
        t.b.location = location
        in_each_case(t, variable, [slot], lambda: _write_back(t, variable, slot))
        t.innermost.afterwards[slot] = _unreadable(t, f"`{variable.name}`")

    t.innermost.epilogue[variable] = write_back


def _write_back(t: Trace, variable: Outside, slot: Slot) -> None:
    def send(value: Value) -> None:
        _send(t, f"`{variable.name}`", _setter(variable), variable.owner, variable.name, value)

    if isinstance(value := t.memory.read(slot), Perhaps):
        branch(t, variable, value.assigned, lambda: send(value.value))
    elif value is not UNBOUND:
        send(value)


def _send(t: Trace, what: str, function: Any, *args: Value) -> None:
    try:
        call = callbacks.parcel_of_call(t, function, args, {})
    except callbacks.Untransferable:
        t.refuse(
            f"{what} outlives the call, and this value cannot leave the compiled code",
            "Keep numbers, arrays, or tuples, lists and dicts of them.",
        )
    t.lasting_effects += 1
    callbacks.call_back(t, function.__name__, call)


def _unreadable(t: Trace, what: str) -> Unmergeable:
    def complain() -> NoReturn:
        t.refuse(
            f"{what} outlives the call, and is read after the compiled code has changed it",
            "Keep the value in a local variable as well.",
        )

    return Unmergeable(complain)


def will_change(t: Trace, container: Mutable) -> None:
    """Sees to it that the caller's list or dict gets what the function leaves in it."""
    assert container.origin is not None
    (recipe, original), location = container.origin, t.b.location

    def write_back() -> None:
        t.b.location = location
        before, now = force(original), t.memory.read(container.state)
        if isinstance(before, Rows) or isinstance(now, Rows) or len(now) < len(before):
            _send(t, "this container", _replace_contents, recipe, container)
        else:
            old, new = (s if isinstance(s, dict) else dict(enumerate(s)) for s in (before, now))
            changes = [(k, v) for k, v in new.items() if k not in old or not same(old[k], v)]
            removed = tuple(old.keys() - new.keys())
            _send(t, "this container", _update, recipe, tuple(changes), removed)
        t.innermost.afterwards[container.state] = _unreadable(t, "this container")

    t.innermost.epilogue[container] = write_back


def _replace_contents(target: Any, contents: Any) -> None:
    target.clear()
    (target.update if isinstance(target, dict) else target.extend)(contents)


def _update(target: Any, changes: Any, removed: Any) -> None:
    for key in removed:
        del target[key]
    for key, value in changes:
        if isinstance(target, list):
            target[key : key + 1] = [value]
        else:
            target[key] = value


def log(t: Trace, items: List, item: Value) -> None:
    """Appends to the caller's own list, which the function then cannot read."""
    assert items.origin is not None
    _send(t, "this list", list.append, items.origin[0], item)
    t.memory.write(items.state, _unreadable(t, "this list"))
