"""One call of a function that has a rule of its own.

The function runs on detached arguments, and its results pass through a marker. The rule is only
traced when a derivative reaches the marker, and takes all that it needs from the marker's operands.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np

from s2sad.errors import UnsupportedError
from s2sad.frontend import arrays, iteration
from s2sad.frontend.layouts import Group
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import (
    Array,
    List,
    Native,
    Value,
    is_static,
)
from s2sad.ir.builder import Builder
from s2sad.ir.effects import block_effects
from s2sad.ir.nodes import Buffer, Call, Slab
from s2sad.ir.operands import variables
from s2sad.library.basis import operation
from s2sad.library.routines import Slabs, emit_call, emitting_into, value_of, with_rule
from s2sad.nested import paired_leaves
from s2sad.rules.constants import detached_numbers
from s2sad.rules.packets import Packet
from s2sad.rules.python import as_python, compiled_or, layout_like, portable
from s2sad.transforms import blocks, trees
from s2sad.transforms.base import ORDER
from s2sad.transforms.gradient import Gradient
from s2sad.transforms.markers import Marker

Values = tuple[Value, ...]
# What a function stands for while its own rule is being traced; None for the usual meaning.
_OVERRIDES: ContextVar[Mapping[object, Callable[[Values], tuple[Value] | None]]] = ContextVar(
    "overrides"
)


@dataclass
class CustomCall:
    t: Trace
    identity: object
    name: str
    function: Value
    rules: Values
    fixed: tuple[int, ...]  # the positions of the arguments that the rule does not differentiate
    args: Values

    def emit(self) -> Value:
        override = _OVERRIDES.get({}).get(self.identity)
        if found := override and override(self.args):
            return found[0]
        if not ORDER.get():
            return self.run(self.function, self.args)
        fixed, free = self.split(self.args)
        self.fixed_args, self.free_args = Packet(self.t, fixed), Packet(self.t, free)
        copies = detached_numbers(self.t, free)
        before, result = _state(self.t, copies), self.marked(self.merged(fixed, copies))
        if _state(self.t, copies) != before:
            self.t.refuse(f"`{self.name}` has a rule, and changes its argument", "Work on a copy.")
        return result

    def marked(self, detached: Values) -> Value:
        raise NotImplementedError

    def split(self, args: Values) -> tuple[Values, Values]:
        fixed = tuple(arg for k, arg in enumerate(args) if k in self.fixed)
        return fixed, tuple(arg for k, arg in enumerate(args) if k not in self.fixed)

    def merged(self, fixed: Values, free: Values) -> Values:
        sources = {True: iter(fixed), False: iter(free)}
        return tuple(next(sources[k in self.fixed]) for k in range(len(self.args)))

    def run(self, function: Value, args: Values, layout: Any = None) -> Value:
        t = self.t

        def in_python() -> tuple[Value] | None:
            return as_python(t, self.name, function, portable(t, args, lambda t, x: x), layout)

        return compiled_or(t, function, lambda: t.call(function, *args), in_python)

    def pair(self, value: Value, what: str) -> Values:
        if (
            not isinstance(value, (tuple, List))
            or len(pair := iteration.listed(self.t, value)) != 2
        ):
            self.t.fail(TypeError(f"the rule of `{self.name}` must return {what}"))
        return tuple(pair)

    @contextmanager
    def meaning(self, override: Callable[[Values], tuple[Value] | None]) -> Iterator[None]:
        token = _OVERRIDES.set({**_OVERRIDES.get({}), self.identity: override})
        try:
            yield
        finally:
            _OVERRIDES.reset(token)

    def mark(self, marker: Marker, copied: Sequence[Packet]) -> Value:
        """Emits the marker, and returns what stands for the first of the packets from then on."""
        t, sources = self.t, [array for packet in copied for array in packet.arrays]
        outputs = [arrays.new_array(t, array.dtype, array.shape) for array in sources]
        emit_call(t, marker, [*sources, *self.free_args.arrays, *self.fixed_args.arrays], outputs)
        return copied[0].rebuilt(iter(outputs))

    def arguments(self, inputs: Sequence[Value]) -> tuple[Values, Values]:
        """The fixed and the free arguments, from all the marker's inputs."""
        own = iter(inputs[len(inputs) - len(self.free_args.arrays + self.fixed_args.arrays) :])
        free = self.free_args.rebuilt(own)
        return self.fixed_args.rebuilt(own), free

    def adjoints_of(
        self, linear: Callable[[Values], Sequence[Value]], at: Values, weights: Values
    ) -> Values:
        """Of the arrays `at`, for the sum of `linear(at)` times the weights."""

        def total(t: Trace, variables: Values) -> Value:
            result: Value = 0.0
            for value, weight in zip(linear(variables), weights, strict=True):
                if weight is not None and value is not None:
                    terms = t.call(operation, "chain", weight, value)
                    result = t.call(np.add, result, t.call(np.sum, terms))
            return result

        return tuple(self.t.call(Gradient().of(Native(total)), tuple(at)))


def _state(t: Trace, value: Value) -> list[object]:
    """Changes if the traced code writes to any part of the value."""
    return [
        t.versions.get(leaf.buffer) if isinstance(leaf, Array) else leaf
        for leaf in trees.flatten(t, value)[1]
    ]


class ReverseCall(CustomCall):
    """The marker copies the result and what the forward rule has saved."""

    def marked(self, detached: Values) -> Value:
        t = self.t
        with self.meaning(lambda args: (self.run(self.function, args),)):
            result, saved = self.pair(self.run(self.rules[0], detached), "(result, saved)")
        self.result, self.saved = Packet(t, result, whole=True), Packet(t, saved)
        given = trees.others_in(trees.flatten(t, self.args)[0])
        for other in trees.others_in(self.saved.structure):
            if ORDER.get() > 1 and not is_static(other) and not any(other is x for x in given):
                t.refuse(
                    f"a higher derivative cannot pass through an object that `{self.name}` saves",
                    "Save numbers and arrays, or containers of them.",
                )
        derived, location = with_rule(t, "marker", Native(self._adjoints)), t.b.location

        def pullback(*operands: Any) -> None:
            marker.modes.add("forward")  # from now on it is part of a gradient
            _checked(t, self.name, derived.pullback, *operands)

        def pushforward(*operands: Any) -> None:
            if not marker.modes:
                raise UnsupportedError(
                    f"`{self.name}` has only a custom_vjp rule, and this needs forward mode",
                    "Give it a rule with s2sad.custom_jvp instead, which serves both modes.",
                    location,
                )
            _checked(t, self.name, derived.pushforward, *operands)

        marker = Marker("marker", pullback, pushforward, label=self.name)
        return self.mark(marker, (self.result, self.saved))

    def _adjoints(self, t: Trace, inputs: Values, outputs: Values, d_outputs: Values) -> Values:
        count, (fixed, free) = len(self.result.arrays), self.arguments(inputs)
        found: Sequence[Value] = [None] * len(self.free_args.arrays)
        if any(d is not None for d in d_outputs[:count]):
            w = self.result.derivative(d_outputs[:count], outputs[:count])
            found = self._backward(fixed, free, self.saved.rebuilt(iter(outputs[count:])), w)
        if any(d is not None for d in d_outputs[count:]):
            more = self._through_saved(
                fixed, inputs[len(outputs) :][: len(found)], d_outputs[count:]
            )
            found = [
                b if a is None else t.call(np.add, a, b) for a, b in zip(found, more, strict=True)
            ]
        # What the function captures, and the fixed arguments, are differentiated through its body.
        return (*d_outputs, *found, *[None] * len(self.fixed_args.arrays))

    def _backward(self, fixed: Values, free: Values, saved: Value, w: Value) -> list[Value]:
        t, rule, packet = self.t, self.rules[1], self.free_args
        what = f"the result of the backward rule of `{self.name}`"

        def compiled() -> list[Value]:
            return packet.parts(t.call(rule, *fixed, saved, w), free, what)

        def in_python() -> tuple[Value] | None:
            like = tuple(packet.parts(free, free, what))
            layout = Group(tuple, None, tuple(map(layout_like, like)))
            args = portable(t, (rule, (*fixed, saved, w)), lambda t, x: x)
            return as_python(t, self.name, _flat_adjoints, (*args, free, packet.positions), layout)

        return list(compiled_or(t, rule, compiled, in_python))

    def _through_saved(self, fixed: Values, free: Values, weights: Values) -> Values:
        """Only a higher derivative gets here, and differentiates the forward rule."""

        def saved(variables: Values) -> list[Value]:
            args = self.merged(fixed, self.free_args.rebuilt(iter(variables), like=free))
            value = self.pair(self.t.call(self.rules[0], *args), "(result, saved)")[1]
            return self.saved.picked(trees.flatten(self.t, value)[1])

        return self.adjoints_of(saved, free, weights)


def _flat_adjoints(rule: Any, args: Values, free: Values, positions: tuple[int, ...]) -> Values:
    """The Python side of a backward rule that is not compiled."""
    found = rule(*args)
    if not isinstance(found, (tuple, list)) or len(found) != len(free):
        raise ValueError(f"a backward rule must return a tuple with {len(free)} adjoints")
    pairs = [(leaf, adjoint) for _, leaf, adjoint in paired_leaves(free, found)]
    return tuple(
        np.asarray(np.zeros_like(leaf) if adjoint is None else adjoint, np.asarray(leaf).dtype)
        for leaf, adjoint in (pairs[k] for k in positions)
    )


class ForwardCall(CustomCall):
    """The marker copies the result. Reverse mode transposes the rule."""

    def marked(self, detached: Values) -> Value:
        t = self.t
        self.result = Packet(t, self.run(self.function, detached), whole=True)
        derived = with_rule(t, "marker", Native(self._adjoints))
        pull, push = (
            functools.partial(_checked, t, self.name, rule)
            for rule in (derived.pullback, self._push)
        )
        marker = Marker("marker", pull, push, label=self.name, modes={"forward"})
        return self.mark(marker, (self.result,))

    def _tangents(self, inputs: Values, outputs: Values, tangents: Values) -> list[Value]:
        """Of the result's arrays, for those of the free arguments."""
        fixed, free = self.arguments(inputs)
        args, result = self.merged(fixed, free), self.result.rebuilt(iter(outputs))
        given = self.free_args.derivative(tangents, inputs[len(outputs) :][: len(tangents)])

        def known(again: Values) -> tuple[Value] | None:
            return (result,) if all(map(operator.is_, again, args)) else None

        with self.meaning(known):
            found = self.pair(self.run(self.rules[0], (*fixed, free, given)), "(result, tangent)")
        return self.result.parts(found[1], result, f"the tangent of `{self.name}`")

    def _adjoints(self, t: Trace, inputs: Values, outputs: Values, d_outputs: Values) -> Values:
        free = inputs[len(outputs) :][: len(self.free_args.arrays)]
        zeros = tuple(arrays.new_array(t, x.dtype, x.shape, zeroed=True) for x in free)
        found = self.adjoints_of(lambda at: self._tangents(inputs, outputs, at), zeros, d_outputs)
        return (*d_outputs, *found, *[None] * len(self.fixed_args.arrays))

    def _push(self, b: Builder, call: Call, d_inputs: Slabs, d_outputs: Slabs) -> None:
        t, count = self.t, len(call.outputs)
        inputs, outputs, tangents = (
            tuple(map(value_of, group)) for group in (call.inputs, call.outputs, d_inputs)
        )

        def emit() -> list[Buffer]:
            found = self._tangents(inputs, outputs, tangents[count:][: len(self.free_args.arrays)])
            totals = [arrays.new_array(t, x.dtype, x.shape, zeroed=True) for x in outputs]
            for total, *terms in zip(totals, found, tangents, strict=False):
                for term in (term for term in terms if term is not None):
                    arrays.assign(t, total, term, "add")
            return [total.buffer for total in totals]

        with emitting_into(t, b):
            for total, slab in zip(
                blocks.spliced(t, blocks.traced(t, emit)), d_outputs, strict=True
            ):
                if slab is not None:
                    b.copy(slab, Slab(total), slab.shape)


def _checked(t: Trace, name: str, rule: Any, b: Builder, call: Call, *derivatives: Slabs) -> None:
    """Emits a rule. Values that it captures may be gone by now, unless they came from outside."""
    with b.within() as scope:
        rule(b, call, *derivatives)
    block = scope.finish()
    slabs = [
        s
        for s in (*call.inputs, *call.outputs, *derivatives[0], *derivatives[1])
        if isinstance(s, Slab)
    ]
    own = {x for s in slabs for x in (s.buffer, *variables((*s.prefix, *s.shape)))}
    used = block_effects(block)
    if not all(t.is_input(x) or x in t.host.arrays for x in (used.uses | used.buffers) - own):
        raise UnsupportedError(
            f"the rule of `{name}` captures a value that the differentiated code computes",
            "Pass that value as an argument, or save it as a number or an array.",
            call.location,
        )
    b.emit(*block)
