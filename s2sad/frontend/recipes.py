"""Keeps, for each dynamic value, how the host could compute it."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from s2sad.frontend.host import Blocked, Recipe, complex_from, compose
from s2sad.frontend.values import (
    Array,
    Complex,
    Dict,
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
        if is_static(value):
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
        if isinstance(value, Method):
            return self.combine(f"{{0}}.{value.name}", value.receiver)
        if isinstance(value, Text):
            return self.of_call(str.format, (value.template, *value.values), {})
        if isinstance(value, Partial):
            return self.of_call(functools.partial, (value.function, *value.args), value.keywords)
        return value.recipe if isinstance(value, Function) and value.recipe else Blocked()

    def _listed(self, items: tuple[Value, ...]) -> Known:
        if not items:
            return Recipe("[]")
        return self.combine("[" + ", ".join(f"{{{i}}}" for i in range(len(items))) + "]", *items)

    def _of_mutable(self, value: Mutable) -> Known:
        state = self.t.memory.read(value.state)
        if isinstance(state, Rows):
            written = any(self.t.versions.get(column) for column in state.columns)
            unchanged = value.origin and value.origin[1] is state and not written
            return value.origin[0] if value.origin and unchanged else Blocked()
        if isinstance(value, List):
            return self._listed(state)
        if isinstance(value, Dict):
            return self.combine("dict({0})", self._listed(tuple(state.items())))
        assert isinstance(value, Instance)
        return value.origin[0] if value.origin and value.origin[1] is state else Blocked()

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


def _inactive(known: Known) -> Known:
    return replace(known, active=False) if isinstance(known, Recipe) else known
