"""Assembles a generated module."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import jinja2
import numpy as np

from s2sad.backends import support
from s2sad.backends.cuda.printer import print_for_gpu
from s2sad.backends.printer import PrintedFunction, print_program
from s2sad.ir.nodes import Call, Let, Program, walk

_DECORATORS = ("kernel", "task", "on_host", "on_device", "device_function")  # these come first


@functools.cache
def template(name: str) -> jinja2.Template:
    loader = jinja2.FileSystemLoader(support.TEMPLATES)
    return jinja2.Environment(
        loader=loader, trim_blocks=True, keep_trailing_newline=True
    ).get_template(name)


def functions_of(program: Program, name: str, target: str) -> list[PrintedFunction]:
    if target == "cuda":
        return print_for_gpu(program, name)
    return print_program(program, name, reserved_names(program), compiled=target != "python")


def reserved_names(program: Program) -> set[str]:
    """The support code that the printed program may refer to."""
    names = {
        "np",
        "empty",
        "zeros",
        "grown",
        "parallel",
        "own_part",
        "add",
        *(np.dtype(code).name for code in "bhiqBHIQfd"),
    }
    for s in walk(program.body):
        called = s.routine.name if isinstance(s, Call) else getattr(s, "combine", None)
        names.add(s.op if isinstance(s, Let) else called or "")
    return names


def render(functions: Sequence[PrintedFunction], summary: str, target: str) -> str:
    """`summary` becomes the docstring, and must be safe to put there."""
    module = template("module.py.jinja")
    used = support.globals_in(module.render(summary="", functions=functions))
    needed = support.required(target, used)
    first = [d for name in _DECORATORS if (d := support.definitions(target).get(name))]
    imports = {definition.text for definition in needed if definition.is_import}
    return module.render(
        summary=summary,
        imports=sorted(imports, key=lambda text: (text.startswith("from"), text)),
        decorators=[d.text for d in first if d in needed],
        functions=functions,
        support=[d.text for d in needed if not d.is_import and d not in first],
    )
