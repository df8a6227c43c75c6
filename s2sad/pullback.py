"""Reverse mode in two parts: the forward pass now, and the backward pass whenever it is called."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from s2sad.autodiff.activity import Node
from s2sad.autodiff.reverse import Measurements
from s2sad.derivative import Derivative
from s2sad.frontend import arrays
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Native, Shape, Value, number
from s2sad.ir.builder import Builder
from s2sad.ir.nodes import Buffer, Call, Program, Routine, Slab
from s2sad.ir.operands import Var, dtype_of
from s2sad.transforms import blocks, trees
from s2sad.transforms.base import Transformation
from s2sad.transforms.inputs import Arguments, Variables, Wrt, activate
from s2sad.transforms.outputs import Outputs, trace_call
from s2sad.transforms.sweeps import shape_of

# Stands between the passes, so that the storage planner cannot join them.
_PAUSE = Routine("pause", effectful=True)


@dataclass(frozen=True)
class Pullback(Transformation):
    wrt: Wrt = 0
    has_aux: bool = False
    target: str = "cpu"
    suffix = "vjp"
    title = "Value and pullback"

    def apply(self, arguments: Arguments) -> Value:
        t, variables = arguments.t, activate(arguments, self.wrt)
        outputs = trace_call(arguments, self.has_aux)
        first, seeds, second = _split(t, outputs, variables.nodes)
        measured = Measurements()
        t.b.emit(*measured.add_to(first.body))
        value, aux = outputs.values(t, first.results)
        value = _copied(t, value)  # the backward pass may need it, and the caller may change it
        needed = [p for p in second.parameters if p not in seeds]
        saved = tuple(_saved(t, p, measured.shapes) for p in needed)
        backward = _Backward(
            Program((*needed, *seeds), second.body, second.results), len(needed), outputs, variables
        )
        if arguments.outermost:
            compiled = Derivative(_backward_pass, backward, self.target)
            pullback: Value = trees.built(functools.partial, compiled, saved)
        else:
            pullback = Native(lambda t, w: backward.resume(t, saved, w))
        return (value, pullback, aux) if self.has_aux else (value, pullback)


def _backward_pass(saved: object, w: object) -> None:
    """Lends its signature to the compiled backward pass."""


def _copied(t: Trace, value: Value) -> Value:
    structure, leaves = trees.flatten(t, value)
    copies = [trees.from_ir(t, trees.to_ir(t, leaf), leaf) for leaf in leaves]
    return trees.unflatten(t, structure, copies)


def _saved(t: Trace, part: Node, grown: Mapping[Buffer, Shape]) -> Value:
    if isinstance(part, Var):
        return number(part, weak=False)
    return arrays.copy(t, Array(part, grown.get(part, part.shape)))


def _split(
    t: Trace, outputs: Outputs, inputs: Sequence[Node]
) -> tuple[Program, list[Buffer], Program]:
    """The forward pass, the buffers for the adjoints of its results, and the backward pass."""
    b, program = Builder(), outputs.program
    seeds = [b.alloc(dtype_of(r), shape_of(r) or (1,), "w") for r in outputs.results]
    given = [Slab(r) if isinstance(r, Buffer) else r for r in outputs.results]
    b.emit(Call(_PAUSE, tuple(given), tuple(map(Slab, seeds))))
    adjoints = [
        None if seed.dtype.kind != "f" else seed if shape_of(result) else b.load(seed, (0,))
        for seed, result in zip(seeds, outputs.results, strict=True)
    ]
    paused = program.with_body(program.body + b.finish())
    both = blocks.with_reverse(paused, inputs, outputs.padded(adjoints))
    position, pause = next(
        (k, s) for k, s in enumerate(both.body) if isinstance(s, Call) and s.routine is _PAUSE
    )
    seeds, count = [slab.buffer for slab in pause.outputs], len(program.results)
    second = Program((), both.body[position + 1 :], both.results[count:])
    first = Program((), both.body[:position], both.results[:count])
    return first, seeds, blocks.with_parameters(second, seeds)


@dataclass(frozen=True, eq=False)
class _Backward(Transformation):
    program: Program  # which takes the saved values, then the seeds
    saved: int
    outputs: Outputs
    variables: Variables
    suffix = "pullback"
    title = "Pullback"

    def apply(self, arguments: Arguments) -> Value:
        return self.resume(arguments.t, *arguments.args)

    def resume(self, t: Trace, saved: tuple[Value, ...], w: Value) -> Value:
        parameters, outputs = self.program.parameters, self.outputs
        renamer = blocks.binding(t, parameters[: self.saved], saved)
        parts = trees.flatten_like(t, outputs.structure, w, "the cotangent")
        for seed, part, leaf in zip(parameters[self.saved :], parts, outputs.leaves, strict=True):
            assert isinstance(seed, Buffer)
            own = t.b.alloc(seed.dtype, renamer.operands(seed.shape), "w")
            if arrays.shape_of(leaf):
                own = trees.conform(t, part, own, "the cotangent")
            else:
                t.b.store(own, (0,), trees.conform(t, part, Var(seed.dtype), "the cotangent"))
            renamer.rename(seed, own)
        return self.variables.shaped(t, blocks.spliced(t, blocks.fresh_copy(self.program, renamer)))
