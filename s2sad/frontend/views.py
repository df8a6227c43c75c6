"""Views that rearrange an array, and arrays made from nested sequences."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend import arrays, rows
from s2sad.frontend.inputs import SHORT, adopt, lift
from s2sad.frontend.iteration import listed
from s2sad.frontend.layouts import Grid, Group, Layout, Number, Reference
from s2sad.frontend.scalars import index_of
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import (
    Array,
    Complex,
    Instance,
    List,
    Range,
    Rows,
    Shape,
    Value,
    is_complex,
    is_number,
    number,
    number_dtype,
)
from s2sad.ir.operands import F64, DType, Index, is_constant, terms_of

_RAGGED = "setting an array element with a sequence: the shape is inhomogeneous"


def extent_of(t: Trace, value: Value) -> Index:
    """A length that the program asks for. A short one given as an argument becomes a constant."""
    extent = index_of(t, value)
    if any(var in t.host.parameters for var, _ in terms_of(extent)):
        if t.guess(t.b.let("le", extent, SHORT)):
            return t.static(number(extent), "this length")
    return extent


def shape_from(t: Trace, value: Value, free_axis: bool = False) -> Shape:
    is_sequence = isinstance(value, (tuple, List)) or (isinstance(value, Array) and value.shape)
    shape = tuple(extent_of(t, item) for item in (listed(t, value) if is_sequence else [value]))
    for extent in shape:
        if not (free_axis and extent == -1):
            t.require(t.b.let("le", 0, extent), ValueError("negative dimensions are not allowed"))
    return shape


def axis_from(t: Trace, value: Value, ndim: int) -> int:
    axis = t.static(value, "an axis")
    with t.as_program():
        return int(np.lib.array_utils.normalize_axis_index(axis, ndim))


def axes_from(t: Trace, value: Value, ndim: int) -> tuple[int, ...]:
    if value is None:
        return tuple(range(ndim))
    axes = t.static(
        tuple(listed(t, value)) if isinstance(value, (List, Range)) else value, "an axis"
    )
    with t.as_program():
        return tuple(map(int, np.lib.array_utils.normalize_axis_tuple(axes, ndim)))


def transpose(array: Array, axes: tuple[int, ...]) -> Array:
    if axes == tuple(range(array.ndim)):
        return array
    if array.flipped:
        return array.flipped
    shape = tuple(array.shape[axis] for axis in axes)
    inverse = [axes.index(axis) for axis in range(array.ndim)]
    result = arrays.view(array, shape, lambda index: tuple(index[k] for k in inverse), None)
    result.flipped = array if array.ndim == 2 else None
    return result


def reshape(t: Trace, array: Array, shape: Shape) -> Array:
    b, size = t.b, arrays.size_of(t, array.shape)
    problem = ValueError(f"cannot reshape array of shape {arrays.describe(array.shape)}")
    if shape.count(-1) > 1:
        t.fail(ValueError("can only specify one unknown dimension"))
    if -1 in shape:
        others = arrays.size_of(t, tuple(extent for extent in shape if extent != -1))
        t.require(b.let("ne", others, 0), problem)
        free = b.let("floordiv", size, others)
        for var, _ in terms_of(free):
            t.magnitudes.setdefault(var, 31)
        shape = tuple(free if extent == -1 else extent for extent in shape)
    t.require(b.let("eq", arrays.size_of(t, shape), size), problem)
    if shape == array.shape:
        return array
    # Axes that both shapes begin or end with keep their own indices.
    old, new = ([k for k, extent in enumerate(s) if extent != 1] for s in (array.shape, shape))
    kept: dict[int, int] = {}
    for end in (0, -1):
        while old and new and array.shape[old[end]] == shape[new[end]]:
            kept[old.pop(end)] = new.pop(end)
    if len(old) > 1 and not array.contiguous:
        t.uncertain_views.add(array.buffer)
        if t.versions.get(array.buffer) and any(is_loop for _, is_loop in t.open_sites):
            array = arrays.copy(t, array)

    def locate(index: Shape) -> Shape:
        position = arrays.flat_index(t, *(tuple(s[k] for k in new) for s in (index, shape)))
        inner = arrays.unravel(t, position, tuple(array.shape[k] for k in old))
        found = dict(zip(old, inner, strict=True)) | {k: index[j] for k, j in kept.items()}
        return tuple(found.get(axis, 0) for axis in range(array.ndim))

    return arrays.view(array, shape, locate, array.contiguous)


def as_operand(t: Trace, value: Value) -> Value:
    """A number or an array, for whatever NumPy accepts as one."""
    return value if arrays.is_numeric(value) else as_array(t, value)


def as_array(t: Trace, value: Value, dtype: DType | None = None, copy: bool = False) -> Array:
    if isinstance(value, np.ndarray):
        value = adopt(t, value)
    if isinstance(value, Instance):
        recipe = t.recipes.combine("np.asarray({0})", value)
        value = lift(t, recipe) if hasattr(recipe, "template") else value  # type: ignore[arg-type]
    if isinstance(value, Array):
        if not copy and (dtype is None or dtype == value.dtype):
            return value
        result = arrays.copy(t, value, dtype)
        result.contiguous = value.contiguous or value.ndim < 2 or None
        return result
    if isinstance(value, (Range, range)):
        value = t.call(list, value)
    dtypes: list[DType] = []
    shape = _measure(t, value, dtypes)
    found = np.result_type(*dtypes) if dtypes else F64
    result = arrays.new_array(t, found if dtype is None else dtype, shape)
    _fill(t, result, (), value)
    return result


def _parts(t: Trace, value: Value) -> Any:
    if isinstance(value, (Range, range)):
        value = t.call(list, value)
    return t.memory.read(value.state) if isinstance(value, List) else value


def _measure(t: Trace, value: Value, dtypes: list[DType]) -> Shape:
    value = _parts(t, value)
    if is_number(value) or isinstance(value, Array):
        dtypes.append(number_dtype(value))
        return arrays.shape_of(value)
    if isinstance(value, Rows) and isinstance(value.item, Reference):
        t.require(t.b.let("lt", 0, value.length), t.refusal("this table is empty", "Test first."))
        return (value.length, *_measure(t, rows.get(t, value, 0), dtypes))
    if isinstance(value, Rows):
        return (value.length, *(_measure_item(t, value.item, dtypes) if value.item else ()))
    if is_complex(value):
        t.refuse("a complex value is used where only real ones are supported", "Take its .real.")
    if not isinstance(value, tuple):
        t.refuse(
            "an array can only be made of numbers here",
            "Keep other objects in lists or tuples.",
        )
    return (len(value), *_uniform(t, [_measure(t, item, dtypes) for item in value]))


def _measure_item(t: Trace, item: Layout, dtypes: list[DType]) -> Shape:
    if isinstance(item, (Number, Grid)):
        dtypes.append(item.dtype)
        return getattr(item, "shape", ())
    if not isinstance(item, Group) or item.kind in (dict, Complex):
        return _measure(t, None, dtypes)
    inner = _uniform(t, [_measure_item(t, member, dtypes) for member in item.members])
    return inner if item.kind is List else (len(item.members), *inner)


def _uniform(t: Trace, shapes: list[Shape]) -> Shape:
    common = shapes[0] if shapes else ()
    for shape in shapes[1:]:
        if len(shape) != len(common):
            t.fail(ValueError(_RAGGED))
        common = tuple(
            arrays.same_extent(t, *pair, _RAGGED) for pair in zip(common, shape, strict=True)
        )
    return common


def _fill(t: Trace, target: Array, prefix: Shape, value: Value) -> None:
    value = _parts(t, value)
    if isinstance(value, tuple):
        for position, item in enumerate(value):
            _fill(t, target, (*prefix, position), item)
    elif isinstance(value, Rows):
        arrays.same_extent(t, value.length, target.shape[len(prefix)], _RAGGED)
        if value.item is not None and not (is_constant(value.length) and value.length == 0):
            with arrays.elements(t, (value.length,)) as (position,):
                _fill(t, target, (*prefix, position), rows.get(t, value, position))
    else:
        with arrays.elements(t, target.shape[len(prefix) :]) as index:
            arrays.write(t, target, prefix + index, arrays.read(t, value, index))
