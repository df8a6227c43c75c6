"""What threads and allocation need from the machine: C functions, atomics and shared words."""

import ctypes

from llvmlite import binding as llvm
from llvmlite import ir as llvm_ir
from numba import types
from numba.extending import intrinsic

WORD = llvm_ir.IntType(64)


def c_function(name, arity):
    """A C function whose arguments and result are integers or addresses."""
    return types.ExternalFunction(name, types.int64(*[types.int64] * arity))


def process_words(symbol, length, prepare=None):
    """Gives compiled code an array that all generated modules in the process share."""
    if not llvm.address_of_symbol(symbol):
        words = (ctypes.c_int64 * length)()
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(words))
        if prepare:
            prepare(words)
        llvm.add_symbol(symbol, ctypes.addressof(words))

    def generate(context, builder, signature, args):
        module = builder.module
        start = module.globals.get(symbol) or llvm_ir.GlobalVariable(
            module, llvm_ir.ArrayType(WORD, length), symbol
        )
        return builder.bitcast(start, WORD.as_pointer())

    return intrinsic(lambda typing: (types.CPointer(types.int64)(), generate))


@intrinsic
def words_at(typing, address):
    def generate(context, builder, signature, args):
        return builder.inttoptr(args[0], WORD.as_pointer())

    return types.CPointer(types.int64)(types.int64), generate


def atomic_update(operation):
    """`update(words, index, operand)`, which returns the word as it was."""

    def generate(context, builder, signature, args):
        return builder.atomic_rmw(operation, builder.gep(args[0], [args[1]]), args[2], "seq_cst")

    signature = types.int64(types.CPointer(types.int64), types.int64, types.int64)
    return intrinsic(lambda typing, words, index, operand: (signature, generate))


exchange_word = atomic_update("xchg")
add_to_word = atomic_update("add")


@intrinsic
def read_word(typing, words, index):
    def generate(context, builder, signature, args):
        return builder.load_atomic(builder.gep(args[0], [args[1]]), "seq_cst", 8)

    return types.int64(words, types.int64), generate


def private_function(module, result, parameters):
    """A new LLVM function that is never inlined, and a builder at its start."""
    kind = llvm_ir.FunctionType(result, parameters)
    function = llvm_ir.Function(module, kind, module.get_unique_name("private"))
    function.linkage = "internal"
    function.attributes.add("noinline")
    return function, llvm_ir.IRBuilder(function.append_basic_block())


def call_task(context, builder, dispatcher, kinds, args, attributes=("alwaysinline",)):
    """Emits a call, and returns its status and its result."""
    dispatcher.compile(tuple(kinds))
    compiled = dispatcher.overloads[tuple(kinds)]
    context.add_linking_libs([compiled.library])
    callee = context.declare_function(builder.module, compiled.fndesc)
    return context.call_conv.call_function(
        builder, callee, compiled.fndesc.restype, kinds, args, attributes
    )


@intrinsic
def c_address(typing, callee):
    """The address of a task that takes integers, for C to call."""

    def generate(context, builder, signature, args):
        arity = callee.dispatcher.py_func.__code__.co_argcount
        function, inside = private_function(builder.module, llvm_ir.VoidType(), [WORD] * arity)
        call_task(context, inside, callee.dispatcher, [types.int64] * arity, function.args)
        inside.ret_void()
        return builder.ptrtoint(function, WORD)

    return types.int64(callee), generate
