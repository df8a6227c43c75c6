"""Arrays as views of buffers: creation, broadcasting, elementwise loops and assignment.

Every operation writes a fresh buffer at once. Only the optimiser removes such temporaries, so
overlapping writes are right without it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from s2sad.frontend.scalars import operand_of
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Scalar, Shape, Value, is_number, number, number_dtype
from s2sad.ir.nodes import Alloc, Buffer, Slab
from s2sad.ir.operands import DType, Index, Operand, is_constant, terms_of


def new_array(t: Trace, dtype: DType, shape: Shape, zeroed: bool = False) -> Array:
    return Array(t.b.alloc(dtype, shape, zeroed=zeroed), tuple(shape))


def whole(buffer: Buffer, prefix: Shape = ()) -> Array:
    shape = buffer.shape[len(prefix) :]
    return Array(buffer, shape, lambda index: (*prefix, *index), prefix)


def view(
    base: Array, shape: Shape, locate: Callable[[Shape], Shape], contiguous: bool | None = False
) -> Array:
    """A view of `base`, whose indices `locate` maps to those of `base`."""

    def composed(index: Shape) -> Shape:
        return base.locate(locate(index))

    return Array(base.buffer, tuple(shape), composed, None, contiguous, base.writable)


def read(t: Trace, source: Value, index: Shape = ()) -> Value:
    """An element. `index` may have more axes, and any value on axes of extent 1: it broadcasts."""
    if not isinstance(source, Array):
        return source
    own = index[len(index) - source.ndim :]
    own = tuple(0 if extent == 1 else i for i, extent in zip(own, source.shape, strict=True))
    return Scalar(t.b.load(source.buffer, source.locate(own)), False)


def write(t: Trace, target: Array, index: Shape, value: Value, combine: str | None = None) -> None:
    t.b.store(target.buffer, target.locate(index), operand_of(t, value, target.dtype), combine)


def shape_of(value: Value) -> Shape:
    return value.shape if isinstance(value, Array) else ()


def size_of(t: Trace, shape: Shape) -> Index:
    size: Index = 1
    for extent in shape:
        size = t.b.times(size, extent)
    for var, _ in terms_of(size):
        t.magnitudes.setdefault(var, 40)
    return size


def describe(shape: Shape) -> str:
    extents = [str(extent) if is_constant(extent) else "?" for extent in shape]
    return f"({', '.join(extents)}{',' * (len(shape) == 1)})"


def simplest(first: Index, second: Index) -> Index:
    """Of two extents known to be equal, the one that other code is most likely to use too."""
    return min(first, second, key=lambda e: [var.serial for var, _ in reversed(terms_of(e))])


def same_extent(t: Trace, first: Index, second: Index, problem: str) -> Index:
    t.require(t.b.let("eq", first, second), ValueError(problem))
    return simplest(first, second)


def _stretches(t: Trace, extent: Index, other: Index) -> bool:
    """Whether `extent` is a 1 that broadcasts against `other`."""
    b = t.b
    if b.let("eq", extent, other) is True:
        return False
    is_one = t.guess_stretch(extent, other)
    if is_one is None:
        refusal = t.refusal(
            "an axis whose length is only known here has length 1, and would be broadcast",
            "Index that axis, as in a[0], where it has one element.",
        )
        t.emit_check(b.let("or", b.let("ne", extent, 1), b.let("eq", extent, other)), refusal)
    return bool(is_one)


def _squeezed(value: Array, axis: int) -> Array:
    """The same array, with an extent that turned out to be 1 made a constant."""
    axis += value.ndim
    return view(value, (*value.shape[:axis], 1, *value.shape[axis + 1 :]), tuple, value.contiguous)


def broadcast(
    t: Trace, values: list[Value], onto: Shape | None = None
) -> tuple[Shape, list[Value]]:
    """The common shape, or `onto` if given, and the values made ready for `read`."""
    values = list(values)
    shapes = [shape_of(value) for value in values] + ([] if onto is None else [onto])
    problem = "operands could not be broadcast together with shapes "
    problem += " ".join(map(describe, shapes))
    shape: list[Index] = []
    for axis in range(-max(map(len, shapes), default=0), 0):
        fixed = None if onto is None else onto[axis] if -axis <= len(onto) else 1
        long = [i for i, v in enumerate(values) if -axis <= len(shapes[i]) and v.shape[axis] != 1]
        extents = [values[i].shape[axis] for i in long] + ([] if fixed is None else [fixed])
        common = fixed
        for i, extent in zip(long, extents, strict=False):
            other = next((e for e in reversed(extents) if e != extent), extent)
            if _stretches(t, extent, other):
                values[i] = _squeezed(values[i], axis)
            else:
                common = extent if common is None else same_extent(t, common, extent, problem)
        shape.append(1 if common is None else common)
    return tuple(shape), values


@contextmanager
def elements(t: Trace, shape: Shape, independent: bool = True) -> Iterator[Shape]:
    with t.b.loops(shape, independent) as index:
        for i in index:
            for var, _ in terms_of(i):
                t.magnitudes[var] = 31
        yield index


def tabulate(t: Trace, shape: Shape, element: Callable[[Shape], Value]) -> Array:
    """A fresh array of `element(index)`, which has no effects."""
    place, location = t.b.scope.gap(), t.b.location
    with elements(t, shape) as index:
        value = element(index)
        result = Array(Buffer(number_dtype(value), tuple(shape)), tuple(shape))
        write(t, result, index, value)
    place.items.append(Alloc(result.buffer, location=location))
    return result


def elementwise(t: Trace, function: Callable[..., Value], *values: Value) -> Value:
    """`function` over broadcast elements. As in NumPy, a result with no axes is a scalar."""
    shape, ready = broadcast(t, list(values))
    if not shape:
        return function(*(read(t, value) for value in ready))
    result = tabulate(t, shape, lambda index: function(*(read(t, v, index) for v in ready)))
    # NumPy gives the result the memory order of its operands.
    if any(len(shape_of(value)) > 1 and not value.contiguous for value in ready):
        result.contiguous = None
    return result


def copy(t: Trace, source: Value, dtype: DType | None = None) -> Array:
    dtype = number_dtype(source) if dtype is None else dtype

    def element(index: Shape) -> Value:
        return number(operand_of(t, read(t, source, index), dtype), weak=False)

    return tabulate(t, shape_of(source), element)


def apart_from(t: Trace, value: Value, target: Array) -> Value:
    """The value, copied if writing to `target` could change it."""
    shared = isinstance(value, Array) and value.buffer is target.buffer
    return copy(t, value) if shared else value


def assign(t: Trace, target: Array, value: Value, combine: str | None = None) -> None:
    """`target[...] = value`, or with `combine="add"`, `target += value`."""
    t.will_write(target)
    shape, (value,) = broadcast(t, [apart_from(t, value, target)], onto=target.shape)
    with elements(t, shape) as index:
        own = index[len(index) - target.ndim :]
        write(t, target, own, read(t, value, index), combine)


def slab_of(t: Trace, array: Array, dtype: DType | None = None) -> Slab:
    """The array as one contiguous piece of memory, copied if it is not."""
    if array.prefix is None or (dtype is not None and dtype != array.dtype):
        array = copy(t, array, dtype)
    return Slab(array.buffer, array.prefix or ())


def flat_index(t: Trace, index: Shape, shape: Shape) -> Index:
    position: Index = 0
    for i, extent in zip(index, shape, strict=True):
        position = t.b.times(position, extent) + i
    return position


def unravel(t: Trace, position: Index, shape: Shape) -> Shape:
    index: list[Operand] = []
    for extent in reversed(shape[1:]):
        index.append(t.b.let("mod", position, extent))
        position = t.b.let("floordiv", position, extent)
    return (position, *reversed(index))[: len(shape)]


def is_numeric(value: Value) -> bool:
    return isinstance(value, Array) or is_number(value)
