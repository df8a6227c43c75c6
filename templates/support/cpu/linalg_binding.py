"""Calls SciPy's BLAS and LAPACK from compiled code, by symbol, so that it can be cached."""

import llvmlite.binding
import llvmlite.ir
import numba.core.cgutils
import numba.extending


def fortran(library, name):
    """The routine, in the precision of its first array. One from LAPACK returns `info`.

    Numbers are passed by reference, and a matrix as its address and leading dimension.
    A tuple `(matrix, i, j)` stands for `matrix[i:, j:]`.
    """
    for letter in "sd":
        module = f"scipy.linalg.cython_{library}"
        address = numba.extending.get_cython_function_address(module, letter + name)
        llvmlite.binding.add_symbol(f"s2sad_{letter}{name}", address)

    @numba.extending.intrinsic
    def call(_, *kinds):
        firsts = (kind[0] if isinstance(kind, numba.types.Tuple) else kind for kind in kinds)
        real = next(k.dtype for k in firsts if isinstance(k, numba.types.Array))

        def generate(context, builder, signature, packed):
            values = numba.core.cgutils.unpack_tuple(builder, packed[0])
            pointers = []
            for kind, value in zip(signature.args[0], values, strict=True):
                pointers += fortran_argument(context, builder, kind, value, real)
            info = numba.core.cgutils.alloca_once_value(builder, llvmlite.ir.IntType(32)(0))
            pointers += [info] if library == "lapack" else []
            prototype = llvmlite.ir.FunctionType(llvmlite.ir.VoidType(), [p.type for p in pointers])
            symbol = f"s2sad_{'s' if real.bitwidth == 32 else 'd'}{name}"
            callee = numba.core.cgutils.get_or_insert_function(builder.module, prototype, symbol)
            builder.call(callee, pointers)
            return builder.load(info)

        return numba.types.int32(numba.types.StarArgTuple.from_types(kinds)), generate

    return call


def fortran_argument(context, builder, kind, value, real):
    utilities, int64 = numba.core.cgutils, numba.types.int64
    if isinstance(kind, numba.types.Tuple):
        matrix, i, j = utilities.unpack_tuple(builder, value)
        address, leading = fortran_argument(context, builder, kind[0], matrix, real)
        offset = builder.add(builder.mul(i, builder.sext(builder.load(leading), i.type)), j)
        return [builder.gep(address, [offset]), leading]
    if isinstance(kind, numba.types.Float):
        return [utilities.alloca_once_value(builder, context.cast(builder, value, kind, real))]
    if not isinstance(kind, numba.types.Array):
        value = context.cast(builder, value, kind, int64)
        with utilities.if_unlikely(builder, builder.icmp_signed(">", value, value.type(2**31 - 1))):
            problem = ("this matrix is too large for the 32-bit sizes of BLAS and LAPACK",)
            context.call_conv.return_user_exc(builder, ValueError, problem)
        return [utilities.alloca_once_value(builder, builder.trunc(value, llvmlite.ir.IntType(32)))]
    array = context.make_array(kind)(context, builder, value)
    if kind.ndim == 1:
        return [array.data]
    leading = builder.sdiv(builder.extract_value(array.strides, 0), array.itemsize)
    for least in (builder.extract_value(array.shape, 1), leading.type(1)):
        leading = builder.select(builder.icmp_signed("<", leading, least), least, leading)
    return [array.data, *fortran_argument(context, builder, int64, leading, real)]
