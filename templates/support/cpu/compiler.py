"""Numba's pipeline, fitted to generated code."""

from llvmlite import binding as llvm
from llvmlite import ir as llvm_ir
from numba import types
from numba.core import cgutils
from numba.core import ir as numba_ir
from numba.core.callconv import RETCODE_NONE, RETCODE_OK
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering
from numba.core.untyped_passes import FixupArgs


class LeanLibrary(JITCodeLibrary):
    """Optimises a kernel and all that it calls together, once."""

    def _optimize_functions(self, module):
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self):
        module = self._final_module
        defined = [function for function in module.functions if not function.is_declaration]
        wrappers = [
            function.name for function in defined if function.name.startswith("_ZN7cpython")
        ]
        if self.is_kernel:
            exported = {*wrappers, *(name.replace("_ZN7cpython", "_ZN") for name in wrappers)}
            for function in defined:
                if function.name not in exported:
                    function.linkage = "internal"
            builder = self._codegen._pass_builder(slp_vectorize=True)
            builder.getModulePassManager().run(module, builder)
            return
        # Callers get the code as it is. Numba wants no more of it here than its environment.
        for function in defined:
            if function.linkage == llvm.Linkage.external:
                function.linkage = "linkonce_odr"
        names = [v.name for v in module.global_variables if v.name.startswith("_ZN08NumbaEnv")]
        text = "\n".join(f'@"{name}" = common global ptr null' for name in names)
        self._shared_module, self._final_module = module, llvm.parse_assembly(text)


class LeanLower(Lower):
    """Counts few references, and gives them all up when an exception leaves the function."""

    def init(self):
        super().init()
        model = self.context.data_model_manager
        typemap, result = self.fndesc.typemap, model[self.fndesc.restype]
        self.owners = [name for name in typemap if model[typemap[name]].contains_nrt_meminfo()]
        self._singly_assigned_vars -= set(self.owners)
        self.borrows = self.library.is_kernel or not result.contains_nrt_meminfo()

    def extract_function_arguments(self):
        self.fnargs = list(super().extract_function_arguments())
        for position, kind in enumerate(self.fndesc.argtypes):
            if self.borrows and isinstance(kind, types.Array):
                array = self.context.make_array(kind)(
                    self.context, self.builder, self.fnargs[position]
                )
                array.meminfo = array.meminfo.type(None)
                self.fnargs[position] = array._getvalue()
        return self.fnargs

    def post_lower(self):
        super().post_lower()
        self.release_on_failure()
        self.count_inline("NRT_incref", 1)
        self.count_inline("NRT_decref", -1)

    def release_on_failure(self):
        builder, blocks = self.builder, list(self.function.blocks)
        failure = self.function.append_basic_block("failure")
        builder.position_at_end(failure)
        status = builder.phi(RETCODE_OK.type)
        for name in self.owners:
            if name in self.varmap:
                self.decref(self.typeof(name), builder.load(self.varmap[name]))
        builder.ret(status)
        for block in blocks:
            last = block.terminator
            if isinstance(last, llvm_ir.Ret) and last.return_value not in (
                RETCODE_OK,
                RETCODE_NONE,
            ):
                status.add_incoming(last.return_value, block)
                builder.position_at_end(block)
                builder.remove(last)
                builder.branch(failure)

    def count_inline(self, name, change):
        """Threads only borrow arrays, so counts need not be atomic, and LLVM can fold them."""
        function = self.module.globals.get(name)
        if function is None:
            return
        function.linkage = "internal"
        builder, (owner,) = llvm_ir.IRBuilder(function.append_basic_block()), function.args
        with builder.if_then(cgutils.is_not_null(builder, owner)):
            counter = builder.bitcast(owner, cgutils.intp_t.as_pointer())
            count = builder.add(builder.load(counter), cgutils.intp_t(change))
            builder.store(count, counter)
            if change < 0:
                with builder.if_then(cgutils.is_null(builder, count)):
                    destroy = "NRT_MemInfo_call_dtor"
                    builder.call(
                        cgutils.get_or_insert_function(self.module, function.ftype, destroy),
                        [owner],
                    )
        builder.ret_void()


@register_pass(mutates_CFG=True, analysis_only=False)
class LeanLowering(NativeLowering):
    _name = f"lean_lowering_{id(LeanLower)}"  # every generated module registers its own
    lowering_class = LeanLower

    def run_pass(self, state):
        self.make_indices_unsigned(state.calltypes)
        state.library = LeanLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        state.library.is_kernel = not state.flags.no_cpython_wrapper
        return super().run_pass(state)

    @staticmethod
    def make_indices_unsigned(calltypes):
        """No index here is negative. Saying so drops the test that keeps loops from vectorising."""

        def unsigned(index):
            if isinstance(index, types.BaseTuple):
                return types.BaseTuple.from_types([unsigned(part) for part in index])
            return types.uintp if isinstance(index, types.Integer) else index

        for node, signature in list(calltypes.items()):
            if isinstance(node, numba_ir.SetItem) or getattr(node, "op", None) == "getitem":
                array, index, *rest = signature.args
                if isinstance(array, types.Array):
                    del calltypes[node]
                    calltypes[node] = signature.replace(args=(array, unsigned(index), *rest))


@register_pass(mutates_CFG=False, analysis_only=False)
class FlattenCalls(FunctionPass):
    """Python passes more than 30 arguments as a tuple, which a function cannot be part of."""

    _name = f"flatten_calls_{id(LeanLower)}"

    def __init__(self):
        super().__init__()

    def run_pass(self, state):
        for block in state.func_ir.blocks.values():
            for call in list(block.find_exprs("call")):
                packing = call.vararg and block.find_variable_assignment(call.vararg.name)
                if (
                    packing
                    and call.vararg.is_temp
                    and getattr(packing.value, "op", "") == "build_tuple"
                ):
                    call.args, call.vararg = [*call.args, *packing.value.items], None
                    block.remove(packing)
        return True


class LeanPipeline(CompilerBase):
    def define_pipelines(self):
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.passes = [
            (LeanLowering if p is NativeLowering else p, text) for p, text in passes.passes
        ]
        passes.add_pass_after(FlattenCalls, FixupArgs)
        passes.finalize()
        return [passes]
