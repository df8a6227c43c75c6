"""Calls from compiled code back into Python."""

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic
def call_back(typing_context, handle, *arguments):
    """Calls the object whose `id` is `handle`, which the caller keeps alive.

    Unlike `objmode`, this compiles nothing when the code is loaded from the cache.
    """
    packed = types.StarArgTuple.from_types(arguments)

    def emit(context, builder, signature, values):
        python = context.get_python_api(builder)
        lock = python.gil_ensure()
        context.nrt.incref(builder, packed, values[1])  # boxing takes a reference
        boxed = python.from_native_value(packed, values[1], context.get_env_manager(builder))
        result = python.call(builder.inttoptr(values[0], python.pyobj), boxed)
        python.decref(boxed)
        python.decref(result)
        python.gil_release(lock)
        with builder.if_then(cgutils.is_null(builder, result), likely=False):
            context.call_conv.return_exc(builder)

    return types.void(types.int64, packed), emit
