"""Objects of library classes, such as splines, that are made from differentiated values."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from s2sad.frontend.opaque import run_on_host
from s2sad.frontend.registry import METHODS, F, intrinsic
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Instance, Value
from s2sad.library.basis import compile_time


@functools.cache
def _with_plain_attributes(kind: type, names: tuple[str, ...]) -> type:
    """A subclass in which these names are not properties, with the same defined methods."""
    plain = type(kind.__name__, (kind,), dict.fromkeys(names) | {"__module__": kind.__module__})
    METHODS.update({(plain, name): f for (owner, name), f in METHODS.items() if owner is kind})
    return plain


@compile_time
def made(t: Trace, kind: type, /, **attributes: Value) -> Instance:
    """An object with just the attributes that the definitions of its methods read."""
    return Instance(t.memory.slot(attributes), kind=_with_plain_attributes(kind, tuple(attributes)))


class StandIn:
    """Takes the place of a library's object. Any attribute that it lacks is refused."""

    is_stand_in = True


def constructs(kind: Any) -> Callable[[F], F]:
    """Where no derivative passes, the class itself makes the object, so that all of it works."""

    def register(definition: F) -> F:
        @intrinsic(kind)
        def construct(t: Trace, *args: Value, **keywords: Value) -> Value:
            real = run_on_host(t, kind, args, keywords)
            if real:
                return real[0]
            try:
                inspect.signature(definition).bind(*args, **keywords)
            except TypeError as problem:
                t.refuse(f"`{kind.__name__}` is not supported here ({problem})", "Leave that out.")
            return t.call(definition, *args, **keywords)

        return definition

    return register
