"""Calls that s2sad does not compile. They run as Python, if no derivative passes through them."""

from __future__ import annotations

import enum
from collections.abc import Iterator
from types import FunctionType
from typing import Any

import numpy as np

from s2sad.errors import UnsupportedError
from s2sad.frontend import callbacks, iteration, probing, registry
from s2sad.frontend.host import Blocked, call_python
from s2sad.frontend.inputs import adopt, lift
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Instance, Method, Value, is_static

_IMPURE_NAMES = frozenset("input open next setattr save savez savetxt".split())
_OUTPUT_NAMES = frozenset(
    "print pprint warn write flush debug info warning error exception critical log".split()
)
_OUTPUT_PACKAGES = frozenset("builtins pprint warnings _warnings logging _io".split())


class Effect(enum.Enum):
    NONE = enum.auto()  # and the result is the same each time
    OUTPUT = enum.auto()  # nothing that the program itself could see
    DRAW = enum.auto()  # advances a random generator
    UNKNOWN = enum.auto()


def name_of(function: Value) -> str:
    if isinstance(function, Method):
        return function.name
    return str(getattr(function, "__name__", getattr(function, "kind", type(function)).__name__))


def effect_of(function: Value) -> Effect:
    name = name_of(function)
    if isinstance(function, Method):
        if not isinstance(function.receiver, Instance):
            return Effect.NONE
        function = getattr(function.receiver.kind, function.name, None)
        function = getattr(function, "__objclass__", function)
    elif isinstance(function, Instance):
        if function.kind is FunctionType:  # one whose source could not be read
            return Effect.UNKNOWN
        function = function.kind
    owner, package = type(getattr(function, "__self__", None)), registry.package_of(function)
    if name in _OUTPUT_NAMES and package in _OUTPUT_PACKAGES:
        return Effect.OUTPUT
    trusted = package in registry.TRUSTED and function is not None
    random = "random" in f"{getattr(function, '__module__', '')} {owner.__module__}"
    if package in ("random", "_random") or (trusted and (random or name == "rvs")):
        return Effect.DRAW
    return Effect.NONE if trusted and name not in _IMPURE_NAMES else Effect.UNKNOWN


def is_pure(t: Trace, function: Value) -> bool:
    return effect_of(function) is Effect.NONE


def _can_run_first(t: Trace, effect: Effect) -> bool:
    """The host runs before the compiled code, which must not have had the same kind of effect."""
    if effect is Effect.NONE:
        return True
    if effect is Effect.UNKNOWN and t.is_ahead_of_host():
        return False
    rival = Effect.DRAW if effect is Effect.UNKNOWN else effect
    return not t.open_sites and rival not in t.compiled_effects


def run_on_host(
    t: Trace, function: Value, args: tuple[Value, ...], keywords: dict[str, Value]
) -> tuple[Value] | None:
    """The result in a 1-tuple, or None if the host cannot compute it."""
    effect = effect_of(function)
    if effect is Effect.NONE and is_static((function, args, tuple(keywords.values()))):
        with t.as_program(), np.errstate(all="ignore"):
            result = call_python(function, *args, **keywords)
        if isinstance(result, Iterator):
            return (iteration.iterator(t, iteration.sequence(t, result)),)
        return (adopt(t, result),)
    recipe = t.recipes.of_call(function, args, keywords)
    if isinstance(recipe, Blocked) or recipe.active or not _can_run_first(t, effect):
        return None
    t.draws += effect is Effect.DRAW
    t.run(recipe, effectful=effect is not Effect.NONE)
    return (lift(t, recipe),)


def run_as_callback(
    t: Trace,
    function: Value,
    args: tuple[Value, ...],
    keywords: dict[str, Value],
    refusal: UnsupportedError | None = None,
) -> tuple[Value] | None:
    """The result in a 1-tuple, or None if the compiled code cannot call the function."""
    effect = effect_of(function)
    if effect is Effect.UNKNOWN or (t.handlers and effect is not Effect.OUTPUT):
        return None
    try:
        call = callbacks.parcel_of_call(t, function, args, keywords)
        result = None if effect is Effect.OUTPUT else probing.predicted(t, call)
    except callbacks.Untransferable:
        return None
    t.draws += effect is Effect.DRAW
    t.lasting_effects += effect is not Effect.NONE
    t.compiled_effects.add(effect)
    return (callbacks.call_back(t, name_of(function), call, result, refusal),)


def call_opaque(
    t: Trace, function: Any, args: tuple[Value, ...], keywords: dict[str, Value]
) -> Value:
    if result := run_on_host(t, function, args, keywords):
        return result[0]
    if result := run_as_callback(t, function, args, keywords):
        if is_pure(t, function):
            t.recipes.remember(result[0], lambda: t.recipes.of_call(function, args, keywords))
        return result[0]
    if isinstance(function, Instance) and (unreadable := t.unreadable.get(function)):
        t.refuse(unreadable.reason, unreadable.way_out)
    recipe, name = t.recipes.of_call(function, args, keywords), name_of(function)
    way_out = "Write it with supported functions, or give it a rule with s2sad.custom_vjp."
    if isinstance(recipe, Blocked):
        t.make_static(recipe.site, t.refusal(f"`{name}` is not supported", way_out))
    if recipe.active:
        t.refuse(f"`{name}` is not supported on differentiated values", way_out)
    reason = f"`{name}` may have effects, and cannot run once compiled code has begun"
    refusal = t.refusal(reason, "Call it beforehand, and keep its results.")
    t.make_static(t.open_sites[-1][0] if t.open_sites else None, refusal)
