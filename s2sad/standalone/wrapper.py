"""Turns the host steps of a specialisation into a public function that people can read.

A step that reads an argument or has an effect is *live*, and runs at each call. Any other is
*frozen*: its guards are dropped, and its value is embedded wherever live code needs it.
"""

from __future__ import annotations

import ast
import builtins
import operator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from s2sad.errors import S2sadError
from s2sad.frontend.expressions import OPERATORS
from s2sad.frontend.host import ARGUMENTS, Step
from s2sad.ir.nodes import Buffer, Program
from s2sad.standalone import hints
from s2sad.standalone.constants import Constants, Namespace, Unspellable, is_array
from s2sad.standalone.portable import Portable

_NUMBERS = (int, float, complex, np.number)
_DATA = (*_NUMBERS, str, np.bool_, np.ndarray)
_LONGEST_INLINED = 60  # characters
_GLOBALS = frozenset({*vars(builtins), "ascontiguousarray", "np", "math", "operator", "scipy"})
_OWN = "__parameter"  # for the time being, tells a parameter from the global that it hides
_OPPOSITES = {ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.Is: ast.IsNot, ast.IsNot: ast.Is}
_SYNTAX = {function: syntax for syntax, function in OPERATORS.items()}


@dataclass
class PublicFunction:
    name: str
    signature: str = ""
    lines: list[str] = field(default_factory=list)
    types: dict[str, str] = field(default_factory=dict)  # of the numbers and arrays that it takes
    conditions: list[str] = field(default_factory=list)  # values that the code is specialised on
    embedded: dict[str, str] = field(default_factory=dict)  # captured data, described
    interface: tuple[str, ...] = ()  # all that it does but for the choice of kernel


def public_function(
    portable: Portable, program: Program, constants: Constants, fallback: str = ""
) -> PublicFunction:
    """It calls `program` under its own name with an underscore in front.

    Where an axis is shorter than the program allows, it calls the kernel `fallback` instead.
    """
    try:
        return _Translator(portable, constants).function(program, fallback)
    except Unspellable as error:
        raise S2sadError(
            f"{portable.derivative.__name__} needs {error} at each call, and a standalone module "
            "can neither hold nor import it\n"
            "Pass numbers and arrays, and compute what needs such an object before the call."
        ) from None


def _parse(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def _names(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _is_access(node: ast.expr) -> bool:
    """Whether it only reaches into something, as `params["w"].scale` does."""
    while isinstance(node, (ast.Subscript, ast.Attribute)):
        node = node.value
    return isinstance(node, ast.Name)


def _negated(condition: str) -> str:
    match node := _parse(condition):
        case ast.Compare(left, [test], right) if type(test) in _OPPOSITES:
            return ast.unparse(ast.Compare(left, [_OPPOSITES[type(test)]()], right))
        case ast.UnaryOp(ast.Not(), operand):
            return ast.unparse(operand)
    return ast.unparse(ast.UnaryOp(ast.Not(), node))


def describe(value: Any, shape: tuple[int | None, ...] | None = None) -> str:
    """A type as `--signature` spells it."""
    if not isinstance(value, np.ndarray):
        return type(value).__name__
    extents = (":" if n is None else str(n) for n in (value.shape if shape is None else shape))
    return f"{value.dtype.name}[{', '.join(extents) or '()'}]"


class _Translator(ast.NodeTransformer):
    def __init__(self, portable: Portable, constants: Constants) -> None:
        self.portable, self.constants, self.host = portable, constants, portable.host
        self.steps = portable.specialisation.steps
        self.out = PublicFunction(portable.derivative.__name__)
        self.parameters = portable.derivative.__signature__.parameters
        self.locals = Namespace([*self.parameters, *_GLOBALS])
        self.live: dict[str, str] = {}  # host names, and how they are spelled here
        self.labels: dict[str, str] = {}  # of host values, for people
        self.checked: set[str] = set()  # host names whose type a helper checks
        self.classes: dict[type, str] = {}  # the user's, by an expression that has one
        self.optional: dict[str, str] = {}  # lines that only assign, and the variable of each
        self.given = self._given()

    def _given(self) -> dict[str, str]:
        """How the host reads each argument, and how the public function does."""
        example, given = self.portable.example, {}
        args = [f"args[{k}]" for k in range(len(example.args))]
        keywords = {key: f"keywords[{key!r}]" for key in example.keywords}
        bound = self.portable.derivative.__signature__.bind(*args, **keywords)
        for name, text in bound.arguments.items():
            name += _OWN * (name in _GLOBALS)
            if isinstance(text, str):
                given[text] = name
            else:
                keys = text if isinstance(text, dict) else range(len(text))
                given |= {text[key]: f"{name}[{key!r}]" for key in keys}
                self._require(f"len({name}) == {len(text)}")
        return given

    def function(self, program: Program, fallback: str) -> PublicFunction:
        specialisation, out = self.portable.specialisation, self.out
        for parameter, text in specialisation.arguments.items():
            if parameter.name:
                self.labels |= dict.fromkeys(
                    _names(_parse(text)) & {*self.host.values}, parameter.name
                )
        for step in self.steps:
            node = _parse(step.expression)
            is_live = step.effectful or not _names(node).isdisjoint({*self.live, *ARGUMENTS})
            if step.name and is_live:
                self._assign(step.name, step, node)
            elif step.name:
                self._freeze(step.name, node)
            elif is_live and _names(node).isdisjoint(ARGUMENTS):
                self._guard(node)
        count, call = len(out.lines), self._call(program, fallback)
        ending = len(out.lines) - count
        self._drop_unused()
        out.interface = (*out.lines[:-ending], *call)
        out.lines = list(map(self._unhidden, out.lines))
        out.types = {name.replace(_OWN, ""): kind for name, kind in out.types.items()}
        out.conditions = [condition.replace(_OWN, "") for condition in out.conditions]
        out.signature = hints.signature(self.portable, program, self.constants)
        return out

    def _drop_unused(self) -> None:
        kept, used = [], set[str]()
        for line in reversed(self.out.lines):
            if line not in self.optional or self.optional[line] in used:
                kept.append(line)
                used |= _names(ast.parse(line))
        self.out.lines = kept[::-1]

    def _kernel(self, program: Program, fallback: str) -> str:
        own, assumptions = f"_{self.out.name}", self.portable.assumptions
        extents = (extent for p in program.parameters for extent in getattr(p, "shape", ()))
        tests = [self.text(_parse(assumptions[n])) for n in extents if n in assumptions]
        if not tests:
            return own
        chosen = self.locals.fresh("compiled")
        self.out.lines.append(f"{chosen} = {own} if {' and '.join(tests)} else {fallback}")
        return chosen

    def _call(self, program: Program, fallback: str) -> list[str]:
        """Returns what is passed and returned, in words that do not depend on the kernel."""
        specialisation, lines = self.portable.specialisation, self.out.lines
        arguments = [self._argument(p, specialisation.arguments[p]) for p in program.parameters]
        call = f"{self._kernel(program, fallback)}({', '.join(arguments)})"
        self.live |= {f"out{k}": f"out{k}" for k in range(len(program.results))}
        interface = [*arguments, self.text(_parse(specialisation.result))]
        outputs = [self.locals.fresh(getattr(r, "name", "") or "value") for r in program.results]
        self.live |= {f"out{k}": name for k, name in enumerate(outputs)}
        result, targets = self.text(_parse(specialisation.result)), ", ".join(outputs)
        if len(getattr(node := _parse(result), "elts", ())) > 1 and isinstance(node, ast.Tuple):
            result = result[1:-1]
        if result == targets:
            lines.append(f"return {call}")
        else:
            lines += [f"{targets} = {call}" if outputs else call, f"return {result}"]
        return interface

    def _argument(self, parameter: Any, text: str) -> str:
        text = self.text(_parse(text))
        # Uncompiled, a Python float would raise on division by zero.
        is_float = not isinstance(parameter, Buffer) and parameter.dtype.kind == "f"
        if is_float and self.portable.derivative.target == "python":
            return f"{self.constants.spell(parameter.dtype)}({text})"
        return text

    def _unhidden(self, line: str) -> str:
        """A global that a parameter hides, as one called `np` would, goes by another name."""
        tree = ast.parse(line)
        hidden = _names(tree) & _GLOBALS & {*self.parameters}
        for node in ast.walk(tree):
            if isinstance(node, ast.Name) and node.id in hidden:
                self.constants.definitions[f"_{node.id}"] = f"_{node.id} = {node.id}"
                node.id = f"_{node.id}"
        return (ast.unparse(tree) if hidden else line).replace(_OWN, "")

    # ---- steps

    def _freeze(self, name: str, node: ast.expr) -> None:
        value, label = self.host.values[name], self.labels.setdefault(name, self._label(node))
        if isinstance(value, _DATA) and _is_access(node):
            shown = repr(value) if isinstance(value, str) else str(value)
            self.out.embedded[label] = describe(value) if isinstance(value, np.ndarray) else shown

    def _assign(self, name: str, step: Step, node: ast.expr) -> None:
        value, lines = self.host.values[name], self.out.lines
        text = self.given.get(ast.unparse(node)) or self.text(node)
        is_numeric = is_array(value) or (isinstance(value, _NUMBERS) and type(value) is not bool)
        is_typed = any(s.expression.startswith(f"type({name}) is") for s in self.steps)
        is_cheap = _is_access(_parse(text)) or (
            len(text) <= _LONGEST_INLINED and isinstance(value, (*_NUMBERS, np.bool_))
        )
        needs_check = is_numeric and is_typed
        if not needs_check and (
            text.isidentifier() or (is_cheap and not any(s.effectful for s in self.steps))
        ):
            self.live[name] = text
            return
        label = self.labels.get(name) or self._label(_parse(text))
        local = self.live[name] = text if text.isidentifier() else self.locals.fresh(label)
        if needs_check:
            self.checked.add(name)
            self._check(local, text, value)
        elif step.effectful and value is None:
            self.live[name] = "None"
            lines.append(text)
        else:
            lines.append(f"{local} = {text}")
            if not step.effectful:
                self.optional[lines[-1]] = local

    def _check(self, local: str, text: str, value: Any) -> None:
        lines, shape = self.out.lines, None
        if isinstance(value, np.ndarray):
            fixed, dtype = self.portable.example.fixed, self.constants.dtype(value.dtype)
            shape = tuple(fixed.get((id(value), axis)) for axis in range(value.ndim))
            lines.append(f"{local} = _array({text!r}, {text}, {dtype}, {value.ndim})")
            tests = [f"{local}.shape[{k}] != {n}" for k, n in enumerate(shape) if n is not None]
            if tests:
                test = f"{local}.shape != {shape}" if None not in shape else " or ".join(tests)
                wanted = str(shape).replace("None", "any")
                lines.append(f"if {test}:\n    raise _wrong_shape({text!r}, {local}, {wanted!r})")
        else:
            lines.append(
                f"{local} = _number({text!r}, {text}, {self.constants.spell(type(value))})"
            )
        if _is_access(_parse(text)):
            self.out.types[text] = describe(value, shape)

    def _label(self, node: ast.expr) -> str:
        match node:
            case ast.Name(name):
                return "" if name in self.host.names.constants else self.labels.get(name, name)
            case ast.Call(function):
                return f"{getattr(function, 'attr', 'call').strip('_')}_result"
            case ast.Attribute(owner, name):
                return f"{self._label(owner)}.{name}".lstrip(".")
            case ast.Subscript(owner, ast.Constant(key)):
                return f"{self._label(owner)}_{key!s}".lstrip("_")
        return "value"

    # ---- guards

    def _guard(self, node: ast.expr) -> None:
        match node:
            case ast.BoolOp(ast.And(), parts):
                for part in parts:
                    self._guard(part)
            case ast.Compare(subject) if self._is_checked(subject):
                pass
            case ast.Compare(ast.Call(ast.Name("type"), [ast.Name(name)]), [ast.Is()]):
                self._require_class(self.live[name], type(self.host.values[name]))
            case ast.Compare(_, [ast.Eq() | ast.Is()]):
                if (condition := self._plainly(self.text(node))) != "None is None":
                    self._require(condition)
                    self.out.conditions.append(condition)
            case _:
                self._require(self.text(node))

    @staticmethod
    def _plainly(condition: str) -> str:
        match _parse(condition):
            case ast.Compare(ast.Compare() as test, [ast.Is()], [ast.Constant(bool(outcome))]):
                return ast.unparse(test) if outcome else _negated(ast.unparse(test))
        return condition

    def _is_checked(self, subject: ast.expr) -> bool:
        """Whether `_array` or `_number` has already tested this property of a value."""
        for name in self.checked & _names(subject):
            value = self.host.values[name]
            known = [f"type({name})", f"{name}.dtype", f"{name}.ndim"]
            for axis in range(np.ndim(value)):
                if (id(value), axis) in self.portable.example.fixed:
                    known.append(f"{name}.shape[{axis}]" if axis else f"len({name})")
            if ast.unparse(subject) in known:
                return True
        return False

    def _require_class(self, subject: str, kind: type) -> None:
        """The user's classes go by their names, so that the module need not import them."""
        if kind.__module__ == "builtins" and not hasattr(builtins, kind.__name__):
            raise Unspellable(f"the {kind.__name__} `{subject}`")
        if kind.__module__ in ("builtins", "numpy"):
            self._require(f"type({subject}) is {self.constants.spell(kind)}")
        else:
            self.classes.setdefault(kind, subject)
            self._require(f"type({subject}).__name__ == {kind.__name__!r}")

    def _require(self, condition: str) -> None:
        self.out.lines.append(f"if {_negated(condition)}:\n    raise _unsupported({condition!r})")

    # ---- expressions

    def text(self, node: ast.expr) -> str:
        return ast.unparse(self.visit(_parse(ast.unparse(node))))

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in self.live:
            return _parse(self.live[node.id])
        if node.id not in self.host.values and node.id not in self.host.names.constants:
            return node
        value, label = self.host.value(node.id), self.labels.get(node.id, "")
        if isinstance(value, type) and value in self.classes:
            return _parse(f"type({self.classes[value]})")
        if label and isinstance(value, (*_DATA, list, dict, tuple)):
            self.out.embedded.setdefault(label, describe(value))
            return _parse(self.constants.named(value, label))
        return _parse(self.constants.spell(value))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if ast.unparse(node.func) == "call_python":
            node.func, *node.args = node.args
        for position, named in enumerate(node.keywords):
            match named:
                case ast.keyword(None, ast.Dict([ast.Constant(str(key))], [value])):
                    node.keywords[position] = (
                        ast.keyword(key, value) if key.isidentifier() else named
                    )
        function: Any = self.host.names.constants.get(ast.unparse(node.func))
        if len(node.args) == 2 and getattr(function, "__module__", "") == operator.add.__module__:
            left, right = map(self.visit, node.args)
            if function is operator.getitem:
                return ast.Subscript(left, right)
            if isinstance(syntax := _SYNTAX.get(function, object)(), ast.operator):
                return ast.BinOp(left, syntax, right)
            if isinstance(syntax, ast.cmpop):
                return ast.Compare(left, [syntax], [right])
            return ast.Call(self.visit(node.func), [left, right], [])
        return self.generic_visit(node)
