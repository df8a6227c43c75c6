"""The result of a derivative as SymPy expressions, and as LaTeX."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import sympy as sp

from s2sad.derivative import Derivative
from s2sad.inspection.observation import Observation, observe
from s2sad.inspection.symbolic import Expr, Machine, NoClosedForm, number
from s2sad.ir.nodes import Buffer, Program
from s2sad.ir.operands import Operand, Var
from s2sad.optimize import pipeline
from s2sad.optimize.simplify import drop_markers
from s2sad.runtime.compiling import compiling
from s2sad.standalone.constants import Namespace
from s2sad.standalone.results import Record, rebuilt

Formula: TypeAlias = Any  # expressions and arrays of them, in the containers of the result
_SMALLEST_SHARED = 2  # operations in a subexpression that is worth a name


def formula_of(derivative: Derivative, args: tuple[Any, ...], keywords: dict[str, Any]) -> Formula:
    """For all lengths where sums can express that, and else for those of these arguments."""
    observation = observe(derivative, args, keywords)
    with compiling():
        program = pipeline.optimize(drop_markers(observation.specialisation.program))
        try:
            results = _Evaluation(observation, program, any_length=True).results()
        except NoClosedForm:
            results = _Evaluation(observation, program, any_length=False).results()
    text, host = observation.specialisation.result, observation.observer.host
    return _plain(rebuilt(text, host, lambda position, _: results[position]))


def _plain(tree: Any) -> Any:
    if isinstance(tree, Record):
        return _plain(tree.members)
    if isinstance(tree, dict):
        return {key: _plain(item) for key, item in tree.items()}
    return type(tree)(map(_plain, tree)) if type(tree) in (tuple, list) else tree


class _Evaluation:
    def __init__(self, observation: Observation, program: Program, any_length: bool) -> None:
        self.program, self.names = program, Namespace(())
        host, arguments = observation.observer.host, observation.specialisation.arguments
        names = {p: self.names.fresh(p.name) for p in program.parameters}
        values: dict[Var, Expr] = {}
        inputs: dict[Buffer, Callable[..., Expr]] = {}
        for parameter, name in names.items():
            example = host.value(arguments[parameter])
            if isinstance(parameter, Var):
                is_fixed = parameter.dtype.kind != "f" and not any_length
                values[parameter] = number(example) if is_fixed else sp.Symbol(name)
                continue
            inputs[parameter] = functools.partial(sp.Indexed, sp.IndexedBase(name))
            for extent, length in zip(parameter.shape, example.shape, strict=True):
                if isinstance(extent, Var):
                    letter = self.names.fresh(observation.observer.extent(extent))
                    values[extent] = sp.Symbol(letter) if any_length else sp.Integer(length)
        self.machine = Machine(values, inputs)
        self.indices = [sp.Symbol(self.names.fresh(letter)) for letter in "ijklabcd"]

    def results(self) -> list[Any]:
        self.machine.run(self.program.body)
        return [self._result(result) for result in self.program.results]

    def _result(self, result: Operand | Buffer) -> Any:
        """An array of unknown size is given by its element at `i, j, ...`."""
        machine = self.machine
        if not isinstance(result, Buffer):
            return self._renamed(machine.of(result), 0)
        shape = [machine.of(extent) for extent in result.shape]
        if all(extent.is_number for extent in shape):
            elements = (
                machine.read(result, index)
                for index in itertools.product(*(map(sp.Integer, range(n)) for n in shape))
            )
            return sp.Array([self._renamed(element, 0) for element in elements], shape)
        index = self.indices[: len(shape)]
        machine.ranges = [(i, sp.S.Zero, n - 1) for i, n in zip(index, shape, strict=True)]
        return self._renamed(machine.read(result, index), len(shape))

    def _renamed(self, expression: Expr, depth: int) -> Expr:
        """Gives the variables of sums the next letters, from the outside in."""
        if not expression.has(sp.Sum):
            return expression
        if not isinstance(expression, sp.Sum):
            return expression.func(*(self._renamed(part, depth) for part in expression.args))
        own = expression.variables[::-1]
        letters = dict(zip(own, self.indices[depth:], strict=False))
        body = self._renamed(expression.function.xreplace(letters), depth + len(own))
        return sp.Sum(body, *(limits.xreplace(letters) for limits in expression.limits))


def _leaves(label: str, tree: Any) -> Iterator[tuple[str, Expr]]:
    if isinstance(tree, sp.NDimArray):
        for index in itertools.product(*map(range, tree.shape)):
            yield rf"\left({label}\right)_{{{', '.join(map(str, index))}}}", tree[index]
    elif isinstance(tree, (dict, tuple, list)):
        for key, item in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from _leaves(f"{label}[{latex_name(str(key))}]", item)
    elif isinstance(tree, sp.Basic):
        free = sorted(
            str(s) for s in _indices(tree) & tree.free_symbols if not s.name.startswith("n")
        )
        yield (rf"\left({label}\right)_{{{', '.join(free)}}}" if free else label), tree


def _indices(expression: Expr) -> set[sp.Symbol]:
    letters = {s for s in expression.atoms(sp.Symbol) if re.fullmatch(r"[ijkl](_\d+)?", s.name)}
    used = (i.free_symbols for element in expression.atoms(sp.Indexed) for i in element.indices)
    return letters & set().union(*used)


def latex_name(name: str) -> str:
    text = re.sub(r"[\W_]+", r"\\_", name)
    return text if len(text) == 1 else rf"\mathrm{{{text}}}"


def to_latex(formulas: dict[str, Formula]) -> str:
    """One equation for each number in the formulas, after the subexpressions that they share."""
    pairs = [pair for label, tree in formulas.items() for pair in _leaves(label, tree)]
    expressions = [expression for _, expression in pairs]
    indices = set().union(*map(_indices, expressions))
    taken = {symbol.name for e in expressions for symbol in e.atoms(sp.Symbol)}
    names = (name for k in itertools.count() if (name := f"u_{k}") not in taken)
    with compiling():
        shared, reduced = sp.cse(
            expressions, symbols=sp.numbered_symbols(cls=sp.Dummy), order="none"
        )
        shown: dict[Expr, Expr] = {}
        rows = []
        for symbol, definition in shared:
            definition = definition.xreplace(shown)
            if (
                isinstance(definition, sp.Expr)
                and sp.count_ops(definition) >= _SMALLEST_SHARED
                and not definition.free_symbols <= indices
            ):
                free = sorted(definition.free_symbols & indices, key=str)
                shown[symbol] = sp.Function(next(names))(*free) if free else sp.Symbol(next(names))
                rows.append((sp.latex(shown[symbol]), definition))
            else:
                shown[symbol] = definition
        rows += [(label, e.xreplace(shown)) for (label, _), e in zip(pairs, reduced, strict=True)]
        words = {
            symbol: latex_name(symbol.name)
            for expression in expressions
            for symbol in expression.atoms(sp.Symbol)
            if re.search(
                r"(?<![\\a-zA-Z])[a-zA-Z]{2}", sp.latex(symbol)
            )  # neither a letter nor Greek
        }
        lines = [f"  {label} &= {sp.latex(e, symbol_names=words)}" for label, e in rows]
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}\n"
