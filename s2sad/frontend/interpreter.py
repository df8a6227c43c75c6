"""Calls: decides for each callable whether it is inlined, built in, or left to the host."""

from __future__ import annotations

import functools
import inspect
import itertools
from types import FunctionType

import numpy as np

from s2sad.errors import UnsupportedError
from s2sad.frontend import (
    containers,
    iteration,
    labelled,
    objects,
    operators,
    registry,
    texts,
    ufuncs,
)
from s2sad.frontend.host import Blocked, Host
from s2sad.frontend.inputs import is_library_object, static_function
from s2sad.frontend.layouts import holds_complex
from s2sad.frontend.opaque import call_opaque, is_pure, name_of, run_as_callback, run_on_host
from s2sad.frontend.scalars import refuse_if_caught
from s2sad.frontend.source import FunctionNode
from s2sad.frontend.statements import Statements
from s2sad.frontend.trace import Hints, Retry, Trace
from s2sad.frontend.values import (
    Complex,
    Function,
    Instance,
    Method,
    Native,
    Partial,
    Scalar,
    Sequence,
    Value,
    is_complex,
    is_number,
    is_static,
)

DEEPEST = 200  # nested calls of interpreted functions


@functools.lru_cache(maxsize=4096)
def signature_of(node: FunctionNode) -> inspect.Signature:
    """Each default is the key under which `Function.default` finds the real one."""
    args, parameter = node.args, inspect.Parameter
    positional = [(a, parameter.POSITIONAL_ONLY) for a in args.posonlyargs]
    positional += [(a, parameter.POSITIONAL_OR_KEYWORD) for a in args.args]  # type: ignore[misc]
    parameters = [
        parameter(a.arg, kind, default=key if -key <= len(args.defaults) else parameter.empty)
        for key, (a, kind) in enumerate(positional, -len(positional))
    ]
    if args.vararg:
        parameters.append(parameter(args.vararg.arg, parameter.VAR_POSITIONAL))
    for a, default in zip(args.kwonlyargs, args.kw_defaults, strict=True):
        parameters.append(
            parameter(a.arg, parameter.KEYWORD_ONLY, default=a.arg if default else parameter.empty)
        )
    if args.kwarg:
        parameters.append(parameter(args.kwarg.arg, parameter.VAR_KEYWORD))
    return inspect.Signature(parameters)


_native_signature = functools.lru_cache(maxsize=4096)(inspect.signature)


def _is_numerical(function: Value) -> bool:
    if isinstance(function, Method):
        return objects.table_key(function.receiver) is np.ndarray
    package = registry.package_of(function)
    return package in ("numpy", "scipy", "math") or isinstance(function, np.ufunc)


class Interpreter(Trace):
    def __init__(self, host: Host, hints: Hints) -> None:
        super().__init__(host, hints)
        self._stack: list[tuple[FunctionNode, int]] = []  # with the number of open sites at entry

    def attribute(self, owner: Value, name: str) -> Value:
        return objects.get_attribute(self, owner, name)

    def call(self, function: Value, /, *args: Value, **keywords: Value) -> Value:
        if isinstance(function, Partial):
            return self.call(
                function.function, *function.args, *args, **function.keywords | keywords
            )
        if isinstance(function, Native):
            return function.run(self, *args, **keywords)
        if (text := texts.formatted(function, args, keywords)) is not None:
            return text
        if isinstance(function, Function):
            return self._call_written(function, args, keywords)
        registry.load_library()
        if isinstance(function, Instance) and (function.kind, "__call__") in registry.METHODS:
            function = Method(function, "__call__")
        if found := operators.special_method(self, function, "call"):
            return self.call(found, *args, **keywords)
        if _is_numerical(function):
            given = (getattr(function, "receiver", None), *args, *keywords.values())
            if any(map(labelled.has_labels, given)):
                return labelled.call(self, function, args, keywords)
            if any(holds_complex(self, x) or ufuncs.is_complex_dtype(x) for x in given[1:]):
                return self._call_complex(function, args, keywords)
        if (found := self._definition(function)) is not None:
            return self._call_library(function, found, args, keywords)
        if isinstance(function, FunctionType) and not is_library_object(function):
            return self.call(static_function(self, function), *args, **keywords)
        if objects.is_user_class(function):
            return objects.construct(self, function, args, keywords)
        return call_opaque(self, function, args, keywords)

    def _call_complex(
        self, function: Value, args: tuple[Value, ...], keywords: dict[str, Value]
    ) -> Value:
        """Real definitions are never used, as some would be wrong without a conjugate."""
        if isinstance(function, Method):
            found = registry.METHODS.get((Complex, function.name))
            found = found and Partial(found, (function.receiver,))
        else:
            found = registry.COMPLEX.get(function)
        if found is None:
            return call_opaque(self, function, args, keywords)
        if isinstance(function, np.ufunc) and set(keywords) == {"out"}:
            operators.set_item(self, keywords["out"], ..., self.call(function, *args))
            return keywords["out"]
        return self._call_library(function, found, args, keywords)

    def _definition(self, function: Value) -> Value:
        if isinstance(function, Method):
            found = registry.METHODS.get((objects.table_key(function.receiver), function.name))
            return found and Partial(found, (function.receiver,))
        if (found := registry.lookup(function)) is None and ufuncs.is_supported(function):
            return Native(lambda t, *args, **keywords: ufuncs.call(t, function, *args, **keywords))
        return found

    def _call_library(
        self,
        function: Value,
        definition: Value,
        args: tuple[Value, ...],
        keywords: dict[str, Value],
    ) -> Value:
        """A definition may cover only part of a function. The host can run the rest."""
        ours = registry.package_of(function) == "s2sad" and not isinstance(function, Method)
        if (
            isinstance(function, np.ufunc)
            and not keywords
            and all((is_number(a) or is_complex(a)) and is_static(a) for a in args)
        ):
            return call_opaque(self, function, args, keywords)
        location, effects = self.b.location, self.host.effects
        try:
            self._check_arguments(function, definition, args, keywords)
            result = self.call(definition, *args, **keywords)
        except UnsupportedError as refusal:
            self.b.location = location
            if ours or self.host.effects != effects:
                raise
            found = run_on_host(self, function, args, keywords)
            if not found and self.open_sites:
                found = run_as_callback(self, function, args, keywords, refusal)
            if not found:
                raise
            return found[0]
        if ours or not is_pure(self, function):
            return result
        package = registry.package_of(function)
        if package == "math":
            refuse_if_caught(self, result, ValueError, OverflowError)
        if isinstance(result, Scalar) and package == "numpy":
            if is_static((function, args, *keywords.values())):
                return call_opaque(self, function, args, keywords)
        if (
            isinstance(result, Sequence)
            and package == "itertools"
            and function is not itertools.cycle
        ):
            return iteration.with_recipes(
                self, result, self.recipes.of_call(function, args, keywords)
            )
        return self.recipes.remember(result, lambda: self.recipes.of_call(function, args, keywords))

    def _check_arguments(
        self,
        function: Value,
        definition: Value,
        args: tuple[Value, ...],
        keywords: dict[str, Value],
    ) -> None:
        while isinstance(definition, Partial):
            definition, args = definition.function, definition.args + args
        if isinstance(definition, Native):
            definition, args = definition.run, (self, *args)
        try:
            _native_signature(definition).bind(*args, **keywords)
        except TypeError as problem:
            reason = f"`{name_of(function)}` is not supported with these arguments ({problem})"
            self.refuse(reason, "See the list of supported functions for what it takes.")

    def _call_written(
        self, function: Function, args: tuple[Value, ...], keywords: dict[str, Value]
    ) -> Value:
        """A function that cannot be compiled can still run on the host, if nothing is active."""
        if function.recipe is None or not self._stack:
            return self._inline(function, args, keywords)
        site, recipe = (
            (function.source.node, "host", self.b.location),
            self.recipes.of_call(function, args, keywords),
        )
        hostable = not isinstance(recipe, Blocked) and not recipe.active and not self.open_sites
        if hostable and site in self.hints.static_sites:
            return call_opaque(self, function, args, keywords)
        effects = self.host.effects
        try:
            return self._inline(function, args, keywords)
        except UnsupportedError as refusal:
            if not hostable or self.host.effects != effects:
                raise
            self.hints.static_sites[site] = refusal
            raise Retry(site) from None

    def _inline(
        self, function: Function, args: tuple[Value, ...], keywords: dict[str, Value]
    ) -> Value:
        node, caller = function.source.node, self.b.location
        self._limit_recursion(function)
        signature, frame = signature_of(node), Statements(self, function)
        try:
            given = signature.bind(*args, **keywords).arguments
        except TypeError as problem:
            self.fail(TypeError(f"{function.source.name}() {problem}"))
        for name, parameter in signature.parameters.items():
            if parameter.kind is parameter.VAR_KEYWORD:
                frame.store(name, containers.new_dict(self, given.get(name, {})))
            elif name in given or parameter.kind is parameter.VAR_POSITIONAL:
                frame.store(name, given.get(name, ()))
            else:
                frame.store(name, function.default(parameter.default))
        self._stack.append((node, len(self.open_sites)))
        try:
            result = frame.run()
        finally:
            self._stack.pop()
        self.b.location = caller or self.b.location
        return result

    def _limit_recursion(self, function: Function) -> None:
        """Recursion is unfolded, so the host has to decide the branches that lead into it."""
        source = function.source
        entered = [sites for node, sites in self._stack if node is source.node]
        refusal = self.refusal(
            f"the recursion of `{source.name}` does not end within {DEEPEST} calls, or its depth "
            "depends on values that only the compiled code has",
            "Write it as a loop.",
        )
        if len(self._stack) > DEEPEST:
            raise refusal
        if entered and not source.is_library and len(entered) > 1:
            branches = [site for site, is_loop in self.open_sites[entered[0] :] if not is_loop]
            if branches:
                self.make_static(branches[0], refusal)
