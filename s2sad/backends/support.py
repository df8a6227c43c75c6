"""The support code that generated modules carry: plain Python files under `templates/support`."""

from __future__ import annotations

import ast
import copy
import functools
import symtable
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# An installed package holds the folder; a checkout has it at the top level.
TEMPLATES = next(p for p in (_PACKAGE / "templates", _PACKAGE.parent / "templates") if p.is_dir())


@dataclass(frozen=True, eq=False)
class Definition:
    text: str
    needs: frozenset[str]
    is_import: bool


def globals_in(source: str) -> frozenset[str]:
    tables, names = [symtable.symtable(source, "<generated>", "exec")], set()
    for table in tables:
        names |= {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
        tables += table.get_children()
    return frozenset(names)


def _read(path: Path) -> Iterator[tuple[str, Definition]]:
    text = path.read_text(encoding="utf-8")
    lines, end = text.splitlines(), 0
    for node in ast.parse(text).body:
        start, end = end, node.end_lineno or 0  # from the last definition, to keep the comments
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            for alias in [] if getattr(node, "level", 0) else node.names:
                single = copy.copy(node)
                single.names = [alias]
                name = alias.asname or alias.name.partition(".")[0]
                yield name, Definition(ast.unparse(single), frozenset(), True)
        elif not isinstance(node, ast.Expr):
            source = "\n".join(lines[start:end]).strip("\n")
            definition = Definition(source, globals_in(source), False)
            symbols = symtable.symtable(source, path.name, "exec").get_symbols()
            yield from ((s.get_name(), definition) for s in symbols if s.is_assigned())


@functools.cache
def _folder(name: str) -> dict[str, Definition]:
    found: dict[str, Definition] = {}
    for path in sorted((TEMPLATES / "support" / name).glob("*.py")):
        for key, definition in _read(path):
            known = found.setdefault(key, definition)
            if all(d.text.startswith(f"import {key}") for d in (known, definition)):
                submodules = {*known.text.splitlines(), definition.text}
                found[key] = Definition("\n".join(sorted(submodules)), frozenset(), True)
            elif known.text != definition.text:
                raise ValueError(f"{path.name} gives the name {key} a second meaning")
    return found


def definitions(target: str) -> dict[str, Definition]:
    """By name. The target's own definitions replace the common ones."""
    return _folder("common") | _folder(target)


def required(target: str, names: Iterable[str]) -> list[Definition]:
    """The definitions that the names need, each after those that it needs itself."""
    table = definitions(target)
    ordered: dict[Definition, None] = {}
    seen: set[str] = set()

    def visit(name: str) -> None:
        if name in table and name not in seen:
            seen.add(name)
            for need in sorted(table[name].needs):
                visit(need)
            ordered[table[name]] = None

    for name in sorted(names):
        visit(name)
    return list(ordered)
