"""Lets Ctrl-C stop compiled code: outer loops run Python's signal handlers about once a second."""

import os

from llvmlite import ir as llvm_ir
from numba import types
from numba.core import cgutils
from numba.core.callconv import RETCODE_EXC

LONGEST_UNROLLED = 64


def signal_check(context, module):
    """`check(then)`, which returns the time in seconds, or -1 if a handler has raised."""
    word, pointer, name = cgutils.intp_t, cgutils.voidptr_t, "s2sad_check_signals"
    if name in module.globals:
        return module.globals[name]
    function = llvm_ir.Function(module, llvm_ir.FunctionType(word, [word]), name)
    function.linkage = "internal"
    function.attributes.update(["cold", "noinline"])
    builder, (then,) = llvm_ir.IRBuilder(function.append_basic_block()), function.args

    def call(callee, result, *args):
        kind = llvm_ir.FunctionType(result, [arg.type for arg in args])
        return builder.call(cgutils.get_or_insert_function(module, kind, callee), args)

    now = call("_time64" if os.name == "nt" else "time", word, pointer(None))
    with builder.if_then(
        builder.and_(cgutils.is_not_null(builder, then), builder.icmp_signed("!=", now, then))
    ):
        # A worker of the pool must not wait for the GIL, which its caller may hold.
        with builder.if_then(
            cgutils.is_not_null(builder, call("PyGILState_GetThisThreadState", pointer))
        ):
            python = context.get_python_api(builder)
            gil = python.gil_ensure()
            raised = call("PyErr_CheckSignals", cgutils.int32_t)
            python.gil_release(gil)
            with builder.if_then(cgutils.is_not_null(builder, raised)):
                builder.ret(word(-1))
    builder.ret(now)
    return function


def allow_interrupt(context, builder, period):
    """Emits code that looks at the clock on every `period`-th visit, a power of two."""
    word = cgutils.intp_t
    visits, clock = cgutils.alloca_once(builder, word), cgutils.alloca_once(builder, word)
    builder.store(count := builder.add(builder.load(visits), word(1)), visits)
    with cgutils.if_unlikely(
        builder, cgutils.is_null(builder, builder.and_(count, word(period - 1)))
    ):
        now = builder.call(signal_check(context, builder.module), [builder.load(clock)])
        builder.store(now, clock)
        with cgutils.if_unlikely(builder, builder.icmp_signed("==", now, word(-1))):
            builder.ret(RETCODE_EXC)


def interrupt_periods(code, typemap):
    """For the header of each loop that may run for long, how often it should look at the clock."""
    loops, periods = code.variable_lifetime.cfg.loops(), {}
    iterables = {
        header: code.blocks[label].find_variable_assignment(start.value.name)
        for header, loop in loops.items()
        for label in loop.entries
        for start in code.blocks[label].find_exprs("getiter")
    }

    def is_short(header):
        """Whether LLVM may unroll the loop, to vectorise the one around it."""
        if not iterables.get(header):
            return False
        kinds = [typemap[variable.name] for variable in iterables[header].list_vars()]
        bounds = [kind for kind in kinds if isinstance(kind, types.Integer)]
        return all(
            isinstance(b, types.Literal) and b.literal_value <= LONGEST_UNROLLED for b in bounds
        )

    def is_slow(call):
        """Whether it runs a task, such as a matrix product or a loop on threads."""
        callee = typemap[call.func.name]
        if isinstance(callee, types.Dispatcher):
            return not callee.dispatcher.targetoptions.get("forceinline")
        return any(isinstance(typemap[arg.name], types.Dispatcher) for arg in call.args)

    long = {header for header in loops if not is_short(header)}
    for header in long:
        loop = loops[header]
        calls = [call for label in loop.body for call in code.blocks[label].find_exprs("call")]
        if any(map(is_slow, calls)):
            periods[header] = 1
        elif long & loop.body - {header}:
            periods[header] = 64
        elif header not in iterables:
            periods[header] = 4096
    return periods
