"""Copies of whole arrays."""

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic
def copy_into(typing, source, target):
    """For contiguous arrays of one shape and type."""

    def generate(context, builder, signature, args):
        old, new = (
            context.make_array(k)(context, builder, a)
            for k, a in zip(signature.args, args, strict=True)
        )
        cgutils.raw_memcpy(builder, new.data, old.data, new.nitems, new.itemsize)
        return context.get_dummy_value()

    return types.none(source, target), generate
