"""Brings host values into the trace: arguments, captured data and results of opaque calls.

Numbers and arrays become parameters of the compiled code. Their types, and everything else about
the value, are guarded.
"""

from __future__ import annotations

import builtins
import collections
import enum
import functools
import inspect
import sys
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from s2sad.errors import UnsupportedError
from s2sad.frontend import registry
from s2sad.frontend.device_arrays import DeviceArray, is_device_array
from s2sad.frontend.heaps import Heap
from s2sad.frontend.host import Outside, Recipe, is_captured
from s2sad.frontend.layouts import Group, Layout, Number, Reference
from s2sad.frontend.memory import Deferred, Slot
from s2sad.frontend.record_forms import taken_apart
from s2sad.frontend.source import source_of
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import (
    UNBOUND,
    Array,
    Complex,
    Dict,
    Function,
    Instance,
    List,
    Partial,
    Rows,
    Scalar,
    Value,
    remake_tuple,
)
from s2sad.ir.nodes import Buffer
from s2sad.ir.operands import F64, INT, DType, Index, Var

SHORT = 8  # extents up to this are constants in the compiled code
_MOST_WRITTEN_OUT = 16  # items of a list that could be read from columns instead
PARTS = ("real", "imag")
_STATIC_TYPES = (
    *(type(None), bool, np.bool_, str, bytes, slice, range, frozenset, type(...), type),
    *(ModuleType, np.ufunc, np.dtype, enum.Enum),
)


def part(recipe: Recipe, template: str, *more: Recipe) -> Recipe:
    return Recipe(template, (recipe, *more))


def lift(t: Trace, recipe: Recipe, label: str = "") -> Value:
    """The value that stands for the recipe's result."""
    name = t.run(recipe)
    if name not in t.lifted:
        example = t.host.value(name)
        if (earlier := t.captured.get(id(example))) and t.has_changed(t.lifted[earlier]):
            t.host.guard(f"{name} is {earlier}")
            return t.lifted[earlier]
        t.lifted[name] = _lift(t, recipe, name, example, label)
        if isinstance(example, (list, dict, np.ndarray)) and is_captured(recipe):
            t.captured[id(example)] = name
    return t.lifted[name]


def slot_of(t: Trace, variable: Outside) -> tuple[Outside, Slot]:
    """The slot that stands for the variable, under whichever name of its owner came first."""
    for known, slot in t.outside.items():
        if (known.name, known.is_item) == (variable.name, variable.is_item):
            if t.static(Recipe("{0} is {1}", (known.owner, variable.owner)), "this object"):
                return known, slot

    def initial() -> Value:
        test = "{1} in {0}" if variable.is_item else "hasattr({0}, {1})"
        exists = t.static(part(variable.owner, test, t.host.constant(variable.name)), "this name")
        return lift(t, variable.recipe, variable.name) if exists else UNBOUND

    t.outside[variable] = t.memory.slot(Deferred(initial), variable.name, ancient=True)
    t.outside[variable].is_variable = True
    return variable, t.outside[variable]


def read_outside(t: Trace, variable: Outside, label: str) -> Value:
    if variable.name not in t.hints.assigned_outside:
        return lift(t, variable.recipe, label)
    return t.assigned(slot_of(t, variable)[1], AttributeError(f"{label!r} has not been set"))


def _lift(t: Trace, recipe: Recipe, name: str, example: Any, label: str) -> Value:
    if isinstance(example, _STATIC_TYPES) or is_library_object(example):
        if isinstance(example, (MethodType, BuiltinFunctionType)):  # made anew at each access
            t.host.guard(f"{name} == {t.host.names.constant(example)}")
            return example
        return t.host.guard_equal(name)
    kind = type(example)
    t.host.guard(f"type({name}) is {t.host.names.constant(kind)}")
    for base in kind.__mro__:
        if base in registry.LIFTERS:
            return registry.LIFTERS[base](t, recipe, example)
    if is_device_array(example):
        name = t.run(view := part(recipe, "{1}({0})", t.host.constant(DeviceArray)))
        return _array(t, view, name, t.host.value(name), label)
    if isinstance(example, (int, float, np.integer, np.floating)):
        return _number(t, recipe, name, example, label)
    if kind in (np.ndarray, np.memmap) and example.dtype.kind in "biuf":
        return _array(t, recipe, name, example, label)
    if isinstance(example, (complex, np.complexfloating)) or (
        kind is np.ndarray and example.dtype.kind == "c"
    ):
        if kind is np.ndarray:
            t.host.guard(f"{name}.dtype.kind == 'c'")
        return Complex(*(lift(t, part(recipe, f"{{0}}.{p}"), f"{label}_{p}") for p in PARTS))
    if isinstance(example, (np.ma.MaskedArray, np.matrix)):
        t.refuse(
            f"`{label or 'an input'}` is a {kind.__name__}, whose arithmetic is not an array's",
            "Pass np.asarray(m) for a matrix, or m.filled() or m.compressed() for a masked array.",
        )
    if kind is list:
        if _is_table(t, name, example):
            return _table(t, recipe, name, example, label)
        # A log that the function only appends to must not be guarded, as it grows at each call.
        items = Deferred(lambda: _list_state(t, recipe, name, example, label))
        return _contents(t, List, recipe, name, items if is_captured(recipe) else items.force())
    if isinstance(example, tuple) and (kind is tuple or hasattr(kind, "_make")):
        return remake_tuple(kind, _items(t, recipe, name, example, label))
    if kind in (dict, collections.OrderedDict):
        t.host.guard(f"tuple({name}) == {t.host.names.constant(tuple(example))}")
        state = {
            key: lift(t, part(recipe, "{0}[{1}]", t.host.constant(key)), f"{label}_{key}")
            for key in example
        }
        return _contents(t, Dict, recipe, name, state)
    return _callable(t, recipe, name, example) or _instance(t, recipe, example)


def is_library_object(thing: Any) -> bool:
    if registry.lookup(thing) is not None or id(thing) in registry.CONSTANTS:
        return True
    if isinstance(thing, (MethodType, BuiltinFunctionType)):
        owner = thing.__self__
        return owner is None or isinstance(owner, ModuleType) or id(owner) in registry.CONSTANTS
    if isinstance(thing, FunctionType):
        package = str(thing.__globals__.get("__name__")).partition(".")[0]
        return package in registry.TRUSTED - {"s2sad"} or package in sys.stdlib_module_names
    return type(thing).__name__ == "_ArrayFunctionDispatcher"


def _native(t: Trace, dtype: DType) -> DType:
    if dtype.kind == "f" and dtype.itemsize not in (4, 8):
        t.refuse(f"{dtype} is not supported", "Convert the input to float32 or float64.")
    return np.dtype(f"{dtype.kind}{dtype.itemsize}")


def _number(t: Trace, recipe: Recipe, name: str, example: Any, label: str) -> Value:
    weak = not isinstance(example, np.generic)
    var = Var(
        (INT if isinstance(example, int) else F64) if weak else _native(t, example.dtype), label
    )
    if var.dtype == INT:
        if abs(int(example)) >= 2**62:
            return t.host.guard_equal(name)
        bits = t.magnitudes[var] = 31 if abs(example) < 2**31 else 62
        signed = example < 0 or t.is_open(recipe)
        var.minimum = None if signed else 0
        t.host.guard(f"{-(2**bits) if signed else 0} <= {name} < {2**bits}")
    t.host.parameters[var], t.recipes.of_var[var] = name, recipe
    return Scalar(var, weak)


def _extent(t: Trace, recipe: Recipe, axis: int, extent: int) -> Index:
    text = f"{{0}}.shape[{axis}]" if axis else "len({0})"
    if t.is_open(recipe, axis):
        var = Var(INT, minimum=0)
    elif extent <= SHORT:
        t.host.guard(f"{text.format(t.run(recipe))} == {extent}")
        return extent
    else:
        t.host.guard(f"{text.format(t.run(recipe))} > {SHORT}")
        var = Var(INT, minimum=SHORT + 1)
    t.magnitudes[var] = 31
    t.extents.add(var)
    t.recipes.of_var[var] = Recipe(text, (recipe,))
    return var


def _array(t: Trace, recipe: Recipe, name: str, example: Any, label: str) -> Array:
    constant = t.host.names.constant
    dtype = _native(t, example.dtype)
    t.host.guard(f"{name}.dtype == {constant(example.dtype)} and {name}.ndim == {example.ndim}")
    shape = tuple(_extent(t, recipe, *pair) for pair in enumerate(example.shape))
    if shape:
        buffer = Buffer(dtype, shape, label)
        converted = "" if dtype == example.dtype else f", {constant(dtype)}"
        t.host.parameters[buffer] = f"contiguous({name}{converted})"
    else:
        t.host.parameters[var := Var(dtype, label)] = f"{constant(dtype.type)}({name})"
        with t.b.within(t.entry):
            buffer = t.b.alloc(dtype, (), label)
            t.b.store(buffer, (), var)
    t.host.arrays[buffer] = name
    # Only a reshape that is then written to could tell the caller's layout from ours.
    contiguous = True if example.ndim <= 1 else None
    return Array(
        buffer, shape, contiguous=contiguous, recipe=(Recipe("{0}", (recipe,), reads=buffer), 0)
    )


def _items(t: Trace, recipe: Recipe, name: str, example: Any, label: str) -> tuple[Value, ...]:
    t.host.guard(f"len({name}) == {len(example)}")
    labels = getattr(example, "_fields", range(len(example)))
    return tuple(lift(t, part(recipe, f"{{0}}[{i}]"), f"{label}_{n}") for i, n in enumerate(labels))


def _list_state(t: Trace, recipe: Recipe, name: str, example: Any, label: str) -> Any:
    """A long list of numbers, or of tuples or lists of them, becomes columns of any length."""
    form = _form(example)
    if form is None:
        return _items(t, recipe, name, example, label)
    t.host.guard(f"{t.host.names.constant(_form)}({name}) == {t.host.names.constant(form)}")
    kind, *fields = form
    if kind is list:
        return _ragged(t, recipe, fields[0], label)
    columns = [
        lift(t, part(recipe, f"np.array([item[{k}] for item in {{0}}])"), f"{label}_{k}")
        for k in range(len(fields))
    ] or [lift(t, part(recipe, "np.array({0})"), label)]
    members: list[Layout] = [
        Number(column.dtype, not issubclass(field, np.generic))
        for column, field in zip(columns, fields or [kind], strict=True)
    ]
    item = Group(kind, None, tuple(members)) if fields else members[0]
    return Rows(item, tuple(column.buffer for column in columns), 0, columns[0].shape[0])


def _is_table(t: Trace, name: str, example: Any) -> bool:
    is_long = len(example) > _MOST_WRITTEN_OUT and name not in t.hints.whole_lists
    return is_long and _form(example) is None and taken_apart(example)[0] is not None


def _table(t: Trace, recipe: Recipe, name: str, example: Any, label: str) -> Value:
    def real_items() -> tuple[Value, ...]:
        if name in t.record_lists:
            t.use_whole_lists({name})
        return _items(t, recipe, name, example, label)

    table = _contents(t, List, recipe, name, Deferred(real_items))
    table.is_table = True
    return table


def _ragged(t: Trace, recipe: Recipe, kind: type, label: str) -> Rows:
    lengths = part(recipe, "np.array([len(row) for row in {0}])")
    recipes = {
        "items": part(recipe, "np.array([item for row in {0} for item in row])"),
        "starts": part(lengths, "np.cumsum({0}) - {0}"),
        "lengths": lengths,
        "rows": part(recipe, "np.arange(len({0}))"),
    }
    items, starts, sizes, rows = (lift(t, r, f"{label}_{n}").buffer for n, r in recipes.items())
    heap = Heap(Number(items.dtype, not issubclass(kind, np.generic)), items, starts, sizes)
    return Rows(Reference(heap, frozenset()), (rows,), 0, rows.shape[0])


def _form(items: Any) -> tuple[type, ...] | None:
    """The one type of the items of a long list, followed by those of their fields."""
    kinds = set(map(type, items))
    if len(items) <= SHORT or len(kinds) > 1:
        return None
    (kind,) = kinds
    if kind is int:
        return (int,) if -(2**62) < min(items) and max(items) < 2**62 else None
    if kind in (float, bool, np.float64, np.float32, np.int64):
        return (kind,)
    if kind is list and len(set(map(id, items))) == len(items):
        inner = _form([item for row in items for item in row])
        return (list, *inner) if inner and len(inner) == 1 else None
    if (kind is tuple or hasattr(kind, "_make")) and len(set(map(len, items))) == 1:
        fields = [_form(field) for field in zip(*items, strict=True)]
        if fields and all(field and len(field) == 1 for field in fields):
            return (kind, *(field[0] for field in fields if field))
    return None


def _contents(t: Trace, kind: type, recipe: Recipe, name: str, state: Any) -> Value:
    container = kind(t.memory.slot(state, ancient=True), (recipe, state))
    t.containers[name] = container
    return container


def _instance(t: Trace, recipe: Recipe, example: Any) -> Instance:
    state: dict[str, Value] = {}
    return Instance(t.memory.slot(state, ancient=True), (recipe, state), kind=type(example))


def _callable(t: Trace, recipe: Recipe, name: str, example: Any) -> Value:
    if isinstance(example, FunctionType):
        return _function(t, recipe, name, example)
    if isinstance(example, MethodType) and not is_library_object(example.__func__):
        function, receiver = part(recipe, "{0}.__func__"), part(recipe, "{0}.__self__")
        return Partial(lift(t, function), (lift(t, receiver),))
    if isinstance(example, functools.partial):
        function, args, keywords = (
            lift(t, part(recipe, f"{{0}}.{field}")) for field in ("func", "args", "keywords")
        )
        return Partial(function, args, t.memory.read(keywords.state))
    if registry.package_of(type(example)) == "numba" and hasattr(example, "py_func"):
        return lift(t, part(recipe, "{0}.py_func"))
    return None


def _function(t: Trace, recipe: Recipe, name: str, example: FunctionType) -> Value:
    code, namespace, constant = example.__code__, example.__globals__, t.host.names.constant
    t.host.guard(f"{name}.__code__ is {constant(code)}")
    t.host.guard(f"{name}.__globals__ is {constant(namespace)}")
    try:
        source = source_of(example)
    except UnsupportedError as refusal:
        t.unreadable[opaque := _instance(t, recipe, example)] = refusal
        return opaque  # it can still run on the host

    def free_name(free: str) -> Value:
        if free not in (*code.co_freevars, *t.hints.assigned_outside) and free not in namespace:
            t.host.guard(f"{free!r} not in {constant(namespace)}")
            return builtin(t, free)
        return read_outside(t, home(free), free)

    def home(free: str) -> Outside:
        if free not in code.co_freevars:
            return Outside(t.host.constant(namespace), free, is_item=True)
        cell = part(recipe, f"{{0}}.__closure__[{code.co_freevars.index(free)}]")
        return Outside(cell, "cell_contents")

    def default(key: int | str) -> Value:
        if isinstance(key, str):
            return lift(t, part(recipe, f"{{0}}.__kwdefaults__[{key!r}]"), key)
        label = code.co_varnames[: code.co_argcount][key]
        return lift(t, part(recipe, f"{{0}}.__defaults__[{key}]"), label)

    return Function(source, free_name, default, recipe, home=home)


def builtin(t: Trace, name: str) -> Value:
    if not hasattr(builtins, name):
        t.fail(NameError(f"name {name!r} is not defined"))
    return getattr(builtins, name)


def static_function(t: Trace, function: FunctionType) -> Value:
    """A function that is itself a constant. Those of s2sad's library need no guards."""
    if not function.__module__.startswith("s2sad.library"):
        return lift(t, t.host.constant(function))
    captured = inspect.getclosurevars(function).nonlocals if function.__closure__ else {}

    def free_name(name: str) -> Value:
        for namespace in (captured, function.__globals__):
            if name in namespace:
                return adopt(t, namespace[name])
        return builtin(t, name)

    def default(key: Any) -> Value:
        defaults: Any = function.__kwdefaults__ if isinstance(key, str) else function.__defaults__
        return defaults[key]

    return Function(source_of(function), free_name, default)


def adopt(t: Trace, constant: Any) -> Value:
    """The value that stands for a Python object which is the same at every call."""
    if isinstance(constant, np.ndarray):
        return lift(t, Recipe("{0}.view()", (t.host.constant(constant),)), "table")
    if isinstance(constant, tuple) and (type(constant) is tuple or hasattr(constant, "_make")):
        return remake_tuple(type(constant), [adopt(t, item) for item in constant])
    if isinstance(constant, tuple(registry.LIFTERS)):
        return lift(t, part(t.host.constant(constant), "({0},)[0]"))
    if type(constant) is list:
        return List(t.memory.slot(tuple(adopt(t, item) for item in constant)))
    if type(constant) is dict:
        return Dict(t.memory.slot({key: adopt(t, item) for key, item in constant.items()}))
    return frozenset(constant) if type(constant) is set else constant
