"""How Numba's typed code becomes LLVM code, fitted to generated functions."""

import operator
from functools import cache

from llvmlite import ir as llvm_ir
from numba import types
from numba.core import cgutils
from numba.core import ir as numba_ir
from numba.core.callconv import RETCODE_NONE, RETCODE_OK
from numba.core.lowering import Lower

from .boxing import LeanPythonAPI
from .interrupts import allow_interrupt, interrupt_periods
from .vectors import float_operations, loop_advice, prefer_wide_vectors


def are_scalars(kinds):
    return all(isinstance(kind, (types.Number, types.Boolean)) for kind in kinds)


@cache
def typed_operator(typing, op, kinds):
    function = typing.resolve_value_type(op)
    return function, function.get_call_type(typing, kinds, {})


class LeanLower(Lower):
    """Emits little code, counts few references, and gives them all up when it raises."""

    def init(self):
        super().init()
        periods = (
            {} if self.flags.forceinline else interrupt_periods(self.func_ir, self.fndesc.typemap)
        )
        self.periods = {self.blocks[header]: period for header, period in periods.items()}
        self.lowered = {}  # for each of Numba's blocks, LLVM's blocks and their final jump
        model = self.context.data_model_manager
        typemap, result = self.fndesc.typemap, model[self.fndesc.restype]
        owning = {kind for kind in set(typemap.values()) if model[kind].contains_nrt_meminfo()}
        self.owners = {name: kind for name, kind in typemap.items() if kind in owning}
        self._singly_assigned_vars -= set(self.owners)
        self.borrows = self.library.is_kernel or not result.contains_nrt_meminfo()

    def create_cpython_wrapper(self, release_gil=False):
        self.context = context = self.context.subtarget()
        context.get_python_api = lambda builder: LeanPythonAPI(context, builder)
        super().create_cpython_wrapper(release_gil)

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

    def lower_block(self, block):
        block.body = [
            s for s in block.body if not isinstance(s, numba_ir.Del) or s.value in self.owners
        ]
        first, known = self.builder.block, len(self.function.blocks)
        if block in self.periods:
            allow_interrupt(self.context, self.builder, self.periods[block])
        super().lower_block(block)
        self.lowered[block] = {first, *self.function.blocks[known:]}, self.builder.block.terminator

    def loaded(self, variable, kind):
        value = self.loadvar(variable.name)
        return self.context.cast(self.builder, value, self.typeof(variable.name), kind)

    def lower_binop(self, kind, expression, op):
        signature = self.fndesc.calltypes[expression]
        if op in (operator.pow, operator.ipow) or not are_scalars(signature.args):
            return super().lower_binop(kind, expression, op)
        code = self.context.get_function(
            *typed_operator(self.context.typing_context, op, signature.args)
        )
        operands = list(map(self.loaded, (expression.lhs, expression.rhs), signature.args))
        return self.context.cast(
            self.builder, code(self.builder, operands), signature.return_type, kind
        )

    def lower_expr(self, kind, expression):
        """A range is a counter that cannot overflow, which LLVM analyses far sooner and better."""
        builder = self.builder
        if (
            expression.op == "getiter"
            and self.typeof(expression.value.name) == types.range_state64_type
        ):
            start, stop, step = cgutils.unpack_tuple(
                builder, self.loadvar(expression.value.name), 3
            )
            counter = cgutils.alloca_once_value(builder, start)
            return cgutils.make_anonymous_struct(builder, [counter, stop, step, counter])
        if (
            expression.op == "iternext"
            and self.typeof(expression.value.name) == types.range_iter64_type
        ):
            counter, stop, step = cgutils.unpack_tuple(
                builder, self.loadvar(expression.value.name), 3
            )
            now, ascends = builder.load(counter), builder.icmp_signed(">", step, step.type(0))
            builder.store(builder.add(now, step, flags=["nsw"]), counter)
            goes_on = builder.select(ascends, *(builder.icmp_signed(op, now, stop) for op in "<>"))
            return cgutils.make_anonymous_struct(builder, [now, goes_on])
        return super().lower_expr(kind, expression)

    def element(self, array, index):
        """The address of one element, or None. No index here is negative or out of range."""
        kind, position, builder = self.typeof(array.name), self.typeof(index.name), self.builder
        parts = list(position) if isinstance(position, types.BaseTuple) else [position]
        if not all(isinstance(part, types.Integer) for part in parts):
            return None
        if isinstance(kind, types.CPointer):
            return builder.gep(self.loadvar(array.name), [self.loaded(index, types.intp)])
        if not isinstance(kind, types.Array) or (kind.layout, kind.ndim) != ("C", len(parts)):
            return None
        values, fields = self.loadvar(index.name), self.loadvar(array.name)
        values = (
            [values] if parts == [position] else cgutils.unpack_tuple(builder, values, len(parts))
        )
        field = self.context.data_model_manager[kind].get_field_position
        offset, *rest = (
            self.context.cast(builder, *pair, types.intp)
            for pair in zip(values, parts, strict=True)
        )
        for axis, step in enumerate(rest, 1):
            extent = builder.extract_value(fields, [field("shape"), axis])
            offset = builder.add(builder.mul(offset, extent, flags=["nsw"]), step, flags=["nsw"])
        return builder.gep(builder.extract_value(fields, field("data")), [offset], inbounds=True)

    def lower_getitem(self, kind, expression, array, index, signature):
        if (address := self.element(array, index)) is None:
            return super().lower_getitem(kind, expression, array, index, signature)
        dtype = self.typeof(array.name).dtype
        value = self.context.unpack_value(self.builder, dtype, address)
        return self.context.cast(self.builder, value, dtype, kind)

    def lower_setitem(self, array, index, value, signature):
        if (address := self.element(array, index)) is None:
            return super().lower_setitem(array, index, value, signature)
        dtype = self.typeof(array.name).dtype
        return self.context.pack_value(self.builder, dtype, self.loaded(value, dtype), address)

    def post_lower(self):
        super().post_lower()
        self.advise_vectoriser()
        self.release_on_failure()
        self.count_inline("NRT_incref", 1)
        self.count_inline("NRT_decref", -1)

    def advise_vectoriser(self):
        prefer_wide_vectors(self.function)
        has_masks = "+avx512f" in self.context.codegen().magic_tuple()[2]
        graph = self.func_ir.variable_lifetime.cfg
        loops = graph.loops()
        for header, loop in loops.items():
            body = {label: self.lowered[self.blocks[label]] for label in loop.body}
            if len(loop.body & loops.keys()) == 1:
                operations = sum(float_operations(blocks) for blocks, _ in body.values())
                advice = loop_advice(self.module, operations, has_masks)
                for label, _ in graph.predecessors(header):
                    if label in body:
                        body[label][1].set_metadata("llvm.loop", advice)

    def release_on_failure(self):
        builder, blocks = self.builder, list(self.function.blocks)
        failure = self.function.append_basic_block("failure")
        builder.position_at_end(failure)
        status = builder.phi(RETCODE_OK.type)
        for name, kind in self.owners.items():
            if name in self.varmap:
                self.decref(kind, builder.load(self.varmap[name]))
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
