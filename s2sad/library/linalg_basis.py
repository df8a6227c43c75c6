"""What the definitions of linear algebra share: stacks, triangles and checks of shape."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend import arrays, indexing, views
from s2sad.frontend.scalars import operand_of
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Value, number, number_dtype
from s2sad.ir.nodes import Alloc, Buffer
from s2sad.library.basis import compile_time, floating, operation, tabulate
from s2sad.library.routines import routine


@compile_time
def stacked(t: Trace, function: Value, *operands: Array) -> Value:
    """Maps a function from matrices to a tuple over the broadcast leading axes."""
    leading = [arrays.view(a, a.shape[:-2], tuple) for a in operands]
    stack, leading = arrays.broadcast(t, list(leading))
    if not stack:
        return t.call(function, *operands)
    place, location, results = t.b.scope.gap(), t.b.location, []
    with arrays.elements(t, stack, independent=False) as index:
        matrices = []
        for a, part in zip(operands, leading, strict=True):
            own = zip(index[len(index) - part.ndim :], part.shape, strict=True)
            key = tuple(0 if extent == 1 else number(i) for i, extent in own)
            matrices.append(indexing.get_item(t, a, key))
        for value in t.call(function, *matrices):
            buffer = Buffer(number_dtype(value), (*stack, *arrays.shape_of(value)))
            place.items.append(Alloc(buffer, location=location))
            arrays.assign(t, arrays.whole(buffer, index), value)
            results.append(arrays.whole(buffer))
    return tuple(results)


@compile_time
def blank(t: Trace, shape: Value, dtype: Any) -> Array:
    """An array for a routine to fill."""
    return arrays.new_array(t, np.dtype(dtype), views.shape_from(t, shape))


@compile_time
def is_short(t: Trace, extent: Value, most: int) -> bool:
    """Whether the extent is a constant from 1 to `most`."""
    return type(extent) is int and 0 < extent <= most


@compile_time
def decided(t: Trace, condition: Value) -> Value:
    """The condition, as a constant if the host can test it."""
    guess = t.guess(operand_of(t, condition))
    return condition if guess is None else guess


@compile_time
def unrolled(t: Trace, *bounds: int) -> tuple[int, ...]:
    """A range over which a loop is written out."""
    return tuple(range(*bounds))


@compile_time
def epsilon(t: Trace, a: Array) -> float:
    return float(np.finfo(a.dtype).eps)


def detached(a: Any) -> Any:
    return operation("detach", a)


def strict_product(a: Any, b: Any) -> Any:
    """`a * b`, in whose derivatives a zero does not hide a NaN."""
    return operation("product", a, b)


def with_rule(rule: Any) -> Any:
    """Makes `f(value, source)`: the matrix `value`, with the derivative that `rule` gives it.

    `rule(source, value, d_value)` is the adjoint of `source`.
    """

    def adjoints(inputs: Any, outputs: Any, d_outputs: Any) -> Any:
        return None, rule(inputs[1], outputs[0], d_outputs[0])

    attach = routine("with_derivative", adjoints)

    def attached(value: Any, source: Any) -> Any:
        result = blank(value.shape, value.dtype)
        attach((detached(value), source), (result,))
        return result

    return attached


def matrices(a: Any, *others: Any) -> Any:
    """`a` as a stack of matrices, in the precision of work on all the arguments."""
    a = np.asarray(a)
    if a.ndim < 2:
        raise np.linalg.LinAlgError("the array must be at least two-dimensional")
    return np.asarray(a, floating(a, *others))


def square_matrices(a: Any, *others: Any) -> Any:
    a = matrices(a, *others)
    if a.shape[-1] != a.shape[-2]:
        raise np.linalg.LinAlgError("the last two dimensions of the array must be square")
    return a


def identity(a: Any) -> Any:
    return np.eye(a.shape[-1], dtype=a.dtype)


def flipped(a: Any) -> Any:
    """Each matrix transposed."""
    return np.transpose(a, (*unrolled(a.ndim - 2), a.ndim - 1, a.ndim - 2))


def diagonal(a: Any) -> Any:
    return tabulate(min(a.shape), lambda i: a[i, i])


def triangle(a: Any, lower: bool, strict: bool = False) -> Any:
    def element(i: Any, j: Any) -> Any:
        return np.where((j + strict <= i) if lower else (i + strict <= j), a[i, j], 0)

    return tabulate(a.shape, element)


def mirrored(a: Any) -> Any:
    """The symmetric matrix with the lower triangle of `a`."""
    return tabulate(a.shape, lambda i, j: np.where(j <= i, a[i, j], a[j, i]))


def halved_lower(a: Any) -> Any:
    """The lower triangle, with half of the diagonal."""
    return tabulate(a.shape, lambda i, j: np.where(j <= i, a[i, j] * (0.5 if i == j else 1.0), 0))


def largest(values: Any) -> Any:
    """The largest magnitude, as a scale with no derivative."""
    return np.max(np.abs(detached(values)), initial=0)
