"""Arithmetic on single numbers, typed as Python and NumPy type it."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from s2sad.frontend.host import Recipe, ancestry
from s2sad.frontend.trace import Retry, Trace
from s2sad.frontend.values import Array, Scalar, Value, is_number, is_weak, number, number_dtype
from s2sad.ir.operands import (
    BOOL,
    F64,
    INT,
    DType,
    Index,
    Operand,
    constant,
    dtype_of,
    is_constant,
    offset_of,
    terms_of,
)
from s2sad.ir.ops import OPS

BITS = 62  # Python integers are kept under 2**62, so that one more addition cannot wrap
_LARGEST_POWI = 16

_RENAMED = {
    "subtract": "sub", "multiply": "mul", "divide": "div", "negative": "neg", "absolute": "abs",
    "fabs": "abs", "floor_divide": "floordiv", "remainder": "mod", "less": "lt", "equal": "eq",
    "less_equal": "le", "not_equal": "ne", "bitwise_and": "and", "bitwise_or": "or",
    "bitwise_xor": "xor", "left_shift": "shift_left", "right_shift": "shift_right",
    "psi": "digamma",
}  # fmt: skip
_MIRRORED = {"greater": "lt", "greater_equal": "le"}
_FOR_BOOLEANS = {"add": "or", "mul": "and", "maximum": "or", "minimum": "and", "invert": "not"}
_FOR_INTEGERS = {"maximum": "max", "minimum": "min"}


def operation_of(ufunc: np.ufunc) -> str | None:
    """The operation that a ufunc is, if it is a single one."""
    name = _RENAMED.get(ufunc.__name__, ufunc.__name__)
    return name if name in OPS or name in _MIRRORED or name == "invert" else None


def operand_of(t: Trace, value: Value, dtype: DType | None = None) -> Operand:
    """A number as an operand of `dtype`, by default its own."""
    dtype = number_dtype(value) if dtype is None else dtype
    if isinstance(value, Scalar):
        return t.b.cast(value.operand, dtype)
    if type(value) is int and dtype.kind != "b":
        if dtype == INT and abs(value) >= 2**63:
            t.refuse("this integer does not fit in 64 bits", "Make it a float.")
        with t.as_program():
            value = dtype.type(value)
    return constant(value, dtype)


def promotion_type(value: Value) -> Any:
    """What NumPy's promotion sees: a dtype, or for a Python number its type."""
    dtype = number_dtype(value)
    return {"i": int, "f": float}.get(dtype.kind, dtype) if is_weak(value) else dtype


def result_type(*values: Value) -> DType:
    kinds = map(promotion_type, values)
    dtype: DType = np.result_type(
        *(kind if isinstance(kind, np.dtype) else kind() for kind in kinds)
    )
    return dtype


def index_of(t: Trace, value: Value, error: type[Exception] = TypeError) -> Index:
    """A value that the program uses as a count or an index."""
    if isinstance(value, Array) and not value.shape:
        value = Scalar(t.b.load(value.buffer, value.locate(())), False)
    if not isinstance(value, Scalar):
        with t.as_program():
            return operator.index(value)
    if value.dtype.kind == "f":
        demote_inputs(t, value)
        t.fail(error("a float cannot be used as an index or a count"))
    return t.b.cast(value.operand, INT)


def demote_inputs(t: Trace, value: Value) -> None:
    """If integers that became floats may be why `value` is a float, starts again without."""
    recipe = t.recipes.of(value)
    sources = ancestry(recipe) if isinstance(recipe, Recipe) else t.promoted
    culprits = [key for source, key in t.promoted.items() if source in sources]
    if culprits:
        t.hints.integer_inputs.update(culprits)
        raise Retry(None)
    if t.fractional_powers:
        t.keep_exact(frozenset(t.fractional_powers))


def magnitude(t: Trace, index: Index) -> int:
    """How many bits the absolute value needs at most."""
    terms = (abs(k) << t.magnitudes.get(var, BITS) for var, k in terms_of(index))
    return (sum(terms) + abs(offset_of(index)) - 1).bit_length()


def apply(t: Trace, op: str, args: list[Operand], python: bool = False) -> Operand:
    """One operation on operands of one dtype. `python` means that they are Python numbers."""
    b, dtype = t.b, dtype_of(args[0])
    if op in _MIRRORED:
        return b.let(_MIRRORED[op], *reversed(args))
    if dtype.kind == "f":
        return _power(t, *args) if op == "power" else b.let(op, *args)
    if op in ("floor", "ceil", "trunc") or (op == "abs" and dtype.kind in "bu"):
        return args[0]
    if op in ("isnan", "isinf", "isfinite"):
        return op == "isfinite"
    if dtype == BOOL:
        return b.let(_FOR_BOOLEANS.get(op, op), *args)
    if op == "invert":
        return b.let("xor", args[0], constant(-1, dtype))
    if op == "power":
        t.require(
            b.let("le", constant(0, dtype), args[1]),
            ValueError("Integers to negative integer powers are not allowed."),
        )
        op, args = ("square", args[:1]) if args[1] == 2 else ("int_power", args)
    op = _FOR_INTEGERS.get(op, op)
    return _integer(t, op, args, python) if dtype == INT else b.let(op, *args)


def _power(t: Trace, base: Operand, exponent: Operand) -> Operand:
    b, one = t.b, constant(1, dtype_of(base))
    if is_constant(exponent) and abs(exponent) <= _LARGEST_POWI:
        size = abs(exponent)
        if size == 0:
            return one
        if size == 0.5 or size == int(size):
            power = b.let("sqrt", base) if size == 0.5 else b.let("powi", base, int(size))
            return power if exponent > 0 else b.let("div", one, power)
    return b.let("power", base, exponent)


def _integer(t: Trace, op: str, args: list[Operand], python: bool) -> Operand:
    b = t.b
    if op == "neg":
        return -args[0]
    if op == "square":
        op, args = "mul", args * 2
    sizes = [magnitude(t, arg) for arg in args]
    if op in ("add", "sub") or (op == "mul" and any(map(is_constant, args))):
        exact = getattr(operator, op)(*args)
        counting = op != "mul" and min(sizes) <= 16 and max(sizes) <= BITS + 1
        if magnitude(t, exact) <= BITS or counting:
            return exact
    if python and op in ("floordiv", "mod"):
        t.require(b.let("ne", args[1], 0), ZeroDivisionError("integer division or modulo by zero"))
    result = b.let(op, *args)
    bits = {"mul": sum(sizes), "mod": sizes[-1], "floordiv": sizes[0]}.get(op, BITS + 1)
    if op in ("min", "max", "abs"):
        bits = max(sizes)
    if bits <= BITS:
        for var, _ in terms_of(result) if result not in args else ():
            t.magnitudes.setdefault(var, bits)
        if op == "mul" and all(map(b.ranges.nonnegative, args)):
            b.times(*args)
    elif python and op in ("add", "sub", "mul", "int_power", "shift_left"):
        rough = [b.cast(arg, F64) for arg in args]
        if op == "shift_left":
            op, rough[1] = "mul", b.let("exp2", rough[1])
        estimate = b.let("abs", b.let("power" if op == "int_power" else op, *rough))
        refusal = t.refusal("this integer outgrows 64 bits", "Start it as a float, such as 1.0.")
        t.require(b.let("lt", estimate, 2.0**BITS), refusal)
    return result


def python_operator(t: Trace, ufunc: np.ufunc, values: list[Value]) -> Value:
    """An operator on Python numbers, of which at least one is dynamic."""
    op, kinds = operation_of(ufunc), {number_dtype(value).kind for value in values}
    assert op is not None
    if op in ("and", "or", "xor", "invert", "shift_left", "shift_right"):
        if "f" in kinds:
            demote_inputs(t, tuple(values))
            t.fail(TypeError("a bitwise operator needs integers"))
        dtype = BOOL if kinds == {"b"} and op in ("and", "or", "xor") else INT
    elif "f" in kinds or op == "div":
        dtype = F64
    elif op == "power" and not t.b.ranges.nonnegative(operand_of(t, values[1], INT)):
        dtype = _type_of_power(t, operand_of(t, values[1], INT))
    else:
        dtype = INT
    result = number(apply(t, op, [operand_of(t, value, dtype) for value in values], python=True))
    if op in ("div", "floordiv", "mod", "power"):
        refuse_if_caught(t, result, ZeroDivisionError, *[OverflowError] * (op == "power"))
    return result


def _type_of_power(t: Trace, exponent: Operand) -> DType:
    """A negative exponent gives a fraction, so it is a float unless an integer is needed."""
    if (site := t.site("power")) not in t.hints.exact_integers:
        t.fractional_powers.add(site)
        return F64
    reason = "this power has to be an integer, and its exponent is negative"
    t.require(t.b.let("le", 0, exponent), t.refusal(reason, "Make the base a float."))
    return INT


def refuse_if_caught(t: Trace, result: Value, *errors: type) -> None:
    """Where Python would raise, compiled code gives an infinity or NaN, which no `except` sees."""
    caught = [error for error in errors if t.catches(error)]
    if caught and is_number(result) and number_dtype(result).kind == "f":
        refusal = t.refusal(
            f"this is not finite, and compiled code cannot catch {caught[0].__name__}",
            "Test for the condition with `if` instead of `try`.",
        )
        t.require(t.b.let("isfinite", operand_of(t, result)), refusal)


def select(t: Trace, condition: Operand, yes: Value, no: Value) -> Value:
    """One of two numbers, in a type that holds both."""
    assert is_number(yes) and is_number(no)
    if is_constant(condition):
        return yes if condition else no
    dtype = result_type(yes, no)
    t.widenings += (number_dtype(yes).kind == "f") != (number_dtype(no).kind == "f")
    chosen = t.b.let("select", condition, operand_of(t, yes, dtype), operand_of(t, no, dtype))
    return number(chosen, is_weak(yes) and is_weak(no))
