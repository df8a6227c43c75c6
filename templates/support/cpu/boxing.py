"""How arrays pass between Python and a kernel, which is most of the cost of a small call."""

from llvmlite import ir as llvm_ir
from numba import types
from numba.core import cgutils
from numba.core.pythonapi import NativeValue, PythonAPI
from numba.np.numpy_support import as_dtype

LARGEST_COPIED_RESULT = 4096  # bytes


class LeanPythonAPI(PythonAPI):
    def call_helper(self, name, result, *args):
        kind = llvm_ir.FunctionType(result, [arg.type for arg in args])
        return self.builder.call(self._get_function(kind, name), args)

    def borrowed(self, kind, array):
        fields = self.context.make_array(kind)(self.context, self.builder)
        self.call_helper(
            "numba_adapt_ndarray",
            cgutils.int32_t,
            array,
            self.builder.bitcast(fields._getpointer(), self.voidptr),
        )
        return fields

    def to_native_value(self, kind, value):
        """The caller keeps its arguments alive, so they need no record of ownership."""
        if isinstance(kind, types.Array):
            return NativeValue(self.borrowed(kind, value)._getvalue())
        return super().to_native_value(kind, value)

    def from_native_value(self, kind, value, env_manager=None):
        """A small result is copied into an array of NumPy's, which is quicker than sharing it."""
        if not isinstance(kind, types.Array) or kind.layout != "C":
            return super().from_native_value(kind, value, env_manager)
        builder, integer = self.builder, cgutils.int32_t
        fields = self.context.make_array(kind)(self.context, builder, value)
        size, result = builder.mul(fields.nitems, fields.itemsize), self.alloca_obj()
        with builder.if_else(builder.icmp_signed("<=", size, size.type(LARGEST_COPIED_RESULT))) as (
            small,
            large,
        ):
            with small:
                shape, strides = (
                    builder.bitcast(fields._get_ptr_by_name(name), self.voidptr)
                    for name in ("shape", "strides")
                )
                array = self.call_helper(
                    "numba_ndarray_new",
                    self.pyobj,
                    integer(kind.ndim),
                    shape,
                    strides,
                    self.voidptr(None),
                    integer(as_dtype(kind.dtype).num),
                    integer(0),
                )
                with builder.if_then(cgutils.is_not_null(builder, array)):
                    cgutils.raw_memcpy(
                        builder, self.borrowed(kind, array).data, fields.data, size, 1
                    )
                self.context.nrt.decref(builder, kind, value)
                builder.store(array, result)
            with large:
                builder.store(super().from_native_value(kind, value, env_manager), result)
        return builder.load(result)
