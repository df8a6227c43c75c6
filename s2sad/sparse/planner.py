"""Runs before each call of a sparse derivative, and plans again if the index data has changed."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from s2sad.derivative import Derivative
from s2sad.frontend import arrays
from s2sad.frontend.values import Value, number
from s2sad.ir.effects import block_effects
from s2sad.ir.nodes import Buffer, Program
from s2sad.transforms import blocks
from s2sad.transforms.base import Transformation
from s2sad.transforms.inputs import Arguments

if TYPE_CHECKING:
    from s2sad.sparse.colouring import Plan


def _sparsity(*inputs: object) -> None:
    """Lends its signature to the compiled dependency program."""


@dataclass(frozen=True)
class _Dependencies(Transformation):
    program: Program
    suffix = "graph"
    title = "Dependency graph"

    def apply(self, arguments: Arguments) -> Value:
        t, program = arguments.t, self.program
        renamer = blocks.binding(t, program.parameters, arguments.args)
        labels, edges, seeds = blocks.spliced(t, blocks.fresh_copy(program, renamer))
        return arrays.whole(labels), arrays.whole(edges), number(seeds)


class Planner:
    """Called with the parameters of the dependency program. `plan` takes the pattern's parts."""

    def __init__(self, program: Program, plan: Callable[..., Plan], target: str) -> None:
        self._graph, self._plan = Derivative(_sparsity, _Dependencies(program), target), plan
        read = block_effects(program.body).reads
        self._only_shape = [isinstance(p, Buffer) and p not in read for p in program.parameters]
        self._last: tuple[list[Any], Plan] | None = None

    def __call__(self, *inputs: Any) -> Plan:
        key = [x.shape if s else x for x, s in zip(inputs, self._only_shape, strict=True)]
        last = self._last
        if last is None or not all(map(_same, key, last[0])):
            last = self._last = copy.deepcopy(key), self._plan(*self._graph(*inputs))
        return last[1]


def _same(now: Any, then: Any) -> bool:
    return np.array_equal(now, then) if isinstance(now, np.ndarray) else bool(now == then)
