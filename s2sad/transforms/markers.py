"""Calls that only copy, and are there to carry a derivative rule of the user's."""

from __future__ import annotations

from dataclasses import dataclass, field

from s2sad.ir.builder import Builder
from s2sad.ir.nodes import Block, Call, Routine, Statement, walk
from s2sad.ir.rewrite import expand


@dataclass(frozen=True, eq=False)
class Marker(Routine):
    """Copies its first inputs to its outputs. The other inputs are for the rule."""

    modes: set[str] = field(default_factory=set)  # "forward" once that mode may pass through


def is_reverse_only(block: Block) -> bool:
    routines = (s.routine for s in walk(block) if isinstance(s, Call))
    return any(isinstance(routine, Marker) and not routine.modes for routine in routines)


def remove_markers(block: Block) -> Block:
    """For code that will not be differentiated again."""

    def copies(s: Statement) -> Block | None:
        if not (isinstance(s, Call) and isinstance(s.routine, Marker)):
            return None
        b = Builder(s.location)
        for target, source in zip(s.outputs, s.inputs, strict=False):
            b.copy(target, source, target.shape)
        return b.finish()

    return expand(block, copies)
