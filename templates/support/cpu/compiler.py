"""Numba's pipeline, fitted to generated code."""

import copy
import inspect
import operator
import uuid
from functools import cache
from types import FunctionType

from llvmlite import binding
from numba import types
from numba.core import ir as numba_ir
from numba.core.analysis import compute_cfg_from_blocks, compute_live_map, compute_use_defs
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions, visit_vars_inner, visit_vars_stmt
from numba.core.typed_passes import NativeLowering, NopythonRewrites, PreLowerStripPhis
from numba.core.untyped_passes import FixupArgs, InlineClosureLikes, ReconstructSSA

from .lowering import LeanLower, are_scalars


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
            if function.linkage == binding.Linkage.external:
                function.linkage = "linkonce_odr"
        names = [v.name for v in module.global_variables if v.name.startswith("_ZN08NumbaEnv")]
        text = "\n".join(f'@"{name}" = common global ptr null' for name in names)
        self._shared_module, self._final_module = module, binding.parse_assembly(text)


@register_pass(mutates_CFG=True, analysis_only=False)
class LeanLowering(NativeLowering):
    _name = f"lean_lowering_{id(LeanLower)}"  # every generated module registers its own
    lowering_class = LeanLower

    def run_pass(self, state):
        # Stored code must not depend on its module's name, which another version may have too.
        identity = state.func_ir.func_id
        identity.func, identity.unique_id = (
            FunctionType(
                identity.code, {"__name__": "builtins"}, closure=identity.func.__closure__
            ),
            uuid.uuid4().int >> 64,
        )
        state.library = LeanLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        state.library.is_kernel = not state.flags.no_cpython_wrapper
        return super().run_pass(state)


@register_pass(mutates_CFG=False, analysis_only=False)
class FlattenCalls(FunctionPass):
    """Python passes more than 30 arguments as a tuple, which a function cannot be part of."""

    _name = f"flatten_calls_{id(LeanLower)}"

    def __init__(self):
        super().__init__()

    def run_pass(self, state):
        for block in state.func_ir.blocks.values():
            for call in list(block.find_exprs("call")):
                if call.vararg and (unpacked := self.unpacked(block, call.vararg)):
                    items, packing = unpacked
                    call.args, call.vararg = [*call.args, *items], None
                    block.body = [s for s in block.body if id(s) not in packing]
        return True

    @staticmethod
    def unpacked(block, variable):
        """The items of a temporary tuple, and the statements that put it together."""
        made = {s.target.name: s for s in block.find_insts(numba_ir.Assign)}
        items, packing, pending = [], [], [variable]
        while pending:
            if not (part := pending.pop()).is_temp or part.name not in made:
                return None
            packing.append(made[part.name])
            match value := packing[-1].value:
                case numba_ir.Expr(op="build_tuple"):
                    items += value.items
                case numba_ir.Expr(op="binop") if value.fn is operator.add:
                    pending += [value.rhs, value.lhs]
                case numba_ir.Var():
                    pending.append(value)
                case _:
                    return None
        return items, set(map(id, packing))


REMEMBERED = ("_operator", "builtins")


@cache
def remembering(typing):
    """Numba's typing context, which now works out each operation on each set of types once."""
    resolve, known = typing.resolve_function_type, {}

    def resolve_function_type(function, args, keywords):
        if (
            keywords
            or getattr(getattr(function, "typing_key", function), "__module__", "")
            not in REMEMBERED
        ):
            return resolve(function, args, keywords)
        key = (function, *(map(types.unliteral, args) if are_scalars(args) else args))
        if key not in known:
            known[key] = resolve(function, key[1:], keywords)
        return known[key]

    context = copy.copy(typing)
    context.resolve_function_type = resolve_function_type
    context.refresh = lambda: None  # the pipeline has just done so
    return context


@register_pass(mutates_CFG=False, analysis_only=False)
class SplitVariables(FunctionPass):
    """Renames unrelated uses of one name, so that their types can differ.

    It stands in for Numba's conversion to SSA form, whose time grows as the square of the size.
    """

    _name = f"split_variables_{id(LeanLower)}"

    def __init__(self):
        super().__init__()

    def run_pass(self, state):
        code, merged, names = state.func_ir, {}, {}
        graph, usage = compute_cfg_from_blocks(code.blocks), compute_use_defs(code.blocks)
        live = compute_live_map(graph, code.blocks, usage.usemap, usage.defmap)

        def root(value):
            while (parent := merged.get(value, value)) != value:
                merged[value], value = merged.get(parent, parent), parent
            return value

        def renamed(variable, value):
            if root(value) not in names:
                names[root(value)] = variable.scope.redefine(variable.name, variable.loc)
            return names[root(value)]

        # A value is a statement that assigns, or a variable at the start of a block.
        for label, block in code.blocks.items():
            last = {s.target.name: id(s) for s in block.find_insts(numba_ir.Assign)}
            for following in block.terminator.get_targets():
                for name in live[following]:
                    merged[root((following, name))] = root(last.get(name, (label, name)))
        shared = {
            name for name, values in build_definitions(code.blocks).items() if len(values) > 1
        }
        for label, block in code.blocks.items():
            last = {}

            def use(variable, _, label=label, last=last):
                name = variable.name
                return (
                    renamed(variable, last.get(name, (label, name))) if name in shared else variable
                )

            for s in block.body:
                if not isinstance(s, numba_ir.Assign):
                    visit_vars_stmt(s, use, None)
                    continue
                s.value = visit_vars_inner(s.value, use, None)
                last[s.target.name] = id(s)
                s.target = use(s.target, None)
        code._definitions = build_definitions(code.blocks)
        return True


class LeanPipeline(CompilerBase):
    def define_pipelines(self):
        self.state.typingctx = remembering(self.state.typingctx)
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        replaced = {NativeLowering: LeanLowering, ReconstructSSA: SplitVariables}
        needless = [NopythonRewrites, PreLowerStripPhis]
        if not any(map(inspect.iscode, self.state.func_id.code.co_consts)):
            needless.append(InlineClosureLikes)
        passes.passes = [
            (replaced.get(step, step), title)
            for step, title in passes.passes
            if step not in needless
        ]
        passes.add_pass_after(FlattenCalls, FixupArgs)
        passes.finalize()
        return [passes]
