"""Python text for scalar operations, with only the parentheses that it needs."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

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
_MIRRORED = {"lt": "{1} > {0}", "le": "{1} >= {0}"}


@dataclass(frozen=True)
class Code:
    text: str
    binding: int = ATOM
    reads: frozenset[Buffer] = frozenset()  # so that it is not printed after a write to one
    is_constant: bool = False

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


def operation(op: str, args: Sequence[Code], dtype: DType) -> Code:
    syntax, binding = OPS[op].syntax, _BINDING.get(op, ATOM)
    if op == "cast" and dtype == BOOL:
        return joined(f"{args[0].within(OR)} != 0", COMPARISON, args)
    if op == "cast":
        return joined(f"{dtype.name}({args[0].text})", ATOM, args)
    if syntax is None or binding == ATOM:
        text = f"{op}({', '.join(arg.text for arg in args)})"
    elif op == "select":
        text = syntax.format(*(arg.within(NOT) for arg in args))
    elif binding == COMPARISON:
        syntax = _MIRRORED.get(op, syntax) if args[0].is_constant else syntax
        text = syntax.format(*(arg.within(OR) for arg in args))
    else:
        left = ATOM if op in ("powi", "square") else binding
        if (
            op == "neg"
            and args[0].binding == PRODUCT
            and dtype.kind == "f"
            and "%" not in args[0].text
            and "//" not in args[0].text
        ):
            left = binding = PRODUCT
        text = syntax.format(args[0].within(left), *(arg.within(binding + 1) for arg in args[1:]))
    if dtype.kind in "iu" and dtype != INT:  # Numba widens what NumPy wraps
        text, binding = f"{dtype.name}({text})", ATOM
    return joined(text, binding, args)
