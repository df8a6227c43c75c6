"""Lets Ctrl-C stop compiled code."""

from llvmlite import ir as llvm_ir
from numba import types
from numba.core import cgutils
from numba.core.callconv import RETCODE_EXC
from numba.extending import intrinsic

from .native import WORD

WORK_BETWEEN_INTERRUPTS = 1 << 28  # simple operations: a fraction of a second


@intrinsic
def allow_interrupt(typing, work):
    """Runs Python's signal handlers, once enough work has been done since the last time."""

    def generate(context, builder, signature, args):
        def call(name, result):
            kind = llvm_ir.FunctionType(result, [])
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [])

        if not hasattr(builder, "work_done"):
            builder.work_done = cgutils.alloca_once(builder, WORD)
        done = builder.add(builder.load(builder.work_done), args[0])
        builder.store(done, builder.work_done)
        with cgutils.if_unlikely(
            builder, builder.icmp_unsigned(">", done, WORD(WORK_BETWEEN_INTERRUPTS))
        ):
            builder.store(WORD(0), builder.work_done)
            # A worker of the pool must not wait for the GIL, which its caller may hold.
            state = call("PyGILState_GetThisThreadState", cgutils.voidptr_t)
            with builder.if_then(cgutils.is_not_null(builder, state)):
                python = context.get_python_api(builder)
                gil = python.gil_ensure()
                raised = call("PyErr_CheckSignals", cgutils.int32_t)
                python.gil_release(gil)
                with builder.if_then(cgutils.is_not_null(builder, raised)):
                    builder.ret(RETCODE_EXC)
        return context.get_dummy_value()

    return types.none(types.int64), generate
