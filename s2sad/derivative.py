"""The callable that a transformation returns."""

from __future__ import annotations

import copy
import functools
import inspect
import operator
import re
from collections.abc import Callable
from types import FunctionType, MethodType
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
    from s2sad.inspection.formula import Formula
    from s2sad.inspection.graph import Graph
    from s2sad.runtime.specialisations import Specialisations

Call = tuple[tuple[Any, ...], dict[str, Any]]
_STATE = ("function", "transformation", "target", "summary", "__name__", "__qualname__", "__doc__")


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
        self.summary = f"{transformation.title} of `{name}`."
        self.__doc__ = f"{self.summary}\n\n{inspect.getdoc(written) or ''}".strip()

    # A property, so that a call reaches the generated dispatcher without a Python frame of ours.
    __call__: Any = property(operator.attrgetter("_entry"))

    def _entry(self, /, *args: Any, **keywords: Any) -> Any:
        return self.specialisations.dispatch(self, *args, **keywords)

    def dispatch_with(self, dispatch: Callable[..., Any]) -> None:
        vars(self)["_entry"] = MethodType(dispatch, self)

    @functools.cached_property
    def __signature__(self) -> inspect.Signature:
        try:
            own = inspect.signature(getattr(self.function, "py_func", self.function))
        except ValueError:  # a ufunc, or another function written in C
            own = inspect.signature(lambda *args, **keywords: None)
        return self.transformation.signature(own)

    @functools.cached_property
    def specialisations(self) -> Specialisations:
        from s2sad.runtime.specialisations import Specialisations

        return Specialisations()

    @functools.cached_property
    def _method_specialisations(self) -> Specialisations:
        return type(self.specialisations)()

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        """As a decorator in a class: binds like the method, and `wrt` does not count `self`."""
        if not isinstance(self.function, (FunctionType, Derivative)):
            return self
        if instance is None:
            takes_self = next(iter(self.__signature__.parameters), None) == "self"
            return self._unbound() if takes_self else self
        bound = object.__new__(_Method)
        vars(bound).update(self.__getstate__(), specialisations=self._method_specialisations)
        bound.function = self.function.__get__(instance)
        return bound

    def _unbound(self) -> Callable[..., Any]:
        @functools.wraps(self, updated=())
        def method(instance: object, /, *args: Any, **keywords: Any) -> Any:
            return self.__get__(instance)(*args, **keywords)

        return method

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self)
        return {name: state[name] for name in _STATE}

    def __reduce__(self) -> tuple[Any, ...]:
        from s2sad.runtime.pickling import Packed

        state = self.__getstate__() | {"function": Packed(self.function)}
        return object.__new__, (Derivative,), state

    def __copy__(self) -> Derivative:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Derivative:
        """Like a function, it is shared; like a method, it follows a copy of its object."""
        function = copy.deepcopy(self.function, memo)
        same = function is self.function
        return self if same else Derivative(function, self.transformation, self.target)

    @property
    def _numba_type_(self) -> Any:
        from s2sad.cuda_calls import DeviceFunction
        from s2sad.numba_calls import NumbaFunction

        known: NumbaFunction | DeviceFunction | None = vars(self).get("_in_numba")
        if known is None or not known.is_current():
            kind = DeviceFunction if self.target == "cuda" else NumbaFunction
            known = vars(self)["_in_numba"] = kind(self)
        return known.type

    def __repr__(self) -> str:
        return f"<s2sad derivative {self.__name__}{self.__signature__}>"

    def examples(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Call:
        """The given arguments; with none, those of the last call, or else of the annotations."""
        if args or keywords:
            return args, keywords
        if last := self.specialisations.last:
            return last.example
        from s2sad.standalone.examples import from_annotations

        example = from_annotations(self.__signature__)
        return example.args, example.keywords

    def source(self, /, *args: Any, **keywords: Any) -> str:
        """The generated module for such arguments; with none, as `examples` says."""
        if not args and not keywords and (last := self.specialisations.last):
            return last.source
        args, keywords = self.examples(args, keywords)
        values = {"function": self, "args": args, "keywords": keywords}
        return self.specialisations.find(values).source

    def graph(self, /, *args: Any, **keywords: Any) -> Graph:
        """The forward and backward computational graph, with `.to_dot()` and `.to_mermaid()`."""
        from s2sad.inspection.graph import graph_of

        return graph_of(self, *self.examples(args, keywords))

    def formula(self, /, *args: Any, **keywords: Any) -> Formula:
        """The result as SymPy expressions, where it has a closed form."""
        from s2sad.inspection.formula import formula_of

        return formula_of(self, *self.examples(args, keywords))

    def _repr_html_(self) -> str | None:
        from s2sad.inspection.report import notebook_view

        return notebook_view(self)


class _Method(Derivative):
    """Made at each access, like a bound method. All instances share the compiled code."""

    def dispatch_with(self, dispatch: Callable[..., Any]) -> None:
        """Keeps nothing: a cycle would keep the instance alive."""


def _lift(t: Trace, recipe: Recipe, example: Derivative) -> Value:
    """A derivative that is called in differentiated code is inlined like any other function."""
    function = part(recipe, "{0}.function")
    if recipe.template != "function":
        t.host.guard(
            f"{t.run(recipe)}.transformation == {t.host.names.constant(example.transformation)}"
        )
    return example.transformation.of(lift(t, function), example.__signature__)


registry.LIFTERS[Derivative] = _lift
