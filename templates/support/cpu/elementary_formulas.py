"""Turns a formula in plain Python into LLVM instructions.

Numba types and compiles none of the formula, so using one costs little compile time. A formula has
no branches, which lets LLVM vectorise the loop around it, and no operation that LLVM may reorder,
so vector and scalar code give the same bits.
"""

from llvmlite import ir as llvm_ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin


class Register:
    """A number in compiled code. An operator on it emits one instruction."""

    def __init__(self, builder, value):
        self.builder, self.value, self.type = builder, value, value.type
        self.is_float = not isinstance(value.type, llvm_ir.IntType)

    def pick(self, single, double):
        return single if str(self.type) in ("float", "i32") else double

    def constant(self, number):
        return Register(self.builder, self.type(number))

    def operand(self, other):
        return other.value if isinstance(other, Register) else self.type(other)

    def emit(self, instruction, *args, **options):
        return Register(self.builder, getattr(self.builder, instruction)(*args, **options))

    def apply(self, instruction, a, b):
        return self.emit("f" * self.is_float + instruction, self.operand(a), self.operand(b))

    def compare(self, relation, other):
        instruction = "fcmp_ordered" if self.is_float else "icmp_signed"
        return self.emit(instruction, relation, self.value, self.operand(other))

    def call(self, name, *args, **options):
        signature = llvm_ir.FunctionType(self.type, [self.type] * len(args))
        function = self.builder.module.declare_intrinsic(f"llvm.{name}", [self.type], signature)
        return self.emit("call", function, [self.operand(arg) for arg in args], **options)

    def reinterpreted(self):
        """The bits of a float as an integer, or the reverse."""
        integer = llvm_ir.IntType(self.pick(32, 64))
        real = self.pick(llvm_ir.FloatType(), llvm_ir.DoubleType())
        return self.emit("bitcast", self.value, integer if self.is_float else real)

    # fmt: off
    def __add__(self, other): return self.apply("add", self, other)
    def __sub__(self, other): return self.apply("sub", self, other)
    def __rsub__(self, other): return self.apply("sub", other, self)
    def __mul__(self, other): return self.apply("mul", self, other)
    def __truediv__(self, other): return self.apply("div", self, other)
    def __rtruediv__(self, other): return self.apply("div", other, self)
    def __and__(self, other): return self.apply("and_", self, other)
    def __or__(self, other): return self.apply("or_", self, other)
    def __lshift__(self, other): return self.apply("shl", self, other)
    def __rshift__(self, other): return self.apply("lshr", self, other)
    def __lt__(self, other): return self.compare("<", other)
    def __gt__(self, other): return self.compare(">", other)
    def __eq__(self, other): return self.compare("==", other)
    def __invert__(self): return self.emit("not_", self.value)
    def __neg__(self): return self.emit("fneg", self.value)
    def __abs__(self): return self.call("fabs", self)
    __radd__, __rmul__ = __add__, __mul__


def scalar_formula(formula, result=None, keeps_integers=False):
    """Lets compiled code call a function of Registers. Other formulas still call it directly."""

    class Typing(AbstractTemplate):
        key = formula

        def generic(self, args, keywords):
            dtype = self.context.unify_types(*map(types.unliteral, args))
            if not keeps_integers and dtype != types.float32:
                dtype = types.float64
            return (result or dtype)(*[dtype] * len(args))

    @lower_builtin(formula, types.VarArg(types.Any))
    def emit(context, builder, signature, args):
        return formula(*[Register(builder, arg) for arg in args]).value

    infer_global(formula, types.Function(Typing))
    return formula


def either(test, a, b):
    like = a if isinstance(a, Register) else b
    return test.emit("select", test.value, like.operand(a), like.operand(b))


def fma(a, b, c):
    """a * b + c, rounded once."""
    return a.call("fma", a, b, c)


def estrin(x, table):
    """The polynomial of x's precision, summed in pairs so that few steps wait for each other."""
    terms = x.pick(*table)
    while len(terms) > 1:
        pairs = [fma(x, terms[i + 1], terms[i]) for i in range(0, len(terms) - 1, 2)]
        terms, x = [*pairs, *terms[2 * len(pairs) :]], x * x
    return terms[0]


def vector_variant(scalar, lanes):
    """Applies `scalar` to each lane if the mask has any set. Returns LLVM's name for that."""
    vector = llvm_ir.VectorType(scalar.args[0].type, lanes)
    signature = llvm_ir.FunctionType(
        vector, [vector, llvm_ir.VectorType(llvm_ir.IntType(1), lanes)]
    )
    variant = llvm_ir.Function(scalar.module, signature, f"{scalar.name}.x{lanes}")
    variant.linkage = "weak_odr"
    # Nothing calls it before the loop is vectorised. This reference keeps it until then.
    reference = llvm_ir.GlobalVariable(scalar.module, variant.type, f"{variant.name}.address")
    reference.initializer, reference.linkage = variant, "weak_odr"
    builder, (values, mask) = llvm_ir.IRBuilder(variant.append_basic_block()), variant.args
    mask = builder.bitcast(mask, llvm_ir.IntType(lanes))
    with builder.if_then(builder.icmp_unsigned("==", mask, mask.type(0)), likely=True):
        builder.ret(values)
    for lane in map(llvm_ir.IntType(32), range(lanes)):
        result = builder.call(scalar, [builder.extract_element(values, lane)])
        values = builder.insert_element(values, result, lane)
    builder.ret(values)
    return f"_ZGV_LLVM_M{lanes}v_{scalar.name}({variant.name})"


def rarely(is_rare, formula, x, usual):
    """`formula(x)` where `is_rare`, and otherwise `usual`, at almost no cost for the formula.

    A call would stop LLVM from vectorising the loop, unless the function has vector variants.
    """
    builder, name = x.builder, f"{formula.__name__}.{x.type}"
    rare = get_or_insert_function(builder.module, llvm_ir.FunctionType(x.type, [x.type]), name)
    if rare.is_declaration:
        body = llvm_ir.IRBuilder(rare.append_basic_block())
        body.ret(formula(Register(body, rare.args[0])).value)
        rare.linkage = "weak_odr"
        variants = ",".join(vector_variant(rare, n) for n in x.pick((4, 8, 16), (2, 4, 8)))
        listing = f'"vector-function-abi-variant"="{variants}"'
        for attribute in ("noinline", "nounwind", "readnone", "willreturn", listing):
            set.add(rare.attributes, attribute)  # llvmlite's own `add` knows only some of these
    start = builder.block
    with builder.if_then(is_rare.value, likely=False):
        exact, block = builder.call(rare, [x.value]), builder.block
    merged = builder.phi(x.type)
    merged.add_incoming(usual.value, start)
    merged.add_incoming(exact, block)
    return Register(builder, merged)
