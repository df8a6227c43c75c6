"""Calls that s2sad does not compile. They run as Python, if no derivative passes through them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from s2sad.frontend import iteration, registry
from s2sad.frontend.host import Blocked, call_python
from s2sad.frontend.inputs import adopt, lift
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Instance, Method, Value, is_static

_IMPURE_NAMES = frozenset("rvs print input open next setattr save savez savetxt seed".split())


def name_of(function: Value) -> str:
    if isinstance(function, Method):
        return function.name
    return str(getattr(function, "__name__", getattr(function, "kind", type(function)).__name__))


def is_pure(t: Trace, function: Value) -> bool:
    """Whether calling it has no effect, and gives the same result each time."""
    if isinstance(function, Method):
        if not isinstance(function.receiver, Instance):
            return True
        function = getattr(function.receiver.kind, function.name, None)
        function = getattr(function, "__objclass__", function)
    elif isinstance(function, Instance):
        function = function.kind
    owner = type(getattr(function, "__self__", None))
    module = f"{getattr(function, '__module__', '')} {owner.__module__}"
    trusted = registry.package_of(function) in registry.TRUSTED and function is not None
    return trusted and "random" not in module and name_of(function) not in _IMPURE_NAMES


def run_on_host(
    t: Trace, function: Value, args: tuple[Value, ...], keywords: dict[str, Value]
) -> tuple[Value] | None:
    """The result in a 1-tuple, or None if the host cannot compute it."""
    pure = is_pure(t, function)
    if pure and is_static((function, args, tuple(keywords.values()))):
        with t.as_program(), np.errstate(all="ignore"):
            result = call_python(function, *args, **keywords)
        if isinstance(result, Iterator):
            return (iteration.iterator(t, iteration.sequence(t, result)),)
        return (adopt(t, result),)
    recipe = t.recipes.of_call(function, args, keywords)
    if isinstance(recipe, Blocked) or recipe.active or (t.open_sites and not pure):
        return None
    t.run(recipe, effectful=not pure)
    return (lift(t, recipe),)


def call_opaque(
    t: Trace, function: Any, args: tuple[Value, ...], keywords: dict[str, Value]
) -> Value:
    if result := run_on_host(t, function, args, keywords):
        return result[0]
    recipe, name = t.recipes.of_call(function, args, keywords), name_of(function)
    way_out = "Write it with supported functions, or give it a rule with s2sad.custom_vjp."
    if isinstance(recipe, Blocked):
        t.make_static(recipe.site, t.refusal(f"`{name}` is not supported", way_out))
    if recipe.active:
        t.refuse(f"`{name}` is not supported on differentiated values", way_out)
    reason = f"`{name}` may have effects, and cannot run inside a compiled loop or branch"
    t.make_static(
        t.open_sites[-1][0], t.refusal(reason, "Call it beforehand, and keep its results.")
    )
