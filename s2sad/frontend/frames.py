"""The variables and the control state of one call of an interpreted function."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from s2sad.frontend.branches import in_each_case
from s2sad.frontend.memory import Slot
from s2sad.frontend.source import local_names, names_read
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import (
    Array,
    Function,
    List,
    Scalar,
    Value,
)
from s2sad.ir.nodes import Buffer
from s2sad.ir.operands import Var


class Frame:
    def __init__(self, t: Trace, function: Function) -> None:
        self.t, self.function, self.source = t, function, function.source
        self.born = t.memory.now + 1
        self.own = {name: t.memory.slot(name=name) for name in local_names(function.source.node)}
        for slot in self.own.values():
            slot.is_variable = True
        self.variables = function.enclosing | self.own
        # `return`, `break` and `continue` set flags, which guard the statements after them.
        self.skipping = t.memory.slot(False, "skipping")
        self.returned = t.memory.slot(False, "returned")
        self.result = t.memory.slot(name="result")
        self.breaks: list[Slot] = []
        self.handling: list[BaseException] = []
        self.yielded: List | None = None
        self.yielded_versions: dict[Buffer, int] = {}

    def locate(self, node: ast.AST) -> None:
        if not self.source.is_library:
            self.t.b.location = self.source.location(node)

    def in_each_case(self, node: ast.AST, action: Callable[[], object]) -> None:
        """Runs `action` for each combination of types of the variables that `node` reads."""
        slots = [self.variables[name] for name in names_read(node) if name in self.variables]
        in_each_case(self.t, self.t.site(node), slots, action)

    def load(self, name: str) -> Value:
        if name not in self.variables:
            return self.function.free_name(name)
        problem = UnboundLocalError(f"local variable {name!r} is read before it is assigned")
        return self.t.assigned(self.variables[name], problem)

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
