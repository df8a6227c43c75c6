"""What the front end does for each library function, found by the identity of the function.

- `@implements(np.var)`: a definition in plain Python, which is inlined. The usual choice.
- `@implements_ufunc(np.deg2rad)`: the same for one element; broadcasting and `out=` come free.
- `@intrinsic(np.sum)`: code that runs at compile time, with the trace as its first argument.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from s2sad.frontend.values import Native

F = TypeVar("F", bound=Callable[..., Any])

FUNCTIONS: dict[Any, Any] = {}
UFUNCS: dict[Any, Callable[..., Any]] = {}
METHODS: dict[tuple[type, str], Any] = {}
PROPERTIES: dict[tuple[type, str], Any] = {}
LIFTERS: dict[type, Callable[..., Any]] = {}  # (trace, recipe, example) -> value
CONSTANTS: dict[int, Any] = {}  # library objects, such as scipy.stats.norm, that never change

# Modules whose contents are taken to be fixed, and whose functions to have no effects.
TRUSTED = frozenset(
    "builtins cmath collections copy dataclasses functools itertools math numba numpy operator "
    "_functools _operator pandas s2sad scipy statistics string typing".split()
)

# Each part of the library loads once the program has imported the package that it covers.
_PARTS = {
    "numpy": "s2sad.library",
    "scipy.special": "s2sad.library.scipy_special",
    "scipy.linalg": "s2sad.library.scipy_linalg",
}


def load_library() -> None:
    for package, part in _PARTS.items():
        if package in sys.modules and part not in sys.modules:
            importlib.import_module(part)


def _register(table: dict[Any, Any], keys: tuple[Any, ...], native: bool) -> Callable[[F], F]:
    def register(function: F) -> F:
        for key in keys:
            table[key] = Native(function) if native else function
            if hasattr(key, "__func__"):
                CONSTANTS[id(key.__self__)] = key.__self__
        return function

    return register


def implements(*functions: Any) -> Callable[[F], F]:
    return _register(FUNCTIONS, functions, native=False)


def implements_ufunc(*ufuncs: Any) -> Callable[[F], F]:
    return _register(UFUNCS, ufuncs, native=False)


def intrinsic(*functions: Any) -> Callable[[F], F]:
    return _register(FUNCTIONS, functions, native=True)


def method(kind: type, *names: str, native: bool = True) -> Callable[[F], F]:
    """Methods of arrays also serve NumPy scalars. The receiver is the first argument."""
    return _register(METHODS, tuple((kind, name) for name in names), native)


def attribute(kind: type, *names: str, native: bool = True) -> Callable[[F], F]:
    return _register(PROPERTIES, tuple((kind, name) for name in names), native)


def lookup(function: Any) -> Any:
    try:
        return FUNCTIONS.get(function)
    except TypeError:  # unhashable
        return None


def package_of(thing: Any) -> str:
    owner = getattr(thing, "__self__", None)
    module = (
        getattr(thing, "__module__", None) or type(thing if owner is None else owner).__module__
    )
    return str(module).partition(".")[0]
