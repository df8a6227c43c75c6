"""The call of the transformed function, as a program and the containers of its results."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from s2sad.frontend import iteration
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import List, Value
from s2sad.ir.effects import effects
from s2sad.ir.nodes import Buffer, Program
from s2sad.ir.operands import Operand, variables
from s2sad.transforms import blocks, trees
from s2sad.transforms.inputs import Arguments

T = TypeVar("T")


@dataclass(frozen=True)
class Outputs:
    """The program's results are those for `leaves`, then those for `aux_leaves`."""

    program: Program
    structure: trees.Structure
    leaves: list[Value]
    aux_structure: trees.Structure
    aux_leaves: list[Value]

    @property
    def results(self) -> tuple[Operand | Buffer, ...]:
        """Those that are differentiated."""
        return self.program.results[: len(self.leaves)]

    @property
    def is_sized_inside(self) -> bool:
        """Whether it takes a run of the function to know the shapes of its results."""
        arrays = (result for result in self.results if isinstance(result, Buffer))
        extents = {var for array in arrays for var in variables(array.shape)}
        return any(effects(s).defines & extents for s in self.program.body)

    def padded(self, seeds: Sequence[T]) -> list[T | None]:
        return [*seeds, *[None] * len(self.aux_leaves)]

    def shaped(self, t: Trace, results: Sequence[Operand | Buffer], others: bool = True) -> Value:
        values = [trees.from_ir(t, *pair) for pair in zip(results, self.leaves, strict=False)]
        return trees.unflatten(t, self.structure, values, others)

    def aux(self, t: Trace, results: Sequence[Operand | Buffer]) -> Value:
        pairs = zip(results, self.aux_leaves, strict=False)
        return trees.unflatten(t, self.aux_structure, [trees.from_ir(t, *pair) for pair in pairs])

    def values(self, t: Trace, results: Sequence[Operand | Buffer]) -> tuple[Value, Value]:
        """The function's result and its aux, from a copy of the program's results."""
        return self.shaped(t, results), self.aux(t, results[len(self.leaves) :])


def trace_call(
    arguments: Arguments,
    has_aux: bool = False,
    accept: Callable[[Trace, Value], Value] = lambda t, value: value,
    trace: Callable[..., Program] = blocks.traced,
) -> Outputs:
    t = arguments.t
    flattened: list[tuple[trees.Structure, list[Value]]] = []

    def emit() -> list[Operand | Buffer]:
        value, aux = _split_aux(t, arguments.call(), has_aux)
        flattened.extend(trees.flatten(t, part) for part in (accept(t, value), aux))
        trees.require_real(t, flattened[0][0])
        return [trees.to_ir(t, leaf) for _, leaves in flattened for leaf in leaves]

    return Outputs(trace(t, emit), *flattened[0], *flattened[1])


def _split_aux(t: Trace, result: Value, has_aux: bool) -> tuple[Value, Value]:
    if not has_aux:
        return result, None
    if not isinstance(result, (tuple, List)) or len(pair := iteration.listed(t, result)) != 2:
        t.refuse("has_aux=True needs a pair as the result", "Return (result, aux).")
    return pair[0], pair[1]
