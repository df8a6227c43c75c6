"""Specialises on the types of an example, and on as little else as the code allows.

In a process, a new length can cause a new compilation. A standalone module has no compiler to fall
back on, so an axis stays open unless the signature or a check in the code fixes its length.
"""

from __future__ import annotations

import ast
import inspect
import re
from dataclasses import dataclass, replace
from typing import Any

from s2sad.derivative import Derivative
from s2sad.errors import S2sadError
from s2sad.frontend import registry
from s2sad.frontend.host import ARGUMENTS, Host, Names, Recipe, ancestry
from s2sad.frontend.inputs import SHORT
from s2sad.frontend.interpreter import Interpreter
from s2sad.frontend.trace import Hints
from s2sad.frontend.values import Value, number
from s2sad.ir.operands import INT, Index, Operand, Var, dtype_of, offset_of, terms_of
from s2sad.runtime.compiling import compiling
from s2sad.runtime.specialise import Specialisation, specialise
from s2sad.standalone.examples import Axis, Example
from s2sad.transforms.inputs import positional_names

_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
_FEW = 3  # enough for most stencils, and no more than the axis of a point in space


@dataclass(frozen=True)
class Portable:
    derivative: Derivative
    example: Example
    specialisation: Specialisation
    host: Host
    assumptions: dict[Var, str]  # about open extents, as tests that the host can make


def _reads_arguments(recipe: object) -> bool:
    return isinstance(recipe, Recipe) and any(r.template in ARGUMENTS for r in ancestry(recipe))


class _OpenInterpreter(Interpreter):
    def __init__(self, host: Host, hints: Hints, example: Example) -> None:
        super().__init__(host, hints)
        self.example = example
        self.required: dict[Axis, int] = {}  # lengths without which the function raises
        self.assumptions: dict[Var, str] = {}

    def is_open(self, recipe: Recipe, axis: int | None = None) -> bool:
        if axis is None or not _reads_arguments(recipe):
            return _reads_arguments(recipe)
        return (id(self.host.value(self.run(recipe))), axis) not in self.example.fixed

    def guess(self, condition: Operand) -> bool | None:
        if _reads_arguments(self.recipes.of(number(condition))):
            return None
        return super().guess(condition)

    def guess_stretch(self, extent: Index, other: Index) -> bool | None:
        """An axis that the example itself broadcasts is taken to be meant for that."""
        if self._in_example(extent) == 1 and self._in_example(other) != 1:
            self._require_zero(extent - 1)
            return super().guess(self.b.let("eq", extent, 1))
        return super().guess_stretch(extent, other)

    def emit_check(self, condition: Operand, error: BaseException) -> None:
        super().emit_check(condition, error)
        test = self.b.definitions.get(condition)
        on_every_path = all(is_loop for _, is_loop in self.open_sites)
        if test and test.op == "eq" and dtype_of(test.args[0]) == INT and on_every_path:
            self._require_zero(test.args[0] - test.args[1])

    def _require_zero(self, difference: Index) -> None:
        if len(terms := terms_of(difference)) != 1 or terms[0][0] not in self.extents:
            return
        ((extent, factor),) = terms
        length, remainder = divmod(-offset_of(difference), factor)
        recipe = self.recipes.of_var[extent]
        assert isinstance(recipe, Recipe)
        fits = self.example.made_up or self._in_example(extent) == length
        is_computed = any("(" in step.template for step in ancestry(recipe.operands[0]))
        if fits and length >= 0 and not remainder and _reads_arguments(recipe) and not is_computed:
            array = self.host.value(self.run(recipe.operands[0]))
            axis = re.search(r"shape\[(\d+)\]", recipe.template)  # or else it is `len`
            self.required.setdefault((id(array), int(axis[1]) if axis else 0), length)

    def _in_example(self, extent: Index) -> int | None:
        recipe = self.recipes.of(number(extent))
        return self.host.value(self.run(recipe)) if isinstance(recipe, Recipe) else None


class _LongInterpreter(_OpenInterpreter):
    """Gives each open extent a minimum, as soon as an expression has brought it in."""

    def observe(self, node: ast.AST, value: Value) -> None:
        for extent in sorted(self.extents - self.assumptions.keys(), key=hash):
            if extent.minimum == 0 and (length := self._in_example(extent)):
                extent.minimum = SHORT + 1 if length > SHORT else min(length, _FEW)
                recipe = self.recipes.of_var[extent]
                assert isinstance(recipe, Recipe)
                text = recipe.template.format(*map(self.run, recipe.operands))
                self.assumptions[extent] = f"{text} >= {extent.minimum}"


def is_literal(value: Any) -> bool:
    if type(value) is tuple:
        return all(map(is_literal, value))
    return value is None or type(value) in (bool, int, float, str)


def with_defaults(example: Example, signature: inspect.Signature) -> Example:
    """Passes the plain defaults explicitly, so that they stay parameters of the module."""
    try:
        given = signature.bind(*example.args, **example.keywords).arguments
    except TypeError as problem:
        raise S2sadError(f"the arguments do not fit {signature}: {problem}") from None
    args, keywords = list(example.args), dict(example.keywords)
    for position, (name, parameter) in enumerate(signature.parameters.items()):
        if name in given or not is_literal(default := parameter.default):
            continue
        if type(default) is int and parameter.annotation in (float, "float"):
            default = float(default)
        if parameter.kind in _POSITIONAL and position == len(args):
            args.append(default)
        elif parameter.kind is not parameter.POSITIONAL_ONLY:
            keywords[name] = default
    return replace(example, args=tuple(args), keywords=keywords)


def _specialised(
    derivative: Derivative, example: Example, kind: type[_OpenInterpreter]
) -> tuple[Portable, dict[Axis, int]]:
    attempts: list[_OpenInterpreter] = []

    def interpreter(host: Host, hints: Hints) -> Interpreter:
        attempts.append(kind(host, hints, example))
        return attempts[-1]

    values = {"function": derivative, "args": example.args, "keywords": example.keywords}
    labels = positional_names(derivative.__signature__.parameters)
    with compiling():
        registry.load_library()
        specialisation = specialise(Names(), values, labels, interpreter)
    last = attempts[-1]
    return Portable(derivative, example, specialisation, last.host, last.assumptions), last.required


def make_portable(derivative: Derivative, example: Example) -> Portable:
    """Starts with all axes open, and starts again whenever the code turns out to fix one."""
    example = with_defaults(example, derivative.__signature__)
    while True:
        portable, required = _specialised(derivative, example, _OpenInterpreter)
        example = example.with_extents(required)
        if len(example.fixed) == len(portable.example.fixed):
            return portable


def for_long_axes(portable: Portable) -> Portable | None:
    """The same for axes that are not very short, or None if the function rejects those."""
    try:
        return _specialised(portable.derivative, portable.example, _LongInterpreter)[0]
    except Exception:  # any error of the function's own
        return None
