"""How generated functions are compiled."""

import numba
from numba import types
from numba.core import ir
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.typed_passes import NopythonTypeInference


def kernel(function):
    """Compiles a function that Python calls."""
    return task(function, cache=True, no_cpython_wrapper=False)


def task(function, **options):
    """Compiles a function that other compiled code calls."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, **options}
    return numba.njit(
        function, nogil=True, error_model="numpy", pipeline_class=lambda *a: Pipeline(*a), **options
    )


def inlined(function, **options):
    return numba.njit(
        function,
        forceinline=True,
        error_model="numpy",
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
        **options,
    )


@register_pass(mutates_CFG=False, analysis_only=False)
class UnsignedIndices(FunctionPass):
    """No index here is negative. Saying so drops the test that keeps loops from vectorising."""

    _name = f"unsigned_indices_{id(kernel)}"

    def __init__(self):
        FunctionPass.__init__(self)

    def run_pass(self, state):
        for node, signature in list(state.calltypes.items()):
            if isinstance(node, ir.SetItem) or getattr(node, "op", None) == "getitem":
                array, index, *rest = signature.args
                if isinstance(array, types.Array):
                    index = (
                        types.UniTuple(types.uintp, len(index))
                        if isinstance(index, types.BaseTuple)
                        else types.uintp
                    )
                    del state.calltypes[node]
                    state.calltypes[node] = signature.replace(args=(array, index, *rest))
        return True


class Pipeline(CompilerBase):
    def define_pipelines(self):
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(UnsignedIndices, NopythonTypeInference)
        passes.finalize()
        return [passes]
