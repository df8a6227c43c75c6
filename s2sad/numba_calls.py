"""Lets the user's own `@njit` code call a derivative.

Host steps that read the arguments are compiled along with the caller. All others run once, now,
which freezes the captured values as Numba freezes its own globals.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from numba import types
from numba.extending import (
    NativeValue,
    intrinsic,
    models,
    overload,
    register_jitable,
    register_model,
    unbox,
)

from s2sad.derivative import Derivative
from s2sad.errors import UnsupportedError
from s2sad.frontend.host import Step
from s2sad.runtime import loader
from s2sad.runtime.compiling import compiling
from s2sad.runtime.variant import Variant, run_steps
from s2sad.standalone.examples import Example
from s2sad.standalone.portable import make_portable

_MADE_UP = 10  # a length, or an integer
_SETTLED_BY_TYPES = re.compile(r"type\(|len\(args\)|.*keywords|\w+\.(dtype|ndim)\b")
_APART = re.compile(r"not np\.may_share_memory(\(.*?\)).*")
PACKED = (types.StarArgTuple, types.StarArgUniTuple)


class _DerivativeType(types.Function):  # type: ignore[misc]
    """A function type that can also be an argument."""


register_model(_DerivativeType)(models.OpaqueModel)
unbox(_DerivativeType)(lambda kind, value, c: NativeValue(c.context.get_dummy_value()))


class NumbaFunction:
    """A derivative as Numba sees it, for as long as the captured values stay as they are."""

    def __init__(self, derivative: Derivative) -> None:
        self.translations: list[Translation] = []

        def stub(*args: Any) -> None:
            """Names the overload."""

        def implement(*args):  # type: ignore[no-untyped-def]  # Numba compares the annotations
            kinds = args[0] if len(args) == 1 and isinstance(args[0], PACKED) else args
            self.translations.append(Translation(derivative, tuple(map(example_of, kinds))))
            return self.translations[-1].function()

        stub.__name__ = stub.__qualname__ = derivative.__name__
        overload(stub, prefer_literal=True)(implement)
        typing = numba.core.registry.cpu_target.typing_context
        typing.refresh()
        self.stub, self.type = stub, _DerivativeType(typing.resolve_value_type(stub).templates)

    def is_current(self) -> bool:
        return all(translation.is_current() for translation in self.translations)


def example_of(kind: Any) -> Any:
    if isinstance(kind, types.Literal):
        return kind.literal_value
    if isinstance(kind, types.Array):
        return np.ones((_MADE_UP,) * kind.ndim, str(kind.dtype))
    if isinstance(kind, types.BaseTuple):
        items = map(example_of, kind)
        is_named = isinstance(kind, types.BaseNamedTuple)
        return kind.instance_class(*items) if is_named else tuple(items)
    plain = {types.float64: 1.0, types.int64: _MADE_UP, types.boolean: True, types.none: None}
    if kind in plain:
        return plain[kind]
    if isinstance(kind, types.Number):
        return np.dtype(str(kind)).type(1)
    raise UnsupportedError(
        f"inside @njit code a derivative cannot take a {kind}",
        "Pass numbers, arrays and tuples of them.",
    )


def _names(expression: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(expression)) if isinstance(node, ast.Name)}


class Translation:
    def __init__(self, derivative: Derivative, args: tuple[Any, ...]) -> None:
        if derivative.target != "cpu":
            raise UnsupportedError(
                f"@njit code cannot call a derivative for the target {derivative.target!r}",
                'Use target="cpu".',
            )
        with compiling():
            portable = make_portable(derivative, Example(args, made_up=True))
            self.variant = Variant(
                portable.specialisation,
                portable.host.names,
                derivative.__name__,
                derivative.summary,
                "cpu",
            )
        self.derivative, self.host = derivative, portable.host
        # The plain defaults, which come after the arguments or by keyword.
        self.defaults, self.keywords = portable.example.args[len(args) :], portable.example.keywords
        self.live, self.lines = {"args": "args"}, ["args = args + defaults"] * bool(self.defaults)
        self.frozen_steps: list[Step] = []
        for step in portable.specialisation.steps:
            self._translate(step)
        self.frozen = self._captured(self.host.values)

    def _is_live(self, expression: str) -> bool:
        return not self.live.keys().isdisjoint(_names(expression))

    def _spelled(self, expression: str) -> str:
        """In terms of the arguments."""
        return re.sub(r"\w+", lambda name: self.live.get(name[0], name[0]), expression)

    def _translate(self, step: Step) -> None:
        name, text = self.derivative.__name__, step.expression
        if step.effectful or (self._is_live(text) and "call_python" in _names(text)):
            raise UnsupportedError(
                f"{name} runs some Python at each call, which @njit code cannot",
                "Compute that part in the caller, and pass it as an argument.",
            )
        if not self._is_live(text):
            self.frozen_steps.append(step)
        elif step.name:
            self.live[step.name] = self._spelled(text)
            self.lines.append(f"{step.name} = {text}")
        else:
            for test in _conditions(text):
                message = (
                    f"inside @njit code, {name} needs {self._spelled(test)}. If a value decides "
                    "the structure of the computation, capture it instead of passing it."
                )
                self.lines.append(f"if not ({test}): raise ValueError({message!r})")

    def _captured(self, values: dict[str, Any]) -> dict[str, Any]:
        """Copies of what the compiled code takes from outside its arguments."""
        constants, captured = self.host.names.constants, {}
        for text in self.variant.arguments:
            if not self._is_live(text):
                value = eval(text, constants, values)
                captured[text] = value.copy() if isinstance(value, np.ndarray) else value
        return captured

    def is_current(self) -> bool:
        values = {"function": self.derivative, "keywords": self.keywords}
        if not run_steps(self.frozen_steps, self.host.names.constants, values):
            return False
        now = self._captured(values)
        return all(np.array_equal(now[k], v, equal_nan=True) for k, v in self.frozen.items())

    def function(self) -> Callable[..., Any]:
        variant = self.variant
        held = {text: f"frozen{k}" for k, text in enumerate(self.frozen)}
        arguments = ", ".join(held.get(text, text) for text in variant.arguments)
        lines = [
            "forbid_caching()",
            *self.lines,
            f"{', '.join(variant.outputs) or '_'} = kernel({arguments})",
            f"return {variant.specialisation.result}",
        ]
        namespace = {
            **self.host.names.constants,
            **self.host.values,
            **{held[text]: value for text, value in self.frozen.items()},
            "kernel": getattr(loader.import_text(variant.source), variant.name),
            "defaults": self.defaults,
            "are_apart": _are_apart,
            "forbid_caching": _forbid_caching,
        }
        exec("\n    ".join(["def call(*args):", *lines]), namespace)
        return cast("Callable[..., Any]", namespace["call"])


def _conditions(guard: str) -> list[str]:
    """The parts of a guard that the types of the arguments do not settle."""
    node = ast.parse(guard, mode="eval").body
    is_conjunction = isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And)
    parts = map(ast.unparse, cast(ast.BoolOp, node).values if is_conjunction else [node])
    return [_APART.sub(r"are_apart\1", p) for p in parts if not _SETTLED_BY_TYPES.match(p)]


def _span(array: Any) -> tuple[int, int]:
    low = high = np.int64(array.ctypes.data)
    for axis in range(array.ndim):
        reach = (array.shape[axis] - 1) * array.strides[axis]
        low, high = low + min(reach, 0), high + max(reach, 0)
    return int(low), int(high + array.itemsize)


def _are_apart(a: Any, b: Any) -> bool:
    return bool(
        a.size == 0 or b.size == 0 or _span(a)[1] <= _span(b)[0] or _span(b)[1] <= _span(a)[0]
    )


register_jitable(_span)
register_jitable(_are_apart)


def _type_forbid_caching(typing: Any) -> Any:
    """Numba's cache would bring the caller back without the symbols that the kernel needs."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = context.add_dynamic_addr(builder, 1, "s2sad")
        builder.load_atomic(address.operands[0], "seq_cst", 8)  # which LLVM does not remove
        return context.get_dummy_value()

    return types.none(), generate


_forbid_caching = intrinsic(_type_forbid_caching)
