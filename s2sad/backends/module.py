"""Assembles a generated module."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence

import jinja2

from s2sad.backends import support
from s2sad.backends.printer import PrintedFunction, print_program
from s2sad.ir.nodes import Program

_DECORATORS = ("kernel", "task")  # the only support code that has to precede the functions


@functools.cache
def template(name: str) -> jinja2.Template:
    loader = jinja2.FileSystemLoader(support.TEMPLATES)
    return jinja2.Environment(
        loader=loader, trim_blocks=True, keep_trailing_newline=True
    ).get_template(name)


def functions_of(program: Program, name: str, target: str) -> list[PrintedFunction]:
    return print_program(program, name, support.definitions(target), compiled=target != "python")


def render(functions: Sequence[PrintedFunction], summary: str, target: str) -> str:
    """`summary` becomes the docstring, and must be safe to put there."""
    code = [line.text for f in functions for line in f.lines if not line.text.startswith("#")]
    used = set(
        re.findall(
            r"(?<![\w.])[A-Za-z_]\w*(?=[(.,)])", re.sub(r"raise (\S+)\(.*", r"\1(", "\n".join(code))
        )
    )
    needed = support.required(target, used | {function.decorator for function in functions})
    first = [support.definitions(target)[name] for name in _DECORATORS]
    imports = {definition.text for definition in needed if definition.is_import}
    return template("module.py.jinja").render(
        summary=summary,
        imports=sorted(imports, key=lambda text: (text.startswith("from"), text)),
        decorators=[d.text for d in first if d in needed],
        functions=functions,
        support=[d.text for d in needed if not d.is_import and d not in first],
    )
