"""The last passes, which depend on the target."""

from __future__ import annotations

from s2sad.backends.bulk import use_bulk_calls
from s2sad.backends.checkpoints import checkpoint_loops
from s2sad.backends.columns import store_by_columns
from s2sad.backends.cuda.schedule import schedule_for_gpu
from s2sad.backends.lanes import advance_in_lanes
from s2sad.backends.memory import place_allocations
from s2sad.backends.outer_products import batch_outer_products
from s2sad.backends.stages import split_into_stages
from s2sad.backends.threads import use_threads
from s2sad.backends.wavefronts import run_in_wavefronts
from s2sad.ir.nodes import Program
from s2sad.optimize import pipeline
from s2sad.optimize.allocation import skip_zero_fills
from s2sad.optimize.dead_code import remove_dead_code
from s2sad.optimize.flattened import nest_flattened_loops
from s2sad.optimize.gather import gather_stencils
from s2sad.optimize.pipeline import CLEAN, Pass
from s2sad.optimize.powers import expand_powers
from s2sad.optimize.producers import forward_copies
from s2sad.optimize.scalars import sum_in_registers
from s2sad.optimize.simplify import drop_markers
from s2sad.optimize.sparsity import skip_zero_work

_SERIAL: tuple[Pass, ...] = (
    gather_stencils,
    nest_flattened_loops,
    checkpoint_loops,
    batch_outer_products,
    skip_zero_work,
    store_by_columns,
    advance_in_lanes,
    split_into_stages,
    run_in_wavefronts,
    *CLEAN,
    skip_zero_fills,
    sum_in_registers,
    *CLEAN,
    skip_zero_fills,
    forward_copies,
    remove_dead_code,
    use_bulk_calls,
)
_PASSES: dict[str, tuple[Pass, ...]] = {
    "cpu": (*_SERIAL, use_threads, place_allocations),
    "python": (*_SERIAL, place_allocations),
}
TARGETS = (*_PASSES, "cuda")


def schedule(program: Program, target: str) -> Program:
    program = pipeline.optimize(expand_powers(drop_markers(program)))
    if target == "cuda":
        return schedule_for_gpu(program)
    return pipeline.run(program, _PASSES[target]) if pipeline.is_enabled() else program
