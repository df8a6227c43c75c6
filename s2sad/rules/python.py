"""Runs a function that may be any Python: compiled if it can be, and otherwise as it is."""

from __future__ import annotations

import ast
import copy
import dis
from collections.abc import Callable
from types import CodeType
from typing import Any

from s2sad.errors import UnsupportedError
from s2sad.frontend import callbacks, probing
from s2sad.frontend.arrays import shape_of
from s2sad.frontend.frames import Frame
from s2sad.frontend.interpreter import signature_of
from s2sad.frontend.layouts import Grid, Layout, Number
from s2sad.frontend.opaque import run_on_host
from s2sad.frontend.trace import Retry, Trace
from s2sad.frontend.values import Function, Partial, Value, is_weak, number_dtype


def compiled_or(
    t: Trace,
    function: Value,
    compiled: Callable[[], Value],
    python: Callable[[], tuple[Value] | None],
) -> Value:
    """`python` gives the result in a 1-tuple, or None if it cannot."""
    site = (
        function.source.node if isinstance(function, Function) else None,
        "python",
        t.b.location,
    )
    if site in t.hints.static_sites:
        if found := python():
            return found[0]
        raise t.hints.static_sites[site]
    effects = t.host.effects
    try:
        return compiled()
    except UnsupportedError as refusal:
        if t.host.effects != effects:
            raise
        t.hints.static_sites[site] = refusal
        raise Retry(site) from None


def as_python(
    t: Trace, name: str, function: Value, args: tuple[Value, ...], result: Layout | None = None
) -> tuple[Value] | None:
    """On the host if it has the arguments, or else called back from the compiled code."""
    if found := run_on_host(t, function, args, {}):
        return found
    try:
        call = callbacks.parcel_of_call(t, function, args, {})
        return (callbacks.call_back(t, name, call, result or probing.predicted(t, call)),)
    except callbacks.Untransferable:
        return None


def layout_like(leaf: Value) -> Layout:
    shape, dtype = shape_of(leaf), number_dtype(leaf)
    return Grid(dtype, shape, True) if shape else Number(dtype, is_weak(leaf))


def portable(t: Trace, value: Value, prepare: Callable[[Trace, Value], Value]) -> Value:
    """A function that the traced code has defined, as one that Python can call.

    What it captures goes through `prepare`, as does any other value.
    """
    if isinstance(value, Partial):
        keywords = {name: portable(t, item, prepare) for name, item in value.keywords.items()}
        return Partial(
            portable(t, value.function, prepare), portable(t, value.args, prepare), keywords
        )
    if type(value) is tuple:
        return tuple(portable(t, item, prepare) for item in value)
    if not isinstance(value, Function):
        return prepare(t, value)
    if value.recipe is not None:
        return value
    try:
        code, frame = _standalone(value), Frame(t, value)
    except SyntaxError:
        t.refuse(
            f"`{value.source.name}` has to run as Python here, and so cannot use `nonlocal`",
            "Return the value instead.",
        )
    names = tuple(sorted(_globals_of(code)))
    parameters = signature_of(value.source.node).parameters.values()
    keys = tuple(p.default for p in parameters if p.default is not p.empty)
    captured = (tuple(map(frame.load, names)), tuple(map(value.default, keys)))
    return Partial(_call_rebuilt, (code, names, keys, *portable(t, captured, prepare)))


_NAME = "<closure>"


def _standalone(function: Function) -> CodeType:
    """Defines the function at the top of a module, so that what it captures is global."""
    node = copy.deepcopy(function.source.node)
    body = [ast.Return(node.body)] if isinstance(node, ast.Lambda) else node.body
    arguments = node.args
    arguments.defaults, arguments.kw_defaults = [], [None] * len(arguments.kwonlyargs)
    for parameter in ast.walk(arguments):
        if isinstance(parameter, ast.arg):
            parameter.annotation = None
    definition = ast.FunctionDef(name=_NAME, args=arguments, body=list(body), decorator_list=[])
    module = ast.Module([ast.copy_location(definition, node)], [])
    return compile(ast.fix_missing_locations(module), function.source.file, "exec")


def _globals_of(code: CodeType) -> set[str]:
    own = {i.argval for i in dis.get_instructions(code) if i.opname == "LOAD_GLOBAL"}
    return own.union(*(_globals_of(c) for c in code.co_consts if isinstance(c, CodeType)))


def _call_rebuilt(
    code: CodeType,
    names: tuple[str, ...],
    keys: tuple[int | str, ...],
    captured: tuple[Any, ...],
    defaults: tuple[Any, ...],
    /,
    *args: Any,
    **keywords: Any,
) -> Any:
    namespace = dict(zip(names, captured, strict=True))
    exec(code, namespace)
    function, pairs = namespace[_NAME], list(zip(keys, defaults, strict=True))
    function.__defaults__ = tuple(value for key, value in pairs if isinstance(key, int))
    function.__kwdefaults__ = {key: value for key, value in pairs if isinstance(key, str)}
    return function(*args, **keywords)
