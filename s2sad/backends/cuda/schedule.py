"""The order of the passes for a GPU."""

from __future__ import annotations

from dataclasses import replace

from s2sad.backends import support
from s2sad.backends.checkpoints import checkpoint_loops
from s2sad.backends.cuda.host import divide_work
from s2sad.backends.cuda.kernels import fits_in_thread, make_grids
from s2sad.backends.cuda.launches import flattened
from s2sad.backends.cuda.nests import is_kernel
from s2sad.backends.cuda.rooms import Rooms, stop_growth
from s2sad.backends.memory import place_allocations
from s2sad.errors import UnsupportedError
from s2sad.ir.builder import Builder
from s2sad.ir.nodes import (
    Alloc,
    Block,
    Buffer,
    Call,
    Let,
    Program,
    Reserve,
    Statement,
    Swap,
    walk,
)
from s2sad.ir.ops import OPS
from s2sad.ir.rewrite import expand
from s2sad.optimize import pipeline
from s2sad.optimize.allocation import skip_zero_fills
from s2sad.optimize.dead_code import remove_dead_code
from s2sad.optimize.gather import gather_stencils
from s2sad.optimize.pipeline import CLEAN, Pass
from s2sad.optimize.powers import expand_powers
from s2sad.optimize.producers import forward_copies
from s2sad.optimize.scalars import sum_in_registers
from s2sad.optimize.simplify import drop_markers
from s2sad.optimize.sparsity import skip_zero_work

_PASSES: tuple[Pass, ...] = (
    gather_stencils,
    checkpoint_loops,
    skip_zero_work,
    *CLEAN,
    skip_zero_fills,
    sum_in_registers,
    *CLEAN,
    skip_zero_fills,
    forward_copies,
    remove_dead_code,
)


def schedule_for_gpu(program: Program) -> Program:
    if pipeline.is_enabled():
        program = pipeline.run(program, _PASSES)
    _refuse_what_is_missing(program)
    rooms = Rooms()
    program = stop_growth(program, rooms)
    body = make_grids(_swap_by_copying(expand(program.body, _multiplied_out)), rooms)
    return place_allocations(divide_work(program.with_body(body)))


def schedule_for_one_thread(program: Program) -> Program:
    """For a device function, which has only its registers and its stack."""
    program = pipeline.optimize(expand_powers(drop_markers(program)))
    _refuse_what_is_missing(program)
    way_out = 'Call the derivative from Python, under s2sad.vmap(..., target="cuda").'
    for s in walk(program.body):
        if isinstance(s, (Call, Reserve)) or (
            isinstance(s, Alloc) and not fits_in_thread(s.buffer)
        ):
            reason = "in a device function this needs memory of unknown size, or a library"
            raise UnsupportedError(reason, way_out, s.location)
    if any(isinstance(x, Buffer) for x in (*program.parameters, *program.results)):
        raise UnsupportedError("a device function can only use and return numbers", way_out)
    body = _swap_by_copying(expand(program.body, _multiplied_out), in_kernel=True)
    return program.with_body(flattened(body, {}))


def _refuse_what_is_missing(program: Program) -> None:
    # The common routines are for the CPU.
    available = support.definitions("cuda").items() - support.definitions("common").items()
    names = {name for name, _ in available}
    for s in walk(program.body):
        if isinstance(s, Call) and s.routine.name not in names:
            name = s.routine.label or s.routine.name
        elif isinstance(s, Let) and OPS[s.op].syntax is None and s.op not in names:
            name = s.op.removeprefix("scipy_")
        else:
            continue
        raise UnsupportedError(
            f"this needs `{name}`, which does not run on the GPU",
            'Use target="cpu", or compute this part beforehand and pass in its result.',
            s.location,
        )


def _multiplied_out(s: Statement) -> Block | None:
    """Numba would raise a float32 to an integer power in float64."""
    if not (isinstance(s, Let) and s.op == "powi"):
        return None
    b, (base, exponent) = Builder(s.location), s.args
    power = base
    for bit in f"{exponent:b}"[1:]:
        power = b.let("mul", power, power)
        power = b.let("mul", power, base) if bit == "1" else power
    return (*b.finish(), replace(s, op="cast", args=(power,)))


def _swap_by_copying(block: Block, in_kernel: bool = False) -> Block:
    """Only the host exchanges pointers, and it leaves short arrays to the device."""

    def visit(s: Statement) -> Block | None:
        if not in_kernel and is_kernel(s):
            return _swap_by_copying((s,), True)
        if not (isinstance(s, Swap) and (in_kernel or fits_in_thread(s.first))):
            return None
        b, pair = Builder(s.location), (s.first, s.second)
        with b.loops(s.first.shape) as index:
            values = [b.load(buffer, index) for buffer in pair]
            for buffer, value in zip(pair, reversed(values), strict=True):
                b.store(buffer, index, value)
        return b.finish()

    return expand(block, visit)
