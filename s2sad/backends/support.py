"""The support code that generated modules carry: plain Python files under `templates/support`."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterable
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


def _is_sibling_import(node: ast.stmt) -> bool:
    return isinstance(node, ast.ImportFrom) and node.level > 0


def _read(path: Path, into: dict[str, Definition]) -> None:
    text = path.read_text(encoding="utf-8")
    lines, end = text.splitlines(), 0
    for node in ast.parse(text).body:
        start, end = end, node.end_lineno or 0  # from the last definition, to keep the comments
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            for alias in [] if _is_sibling_import(node) else node.names:
                single = type(node)(**vars(node) | {"names": [alias]})
                name = alias.asname or alias.name.partition(".")[0]
                into[name] = Definition(ast.unparse(single), frozenset(), True)
        elif not isinstance(node, ast.Expr):
            targets = (
                [node] if hasattr(node, "name") else getattr(node, "targets", None) or [node.target]
            )  # type: ignore[attr-defined]
            defined = [
                getattr(n, "name", None) or n.id
                for t in targets
                for n in ([t] if t is node else ast.walk(t))
                if n is node or isinstance(n, ast.Name)
            ]
            needs = frozenset(n.id for n in ast.walk(node) if isinstance(n, ast.Name))
            definition = Definition("\n".join(lines[start:end]).strip("\n"), needs, False)
            for name in defined:
                into.pop(name, None)
                into[name] = definition


@functools.cache
def definitions(target: str) -> dict[str, Definition]:
    """By name. The target's own definitions replace the common ones."""
    found: dict[str, Definition] = {}
    for folder in ("common", target):
        for path in sorted((TEMPLATES / "support" / folder).glob("*.py")):
            _read(path, found)
    return found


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
