"""Imports a generated module from the cache, and compiles its entry point."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from s2sad import cache
from s2sad.ir.nodes import Buffer
from s2sad.ir.operands import Var


def import_text(text: str) -> ModuleType:
    """Numba's own cache cannot go stale, because any change to the text changes the file's name."""
    name = f"s2sad_{cache.digest(text)}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(
            name, path := cache.stored(f"{name}.py", text)
        )
        assert spec is not None
        module = importlib.util.module_from_spec(spec)
        exec(compile(text, path, "exec"), vars(module))
        sys.modules[name] = module
    return sys.modules[name]


def numba_types(parameters: Sequence[Var | Buffer]) -> tuple[Any, ...]:
    import numba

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
    function = getattr(import_text(text), name)
    if target == "python":
        casts = [
            p.dtype.type if isinstance(p, Var) and p.dtype.kind == "f" else None for p in parameters
        ]
        return lambda *args: function(
            *(cast(x) if cast else x for cast, x in zip(casts, args, strict=True))
        )
    compiled: Callable[..., Any] = function.compile(numba_types(parameters))
    return compiled
