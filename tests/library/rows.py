"""The language of the tables in `tables/`. A row is a call with random inputs:

    row(np.cumsum, real("n m"), axis=1)
    row(lambda a, i: a.take(i), real("n"), integers("m", 0, 2))
    row(np.reshape, real("n"), (2, 7), raises=ValueError)

Real inputs are differentiated. Any other argument is passed as it is.
"""

import ast
import importlib
import inspect
import pkgutil
from dataclasses import dataclass
from types import FunctionType

import numpy as np

from s2sad.frontend.source import source_of
from tests.library import tables

# Extents up to 8 are constants in the generated code, and longer ones are variables.
SHORT = {"n": 3, "m": 4, "k": 2}
LONG = {"n": 9, "m": 10, "k": 2}


@dataclass(frozen=True)
class Input:
    shape: str  # such as "n m", "n 3", or "" for a number
    draw: object  # (generator, shape) -> float64, integer or boolean array
    then: object = None  # applied to what was drawn

    def example(self, rng, extents, dtype):
        shape = tuple(extents.get(name) or int(name) for name in self.shape.split())
        value = self.draw(rng, shape)
        value = np.array(self.then(value) if self.then else value, order="C")
        value = value.astype(dtype) if value.dtype.kind == "f" else value
        if value.ndim == 0:
            return value[()] if value.dtype == np.float32 else value.item()
        return value


def real(shape, low=-2.0, high=2.0, then=None):
    """Uniform numbers. `then` can give them a structure, as in `then=np.sort`."""
    return Input(shape, lambda rng, size: rng.uniform(low, high, size), then)


def positive(shape, then=None):
    return real(shape, 0.5, 2.5, then)


def integers(shape, low, high, then=None):
    """From `low` up to and including `high`."""
    return Input(shape, lambda rng, size: rng.integers(low, high, size, endpoint=True), then)


def flags(shape):
    return Input(shape, lambda rng, size: rng.random(size) < 0.6)


@dataclass(frozen=True)
class Row:
    function: object
    args: tuple
    keywords: dict
    raises: type | None
    single: bool

    @property
    def inputs(self):
        return [x for x in (*self.args, *self.keywords.values()) if isinstance(x, Input)]

    @property
    def name(self):
        if _is_local(self.function) and self.function.__name__ == "<lambda>":
            return ast.unparse(source_of(self.function).node.body)[:60]
        owner = getattr(getattr(self.function, "__self__", None), "name", None)
        name = getattr(self.function, "__name__", type(self.function).__name__)
        return "-".join([f"{owner}.{name}" if owner else name, *self.keywords])

    def mentions(self):
        """The objects that the row names, and the names of the attributes that it reads."""
        found, pending = {}, [self.function, *self.args]
        while pending:
            thing = pending.pop()
            if id(thing) not in found:
                found[id(thing)] = thing
                pending += _named_by(thing)
        return list(found.values())


def _is_local(function):
    return isinstance(function, FunctionType) and function.__module__.startswith("tests.")


def _named_by(thing):
    if isinstance(thing, (tuple, list)):
        return thing
    if not _is_local(thing):
        return []
    names = thing.__globals__ | inspect.getclosurevars(thing).nonlocals
    nodes = ast.walk(source_of(thing).node)
    return [*(thing.__defaults__ or ()), *(_resolved(node, names) for node in nodes)]


def _resolved(node, names):
    if isinstance(node, ast.Name):
        return names.get(node.id)
    if not isinstance(node, ast.Attribute):
        return None
    owner = _resolved(node.value, names)
    return node.attr if owner is None or isinstance(owner, str) else getattr(owner, node.attr, None)


def row(function, /, *args, raises=None, single=True, **keywords):
    """`raises` is the error that both NumPy and s2sad must raise. `single=False` skips float32."""
    return Row(function, args, keywords, raises, single)


def all_rows():
    """Pairs of the name of a table and one of its rows."""
    for table in pkgutil.iter_modules(tables.__path__):
        for entry in importlib.import_module(f"{tables.__name__}.{table.name}").ROWS:
            yield table.name, entry
