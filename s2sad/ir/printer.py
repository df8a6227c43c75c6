"""The IR as text, for those who work on the compiler."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import fields

from s2sad.ir.nodes import Alloc, Block, Call, For, If, Let, Load, Program, Statement, Store


def show(program: Program) -> str:
    lines = [f"program {program.parameters}", *_lines(program.body, 1)]
    return "\n".join([*lines, f"return {program.results}"])


def _lines(block: Block, depth: int) -> Iterator[str]:
    for statement in block:
        yield "  " * depth + _heading(statement)
        for position, inner in enumerate(statement.blocks):
            if position and inner:
                yield "  " * depth + "else"
            yield from _lines(inner, depth + 1)


def _heading(s: Statement) -> str:
    if isinstance(s, Let):
        return f"{s.var}: {s.var.dtype} = {s.op}{s.args}"
    if isinstance(s, Load):
        return f"{s.var} = {s.buffer}{list(s.index)}"
    if isinstance(s, Store):
        return f"{s.buffer}{list(s.index)} {s.combine or ''}= {s.value}"
    if isinstance(s, Alloc):
        return (
            f"{s.buffer} = {'zeros' if s.zeroed else 'empty'}({s.buffer.shape}, {s.buffer.dtype})"
        )
    if isinstance(s, For):
        kind = "map" if s.independent else "for"
        return f"{kind} {s.var} in {s.start}..{s.stop}{' backward' if s.backward else ''}"
    if isinstance(s, If):
        return f"if {s.condition}"
    if isinstance(s, Call):
        return f"{s.outputs} = {s.routine.name}{s.inputs}"
    shown = [getattr(s, f.name) for f in fields(s) if f.name not in ("location", "body")]
    return f"{type(s).__name__.lower()} {shown}"
