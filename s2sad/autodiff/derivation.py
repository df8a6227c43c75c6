"""Derives the partial derivatives of the scalar operations with SymPy."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import sympy as sp

from s2sad.autodiff.partials import TABLE_FILE

Tree = Any  # a number, "x", "y", "r", or [operation, *operands]

x, y = sp.symbols("x y", real=True)
r = sp.Symbol("r", real=True)  # the result, which the forward pass has already computed
expit, chain, powi, power = map(sp.Function, "expit chain powi power".split())
_BESSEL = {"j": sp.besselj, "y": sp.bessely, "i": sp.besseli, "k": sp.besselk}


def _routine(name: str, *args: Any) -> sp.Expr:
    return sp.Function(f"scipy_{name}")(*args)


DEFINITIONS: dict[str, sp.Expr] = {
    "add": x + y,
    "sub": x - y,
    "mul": x * y,
    "div": x / y,
    "neg": -x,
    "square": x**2,
    "powi": x**y,
    "power": x**y,
    "abs": sp.Abs(x),
    "sqrt": sp.sqrt(x),
    "cbrt": sp.cbrt(x),
    "hypot": sp.sqrt(x**2 + y**2),
    "exp": sp.exp(x),
    "exp2": 2**x,
    "expm1": sp.exp(x) - 1,
    "log": sp.log(x),
    "log2": sp.log(x, 2),
    "log10": sp.log(x, 10),
    "log1p": sp.log(1 + x),
    "logaddexp": sp.log(sp.exp(x) + sp.exp(y)),
    "expit": 1 / (1 + sp.exp(-x)),
    "arctan2": sp.atan2(x, y),
    "erf": sp.erf(x),
    "erfc": sp.erfc(x),
    "erfcx": sp.exp(x**2) * sp.erfc(x),
    "gammaln": sp.loggamma(x),
    "digamma": sp.polygamma(0, x),
    "polygamma": sp.polygamma(x, y),
    **{name: getattr(sp, name)(x) for name in "sin cos tan sinh cosh tanh".split()},
    **{f"arc{name}": getattr(sp, f"a{name}")(x) for name in "sin cos tan sinh cosh tanh".split()},
    "scipy_gamma": sp.gamma(x),
    "scipy_erfinv": sp.erfinv(x),
    "scipy_erfcinv": sp.erfcinv(x),
    "scipy_dawsn": sp.sqrt(sp.pi) / 2 * sp.exp(-(x**2)) * sp.erfi(x),
    "scipy_expi": sp.Ei(x),
    "scipy_exp1": sp.expint(1, x),
    "scipy_beta": sp.beta(x, y),
    "scipy_binom": sp.binomial(x, y),
    "scipy_poch": sp.gamma(x + y) / sp.gamma(x),
    **{f"scipy_{kind}{n}": bessel(n, x) for kind, bessel in _BESSEL.items() for n in (0, 1)},
    **{f"scipy_{kind}v": bessel(x, y) for kind, bessel in _BESSEL.items()},
    **{f"scipy_i{n}e": sp.besseli(n, x) * sp.exp(-abs(x)) for n in (0, 1)},
    **{f"scipy_k{n}e": sp.besselk(n, x) * sp.exp(x) for n in (0, 1)},
    "scipy_ive": sp.besseli(x, y) * sp.exp(-abs(y)),
    "scipy_kve": sp.besselk(x, y) * sp.exp(y),
}

# Forms that stay accurate where the derived ones overflow, cancel or divide by zero.
# A test proves each equal to the derived one. None marks an operand that has no derivative.
STABLE: dict[tuple[str, int], sp.Expr | None] = {
    ("div", 1): -r / y,
    ("powi", 0): y * powi(x, y - 1),
    ("powi", 1): None,
    ("power", 0): chain(y, power(x, y - 1)),
    ("power", 1): chain(r, sp.log(x)),
    ("cbrt", 0): 1 / (3 * r**2),
    ("logaddexp", 0): expit(x - y),
    ("logaddexp", 1): expit(y - x),
    ("expit", 0): r * expit(-x),
    ("polygamma", 0): None,
    ("arccosh", 0): 1 / (sp.sqrt(x - 1) * sp.sqrt(x + 1)),
    ("arcsin", 0): 1 / sp.sqrt((1 - x) * (1 + x)),
    ("arccos", 0): -1 / sp.sqrt((1 - x) * (1 + x)),
    ("arctanh", 0): 1 / ((1 - x) * (1 + x)),
    ("scipy_poch", 0): r * (sp.digamma(x + y) - sp.digamma(x)),
    ("scipy_poch", 1): r * sp.digamma(x + y),
    ("erfcx", 0): 2 * x * r - 2 / sp.sqrt(sp.pi),
    ("scipy_dawsn", 0): 1 - 2 * x * r,
    ("scipy_exp1", 0): -sp.exp(-x) / x,
    **{(f"scipy_{name}", 0): None for name in "jv yv iv kv ive kve".split()},
    ("scipy_i0e", 0): _routine("i1e", x) - sp.sign(x) * r,
    ("scipy_i1e", 0): (_routine("i0e", x) + _routine("ive", 2, x)) / 2 - sp.sign(x) * r,
    ("scipy_k0e", 0): r - _routine("k1e", x),
    ("scipy_k1e", 0): r - _routine("k0e", x) - r / x,
    ("scipy_ive", 1): (_routine("ive", x - 1, y) + _routine("ive", x + 1, y)) / 2 - sp.sign(y) * r,
    ("scipy_kve", 1): r - (_routine("kve", x - 1, y) + _routine("kve", x + 1, y)) / 2,
}


def partials_of(expression: sp.Expr, symbols: tuple[sp.Symbol, ...], op: str = "") -> list[Tree]:
    trees = []
    for position, symbol in enumerate(symbols):
        if (op, position) in STABLE:
            partial = STABLE[op, position]
        else:
            partial = sp.diff(expression, symbol)
            partial = (
                partial if expression.is_Add or expression.is_Mul else partial.subs(expression, r)
            )
        trees.append(None if partial is None else to_tree(partial))
    return trees


def derive_table() -> dict[str, list[Tree]]:
    return {
        op: partials_of(expression, (x, y)[: len(expression.free_symbols)], op)
        for op, expression in DEFINITIONS.items()
    }


def _fold(op: str, trees: list[Tree]) -> Tree:
    return trees[0] if len(trees) == 1 else [op, _fold(op, trees[:-1]), trees[-1]]


def to_tree(e: sp.Expr) -> Tree:
    """A SymPy expression in the IR's operations, as plain data."""
    if e.is_number:
        return float(e)
    if e.is_Symbol:
        return str(e)
    if e.is_Add:
        return _fold("add", [to_tree(term) for term in e.as_ordered_terms()])
    if e.is_Mul or (e.is_Pow and e.exp.is_negative):
        factor, rest = e.as_independent(*e.free_symbols)
        top, bottom = sp.fraction(rest, exact=True)
        if rest.has(sp.exp) and bottom.has(sp.exp):
            top, bottom = rest, sp.Integer(1)
        above = [to_tree(f) for f in (factor, *sp.Mul.make_args(top)) if f != 1] or [1.0]
        return _fold("mul", above) if bottom == 1 else ["div", _fold("mul", above), to_tree(bottom)]
    if e.is_Pow:
        base = to_tree(e.base)
        if e.exp == sp.Rational(1, 2):
            return ["sqrt", base]
        return ["powi" if e.exp.is_Integer else "power", base, to_tree(e.exp)]
    op, operands = next(_operations_like(e), (type(e).__name__, e.args))
    return [op, *map(to_tree, operands)]


def _operations_like(call: sp.Expr) -> Iterator[tuple[str, list[sp.Expr]]]:
    """The operations that are defined as this call, with their operands, the narrowest first."""
    for op, definition in sorted(DEFINITIONS.items(), key=lambda item: len(item[1].free_symbols)):
        if definition.func == call.func and len(definition.args) == len(call.args):
            pairs = list(zip(definition.args, call.args, strict=True))
            if all(formal.is_Symbol or formal == actual for formal, actual in pairs):
                yield op, [actual for formal, actual in pairs if formal.is_Symbol]


def table_text() -> str:
    rows = (f"  {json.dumps(op)}: {json.dumps(trees)}" for op, trees in derive_table().items())
    return "{\n" + ",\n".join(rows) + "\n}\n"


if __name__ == "__main__":
    TABLE_FILE.write_text(table_text(), encoding="utf-8")
