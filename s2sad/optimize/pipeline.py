"""The order of the passes."""

from __future__ import annotations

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
PREPARE = (
    remove_dead_code,
    inline_producers,
    *CLEAN,
    reserve_early,
    check_extents_first,
    replace_short_arrays,
    *CLEAN,
)
ROUND = (
    check_extents_first,
    find_accumulations,
    remove_dead_code,
    mark_independent,
    inline_producers,
    remove_dead_code,
    fuse,
    replace_short_arrays,
    *CLEAN,
)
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
