"""Finds the syntax tree of a function."""

from __future__ import annotations

import ast
import builtins
import copy
import dis
import functools
import itertools
import linecache
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType, FunctionType
from typing import Any

from s2sad.errors import Location, UnsupportedError

FunctionNode = ast.FunctionDef | ast.Lambda
_NAMING = (ast.FunctionDef, ast.ExceptHandler, ast.MatchAs, ast.MatchStar)


@dataclass(frozen=True, eq=False)
class Source:
    node: FunctionNode
    file: str
    lines: tuple[str, ...]
    is_library: bool  # s2sad's own definitions, which never appear in messages or comments

    @property
    def name(self) -> str:
        return getattr(self.node, "name", "function")

    @functools.cached_property
    def is_generator(self) -> bool:
        return any(isinstance(node, (ast.Yield, ast.YieldFrom)) for node in own_nodes(self.node))

    def location(self, node: ast.AST) -> Location:
        line = getattr(node, "lineno", self.node.lineno)
        return Location(self.file, line, self.lines[line - 1].strip())

    def nested(self, node: FunctionNode) -> Source:
        return Source(node, self.file, self.lines, self.is_library)


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes under `node` that belong to its scope."""
    for child in ast.iter_child_nodes(node):
        yield child
        if isinstance(child, ast.comprehension):
            for part in (child.iter, *child.ifs):
                yield part
                yield from own_nodes(part)
        elif not isinstance(child, (ast.FunctionDef, ast.Lambda, ast.ClassDef)):
            yield from own_nodes(child)


@functools.lru_cache(maxsize=4096)
def local_names(function: FunctionNode) -> tuple[str, ...]:
    names: dict[str, None] = {}
    outer: set[str] = set()
    for node in own_nodes(function):
        if isinstance(node, ast.arg):
            names[node.arg] = None
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names[node.id] = None
        elif isinstance(node, _NAMING) and node.name:
            names[node.name] = None
        elif isinstance(node, ast.alias):
            names[node.asname or node.name.partition(".")[0]] = None
        elif isinstance(node, (ast.Global, ast.Nonlocal)):
            outer.update(node.names)
    return tuple(name for name in names if name not in outer)


@functools.lru_cache(maxsize=4096)
def names_read(node: ast.AST) -> dict[str, int]:
    """How often each name is read under `node`."""
    counts: dict[str, int] = {}
    for child in ast.walk(node):
        updated = child.target if isinstance(child, ast.AugAssign) else None
        if isinstance(updated, ast.Name):
            counts[updated.id] = counts.get(updated.id, 0) + 1
        elif isinstance(child, ast.Name) and isinstance(child.ctx, ast.Load):
            counts[child.id] = counts.get(child.id, 0) + 1
    return counts


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


@functools.lru_cache(maxsize=4096)
def _code_of(node: FunctionNode, file: str = "") -> CodeType | None:
    """The function compiled on its own, so that all it captures is global."""
    bare = copy.copy(node)
    bare.args = copy.copy(node.args)
    bare.args.defaults = []
    if isinstance(bare, ast.FunctionDef):
        bare.decorator_list = []
    statement = (
        bare if isinstance(bare, ast.FunctionDef) else ast.copy_location(ast.Expr(bare), bare)
    )
    try:
        module = compile(ast.Module([statement], []), file, "exec", dont_inherit=True)
    except SyntaxError:  # it has a `nonlocal`
        return None
    return next(c for c in reversed(module.co_consts) if isinstance(c, CodeType))


def free_names(node: FunctionNode) -> tuple[str, ...] | None:
    """The names that a function takes from around it, or None if it assigns to one."""
    if (code := _code_of(node)) is None:
        return None
    steps = [step for inner in _codes(code) for step in dis.get_instructions(inner)]
    if any(step.opname == "STORE_GLOBAL" for step in steps):
        return None
    return tuple(dict.fromkeys(step.argval for step in steps if step.opname == "LOAD_GLOBAL"))


def rebuild(source: Source, defaults: tuple[Any, ...], captured: Any) -> FunctionType:
    """A real function for an interpreted one. `captured` pairs its free names with values."""
    code = _code_of(source.node, source.file)
    assert code is not None
    return FunctionType(code, {"__builtins__": builtins, **dict(captured)}, argdefs=defaults)


@functools.lru_cache(maxsize=64)
def _compiled_file(lines: tuple[str, ...]) -> list[CodeType]:
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    return list(_codes(compile("".join(lines), "<source>", "exec", flags, dont_inherit=True)))


def _behaviour(code: CodeType) -> list[Any]:
    """The steps of the code, less the choices that depend on the rest of its file."""
    incidental = ("PUSH_NULL", "EXTENDED_ARG", "NOP")
    steps: list[Any] = [code.co_varnames]
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            steps.append(_behaviour(step.argval))
        elif step.opname not in incidental:
            name = "LOAD_ATTR" if step.opname == "LOAD_METHOD" else step.opname
            value = None if step.opcode in dis.hasjrel else step.argval
            steps.append((name, value if isinstance(value, frozenset) else repr(value)))
    return steps


def _is_current(code: CodeType, lines: tuple[str, ...]) -> bool:
    """Whether the text still compiles to the code that Python runs."""
    if "@pytest_ar" in {name for inner in _codes(code) for name in inner.co_names}:
        return True  # pytest has rewritten its assertions, so it never was
    place, steps = (code.co_name, code.co_firstlineno), _behaviour(code)
    return any(
        (other.co_name, other.co_firstlineno) == place and _behaviour(other) == steps
        for other in _compiled_file(lines)
    )


@functools.lru_cache(maxsize=64)
def _parsed(lines: tuple[str, ...]) -> ast.Module:
    return ast.parse("".join(lines))


def _first_line(node: ast.stmt | ast.expr) -> int:
    return int(min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))))


def _functions_at(lines: tuple[str, ...], line: int) -> list[FunctionNode]:
    around = (s for s in _parsed(lines).body if _first_line(s) <= line <= (s.end_lineno or 0))
    nodes = (node for statement in around for node in ast.walk(statement))
    return [n for n in nodes if isinstance(n, FunctionNode) and _first_line(n) == line]


def _mangle(node: FunctionNode, code: CodeType) -> None:
    """Renames `self.__name` in a method, as Python does."""
    path = code.co_qualname.split(".")
    classes = [name for name, after in itertools.pairwise(path) if "<locals>" not in (name, after)]
    for part in ast.walk(node) if classes else ():
        if isinstance(part, ast.Attribute) and part.attr[:2] == "__" != part.attr[-2:]:
            part.attr = f"_{classes[-1].lstrip('_')}{part.attr}"


def _encloses(node: FunctionNode, code: CodeType) -> bool:
    """Tells apart the lambdas of one line by where their instructions came from."""
    if not isinstance(node, ast.Lambda):
        return node.name == code.co_name
    body = node.body
    start, end = (body.lineno, body.col_offset), (body.end_lineno or 0, body.end_col_offset or 0)
    return code.co_name == "<lambda>" and all(
        start <= (line, column) and (end_line, end_column) <= end
        for line, end_line, column, end_column in code.co_positions()
        if line and end_line and column is not None and end_column
    )


_sources: dict[int, tuple[CodeType, Source]] = {}  # by identity: equal code can be in two files


def is_generated(method: Any) -> bool:
    """Whether `dataclasses` wrote the method, in which case it has no source."""
    return isinstance(method, FunctionType) and method.__code__.co_filename == "<string>"


def set_source(code: CodeType, source: Source) -> None:
    """For code that comes from another process."""
    _sources[id(code)] = code, source


def source_of(function: FunctionType) -> Source:
    code = function.__code__
    if id(code) not in _sources:
        linecache.checkcache(code.co_filename)
        lines = tuple(linecache.getlines(code.co_filename, function.__globals__))
        try:
            candidates = _functions_at(lines, code.co_firstlineno)
        except SyntaxError:
            candidates = []
        nodes = [node for node in candidates if _encloses(node, code)]
        is_library = function.__globals__.get("__name__", "").startswith("s2sad.library")
        if not lines:
            raise UnsupportedError(
                f"the source of {function.__qualname__} cannot be found",
                "Define it with `def` or `lambda` in a file or a notebook cell.",
            )
        if not nodes or not (is_library or _is_current(code, lines)):
            raise UnsupportedError(
                f"{code.co_filename} has changed since {function.__qualname__} was defined",
                "Reload the module, or restart Python.",
            )
        innermost = max(nodes, key=lambda node: node.col_offset)
        _mangle(innermost, code)
        set_source(code, Source(innermost, code.co_filename, lines, is_library))
    return _sources[id(code)][1]
