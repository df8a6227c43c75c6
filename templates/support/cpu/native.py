"""Low-level functions, for threads and allocation, in which every value is a 64-bit word.

Such code needs no typing, so it goes straight to LLVM, ten times as fast as through Numba.
`address[k]` is the k-th word from an address, and the name of a function is its address.
"""

import ctypes
from collections import defaultdict

from llvmlite import binding
from llvmlite import ir as llvm_ir
from numba.core import cgutils
from numba.core import ir as numba_ir
from numba.core.compiler import run_frontend
from numba.core.utils import OPERATORS_TO_BUILTINS

WORD = llvm_ir.IntType(64)
WORD_OPERATIONS = {"+": "add", "-": "sub", "*": "mul", "&": "and_", ">>": "ashr"}


def word_at(builder, address, index):
    return builder.gep(builder.inttoptr(address, WORD.as_pointer()), [index])


def read_word(builder, address, index):
    return builder.load_atomic(word_at(builder, address, index), "seq_cst", 8)


def exchange_word(builder, address, index, word):
    """Atomic, like the next function. Both return the word as it was."""
    return builder.atomic_rmw("xchg", word_at(builder, address, index), word, "seq_cst")


def add_to_word(builder, address, index, word):
    return builder.atomic_rmw("add", word_at(builder, address, index), word, "seq_cst")


def call_address(builder, address, *args):
    kind = llvm_ir.FunctionType(WORD, [WORD] * len(args))
    return builder.call(builder.inttoptr(address, kind.as_pointer()), args)


def c_function(name):
    def call(builder, *args):
        kind = llvm_ir.FunctionType(WORD, [WORD] * len(args))
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return call


def process_words(symbol, length, prepare=None):
    """A function that gives the address of words which all generated modules in a process share."""
    if not binding.address_of_symbol(symbol):
        words = (ctypes.c_int64 * length)()
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(words))
        if prepare:
            prepare(words)
        binding.add_symbol(symbol, ctypes.addressof(words))

    def address(builder):
        module, kind = builder.module, llvm_ir.ArrayType(WORD, length)
        start = module.globals.get(symbol) or llvm_ir.GlobalVariable(module, kind, symbol)
        return builder.ptrtoint(start, WORD)

    return address


def private_function(module, result, parameters, name=None):
    """A new LLVM function that is never inlined, and a builder at its start.

    Functions that are given one name become one when their modules are linked.
    """
    kind = llvm_ir.FunctionType(result, parameters)
    function = llvm_ir.Function(module, kind, name or module.get_unique_name("private"))
    function.linkage = "linkonce_odr" if name else "internal"
    function.attributes.add("noinline")
    return function, llvm_ir.IRBuilder(function.append_basic_block())


class WordFunction:
    """The decorator. The function may use integers, `if`, `while`, and functions like the above."""

    def __init__(self, function):
        self.source = function

    def __call__(self, builder, *args):
        return builder.call(self.within(builder.module), args)

    def within(self, module):
        name = f"{self.source.__module__}.{self.source.__name__}"
        if name not in module.globals:
            parameters = [WORD] * self.source.__code__.co_argcount
            _, self.builder = private_function(module, WORD, parameters, name)
            self.cells = defaultdict(lambda: cgutils.alloca_once(self.builder, WORD))
            self.callees = {}
            self.translate(run_frontend(self.source).blocks)
        return module.globals[name]

    def translate(self, blocks):
        builder = self.builder
        labels = {label: builder.append_basic_block() for label in blocks}
        builder.branch(labels[min(labels)])
        for label, block in sorted(blocks.items()):
            builder.position_at_end(labels[label])
            for s in block.body:
                match s:
                    case numba_ir.Assign(value=numba_ir.Global(value=f)) if callable(f):
                        self.callees[s.target.name] = f
                    case numba_ir.Assign():
                        builder.store(self.word(s.value), self.cells[s.target.name])
                    case numba_ir.SetItem():
                        builder.store(self.word(s.value), self.element(s.target, s.index))
                    case numba_ir.Branch():
                        test = cgutils.is_not_null(builder, self.word(s.cond))
                        builder.cbranch(test, labels[s.truebr], labels[s.falsebr])
                    case numba_ir.Jump():
                        builder.branch(labels[s.target])
                    case numba_ir.Return():
                        builder.ret(self.word(s.value))

    def element(self, address, index):
        return word_at(self.builder, self.word(address), self.word(index))

    def word(self, value):
        builder = self.builder
        match value:
            case numba_ir.Arg():
                return builder.function.args[value.index]
            case numba_ir.Const() | numba_ir.Global():
                return WORD(int(value.value or 0))
            case numba_ir.Var() if value.name in self.callees:
                return builder.ptrtoint(self.callees[value.name].within(builder.module), WORD)
            case numba_ir.Var():
                return builder.load(self.cells[value.name])
            case numba_ir.Expr(op="cast"):
                return self.word(value.value)
            case numba_ir.Expr(op="getitem"):
                return builder.load(self.element(value.value, value.index))
            case numba_ir.Expr(op="call"):
                callee, args = self.callees[value.func.name], list(map(self.word, value.args))
                return args[0] if callee is bool else callee(builder, *args)
        symbol = OPERATORS_TO_BUILTINS[
            value.immutable_fn if value.op == "inplace_binop" else value.fn
        ]
        operands = self.word(value.lhs), self.word(value.rhs)
        if symbol in WORD_OPERATIONS:
            return getattr(builder, WORD_OPERATIONS[symbol])(*operands)
        return builder.zext(builder.icmp_signed(symbol, *operands), WORD)
