"""Python text for scalar operations, with only the parentheses that it needs."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from s2sad.ir.nodes import Buffer
from s2sad.ir.operands import BOOL, F64, INT, Affine, DType, Operand, Var, dtype_of
from s2sad.ir.ops import OPS

CHOICE, NOT, COMPARISON, OR, XOR, AND, SHIFT, SUM, PRODUCT, SIGN, POWER, ATOM = range(12)
_BINDING = {
    "select": CHOICE, "not": NOT, "or": OR, "xor": XOR, "and": AND, "neg": SIGN, "powi": POWER,
    **dict.fromkeys(("lt", "le", "eq", "ne"), COMPARISON),
    **dict.fromkeys(("shift_left", "shift_right"), SHIFT),
    **dict.fromkeys(("add", "sub"), SUM),
    **dict.fromkeys(("mul", "product", "div", "square", "floordiv", "mod"), PRODUCT),
}  # fmt: skip
_COMPARISONS = {
    "lt": ("<", ">", ">=", "<="),
    "le": ("<=", ">=", ">", "<"),
    "eq": ("==", "==", "!=", "!="),
    "ne": ("!=", "!=", "==", "=="),
}


@dataclass(frozen=True)
class Code:
    text: str
    binding: int = ATOM
    reads: frozenset[Buffer] = frozenset()  # so that it is not printed after a write to one
    is_constant: bool = False
    opposite: str = ""  # the text of `not code`, if there is a shorter one
    update: tuple[str, str] | None = None  # for `a + b`, the parts of `a += b`

    @property
    def negative(self) -> Code | None:
        """The code without its leading minus, if that is its negative."""
        exact = self.binding >= PRODUCT and "%" not in self.text and "//" not in self.text
        return replace(self, text=self.text[1:]) if exact and self.text[0] == "-" else None

    def negated(self) -> str:
        return (
            self.opposite or f"not {self.text if self.binding == COMPARISON else self.within(ATOM)}"
        )

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def joined(text: str, binding: int, parts: Sequence[Code]) -> Code:
    return Code(text, binding, frozenset().union(*(part.reads for part in parts)))


def literal(value: Operand) -> Code:
    dtype = dtype_of(value)
    text = str(value)
    if dtype.kind == "f" and not math.isfinite(value):
        text = text.replace("inf", "np.inf").replace("nan", "np.nan")
    if dtype not in (F64, INT, BOOL):
        return Code(f"{dtype.name}({text})", is_constant=True)
    return Code(text, SIGN if text[0] == "-" else ATOM, is_constant=True)


def affine(index: Affine, code_of: Callable[[Var], Code]) -> Code:
    terms = sorted(reversed(index.terms), key=lambda term: term[1] < 0)
    parts = [code_of(var) for var, _ in terms]
    texts = [
        (
            factor < 0,
            part.within(PRODUCT) if abs(factor) == 1 else f"{abs(factor)} * {part.within(SIGN)}",
        )
        for (_, factor), part in zip(terms, parts, strict=True)
    ]
    if index.offset:
        position = 0 if texts[0][0] and index.offset > 0 else len(texts)
        texts.insert(position, (index.offset < 0, str(abs(index.offset))))
    text = "".join(f" {'-' if negative else '+'} {term}" for negative, term in texts)
    return joined(text[3:] if text[1] == "+" else f"-{text[3:]}", SUM, parts)


def _comparison(op: str, args: Sequence[Code], is_exact: bool) -> Code:
    """With a constant on the right. Only without NaN is there an opposite comparison."""
    mirrored = args[0].is_constant
    left, right = (arg.within(OR) for arg in (args[::-1] if mirrored else args))
    code = joined(f"{left} {_COMPARISONS[op][mirrored]} {right}", COMPARISON, args)
    return (
        replace(code, opposite=f"{left} {_COMPARISONS[op][2 + mirrored]} {right}")
        if is_exact
        else code
    )


def operation(op: str, args: Sequence[Code], dtype: DType, on_floats: bool = False) -> Code:
    syntax, binding = OPS[op].syntax, _BINDING.get(op, ATOM)
    if op == "cast":
        test = [args[0], literal(0)]
        return (
            _comparison("ne", test, True)
            if dtype == BOOL
            else joined(f"{dtype.name}({args[0].text})", ATOM, args)
        )
    if op == "not":
        return replace(joined(args[0].negated(), NOT, args), opposite=args[0].text)
    if binding == COMPARISON:
        return _comparison(op, args, op in ("eq", "ne") or not on_floats)
    if op == "add" and (subtracted := args[1].negative):
        return operation("sub", [args[0], subtracted], dtype)
    if syntax is None or binding == ATOM:
        text = f"{op}({', '.join(arg.text for arg in args)})"
    elif op == "select":
        text = syntax.format(*(arg.within(NOT) for arg in args))
    elif op == "neg" and replace(args[0], text=f"-{args[0].text}").negative:
        text, binding = f"-{args[0].text}", min(args[0].binding, SIGN)
    else:
        first = args[0].within(ATOM if op in ("powi", "square") else binding)
        text = syntax.format(first, *(arg.within(binding + 1) for arg in args[1:]))
        if op in ("add", "sub", "mul", "div") and dtype.kind == "f":
            update = first, syntax.replace(" {1}", "= {1}").format("", args[1].text).lstrip()
            return replace(joined(text, binding, args), update=update)
    if dtype.kind in "iu" and dtype != INT:  # Numba widens what NumPy wraps
        text, binding = f"{dtype.name}({text})", ATOM
    return joined(text, binding, args)
