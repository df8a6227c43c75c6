"""The Python that runs before each call of the compiled code.

It unpacks the arguments, reads globals and attributes, runs what need not be compiled, and checks
every assumption that the compiled code rests on. A value that could be computed there has a
`Recipe`; the recipe becomes a `Step` only when something asks for its value.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from s2sad.errors import UnsupportedError
from s2sad.frontend.values import Site
from s2sad.ir.nodes import Buffer
from s2sad.ir.operands import Var

ARGUMENTS = ("args", "keywords")  # with "function", the names that every recipe starts from


@dataclass(frozen=True, eq=False)
class Recipe:
    """`template.format(*operands)`, a Python expression."""

    template: str
    operands: tuple[Recipe, ...] = ()
    active: bool = False  # whether it may depend smoothly on a differentiated input
    reads: Buffer | None = None  # the buffer whose present contents it describes


def ancestry(recipe: Recipe) -> set[Recipe]:
    """The recipe and all that it is computed from."""
    pending, seen = [recipe], {recipe}
    while pending:
        fresh = [operand for operand in pending.pop().operands if operand not in seen]
        seen.update(fresh)
        pending += fresh
    return seen


def is_captured(recipe: Recipe) -> bool:
    """Whether it is reached from a global, a closure or `self`, and so outlives the call."""
    templates = [source.template for source in ancestry(recipe)]
    return not any(text in ARGUMENTS or text.startswith("call_python") for text in templates)


@dataclass(frozen=True)
class Blocked:
    """Stands for the recipe of a value that only the compiled code can compute.

    Making `site` static, by unrolling the loop or deciding the branch, may give it a recipe.
    """

    site: Site | None = None


def compose(template: str, *operands: Recipe | Blocked) -> Recipe | Blocked:
    recipes = tuple(operand for operand in operands if isinstance(operand, Recipe))
    if len(recipes) < len(operands):
        blocked = [operand for operand in operands if isinstance(operand, Blocked)]
        return next((b for b in blocked if b.site is None), blocked[0])
    return Recipe(template, recipes, any(recipe.active for recipe in recipes))


@dataclass(frozen=True)
class Outside:
    """A variable that outlives the call: an attribute of `owner`, or an item if that is a dict."""

    owner: Recipe
    name: str
    is_item: bool = False

    @property
    def recipe(self) -> Recipe:
        if self.is_item or not self.name.isidentifier():
            text = repr(self.name).replace("{", "{{").replace("}", "}}")
            form = f"{{0}}[{text}]" if self.is_item else f"getattr({{0}}, {text})"
            return Recipe(form, (self.owner,))
        return Recipe(f"{{0}}.{self.name}", (self.owner,))


@dataclass(frozen=True)
class Step:
    """`name = expression`, or with no name, a guard: an expression that must be true."""

    name: str | None
    expression: str
    effectful: bool = False


def call_python(function: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
    """Calls code that s2sad does not read, which must not change its arguments."""
    lists: list[tuple[list[Any], list[Any]]] = []

    def protect(value: Any) -> Any:
        if type(value) is list:
            lists.append((value := list(value), list(value)))
        elif type(value) is np.ndarray:
            value = value.view()
            value.flags.writeable = False
        return value

    refusal = UnsupportedError(
        f"{getattr(function, '__name__', function)} changes its argument in place",
        "Use a function that returns a new object instead.",
    )
    try:
        result = function(*map(protect, args), **{k: protect(v) for k, v in keywords.items()})
    except ValueError as error:
        if "read-only" in str(error):
            raise refusal from None
        raise
    if any(list(map(id, now)) != list(map(id, before)) for now, before in lists):
        raise refusal
    return result


def complex_from(real: Any, imag: Any) -> Any:
    """Unlike `real + 1j * imag`, this keeps infinities and the signs of zeros."""
    if type(real) is float:
        return complex(real, imag)
    result = np.empty(np.shape(real), np.result_type(real, 1j))
    result.real, result.imag = real, imag
    return result[()]


@dataclass
class Names:
    """The names of host values. All specialisations of one derivative share them."""

    constants: dict[str, Any] = field(
        default_factory=lambda: {
            "np": np,
            "contiguous": np.ascontiguousarray,
            "call_python": call_python,
        }
    )
    _known: dict[Hashable, str] = field(default_factory=dict)

    def of(self, key: Hashable, prefix: str) -> str:
        return self._known.setdefault(key, f"{prefix}{len(self._known)}")

    def constant(self, value: Any) -> str:
        if value is None or type(value) in (bool, int, str):
            return repr(value) if type(value) is not int or value >= 0 else f"({value})"
        name = self.of(id(value), "_c")
        self.constants[name] = value  # which also keeps the id from being reused
        return name


class Host:
    """The steps of one specialisation. `values` holds their results for the present call."""

    def __init__(self, names: Names, values: dict[str, Any]) -> None:
        self.names, self.values = names, values
        self.steps: dict[Step, None] = {}
        self.parameters: dict[Var | Buffer, str] = {}  # what the compiled code takes, and its text
        self.arrays: dict[Buffer, str] = {}  # the caller's own array behind a parameter
        self.consulted: set[Buffer] = set()
        self.effects = 0
        self._evaluated: dict[Recipe, str] = {}

    def constant(self, value: Any) -> Recipe:
        return Recipe(self.names.constant(value).replace("{", "{{").replace("}", "}}"))

    def run(self, recipe: Recipe, effectful: bool = False) -> str:
        """Makes the recipe a step, runs it if this call has not yet, and returns its name."""
        if recipe.reads is not None:
            self.consulted.add(recipe.reads)
        if recipe not in self._evaluated:
            text = recipe.template.format(*map(self.run, recipe.operands))
            if recipe.operands and text not in self.values:
                # After an effect the same text can have another value.
                name = self.names.of((text, self.effects, effectful), "_h")
                if name not in self.values:
                    self.values[name] = self.value(text)
                self.steps[Step(name, text, effectful)] = None
                self.effects += effectful
                text = name
            self._evaluated[recipe] = text
        return self._evaluated[recipe]

    def value(self, expression: str) -> Any:
        return eval(expression, self.names.constants, self.values)

    def guard(self, condition: str) -> None:
        self.steps[Step(None, condition)] = None

    def guard_equal(self, name: str) -> Any:
        """Ties the specialisation to the present value of `name`, and returns it."""
        value = self.value(name)
        if name in self.values:
            text = self.names.constant(value)
            if isinstance(value, (bool, np.bool_)) or not isinstance(value, _COMPARED):
                self.guard(f"{name} is {text}")
            else:
                kind = self.names.constant(type(value))
                self.guard(f"type({name}) is {kind} and {name} == {text}")
        return value


_COMPARED = (int, float, complex, str, bytes, tuple, frozenset, slice, range, np.number, np.dtype)
