"""The last passes, which depend on the target."""

from __future__ import annotations

from s2sad.backends.memory import place_allocations
from s2sad.backends.threads import use_threads
from s2sad.ir.nodes import Program
from s2sad.optimize import pipeline
from s2sad.optimize.allocation import skip_zero_fills
from s2sad.optimize.dead_code import remove_dead_code
from s2sad.optimize.scalars import sum_in_registers
from s2sad.optimize.simplify import simplify

TARGETS = ("cpu", "python")


def schedule(program: Program, target: str) -> Program:
    program = pipeline.optimize(simplify(program, final=True))
    if not pipeline.is_enabled():
        return program
    passes = [sum_in_registers, skip_zero_fills, simplify, remove_dead_code]
    if target == "cpu":
        passes.append(use_threads)
    return pipeline.run(program, [*passes, place_allocations])
