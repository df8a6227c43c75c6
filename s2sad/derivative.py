"""The callable that a transformation returns."""

from __future__ import annotations

import functools
import inspect
import operator
import re
from collections.abc import Callable
from types import FunctionType
from typing import TYPE_CHECKING, Any

from s2sad.backends.schedule import TARGETS
from s2sad.frontend import registry
from s2sad.frontend.host import Recipe
from s2sad.frontend.inputs import is_library_object, lift, part
from s2sad.frontend.source import source_of
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Value
from s2sad.transforms.base import Transformation

if TYPE_CHECKING:
    from s2sad.runtime.specialisations import Specialisations


def _unwrapped(function: Any) -> Any:
    """The Python function behind a method, a partial, a Numba dispatcher or a callable object."""
    while not isinstance(function, (FunctionType, Derivative)):
        inner = next(
            (
                getattr(function, name)
                for name in ("__func__", "func", "py_func")
                if hasattr(function, name)
            ),
            None,
        )
        if inner is None and not isinstance(inner := type(function).__call__, FunctionType):
            break
        function = inner
    return function


class Derivative:
    """Called with the function's own arguments. It compiles on the first call with new types."""

    def __init__(
        self, function: Callable[..., Any], transformation: Transformation, target: str
    ) -> None:
        if not callable(function):
            raise TypeError(f"expected a function, not {type(function).__name__}")
        if target not in TARGETS:
            raise ValueError(
                f"target must be one of {', '.join(map(repr, TARGETS))}, not {target!r}"
            )
        self.function, self.transformation, self.target = function, transformation, target
        written = _unwrapped(function)
        if isinstance(written, FunctionType) and not is_library_object(written):
            source_of(written)  # now, as the file may change before the first call
        name = re.sub(r"\W", "", getattr(written, "__name__", "")) or "function"
        self.__name__ = self.__qualname__ = f"{name}_{transformation.suffix}"
        self.summary = self.__doc__ = f"{transformation.title} of `{name}`."
        try:
            self.__signature__ = inspect.signature(getattr(function, "py_func", function))
        except ValueError:  # a ufunc, or another function written in C
            self.__signature__ = inspect.signature(lambda *args, **keywords: None)
        self.entry: Callable[..., Any] = self._first_call

    # A property, so that a call reaches the generated dispatcher without a Python frame of ours.
    __call__: Any = property(operator.attrgetter("entry"))

    @functools.cached_property
    def specialisations(self) -> Specialisations:
        from s2sad.runtime.specialisations import Specialisations

        return Specialisations(self)

    def _first_call(self, *args: Any, **keywords: Any) -> Any:
        return self.specialisations.call(*args, **keywords)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        """As a decorator in a class: binds like the method, and `wrt` does not count `self`."""
        if instance is None:
            return self
        return _bound(self, instance)

    def __reduce__(self) -> tuple[Any, ...]:
        return Derivative, (self.function, self.transformation, self.target)

    def __repr__(self) -> str:
        return f"<s2sad derivative {self.__name__}{self.__signature__}>"

    def source(self, *args: Any, **keywords: Any) -> str:
        """The generated module for such arguments; with none, for the last call or the annotations."""
        if not args and not keywords:
            if (last := self.specialisations.last[0]) is not None:
                return last.source
            args = tuple(_examples(self.__signature__))
        return self.specialisations.find(args, keywords)[0].source


def _bound(derivative: Derivative, instance: object) -> Derivative:
    known = vars(instance).setdefault("_s2sad_bound", {}) if hasattr(instance, "__dict__") else {}
    if derivative not in known or known[derivative].function.__self__ is not instance:
        method = derivative.function.__get__(instance)
        known[derivative] = Derivative(method, derivative.transformation, derivative.target)
    bound: Derivative = known[derivative]
    return bound


def _examples(signature: inspect.Signature) -> list[Any]:
    import numpy as np

    examples = {"int": 10, "bool": True, "ndarray": np.ones(10), "NDArray": np.ones(10)}
    required = [
        p
        for p in signature.parameters.values()
        if p.default is p.empty and p.kind < p.VAR_POSITIONAL
    ]
    return [
        next(
            (x for name, x in examples.items() if re.search(rf"\b{name}\b", str(p.annotation))), 1.0
        )
        for p in required
    ]


def _lift(t: Trace, recipe: Recipe, example: Derivative) -> Value:
    """A derivative that is called in differentiated code is inlined like any other function."""
    if recipe.template == "function":
        function = t.host.constant(example.function)
    else:
        function = part(recipe, "{0}.function")
        t.host.guard(
            f"{t.run(recipe)}.transformation == {t.host.names.constant(example.transformation)}"
        )
    return example.transformation.of(lift(t, function), example.__signature__)


registry.LIFTERS[Derivative] = _lift
