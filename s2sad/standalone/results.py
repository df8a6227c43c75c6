"""Reads the containers of a result off the host's expression for it."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from typing import Any

from s2sad.frontend.host import Host

UNKNOWN = object()


def rebuilt(text: str, host: Host, leaf: Callable[[int, Any], Any]) -> Any:
    """The result with `leaf(k, conversion)` for the kernel's k-th output.

    A named tuple comes out as a tuple and a dataclass as a dict, each inside a `Record`.
    """

    def output(node: ast.expr) -> int | None:
        found = re.fullmatch(r"out(\d+)", getattr(node, "id", ""))
        return int(found[1]) if found else None

    def visit(node: ast.expr) -> Any:
        outputs = [k for part in ast.walk(node) if (k := output(part)) is not None]  # type: ignore[arg-type]
        match node:
            case ast.Tuple(items):
                return tuple(map(visit, items))
            case ast.List(items):
                return list(map(visit, items))
            case ast.Dict(keys, items):
                return {visit(k): visit(item) for k, item in zip(keys, items, strict=True) if k}
            case _ if not outputs:
                return host.value(ast.unparse(node))
            case ast.Name():
                return leaf(outputs[0], None)
            case ast.Call(_, [*_, ast.Dict() as fields]):
                return Record(visit(fields))
            case ast.Call(ast.Name(function), items):
                conversion = host.value(function)
                if len(items) == 1 and not hasattr(conversion, "_fields"):
                    return leaf(outputs[0], conversion)
                return Record(tuple(map(visit, items)))
        return leaf(outputs[0], UNKNOWN)

    return visit(ast.parse(text, mode="eval").body)


class Record:
    def __init__(self, members: Any) -> None:
        self.members = members
