"""Imports a generated module from the cache, and compiles its entry point."""

from __future__ import annotations

import linecache
import sys
import typing
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numba

from s2sad import cache
from s2sad.ir.nodes import Buffer
from s2sad.ir.operands import Var


def import_text(text: str) -> ModuleType:
    """The module is run from the text, so a damaged file cannot harm it."""
    name = f"s2sad_{cache.digest(text)}"
    if name not in sys.modules:
        module = ModuleType(name)
        module.__file__ = path = str(cache.stored(f"{name}.py", text))
        # For tracebacks and pdb, also where the file could not be written or is later removed.
        linecache.cache[path] = len(text), None, text.splitlines(keepends=True), path
        exec(compile(text, path, "exec"), vars(module))
        sys.modules[name] = module
    return sys.modules[name]


def numba_types(parameters: Sequence[Var | Buffer]) -> tuple[Any, ...]:
    def type_of(parameter: Var | Buffer) -> Any:
        scalar = numba.from_dtype(parameter.dtype)
        if isinstance(parameter, Var):
            return scalar
        return numba.types.Array(scalar, len(parameter.shape), "C", readonly=True, aligned=False)

    return tuple(map(type_of, parameters))


def entry_point(
    text: str, name: str, parameters: Sequence[Var | Buffer], target: str
) -> Callable[..., Any]:
    """The caller has checked the arguments' types, so this skips Numba's own dispatch."""
    function: Callable[..., Any] = getattr(import_text(text), name)
    if target == "cuda":  # its kernels compile when they are first launched
        return function
    if target == "python":
        casts = [
            p.dtype.type if isinstance(p, Var) and p.dtype.kind == "f" else None for p in parameters
        ]
        return lambda *args: function(
            *(cast(x) if cast else x for cast, x in zip(casts, args, strict=True))
        )
    compiled: Callable[..., Any] = typing.cast(Any, function).compile(numba_types(parameters))
    return compiled
