"""Keeps, for each dynamic value, how the host could compute it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from s2sad.frontend.host import Blocked, Recipe, complex_from, compose
from s2sad.frontend.memory import force
from s2sad.frontend.source import free_names, rebuild
from s2sad.frontend.values import (
    UNBOUND,
    Array,
    Complex,
    Dict,
    DictView,
    Function,
    Instance,
    List,
    Method,
    Mutable,
    Partial,
    Range,
    Rows,
    Scalar,
    Symbolic,
    Text,
    Value,
    is_static,
    number,
)
from s2sad.ir.operands import Affine, Operand, Var, is_constant
from s2sad.ir.ops import OPS

if TYPE_CHECKING:
    from s2sad.frontend.trace import Trace

Known = Recipe | Blocked


class Recipes:
    def __init__(self, trace: Trace) -> None:
        self.t = trace
        self.of_var: dict[Var, Known] = {}
        self._open_functions: set[Function] = set()

    def combine(self, template: str, *values: Value) -> Known:
        return compose(template, *map(self.of, values))

    def of_call(
        self, function: Value, args: tuple[Value, ...], keywords: dict[str, Value]
    ) -> Known:
        parts = [f"{{{i}}}" for i in range(len(args) + 1)]
        parts += [f"**{{{{{key!r}: {{{i}}}}}}}" for i, key in enumerate(keywords, len(parts))]
        return self.combine(f"call_python({', '.join(parts)})", function, *args, *keywords.values())

    def of(self, value: Value) -> Known:
        if isinstance(value, (Recipe, Blocked)):
            return value
        if is_static(value) and not _holds_recipe(value):
            return self.t.host.constant(value)
        if isinstance(value, Scalar):
            return self._of_operand(value.operand)
        if isinstance(value, Array):
            current = value.recipe and value.recipe[1] == self.t.versions.get(value.buffer, 0)
            return value.recipe[0] if value.recipe and current else Blocked()
        if isinstance(value, tuple):
            items = self._listed(value)
            maker = getattr(type(value), "_make", tuple)
            return self.combine("{0}({1})", maker, items)
        if isinstance(value, Mutable):
            return self._of_mutable(value)
        if isinstance(value, Complex):
            return self.combine("{0}({1}, {2})", complex_from, value.real, value.imag)
        if isinstance(value, slice):
            return self.of_call(slice, (value.start, value.stop, value.step), {})
        if isinstance(value, Range):
            return self.of_call(
                range, tuple(map(number, (value.start, value.stop, value.step))), {}
            )
        if isinstance(value, DictView) and value.method == "keys":
            return self.combine(
                "dict.fromkeys({0}).keys()", tuple(self.t.memory.read(value.table.state))
            )
        if isinstance(value, DictView):
            return self.combine(f"{{0}}.{value.method}()", value.table)
        if isinstance(value, Method):
            return self.combine(f"{{0}}.{value.name}", value.receiver)
        if isinstance(value, Text):
            return self.of_call(value.render, value.values, {})
        if isinstance(value, Partial):
            return self.of_call(functools.partial, (value.function, *value.args), value.keywords)
        return self._of_function(value) if isinstance(value, Function) else Blocked()

    def _listed(self, items: tuple[Value, ...]) -> Known:
        if not items:
            return Recipe("[]")
        return self.combine("[" + ", ".join(f"{{{i}}}" for i in range(len(items))) + "]", *items)

    def _of_mutable(self, value: Mutable) -> Known:
        if isinstance(value, List) and value.is_unread_table() and not self.t.is_ahead_of_host():
            return value.origin[0] if value.origin else Blocked()
        state = self.t.memory.read(value.state)
        if isinstance(state, Rows):
            heap = getattr(state.item, "heap", None)
            buffers = (*state.columns, heap.items, heap.lengths) if heap else state.columns
            written = any(self.t.versions.get(buffer) for buffer in buffers)
            unchanged = value.origin and force(value.origin[1]) is state and not written
            return value.origin[0] if value.origin and unchanged else Blocked()
        if isinstance(value, List):
            return self._listed(state)
        if isinstance(value, Dict):
            return self.combine("dict({0})", self._listed(tuple(state.items())))
        assert isinstance(value, Instance)
        if not value.origin or value.origin[1] is not state:
            return Blocked()
        # The host's object does not have what the compiled code has assigned to its attributes.
        name = self.t.run(value.origin[0]) if self.t.outside else None
        stale = any(
            slot.since and self.t.run(v.owner) == name for v, slot in self.t.outside.items()
        )
        return Blocked() if stale else value.origin[0]

    def _of_function(self, function: Function) -> Known:
        if function.recipe or not (parts := self.parts_of(function)):
            return function.recipe or Blocked()
        with self.opening(function):
            return self.combine("{0}(*{1})", rebuild, parts)

    def parts_of(self, function: Function) -> tuple[Value, ...] | None:
        """What `rebuild` makes a function from that was defined during the call."""
        source, arguments = function.source, function.source.node.args
        if source.is_library or function in self._open_functions or any(arguments.kw_defaults):
            return None
        if (names := free_names(source.node)) is None:
            return None
        slots = [function.enclosing.get(name) for name in names]
        if any(slot and (slot.value is UNBOUND) for slot in slots):
            return None
        captured = tuple(
            (name, self.t.memory.read(slot) if slot else function.free_name(name))
            for name, slot in zip(names, slots, strict=True)
        )
        return source, tuple(map(function.default, range(-len(arguments.defaults), 0))), captured

    @contextmanager
    def opening(self, function: Function) -> Iterator[None]:
        """Keeps a function that captures itself from being taken apart for ever."""
        self._open_functions.add(function)
        try:
            yield
        finally:
            self._open_functions.remove(function)

    def _of_operand(self, operand: Operand) -> Known:
        if is_constant(operand):
            return self.t.host.constant(operand)
        if isinstance(operand, Affine):
            terms = "".join(f"{k} * {{{i}}} + " for i, (_, k) in enumerate(operand.terms))
            parts = [self._of_operand(var) for var, _ in operand.terms]
            return compose(terms + str(operand.offset), *parts)
        if operand not in self.of_var:
            # Extents and conditions that the front end worked out for itself.
            let = self.t.b.definitions.get(operand)
            syntax = let and operand.dtype.kind != "f" and let.op != "cast" and OPS[let.op].syntax
            if not let or not syntax:
                return Blocked()
            known = compose(syntax, *map(self._of_operand, let.args))
            self.of_var[operand] = _inactive(known)
        return self.of_var[operand]

    def remember(self, result: Value, make: Callable[[], Known]) -> Value:
        """Notes that `make()` gives the recipe of `result`, unless that is an older value."""
        if isinstance(result, Scalar):
            var = result.operand
            if type(var) is Var and not isinstance(self.of_var.get(var), Recipe):
                known = make()
                if isinstance(known, Recipe) or var not in self.of_var:
                    self.of_var[var] = known if var.dtype.kind == "f" else _inactive(known)
        elif isinstance(result, Array) and not isinstance(self.of(result), Recipe):
            known = make()
            if isinstance(known, Recipe):
                active = known.active and result.dtype.kind == "f"
                known = replace(known, active=active, reads=result.buffer)
            result.recipe = known, self.t.versions.get(result.buffer, 0)
        elif isinstance(result, Complex):
            self.remember(result.real, lambda: compose("{0}.real", make()))
            self.remember(result.imag, lambda: compose("{0}.imag", make()))
        elif isinstance(result, tuple) and any(isinstance(item, Symbolic) for item in result):
            whole = make()
            for position, item in enumerate(result):
                self.remember(item, functools.partial(compose, f"{{0}}[{position}]", whole))
        return result


def _holds_recipe(value: Value) -> bool:
    if isinstance(value, tuple):
        return any(map(_holds_recipe, value))
    return isinstance(value, (Recipe, Blocked))


def _inactive(known: Known) -> Known:
    return replace(known, active=False) if isinstance(known, Recipe) else known
