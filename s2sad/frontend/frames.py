"""The variables and the control state of one call of an interpreted function."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import contextmanager

from s2sad.frontend.memory import Slot
from s2sad.frontend.source import local_names
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import (
    UNBOUND,
    Array,
    Function,
    List,
    Perhaps,
    Scalar,
    Value,
)
from s2sad.ir.operands import Var


class Frame:
    def __init__(self, t: Trace, function: Function) -> None:
        self.t, self.function, self.source = t, function, function.source
        self.own = {name: t.memory.slot(name=name) for name in local_names(function.source.node)}
        self.variables = function.enclosing | self.own
        # `return`, `break` and `continue` set flags, which guard the statements after them.
        self.skipping = t.memory.slot(False, "skipping")
        self.returned = t.memory.slot(False, "returned")
        self.result = t.memory.slot(name="result")
        self.breaks: list[Slot] = []
        self.handling: list[BaseException] = []
        self.yielded: List | None = None

    def locate(self, node: ast.AST) -> None:
        if not self.source.is_library:
            self.t.b.location = self.source.location(node)

    def load(self, name: str) -> Value:
        if name not in self.variables:
            return self.function.free_name(name)
        value = self.t.memory.read(self.variables[name])
        if value is UNBOUND or isinstance(value, Perhaps):
            problem = UnboundLocalError(f"local variable {name!r} is read before it is assigned")
            self.t.require(value is not UNBOUND and value.assigned, problem)
            return value.value
        return value

    def store(self, name: str, value: Value) -> None:
        self.t.memory.write(self.variables[name], value)
        if not self.source.is_library:
            self._suggest_name(name, value)

    def _suggest_name(self, name: str, value: Value) -> None:
        target = value.operand if isinstance(value, Scalar) else None
        if isinstance(value, Array) and value.prefix == ():
            target = value.buffer
        if isinstance(value, List):
            value.state.name = value.state.name or name
        elif (isinstance(target, Var) or isinstance(value, Array)) and target is not None:
            if target not in self.t.named and not self.t.is_input(target):
                target.name = name
                self.t.named.add(target)

    @contextmanager
    def nested(self, names: list[str]) -> Iterator[None]:
        """The scope of a comprehension."""
        outer = self.variables
        self.variables = outer | {name: self.t.memory.slot(name=name) for name in names}
        try:
            yield
        finally:
            self.variables = outer
