"""The kernels behind one public function.

On an axis that may be very short, `x[1:]` has to clamp its bounds, and the optimiser no longer sees
a stencil. Where that changes the loops, short inputs get a second kernel of their own.
"""

from __future__ import annotations

from collections import Counter

from s2sad.backends import module
from s2sad.backends.printer import PrintedFunction
from s2sad.errors import UnsupportedError
from s2sad.frontend.callbacks import CALL_BACK
from s2sad.ir.nodes import Call, Let, Loop, Program, walk
from s2sad.ir.operands import is_constant
from s2sad.runtime.variant import Variant
from s2sad.standalone.constants import Constants
from s2sad.standalone.portable import Portable, for_long_axes
from s2sad.standalone.wrapper import PublicFunction, public_function


def build(portable: Portable, constants: Constants) -> tuple[PublicFunction, list[PrintedFunction]]:
    general = _variant(portable)
    _refuse_callbacks(general.program)
    function = public_function(portable, general.program, constants)
    extents = (
        n for p in portable.specialisation.program.parameters for n in getattr(p, "shape", ())
    )
    long = for_long_axes(portable) if not all(map(is_constant, extents)) else None
    if long is None or _profile((usual := _variant(long)).program) == _profile(general.program):
        return function, general.functions
    choosing = public_function(long, usual.program, constants, fallback=f"{general.name}_short")
    if choosing.interface != function.interface:
        return function, general.functions
    short = module.functions_of(general.program, f"{general.name}_short", general.target)
    return choosing, usual.functions + short


def _variant(portable: Portable) -> Variant:
    name, target = f"_{portable.derivative.__name__}", portable.derivative.target
    return Variant(portable.specialisation, portable.host.names, name, "", target)


def _profile(program: Program) -> Counter[str]:
    """What the loops consist of, and how many bounds are clamped."""
    loops = (s for s in walk(program.body) if isinstance(s, Loop))
    inside = [getattr(s, "op", type(s).__name__) for loop in loops for s in walk(loop.body)]
    clamps = [s.op for s in walk(program.body) if isinstance(s, Let) and s.op in ("min", "max")]
    return Counter(inside + clamps)


def _refuse_callbacks(program: Program) -> None:
    for s in walk(program.body):
        if isinstance(s, Call) and s.routine.name == CALL_BACK.name:
            raise UnsupportedError(
                f"`{s.routine.label or 'this'}` runs as Python in the midst of compiled code, "
                "which takes s2sad itself and so cannot go into a standalone module",
                "Write it with supported functions, or move it out of the function.",
                s.location,
            )
