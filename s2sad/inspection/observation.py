"""Specialises a derivative once more, and notes what each of the user's expressions came to."""

from __future__ import annotations

import ast
import functools
from dataclasses import dataclass
from typing import Any

from s2sad.derivative import Derivative
from s2sad.frontend import registry
from s2sad.frontend.host import Host, Names
from s2sad.frontend.interpreter import Interpreter
from s2sad.frontend.source import Source
from s2sad.frontend.trace import Hints
from s2sad.frontend.values import (
    Array,
    Function,
    Mutable,
    Partial,
    Sequence,
    Value,
    is_number,
    is_static,
    number_dtype,
    python_type,
)
from s2sad.ir.operands import Index, Var, offset_of, terms_of
from s2sad.runtime.compiling import compiling
from s2sad.runtime.specialise import Specialisation, specialise
from s2sad.runtime.variant import Variant
from s2sad.transforms.inputs import positional_names

_EXTENT_NAMES = "nmpqrs"


@dataclass(frozen=True)
class Note:
    """What an expression evaluates to."""

    kind: str = ""  # as in `float64[n, 3]`
    is_data: bool = False  # rather than a constant, an index, a module or a function
    is_smooth: bool = False  # whether it can carry a derivative
    callee: Source | None = None  # if it is one of the user's functions
    bound: int = 0  # how many of the callee's parameters are already given


class Observer(Interpreter):
    def __init__(self, host: Host, hints: Hints) -> None:
        super().__init__(host, hints)
        self.notes: dict[ast.AST, Note] = {}
        self.root: tuple[Source, list[Note], dict[str, Note]] | None = None
        self._letters: dict[Var, str] = {}

    def observe(self, node: ast.AST, value: Value) -> None:
        note = self._note(value)
        if note.is_data or node not in self.notes:  # a first iteration may see only constants
            self.notes[node] = note

    def call(self, function: Value, /, *args: Value, **keywords: Value) -> Value:
        if self.root is None and isinstance(function, Function) and not function.source.is_library:
            named = {key: self._note(value) for key, value in keywords.items()}
            self.root = function.source, list(map(self._note, args)), named
        return super().call(function, *args, **keywords)

    def _note(self, value: Value) -> Note:
        function, bound = value, 0
        while isinstance(function, Partial):
            function, bound = function.function, bound + len(function.args)
        if isinstance(function, Function):
            return Note(callee=None if function.source.is_library else function.source, bound=bound)
        if isinstance(value, Array):
            kind = value.dtype.name + self._shape(value.shape)
            return Note(kind, True, value.dtype.kind in "fc")
        if is_number(value):
            dtype = number_dtype(value)
            is_data = dtype.kind not in "iu" and not is_static(value)
            return Note(dtype.name, is_data, dtype.kind in "fc")
        if isinstance(value, tuple):
            holds_data = any(self._note(item).is_data for item in value)
            return Note("tuple", holds_data, holds_data)
        if isinstance(value, (Mutable, Sequence)):
            return Note(
                "" if isinstance(value, Sequence) else python_type(value).__name__, True, True
            )
        return Note()

    def _shape(self, shape: tuple[Index, ...]) -> str:
        return f"[{', '.join(map(self.extent, shape))}]" if shape else ""

    def extent(self, extent: Index) -> str:
        """In terms of the inputs' lengths, or `:` if it is only known as the code runs."""
        terms = []
        for var, factor in terms_of(extent):
            if var not in self.extents:
                return ":"
            count = len(self._letters)
            letter = _EXTENT_NAMES[count] if count < len(_EXTENT_NAMES) else f"n{count}"
            terms.append(
                {1: "", -1: "-"}.get(factor, str(factor)) + self._letters.setdefault(var, letter)
            )
        if offset_of(extent) or not terms:
            terms.append(str(offset_of(extent)))
        return " + ".join(terms).replace("+ -", "- ")


@dataclass(frozen=True)
class Observation:
    derivative: Derivative
    specialisation: Specialisation
    observer: Observer

    @functools.cached_property
    def variant(self) -> Variant:
        derivative, names = self.derivative, self.observer.host.names
        return Variant(
            self.specialisation, names, derivative.__name__, derivative.summary, derivative.target
        )


def observe(derivative: Derivative, args: tuple[Any, ...], keywords: dict[str, Any]) -> Observation:
    attempts: list[Observer] = []

    def interpreter(host: Host, hints: Hints) -> Observer:
        attempts.append(Observer(host, hints))
        return attempts[-1]

    values = {"function": derivative, "args": args, "keywords": keywords}
    with compiling():
        registry.load_library()
        labels = positional_names(derivative.__signature__.parameters)
        specialisation = specialise(Names(), values, labels, interpreter)
    return Observation(derivative, specialisation, attempts[-1])
