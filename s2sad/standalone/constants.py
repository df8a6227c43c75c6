"""Spells Python objects as source text: as a literal, an import, or embedded data."""

from __future__ import annotations

import ast
import base64
import builtins
import inspect
import keyword
import math
import operator
import re
import sys
import textwrap
import unicodedata
from collections.abc import Iterable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from s2sad.errors import S2sadError

_LONGEST_LISTED = 256  # elements; a larger array is embedded as bytes
# Where to look for objects that do not say where they are public.
_LIKELY_HOMES = "operator numpy numpy.random numpy.linalg scipy.special scipy.stats".split()


def is_array(value: Any) -> bool:
    return type(value) in (np.ndarray, np.memmap) and value.dtype.kind in "biufc"


class Unspellable(S2sadError):
    """An object that a module can neither hold nor import."""


class Namespace:
    """Hands out names that differ from each other and from those that are taken."""

    def __init__(self, taken: Iterable[str]) -> None:
        self.taken = {*taken, *keyword.kwlist}

    def fresh(self, wish: str) -> str:
        stem = re.sub(r"\W+", "_", unicodedata.normalize("NFKC", wish))
        stem = stem if stem.isidentifier() else "value"
        name, count = stem, 1
        while name in self.taken:
            count += 1
            name = f"{stem}_{count}"
        self.taken.add(name)
        return name


class Constants:
    """What the public functions of one module share."""

    def __init__(self) -> None:
        self.imports: set[str] = {"import numpy as np"}
        self.definitions: dict[str, str] = {}
        self._names = Namespace(f"_{name.upper()}" for name in np.sctypeDict)
        self._defined: dict[object, str] = {}

    def spell(self, value: Any, label: str = "") -> str:
        kind = type(value)
        if value is None or value is ... or kind in (bool, int, str, bytes, range):
            return repr(value)
        if kind is float:
            return repr(value) if math.isfinite(value) else f"float({str(value)!r})"
        if kind is complex:
            return f"complex({self.spell(value.real)}, {self.spell(value.imag)})"
        if kind is slice:
            return f"slice{self.spell((value.start, value.stop, value.step))}"
        if kind in (tuple, list, frozenset, set):
            items = [self.spell(item, label) for item in value]
            if kind in (frozenset, set):
                return f"{{{', '.join(sorted(items))}}}" if items else "set()"
            listed = ", ".join(items)
            return f"[{listed}]" if kind is list else f"({listed}{',' * (len(items) == 1)})"
        if kind is dict:
            pairs = (f"{self.spell(k)}: {self.spell(v, f'{label}_{k}')}" for k, v in value.items())
            return f"{{{', '.join(pairs)}}}"
        if isinstance(value, np.dtype) and value.kind in "biufc":
            return self.spell(value.type)
        if isinstance(value, (np.number, np.bool_)):
            return f"{self.spell(kind)}({self.spell(value.item())})"
        if is_array(value):
            return self._embedded(value, label)
        if kind is FunctionType and value.__module__.partition(".")[0] == "s2sad":
            return self._copied(value)
        return self._imported(value)

    def named(self, value: Any, label: str) -> str:
        """Captured data, under a name like the one that the user gave it."""
        text = self.spell(value, label)
        if text not in self.definitions and (label, text) not in self._defined:
            name = self._defined[label, text] = self._constant_name(label)
            self.definitions[name] = f"{name} = {text}"
        return self._defined.get((label, text), text)

    def dtype(self, dtype: np.dtype[Any]) -> str:
        name = f"_{dtype.name.upper()}"
        self.definitions[name] = f"{name} = np.dtype({self.spell(dtype)})"
        return name

    def _constant_name(self, label: str) -> str:
        return self._names.fresh(f"_{label.strip('_') or 'table'}".upper())

    def _embedded(self, array: Any, label: str) -> str:
        key = array.dtype.name, array.shape, array.tobytes()
        if key not in self._defined:
            name = self._defined[key] = self._constant_name(label)
            dtype = self.spell(array.dtype)
            if 0 < array.size <= _LONGEST_LISTED:
                self.definitions[name] = f"{name} = np.array({self.spell(array.tolist())}, {dtype})"
            else:
                stored = array.dtype.newbyteorder("<")
                data = base64.b64encode(array.astype(stored).tobytes()).decode()
                lines = "\n".join(repr(data[at : at + 76]) for at in range(0, len(data) or 1, 76))
                self.imports.add("import base64")
                self.definitions[name] = (
                    f"{name} = np.frombuffer(base64.b64decode(\n{lines}\n), {stored.str!r})"
                    f".astype({dtype}).reshape({array.shape})"
                )
        return self._defined[key]

    def _copied(self, function: FunctionType) -> str:
        """A helper of s2sad's own, with the globals that it reads."""
        if function not in self._defined:
            name = self._defined[function] = self._names.fresh(f"_{function.__name__.lstrip('_')}")
            (node,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
            assert isinstance(node, ast.FunctionDef)
            node.name, node.returns, node.decorator_list = name, None, []
            for part in ast.walk(node):
                if isinstance(part, ast.arg):
                    part.annotation = None
            used = inspect.getclosurevars(function).globals
            for part in ast.walk(node):
                if isinstance(part, ast.Name) and part.id in used:
                    part.id = self.spell(used[part.id], part.id)
            self.definitions[name] = ast.unparse(node)
        return self._defined[function]

    def _imported(self, value: Any) -> str:
        if value is np.ascontiguousarray:  # for each array at each call, so worth a name of its own
            self.imports.add("from numpy import ascontiguousarray")
            return "ascontiguousarray"
        module, path = _public_name(value)
        package = module.partition(".")[0]
        if module == "builtins":
            return path
        if package == "numpy":
            return ".".join(filter(None, ["np", module[len("numpy.") :], path]))
        self.imports.add(f"import {module}")
        return f"{module}.{path}" if path else module


def _public_name(value: Any) -> tuple[str, str]:
    """The module to import, and the path of attributes from there to the value."""
    if isinstance(value, ModuleType):
        return value.__name__, ""
    if (owner := getattr(value, "__self__", builtins)) and hasattr(owner, "name"):
        if inspect.ismethod(value):  # of a distribution, as in scipy.stats.norm.ppf
            module, path = _public_name(owner)
            return module, f"{path}.{value.__name__}"
    if vars(builtins).get(name := getattr(value, "__name__", "")) is value:
        return "builtins", name
    home = str(getattr(value, "__module__", "builtins"))
    parents = [home.rsplit(".", depth)[0] for depth in range(home.count("."), -1, -1)]
    paths = [str(getattr(value, name, "")) for name in ("__qualname__", "__name__", "name")]
    paths.append(f"{paths[0]}.__wrapped__")  # behind a decorator, such as `custom_vjp`
    for module in (*_LIKELY_HOMES, *parents):
        can_import = module.partition(".")[0] not in ("s2sad", "sympy", "__main__")
        is_name = all(part.isidentifier() for part in module.split("."))
        for path in paths if can_import and is_name and module in sys.modules else ():
            try:
                if operator.attrgetter(path)(sys.modules[module]) is value:
                    return module, path
            except AttributeError:
                continue
    described = getattr(value, "__qualname__", None) or f"an object of class {type(value).__name__}"
    raise Unspellable(described)
