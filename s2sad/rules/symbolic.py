"""Scalar functions that are declared by a SymPy expression."""

from __future__ import annotations

import functools
import inspect
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy.special
import sympy as sp

from s2sad.autodiff.derivation import Tree, to_tree
from s2sad.frontend import registry, views
from s2sad.frontend.host import Recipe
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Native, Value, is_static
from s2sad.library.basis import operation
from s2sad.rules.constants import detached, grafted
from s2sad.transforms.base import ORDER

# Any other name is that of a ufunc of NumPy or of scipy.special.
_UFUNCS = dict(
    pair.split(":")
    for pair in (
        "sub:subtract mul:multiply div:divide powi:power Max:maximum Min:minimum ceiling:ceil "
        "Heaviside:heaviside And:logical_and Or:logical_or Not:logical_not StrictLessThan:less "
        "LessThan:less_equal StrictGreaterThan:greater GreaterThan:greater_equal Equality:equal "
        "Unequality:not_equal besselj:jv bessely:yv besseli:iv besselk:kv Ei:expi"
    ).split()
)


def _evaluate(tree: Tree, values: dict[str, Any], call: Callable[..., Any]) -> Any:
    if not isinstance(tree, list):
        return values[tree] if isinstance(tree, str) else tree
    name, *operands = tree
    if name in ("BooleanTrue", "DiracDelta"):
        return True if name == "BooleanTrue" else 0.0
    if name == "Piecewise":
        result = np.nan
        for _, *case in reversed(operands):
            value, condition = (_evaluate(part, values, call) for part in case)
            result = value if condition is True else call(np.where, condition, value, result)
        return result
    args = [_evaluate(operand, values, call) for operand in operands]
    if name == "polygamma":
        return call(scipy.special.polygamma, int(args[0]), args[1])
    if name == "powi":
        args[1] = int(args[1])
    function = _ufunc(name)
    return (
        call(function, *args)
        if len(args) < 3
        else functools.reduce(functools.partial(call, function), args)
    )


def _ufunc(name: str) -> np.ufunc:
    for module in (np, scipy.special):
        if isinstance(found := getattr(module, _UFUNCS.get(name, name), None), np.ufunc):
            return found
    raise ValueError(f"a primitive or its derivative uses {name}, which NumPy and SciPy lack")


class Primitive:
    """Called with numbers or arrays, like a ufunc."""

    def __init__(self, expression: sp.Expr, symbols: Sequence[sp.Symbol], name: str) -> None:
        if unknown := expression.free_symbols - set(symbols):
            raise ValueError(f"{', '.join(sorted(map(str, unknown)))} is not among the symbols")
        # A symbol that is not real has no derivative under Abs.
        self.symbols = [s if s.is_real else sp.Symbol(s.name, real=True) for s in symbols]
        self.expression = expression.subs(dict(zip(symbols, self.symbols, strict=True)))
        self.__name__, self._tree = name, to_tree(self.expression)

    def __repr__(self) -> str:
        return f"<s2sad primitive {self.__name__}{tuple(self.symbols)} = {self.expression}>"

    def __call__(self, *args: Any) -> Any:
        values = self._named([np.multiply(arg, 1.0) if np.ndim(arg) else arg * 1.0 for arg in args])
        with np.errstate(all="ignore"):  # every case of a Piecewise is evaluated
            return np.asarray(_evaluate(self._tree, values, lambda f, *x: f(*x)))[()]

    def _named(self, args: Sequence[Any]) -> dict[str, Any]:
        if len(args) != len(self.symbols):
            raise TypeError(
                f"{self.__name__}() takes {len(self.symbols)} arguments, not {len(args)}"
            )
        return dict(zip(map(str, self.symbols), args, strict=True))

    def emit(self, t: Trace, *args: Value) -> Value:
        """The Taylor polynomial about the arguments, as far as it will be differentiated."""
        args = tuple(t.call(operator.mul, views.as_operand(t, arg), 1.0) for arg in args)
        with t.as_program():
            point = self._named(detached(t, args))
        steps = {
            symbol: grafted(t, 0.0, arg)
            for symbol, arg in zip(self.symbols, args, strict=True)
            if not is_static(arg)
        }

        def expansion(expression: sp.Expr, degree: int) -> Value:
            value = total = _evaluate(to_tree(expression), point, t.call)
            for symbol, step in steps.items() if degree <= ORDER.get() else ():
                if (partial := sp.diff(expression, symbol) / degree) != 0:
                    term = t.call(operation, "chain", expansion(partial, degree + 1), step)
                    total = t.call(np.add, total, term)
            return value if total is value else grafted(t, value, total)

        return expansion(self.expression, 1)


def primitive(definition: sp.Expr | Callable[..., sp.Expr], *symbols: sp.Symbol) -> Primitive:
    """A function of numbers or arrays, from a SymPy expression and its symbols in order.

    As a decorator, it takes a function that builds the expression from its parameters. SymPy
    derives the derivatives, to any order.
    """
    if isinstance(definition, sp.Lambda):
        definition, symbols = definition.expr, definition.variables
    if isinstance(definition, sp.Expr):
        if not symbols and len(definition.free_symbols) > 1:
            raise ValueError("give the symbols after the expression, in the order of the arguments")
        return Primitive(definition, symbols or tuple(definition.free_symbols), "primitive")
    own = [sp.Symbol(name, real=True) for name in inspect.signature(definition).parameters]
    return Primitive(sp.sympify(definition(*own), strict=True), own, definition.__name__)


def _lift(t: Trace, recipe: Recipe, example: Primitive) -> Value:
    t.host.guard_equal(t.run(recipe))
    return Native(example.emit)


registry.LIFTERS[Primitive] = _lift
