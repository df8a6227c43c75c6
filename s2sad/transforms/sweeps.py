"""One forward or reverse sweep, as a linear map between arrays that are laid end to end."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from s2sad.frontend import arrays
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Shape, number
from s2sad.ir.nodes import Buffer
from s2sad.ir.operands import BOOL, Index, Operand, constant, dtype_of
from s2sad.transforms import blocks
from s2sad.transforms.inputs import Variables
from s2sad.transforms.outputs import Outputs

Results = Sequence[Operand | Buffer]
Seed = Callable[[Index], Operand]  # the number, or the flag for a 1, at each position


def shape_of(part: Operand | Buffer) -> Shape:
    return part.shape if isinstance(part, Buffer) else ()


def offsets(t: Trace, shapes: Sequence[Shape]) -> list[Index]:
    """Where each array begins, and where the last ends."""
    return list(itertools.accumulate((arrays.size_of(t, shape) for shape in shapes), initial=0))


@dataclass(frozen=True)
class Sweep:
    """`run(seed)` emits it, and returns the function's aux and the derivatives."""

    seeded: Results
    run: Callable[[Seed], tuple[Results, Results]]


def forward_sweep(t: Trace, variables: Variables, outputs: Outputs) -> Sweep:
    nodes, count = variables.nodes, len(outputs.program.results)

    def run(seed: Seed) -> tuple[Results, Results]:
        tangents = _seeds(t, nodes, seed)
        results = blocks.push_forward(t, outputs.program, nodes, tangents, outputs.results)
        return results[len(outputs.leaves) : count], results[count:]

    return Sweep(nodes, run)


def reverse_sweep(t: Trace, variables: Variables, outputs: Outputs) -> Sweep:
    seeded, count = outputs.results, len(outputs.program.results)
    if outputs.is_sized_inside:  # of this copy, only what the shapes need will remain
        seeded = blocks.spliced(t, blocks.fresh_copy(outputs.program))[: len(seeded)]

    def run(seed: Seed) -> tuple[Results, Results]:
        adjoints = [s if dtype_of(s).kind == "f" else None for s in _seeds(t, seeded, seed)]
        results = blocks.pull_back(t, outputs.program, variables.nodes, outputs.padded(adjoints))
        return results[len(seeded) : count], results[count:]

    return Sweep(seeded, run)


def _seeds(t: Trace, parts: Results, seed: Seed) -> list[Operand | Buffer]:
    def like(part: Operand | Buffer, offset: Index) -> Operand | Buffer:
        shape, dtype = shape_of(part), dtype_of(part)

        def element(index: Shape) -> Operand:
            value = seed(offset + arrays.flat_index(t, index, shape))
            if dtype_of(value) != BOOL:
                return t.b.cast(value, dtype)
            return t.b.let("select", value, constant(1, dtype), constant(0, dtype))

        if not shape:
            return element(())
        return arrays.tabulate(t, shape, lambda index: number(element(index), weak=False)).buffer

    return list(map(like, parts, offsets(t, [shape_of(part) for part in parts])))
