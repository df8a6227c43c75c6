"""What the front end does for each library function, found by the identity of the function.

- `@implements(np.var)`: a definition in plain Python, which is inlined. The usual choice.
- `@implements_ufunc(np.deg2rad)`: the same for one element; broadcasting and `out=` come free.
- `@intrinsic(np.sum)`: code that runs at compile time, with the trace as its first argument.
- `@implements_complex(np.vdot)`: the plain definition that is used if an argument is complex.
"""

from __future__ import annotations

import functools
import importlib
import pkgutil
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import s2sad.library
from s2sad.frontend.values import Native

F = TypeVar("F", bound=Callable[..., Any])

FUNCTIONS: dict[Any, Any] = {}
UFUNCS: dict[Any, Callable[..., Any]] = {}
COMPLEX: dict[Any, Any] = {}
METHODS: dict[tuple[type, str], Any] = {}
PROPERTIES: dict[tuple[type, str], Any] = {}
LIFTERS: dict[type, Callable[..., Any]] = {}  # (trace, recipe, example) -> value
CONSTANTS: dict[int, Any] = {}  # library objects, such as scipy.stats.norm, that never change

# Modules whose contents are taken to be fixed, and whose functions to have no effects.
TRUSTED = frozenset(
    "builtins cmath collections copy dataclasses functools itertools math numba numpy operator "
    "_functools _operator pandas s2sad scipy statistics string typing".split()
)


@functools.cache
def _parts() -> list[str]:
    return [part.name for part in pkgutil.iter_modules(s2sad.library.__path__)]


_loaded: set[str] = set()


def load_library() -> None:
    """A part named like `scipy_stats` loads once the program has imported that package."""
    for part in _parts():
        package = ".".join(part.split("_")[:2]) if part.startswith("scipy_") else "numpy"
        if part not in _loaded and package in sys.modules:
            _loaded.add(part)
            importlib.import_module(f"s2sad.library.{part}")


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


def implements_complex(*functions: Any) -> Callable[[F], F]:
    return _register(COMPLEX, functions, native=False)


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
