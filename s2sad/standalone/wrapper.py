"""Turns the host steps of a specialisation into a public function that people can read.

A step that reads an argument or has an effect is *live*, and runs at each call. Any other is
*frozen*: its guards are dropped, and its value is embedded wherever live code needs it.
"""

from __future__ import annotations

import ast
import builtins
import inspect
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from s2sad.errors import S2sadError
from s2sad.frontend.host import ARGUMENTS, Step
from s2sad.ir.nodes import Buffer, Program
from s2sad.ir.operands import dtype_of
from s2sad.standalone.constants import Constants, Namespace, Unspellable
from s2sad.standalone.portable import Portable, is_literal

_NUMBERS = (int, float, complex, np.number)
_DATA = (*_NUMBERS, str, np.bool_, np.ndarray)


@dataclass
class PublicFunction:
    name: str
    parameters: str = ""
    returns: str = ""
    lines: list[str] = field(default_factory=list)
    types: dict[str, str] = field(default_factory=dict)  # of the numbers and arrays that it takes
    conditions: list[str] = field(default_factory=list)  # values that the code is specialised on
    embedded: dict[str, str] = field(default_factory=dict)  # captured data, described


def public_function(portable: Portable, program: Program, constants: Constants) -> PublicFunction:
    """It calls `program` under its own name with an underscore in front."""
    try:
        return _Translator(portable, constants).function(program)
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


def describe(value: Any, shape: tuple[int | None, ...] | None = None) -> str:
    """A type as `--signature` spells it."""
    if not isinstance(value, np.ndarray):
        return type(value).__name__
    extents = (":" if n is None else str(n) for n in (value.shape if shape is None else shape))
    return f"{value.dtype.name}[{', '.join(extents) or '()'}]"


class _Translator(ast.NodeTransformer):
    def __init__(self, portable: Portable, constants: Constants) -> None:
        self.portable, self.constants, self.host = portable, constants, portable.host
        self.out = PublicFunction(portable.derivative.__name__)
        self.signature = portable.derivative.__signature__
        self.locals = Namespace([*self.signature.parameters, *vars(builtins), "np"])
        self.live: dict[str, str] = {}  # host names, and what they are called here
        self.labels: dict[str, str] = {}  # of host values, for people
        self.checked: set[str] = set()  # host names whose type a helper checks
        self.classes: dict[type, str] = {}  # the user's, by a local variable that holds one
        self.given = self._given()

    def _given(self) -> dict[str, str]:
        """How the host reads each argument, and how the public function does."""
        example = self.portable.example
        args = [f"args[{k}]" for k in range(len(example.args))]
        bound = self.signature.bind(*args, **{k: f"keywords[{k!r}]" for k in example.keywords})
        given = {}
        for name, text in bound.arguments.items():
            if isinstance(text, str):
                given[text] = name
            else:
                keys = text if isinstance(text, dict) else range(len(text))
                given |= {text[key]: f"{name}[{key!r}]" for key in keys}
                self._require(f"len({name}) == {len(text)}")
        return given

    def function(self, program: Program) -> PublicFunction:
        specialisation = self.portable.specialisation
        for parameter, text in specialisation.arguments.items():
            for name in _names(_parse(text)) & self.host.values.keys() if parameter.name else ():
                self.labels[name] = parameter.name
        for step in specialisation.steps:
            node = _parse(step.expression)
            is_live = step.effectful or not _names(node).isdisjoint({*self.live, *ARGUMENTS})
            if step.name:
                self._assign(step, step.name, node, is_live)
            elif is_live and _names(node).isdisjoint(ARGUMENTS):
                self._guard(node)
        arguments = [self._argument(p, specialisation.arguments[p]) for p in program.parameters]
        outputs = {f"out{k}": result for k, result in enumerate(program.results)}
        for name, result in outputs.items():
            self.live[name] = self.locals.fresh(getattr(result, "name", "") or "value")
        call = f"_{self.out.name}({', '.join(arguments)})"
        targets = ", ".join(self.live[name] for name in outputs)
        self.out.returns = self._result_hint(_parse(specialisation.result), outputs)
        result = self.text(_parse(specialisation.result))
        if result in (targets, f"({targets})"):
            self.out.lines.append(f"return {call}")
        else:
            self.out.lines.append(f"{targets} = {call}" if outputs else call)
            is_tuple = isinstance(_parse(result), ast.Tuple) and result.endswith(")")
            self.out.lines.append(f"return {result[1:-1] or '()' if is_tuple else result}")
        self.out.parameters = self._parameters()
        return self.out

    # ---- steps

    def _assign(self, step: Step, name: str, node: ast.expr, is_live: bool) -> None:
        value, text = self.host.values[name], self.given.get(ast.unparse(node))
        label = self.labels.setdefault(name, self._label(node))
        if not is_live:
            if isinstance(value, _DATA) and not isinstance(node, ast.Call):
                shown = describe(value) if isinstance(value, np.ndarray) else f"{value}"
                self.out.embedded[label] = repr(value) if isinstance(value, str) else shown
            return
        text = text or self.text(node)
        local = self.live[name] = text if text.isidentifier() else self.locals.fresh(label)
        is_array = type(value) in (np.ndarray, np.memmap) and value.dtype.kind in "biufc"
        if is_array or (isinstance(value, _NUMBERS) and not isinstance(value, bool)):
            if not isinstance(node, (ast.Subscript, ast.Attribute)) and not self._is_typed(name):
                self.out.lines.append(f"{local} = {text}")
                return
            self.checked.add(name)
            text = self._checked(text, value, is_input=not isinstance(node, ast.Call))
        if value is None and step.effectful:
            self.live[name] = "None"
            self.out.lines.append(text)
        elif text != local:
            self.out.lines.append(f"{local} = {text}")

    def _is_typed(self, name: str) -> bool:
        steps = self.portable.specialisation.steps
        return any(not s.name and s.expression.startswith(f"type({name})") for s in steps)

    def _checked(self, text: str, value: Any, is_input: bool) -> str:
        spell, shape = self.constants.spell, None
        if isinstance(value, np.ndarray):
            fixed = self.portable.example.fixed
            shape = tuple(fixed.get((id(value), axis)) for axis in range(value.ndim))
            call = f"_array({text!r}, {text}, {spell(value.dtype)}, {shape})"
        else:
            call = f"_number({text!r}, {text}, {spell(type(value))})"
        if is_input:
            self.out.types[text] = describe(value, shape)
        return call

    def _label(self, node: ast.expr) -> str:
        if isinstance(node, ast.Name):
            return self.live.get(node.id) or self.labels.get(node.id, "")
        if isinstance(node, ast.Call):
            is_wrapped = ast.unparse(node.func) == "call_python"
            function = self._frozen(node.args[0] if is_wrapped else node.func)
            return f"{getattr(function, '__name__', 'call')}_result"
        if isinstance(node, ast.Attribute):
            return f"{self._label(node.value)}.{node.attr}".lstrip(".")
        if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
            return f"{self._label(node.value)}_{node.slice.value}".lstrip("_")
        return "value"

    def _frozen(self, node: ast.expr) -> Any:
        is_frozen = _names(node).isdisjoint(self.live)
        return self.host.value(ast.unparse(node)) if is_frozen else None

    def _guard(self, node: ast.expr) -> None:
        is_conjunction = isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And)
        for part in node.values if isinstance(node, ast.BoolOp) and is_conjunction else [node]:
            if isinstance(part, ast.Compare) and self._is_checked(ast.unparse(part.left)):
                continue
            match part:
                case ast.Compare(ast.Call(ast.Name("type"), [ast.Name(name)]), [ast.Is()]):
                    self._require_class(self.live[name], type(self.host.values[name]))
                case _:
                    self._require(condition := self.text(part))
                    if isinstance(part, ast.Compare) and isinstance(part.ops[0], (ast.Eq, ast.Is)):
                        self.out.conditions.append(condition)

    def _is_checked(self, subject: str) -> bool:
        """Whether `_array` or `_number` has already tested this property of a value."""
        for name in self.checked & _names(_parse(subject)):
            value, known = (
                self.host.values[name],
                [f"type({name})", f"{name}.dtype", f"{name}.ndim"],
            )
            for axis in range(np.ndim(value)):
                if (id(value), axis) in self.portable.example.fixed:
                    known.append(f"{name}.shape[{axis}]" if axis else f"len({name})")
            if subject in known:
                return True
        return False

    def _require_class(self, local: str, kind: type) -> None:
        """The user's classes go by their names, so that the module need not import them."""
        if kind.__module__ == "builtins" and not hasattr(builtins, kind.__name__):
            raise Unspellable(f"the {kind.__name__} `{local}`")
        if kind.__module__ in ("builtins", "numpy"):
            self._require(f"type({local}) is {self.constants.spell(kind)}")
        else:
            self.classes.setdefault(kind, local)
            self._require(f"type({local}).__name__ == {kind.__name__!r}")

    def _require(self, condition: str) -> None:
        if condition != "None is None":
            self.out.lines.append(f"_require({condition}, {condition!r})")

    def _argument(self, parameter: Any, text: str) -> str:
        text = self.text(_parse(text))
        # Uncompiled, a Python float would raise on division by zero.
        needs_cast = not isinstance(parameter, Buffer) and parameter.dtype.kind == "f"
        if needs_cast and self.portable.derivative.target == "python":
            return f"{self.constants.spell(parameter.dtype)}({text})"
        return text

    # ---- expressions

    def text(self, node: ast.expr) -> str:
        return ast.unparse(self.visit(_parse(ast.unparse(node))))

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in self.live:
            return _parse(self.live[node.id])
        if node.id not in self.host.values and node.id not in self.host.names.constants:
            return node
        value = self.host.value(node.id)
        if isinstance(value, type) and value in self.classes:
            return _parse(f"type({self.classes[value]})")
        label = self.labels.get(node.id, "")
        text = self.constants.spell(value, label)
        if label and isinstance(value, (np.ndarray, list, dict, tuple)):
            self.out.embedded.setdefault(label, describe(value))
        return _parse(text)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if ast.unparse(node.func) == "call_python":
            node.func, *node.args = node.args
        for position, named in enumerate(node.keywords):
            match named:
                case ast.keyword(None, ast.Dict([ast.Constant(str(key))], [value])):
                    if key.isidentifier():
                        node.keywords[position] = ast.keyword(key, value)
        return self.generic_visit(node)

    # ---- type hints

    def _parameters(self) -> str:
        """Without those whose default is data or a function: the module has that built in."""
        example, kept = self.portable.example, []
        given = self.signature.bind(*example.args, **example.keywords).arguments
        is_shifted = False
        for name, p in self.signature.parameters.items():
            if name not in given:
                is_shifted = True
                continue
            kind = max(p.kind, p.KEYWORD_ONLY) if is_shifted else p.kind
            default = _Text(self.constants.spell(p.default)) if is_literal(p.default) else p.empty
            if default is p.empty and kind < p.VAR_POSITIONAL:
                kept = [earlier.replace(default=p.empty) for earlier in kept]
            is_variadic = kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
            hint = _Text("Any" if is_variadic else self._hint(given[name]))
            kept.append(inspect.Parameter(name, kind, default=default, annotation=hint))
        return str(inspect.Signature(kept))

    def _hint(self, value: Any) -> str:
        if type(value) in (np.ndarray, np.memmap) and value.dtype.kind in "biufc":
            return f"NDArray[{self.constants.spell(value.dtype)}]"
        if type(value) is tuple:
            return f"tuple[{', '.join(map(self._hint, value)) or '()'}]"
        if type(value) in (list, dict):
            columns = (value, value.values()) if type(value) is dict else (value,)
            hints = [" | ".join(sorted(set(map(self._hint, c)))) or "Any" for c in columns]
            return f"{type(value).__name__}[{', '.join(hints)}]"
        is_plain = type(value) in (bool, int, float, complex, str) or isinstance(value, np.number)
        return self.constants.spell(type(value)) if is_plain else "None" if value is None else "Any"

    def _result_hint(self, node: ast.expr, outputs: dict[str, Any]) -> str:
        def stand_in(part: ast.expr) -> Any:
            match part:
                case ast.Tuple(items):
                    return tuple(map(stand_in, items))
                case ast.List(items):
                    return list(map(stand_in, items))
                case ast.Dict(keys, items):
                    return {
                        self._frozen(k): stand_in(v) for k, v in zip(keys, items, strict=True) if k
                    }
                case ast.Name(name) if name in outputs:
                    is_array = isinstance(result := outputs[name], Buffer)
                    zeros = np.zeros(1, result.dtype if is_array else dtype_of(result))
                    return zeros if is_array else zeros.item()
                case ast.Call(ast.Name() as function, [ast.Name(name)]) if name in outputs:
                    if isinstance(kind := self._frozen(function), type) and issubclass(
                        kind, np.number
                    ):
                        return kind(0)
                case ast.Constant(value):
                    return value
            return object()

        return self._hint(stand_in(node))


class _Text:
    """Stands in a signature as its text."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text
