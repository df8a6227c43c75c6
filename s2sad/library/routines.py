"""Calls of support functions, such as LAPACK's, whose derivatives are given by a rule.

A rule is plain Python: `rule(inputs, outputs, d_outputs)` returns the adjoint of each input, or
None. An entry of `d_outputs` is None if that output has no adjoint. Forward mode and higher
orders follow from the same rule.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from s2sad.frontend import arrays, iteration, views
from s2sad.frontend.scalars import operand_of
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Native, Value, number
from s2sad.ir.builder import Builder
from s2sad.ir.nodes import Buffer, Call, Routine, Slab
from s2sad.ir.operands import Operand
from s2sad.transforms import blocks

Slabs = Sequence[Slab | None]


def routine(name: str, rule: Callable[..., Any] | None = None) -> Any:
    """A callable `(inputs, outputs)` for plain definitions; the outputs are fresh arrays."""

    def run(t: Trace, inputs: tuple[Value, ...], outputs: tuple[Array, ...]) -> None:
        emit_call(t, with_rule(t, name, rule), inputs, outputs)

    return Native(run)


def emit_call(t: Trace, called: Routine, inputs: Sequence[Value], outputs: Sequence[Array]) -> None:
    given = [arrays.slab_of(t, x) if isinstance(x, Array) else operand_of(t, x) for x in inputs]
    for output in outputs:
        assert output.prefix is not None and output.shape
        t.will_write(output)
    slabs = tuple(Slab(output.buffer, output.prefix or ()) for output in outputs)
    t.b.emit(Call(called, tuple(given), slabs, location=t.b.location))


def with_rule(t: Trace, name: str, rule: Value) -> Routine:
    if rule is None:
        return Routine(name)

    def adjoints(call: Call, d_outputs: Slabs, wanted: Slabs) -> list[Buffer]:
        values = (tuple(map(value_of, group)) for group in (call.inputs, call.outputs, d_outputs))
        found = iteration.listed(t, t.call(rule, *values))
        pairs = zip(found, wanted, strict=True)
        return [_like(t, adjoint, slab) for adjoint, slab in pairs if slab is not None]

    def pullback(b: Builder, call: Call, d_outputs: Slabs, d_inputs: Slabs) -> None:
        with emitting_into(t, b):
            program = blocks.traced(t, lambda: adjoints(call, d_outputs, d_inputs))
            for result, slab in zip(
                blocks.spliced(t, program), filter(None, d_inputs), strict=True
            ):
                with b.loops(slab.shape) as index:
                    b.store(slab.buffer, slab.prefix + index, b.load(result, index), "add")

    def pushforward(b: Builder, call: Call, d_inputs: Slabs, d_outputs: Slabs) -> None:
        # The rule is linear in the adjoints, so its own reverse is the derivative itself.
        with emitting_into(t, b):
            probes = [s and Slab(b.alloc(s.buffer.dtype, s.shape, zeroed=True)) for s in d_outputs]
            program = blocks.traced(t, lambda: adjoints(call, probes, d_inputs))
            seeds = [_like(t, value_of(slab), slab) for slab in filter(None, d_inputs)]
            inputs = [probe.buffer for probe in filter(None, probes)]
            tangents = blocks.pull_back(t, program, inputs, seeds)[len(seeds) :]
            for tangent, slab in zip(tangents, filter(None, d_outputs), strict=True):
                b.copy(slab, Slab(tangent), slab.shape)

    return Routine(name, pullback, pushforward)


def value_of(part: Slab | Operand | None) -> Value:
    if isinstance(part, Slab):
        return arrays.whole(part.buffer, part.prefix)
    return None if part is None else number(part)


def _like(t: Trace, adjoint: Value, slab: Slab) -> Buffer:
    result = arrays.new_array(t, slab.buffer.dtype, slab.shape, zeroed=adjoint is None)
    if adjoint is not None:
        arrays.assign(t, result, views.as_operand(t, adjoint))
    return result.buffer


@contextmanager
def emitting_into(t: Trace, b: Builder) -> Iterator[None]:
    """Points the front end at the code that differentiation is building."""
    outer, t.b = t.b, b
    handlers, t.handlers = t.handlers, []
    try:
        yield
    finally:
        t.b, t.handlers = outer, handlers
