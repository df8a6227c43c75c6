"""Traces a piece of code on its own, and differentiates it."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from s2sad.autodiff.activity import Node
from s2sad.autodiff.forward import forward
from s2sad.autodiff.reverse import reverse
from s2sad.frontend.aliasing import resolve_shares
from s2sad.frontend.scalars import operand_of
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Value
from s2sad.ir.builder import Builder
from s2sad.ir.effects import block_effects, effects
from s2sad.ir.nodes import Block, Buffer, Program, Slab
from s2sad.ir.operands import Operand, Var, variables
from s2sad.ir.rewrite import Rewriter
from s2sad.optimize import pipeline
from s2sad.storage.snapshots import take_snapshots
from s2sad.storage.sweeps import plan_storage


def closed(t: Trace, body: Block, results: Sequence[Operand | Buffer]) -> Program:
    """The code as a program that changes nothing outside it: it writes to copies instead."""
    body = resolve_shares(t, body)
    b, copies = Builder(), Rewriter()
    for buffer in sorted(block_effects(body).writes, key=hash):
        copies.rename(buffer, copy := b.alloc(buffer.dtype, buffer.shape, buffer.name))
        b.copy(Slab(copy), Slab(buffer))
    body = b.finish() + (copies.block(body) if copies.buffers else body)
    return with_parameters(Program((), body, tuple(map(copies.anything, results))))


def with_parameters(program: Program, more: Sequence[Operand | Buffer] = ()) -> Program:
    """The program with all that it, or `more`, takes from outside as its parameters."""
    outside = block_effects(program.body)
    mentioned = (*program.results, *more)
    free = outside.buffers | outside.uses | {x for x in more if isinstance(x, Buffer)}
    free |= set(variables(x for x in mentioned if not isinstance(x, Buffer)))
    free |= {v for x in mentioned if isinstance(x, Buffer) for v in variables(x.shape)}
    for s in program.body:
        free -= effects(s).defines | effects(s).allocates
    return Program(tuple(sorted(free, key=hash)), program.body, program.results)


def as_written(t: Trace, emit: Callable[[], Sequence[Operand | Buffer]]) -> Program:
    """What `emit` emits, with what it returns as the results."""
    with t.region() as scope:
        results = emit()
    return closed(t, scope.finish(), results)


def traced(t: Trace, emit: Callable[[], Sequence[Operand | Buffer]]) -> Program:
    """As `as_written`, and optimised."""
    return pipeline.optimize(as_written(t, emit))


def with_reverse(
    program: Program, inputs: Sequence[Node], seeds: Sequence[Operand | Buffer | None]
) -> Program:
    """The program and its reverse. The results are its own, then the adjoints of the inputs."""
    program = with_parameters(program, [*inputs, *(seed for seed in seeds if seed is not None)])
    # A rule can bring in parameters of its own.
    passes = (take_snapshots, lambda p: with_parameters(plan_storage(reverse(p, inputs, seeds))))
    return pipeline.run(program, passes)


def pull_back(
    t: Trace, program: Program, inputs: Sequence[Node], seeds: Sequence[Operand | Buffer | None]
) -> tuple[Operand | Buffer, ...]:
    """Emits the program and its reverse. Returns its results, then the adjoints of the inputs."""
    return spliced(t, with_reverse(program, inputs, seeds))


def push_forward(
    t: Trace,
    program: Program,
    inputs: Sequence[Node],
    tangents: Sequence[Operand | Buffer],
    outputs: Sequence[Operand | Buffer],
) -> tuple[Operand | Buffer, ...]:
    """Emits the program with its tangents. Returns its results, then the tangents of `outputs`."""
    program = with_parameters(program, [*inputs, *tangents])
    passes = [lambda p: with_parameters(forward(p, inputs, tangents, outputs))]
    return spliced(t, pipeline.run(program, passes))


def spliced(t: Trace, program: Program) -> tuple[Operand | Buffer, ...]:
    t.b.emit(*program.body)
    return program.results


def fresh_copy(program: Program, renamer: Rewriter | None = None) -> Program:
    """A copy that defines variables and buffers of its own."""
    renamer = renamer or Rewriter(fresh=True)
    body = renamer.block(program.body)
    return Program(program.parameters, body, tuple(map(renamer.anything, program.results)))


def binding(t: Trace, parameters: Sequence[Node], values: Sequence[Value]) -> Rewriter:
    """Makes a fresh copy of a program take its parameters from the values."""
    renamer = Rewriter(fresh=True)
    pairs = list(zip(parameters, values, strict=True))
    renamer.values = {p: operand_of(t, value, p.dtype) for p, value in pairs if isinstance(p, Var)}
    for parameter, array in pairs:
        if isinstance(parameter, Buffer):
            renamer.rename(parameter, array.buffer)
            for extent, given in zip(parameter.shape, array.shape, strict=True):
                if isinstance(extent, Var):
                    renamer.values.setdefault(extent, given)
    return renamer
