"""The transformations that users call."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from s2sad.derivative import Derivative
from s2sad.frontend import registry
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Value
from s2sad.transforms.base import Transformation
from s2sad.transforms.gradient import Gradient, ValueAndGradient
from s2sad.transforms.inputs import Wrt

Function = Callable[..., Any]
T = TypeVar("T")


def _derivative(fn: Function | None, transformation: Transformation, target: str) -> Any:
    if fn is None:
        return functools.partial(Derivative, transformation=transformation, target=target)
    derivative = Derivative(fn, transformation, target)
    parameters = derivative.__signature__.parameters
    open_ended = any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters.values())
    wrt = getattr(transformation, "wrt", ())
    for one in wrt if isinstance(wrt, tuple) else (wrt,):
        if not isinstance(one, (int, str)):
            raise TypeError(f"wrt must be a position, a name or a tuple of them, not {wrt!r}")
        if not open_ended and one not in (*parameters, *range(-len(parameters), len(parameters))):
            raise ValueError(f"wrt={one!r} is not one of the parameters ({', '.join(parameters)})")
    return derivative


def transformation(kind: Callable[..., Transformation]) -> Callable[[T], T]:
    """Lets differentiated code call the decorated function on a closure of its own."""

    def inlined(
        t: Trace, fn: Value, *options: Value, target: Value = None, **named: Value
    ) -> Value:
        static = {name: t.static(value, name) for name, value in named.items()}
        return kind(*t.static(options, "an option"), **static).of(fn)

    def register(public: T) -> T:
        registry.intrinsic(public)(inlined)
        return public

    return register


@transformation(Gradient)
def differentiate(
    fn: Function | None = None, wrt: Wrt = 0, has_aux: bool = False, *, target: str = "cpu"
) -> Any:
    """The gradient of `fn`, as a function of the same arguments.

    `wrt` is a position, a parameter name, or a tuple of them. With `has_aux`, `fn` returns
    `(result, aux)` and the derivative `(gradient, aux)`. `target` is "cpu" or "python".
    """
    return _derivative(fn, Gradient(wrt, has_aux), target)


@transformation(ValueAndGradient)
def value_and_grad(
    fn: Function | None = None, wrt: Wrt = 0, has_aux: bool = False, *, target: str = "cpu"
) -> Any:
    """As `differentiate`, but returns `(value, gradient)`, or `((value, aux), gradient)`."""
    return _derivative(fn, ValueAndGradient(wrt, has_aux), target)
