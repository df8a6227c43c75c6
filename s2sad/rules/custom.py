"""Functions with a derivative rule of their own."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any

from s2sad.frontend import registry
from s2sad.frontend.host import Recipe
from s2sad.frontend.inputs import lift, part
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Native, Value
from s2sad.rules.calls import CustomCall, ForwardCall, ReverseCall

Function = Callable[..., Any]


class _Custom:
    rules: tuple[Function, ...] = ()
    emitter: type[CustomCall]
    __name__: str
    __qualname__: str

    def __new__(cls, function: Function | None = None, nondiff_argnums: Iterable[int] = ()) -> Any:
        if function is None:
            return functools.partial(cls, nondiff_argnums=nondiff_argnums)
        return super().__new__(cls)

    def __init__(
        self, function: Function | None = None, nondiff_argnums: Iterable[int] = ()
    ) -> None:
        if not callable(function):
            raise TypeError(f"expected a function, not {type(function).__name__}")
        self.__name__ = self.__qualname__ = "function"
        functools.update_wrapper(self, function, updated=())
        self.function, self.nondiff_argnums = function, tuple(sorted(nondiff_argnums))

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return self.function(*args, **keywords)

    def __reduce__(self) -> str | tuple[Any, ...]:
        """By name if, as after decorating, it has taken the function's own."""
        if getattr(inspect.getmodule(self), self.__name__, None) is self:
            return str(self.__name__)
        return type(self), (self.function, self.nondiff_argnums), {"rules": self.rules}


class custom_vjp(_Custom):  # noqa: N801
    """Decorates a function, which can be any Python, to get its reverse-mode rule from `defvjp`.

    The arguments at `nondiff_argnums` are not differentiated, and the rule gets them first.
    """

    emitter = ReverseCall

    def defvjp(self, forward: Function, backward: Function) -> None:
        """`forward(*args)` returns `(result, saved)`, and `backward(saved, w)` a tuple with the
        adjoint of each argument, or None for zero."""
        self.rules = (forward, backward)


class custom_jvp(_Custom):  # noqa: N801
    """Decorates a function, which can be any Python, to get its rule for both modes from `defjvp`.

    The arguments at `nondiff_argnums` are not differentiated, and the rule gets them first.
    """

    emitter = ForwardCall

    def defjvp(self, rule: Function) -> Function:
        """`rule(primals, tangents)` returns `(result, its tangent)`, linear in `tangents`."""
        self.rules = (rule,)
        return rule


def _lift(t: Trace, recipe: Recipe, example: _Custom) -> Value:
    function, rules = (lift(t, part(recipe, f"{{0}}.{name}")) for name in ("function", "rules"))
    fixed = t.host.guard_equal(t.run(part(recipe, "{0}.nondiff_argnums")))

    def run(t: Trace, /, *args: Value, **keywords: Value) -> Value:
        if not rules:
            t.refuse(f"`{example.__name__}` has no rule yet", "Give it one with defvjp or defjvp.")
        args = _positional(t, example, args, keywords)
        return example.emitter(t, example, example.__name__, function, rules, fixed, args).emit()

    return Native(run)


def _positional(
    t: Trace, example: _Custom, args: tuple[Value, ...], keywords: dict[str, Value]
) -> tuple[Value, ...]:
    """The rules take every argument by position."""
    if not inspect.isfunction(example.function) and not keywords:
        return args
    with t.as_program():
        bound = inspect.signature(example.function).bind(*args, **keywords)
    for name, parameter in bound.signature.parameters.items():
        if name not in bound.arguments and parameter.default is not parameter.empty:
            bound.arguments[name] = lift(
                t, Recipe("({0},)[0]", (t.host.constant(parameter.default),)), name
            )
    if bound.kwargs:
        t.refuse(
            f"the rule of `{example.__name__}` cannot be given keyword-only arguments",
            "Make them ordinary parameters, and list them in nondiff_argnums.",
        )
    return bound.args


registry.LIFTERS[_Custom] = _lift
