"""The order of the passes."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Sequence

from s2sad.ir.effects import block_effects
from s2sad.ir.nodes import Program
from s2sad.ir.verify import verify
from s2sad.optimize.allocation import reserve_early
from s2sad.optimize.dead_code import remove_dead_code
from s2sad.optimize.fusion import fuse
from s2sad.optimize.independence import find_accumulations, mark_independent
from s2sad.optimize.invariants import check_extents_first
from s2sad.optimize.producers import inline_producers
from s2sad.optimize.scalars import replace_short_arrays
from s2sad.optimize.simplify import simplify

Pass = Callable[[Program], Program]

CLEAN: tuple[Pass, ...] = (simplify, remove_dead_code)
# Short loops are unrolled only once they have had the chance to fuse.
_TIDY: tuple[Pass, ...] = (functools.partial(simplify, largest=0), remove_dead_code)
_FUSE: tuple[Pass, ...] = (
    check_extents_first,
    find_accumulations,
    remove_dead_code,
    mark_independent,
    inline_producers,
    fuse,
)
PREPARE = (
    remove_dead_code,
    inline_producers,
    *_TIDY,
    reserve_early,
    check_extents_first,
    *_TIDY,
    *_FUSE,
    *CLEAN,
)
ROUND = (*_FUSE, replace_short_arrays, *CLEAN)
_MOST_ROUNDS = 6


def run(program: Program, passes: Sequence[Pass]) -> Program:
    """Under S2SAD_VERIFY, checks the IR after every pass."""
    checking = "S2SAD_VERIFY" in os.environ
    for step in passes:
        program = step(program)
        if checking:
            verify(program)
    return program


def is_enabled() -> bool:
    """S2SAD_NO_OPTIMIZE lets tests tell a fault of the optimiser from any other."""
    return "S2SAD_NO_OPTIMIZE" not in os.environ


def optimize(program: Program) -> Program:
    if not is_enabled():
        return program
    program = run(program, PREPARE)
    for _ in range(_MOST_ROUNDS):
        size = block_effects(program.body).size
        program = run(program, ROUND)
        if block_effects(program.body).size == size:
            break
    return run(program, (find_accumulations, remove_dead_code, mark_independent))
