"""Assembles a standalone module: header, public functions, kernels, support code and data."""

from __future__ import annotations

import ast
import inspect
import re
import sys
import textwrap
from collections.abc import Sequence

import jinja2

from s2sad.backends import module, support
from s2sad.errors import S2sadError
from s2sad.standalone.constants import Constants
from s2sad.standalone.derivatives import names_of
from s2sad.standalone.files import MARKER
from s2sad.standalone.kernels import build
from s2sad.standalone.layout import laid_out
from s2sad.standalone.portable import Portable
from s2sad.standalone.wrapper import PublicFunction

_WIDTH = 80  # of prose, before it is indented
_HINTS = {"Any": "from typing import Any", "NDArray": "from numpy.typing import NDArray"}


def render(
    portables: Sequence[Portable], sources: Sequence[str], command: str
) -> tuple[str, list[PublicFunction]]:
    """`sources` names the user's functions, and `command` is what rebuilds the module."""
    constants, target = Constants(), portables[0].derivative.target
    functions, kernels, documents = [], [], {}
    for portable in portables:
        name = portable.derivative.__name__
        if name in documents:
            raise S2sadError(f"two functions would be called {name}\nGenerate them into two files.")
        function, own = build(portable, constants)
        functions.append(function)
        kernels += own
        documents[name] = _document(portable, function)
    imports, compiled = _split(module.render(kernels, "", target))
    argument_imports, checks = _argument_checks(functions)
    imports += argument_imports + sorted(constants.imports)
    hints = " ".join(function.signature for function in functions)
    imports += [line for name, line in _HINTS.items() if re.search(rf"\b{name}\b", hints)]
    packages = _packages("\n".join([*imports, compiled]))
    text = _template().render(
        marker=MARKER,
        header=_header(sources, command, functions, packages),
        imports=dict.fromkeys(imports),
        functions=functions,
        documents=documents,
        compiled=compiled,
        definitions=[*checks, *constants.definitions.values()],
    )
    return laid_out(text), functions


def _template() -> jinja2.Template:
    environment = module.template("module.py.jinja").environment.overlay()
    environment.filters = environment.filters | {"docstring": _docstring}
    return environment.get_template("standalone.py.jinja")


def _docstring(text: str, indent: int) -> str:
    """Whatever the text holds, it cannot end the string that it is put in."""
    escaped = "".join(
        c if c == "\n" or (c.isprintable() and c != "\\") else repr(c)[1:-1] for c in text
    )
    return textwrap.indent(escaped.replace('"""', r"\"\"\""), " " * indent).strip()


def _split(text: str) -> tuple[list[str], str]:
    """The leading imports of a generated module, and the text that follows them."""
    imports, end = [], 0
    for node in ast.parse(text).body[1:]:
        if not isinstance(node, (ast.Import, ast.ImportFrom)):
            break
        imports.append(ast.unparse(node))
        end = node.end_lineno or 0
    return imports, "\n".join(text.split("\n")[end:]).strip("\n")


def _packages(code: str) -> list[str]:
    """What has to be installed. SciPy's compiled routines are looked up by their module's name."""
    modules = {"numpy"}
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Constant(str(name)) if re.fullmatch(r"scipy[.\w]*", name):
                modules.add("scipy")
            case ast.Import(aliases):
                modules |= {alias.name for alias in aliases}
            case ast.ImportFrom(str(name)):
                modules.add(name)
    return sorted({name.partition(".")[0] for name in modules} - sys.stdlib_module_names)


def _argument_checks(functions: Sequence[PublicFunction]) -> tuple[list[str], list[str]]:
    text = (support.TEMPLATES / "arguments.py").read_text(encoding="utf-8")
    code = "\n".join(line for function in functions for line in function.lines)
    used = [
        ast.get_source_segment(text, node) or ""
        for node in ast.parse(text).body
        if isinstance(node, ast.FunctionDef) and re.search(rf"\b{node.name}\(", code)
    ]
    return _split(text)[0], used


def _listing(title: str, items: Sequence[str]) -> list[str]:
    return ["\n    ".join([title, *items])] if items else []


def _document(portable: Portable, function: PublicFunction) -> str:
    original = portable.derivative.function
    own = inspect.cleandoc(original.__doc__ or "") if inspect.isroutine(original) else ""
    named = names_of(original, getattr(portable.derivative.transformation, "wrt", ()))
    summary = portable.derivative.summary.removesuffix(".")
    paragraphs = [
        textwrap.fill(f"{summary} with respect to {', '.join(named)}.", _WIDTH),
        own,
        *_listing("Takes:", [f"{name}: {kind}" for name, kind in function.types.items()]),
        *_listing("Requires:", function.conditions),
    ]
    return "\n\n".join(filter(None, paragraphs))


def _header(
    sources: Sequence[str],
    command: str,
    functions: Sequence[PublicFunction],
    packages: Sequence[str],
) -> str:
    embedded = [f"{name} = {what}" for f in functions for name, what in f.embedded.items()]
    paragraphs = [
        "Derivatives that run without s2sad.",
        *_listing("Source:", sources),
        *_listing("Embedded, as it was when this file was generated:", [*dict.fromkeys(embedded)]),
        *_listing("Imports:", [", ".join(packages)]),
        *_listing("Rebuild from the folder of this file with:", [command]),
    ]
    return "\n\n".join(paragraphs)


def without_support(text: str, names: Sequence[str] = ()) -> str:
    """The named public functions of a module, or else all of them, with their kernels."""
    body, lines = ast.parse(text).body, text.split("\n")
    names = names or ast.literal_eval(next(s for s in body if isinstance(s, ast.Assign)).value)
    kept = [
        lines[s.lineno - len(s.decorator_list) - 1 : s.end_lineno]
        for s in body
        if isinstance(s, ast.FunctionDef)
        and (s.name in names or s.name.startswith(tuple(f"_{name}" for name in names)))
    ]
    return "\n\n\n".join(map("\n".join, kept))
