"""Products of vectors, matrices and tensors."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend import arrays, views
from s2sad.frontend.registry import implements, method
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Value
from s2sad.library.axes import flattened, into
from s2sad.library.basis import compile_time, static
from s2sad.library.linalg_basis import unrolled
from s2sad.library.linalg_contraction import Factor, Labels, contract, extents_of


def _paired(t: Trace, a: Factor, b: Factor, kept: Labels, name: str) -> Value:
    """Unlike the kept axes, those that are summed over do not broadcast."""
    problem = f"{name}: the dimensions of the operands do not match"
    for label, extent in zip(a.labels, a.array.shape, strict=True):
        if label not in kept:
            arrays.same_extent(t, extent, b.array.shape[b.labels.index(label)], problem)
    result = contract(t, [a, b], kept, extents_of(t, [a, b], problem))
    return result if kept else arrays.read(t, result)


@compile_time
def _matrix_product(t: Trace, a: Array, b: Array) -> Value:
    row, inner, column = 0, 1, 2
    left = (*range(2 - a.ndim, 0), *(row, inner)[-a.ndim :])
    right = (*range(2 - b.ndim, 0), *(inner, column)[: b.ndim])
    kept = tuple(sorted({*left, *right} - {inner}))
    return _paired(t, Factor(a, left), Factor(b, right), kept, "matmul")


@compile_time
def _tensor_product(t: Trace, a: Array, b: Array, axes_a: Value, axes_b: Value) -> Value:
    ours, theirs = views.axes_from(t, axes_a, a.ndim), views.axes_from(t, axes_b, b.ndim)
    if len(ours) != len(theirs):
        t.fail(ValueError("shape-mismatch for sum"))
    shared = dict(zip(theirs, ours, strict=True))
    left, right = tuple(range(a.ndim)), tuple(shared.get(k, a.ndim + k) for k in range(b.ndim))
    kept = tuple(label for label in left + right if label not in ours)
    return _paired(t, Factor(a, left), Factor(b, right), kept, "dot")


@implements(np.matmul, np.linalg.matmul)
def _matmul(a: Any, b: Any, /, out: Any = None) -> Any:
    a, b = np.asarray(a), np.asarray(b)
    if a.ndim == 0 or b.ndim == 0:
        raise ValueError("matmul: an operand has no dimensions")
    return into(out, _matrix_product(a, b))


@implements(np.dot)
@method(np.ndarray, "dot", native=False)
def _dot(a: Any, b: Any, out: Any = None) -> Any:
    a, b = np.asarray(a), np.asarray(b)
    if a.ndim == 0 or b.ndim == 0:
        return into(out, a * b)
    return into(out, _tensor_product(a, b, -1, max(b.ndim - 2, 0)))


@implements(np.inner)
def _inner(a: Any, b: Any, /) -> Any:
    a, b = np.asarray(a), np.asarray(b)
    return a * b if a.ndim == 0 or b.ndim == 0 else _tensor_product(a, b, -1, -1)


@implements(np.tensordot, np.linalg.tensordot)
def _tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    if not isinstance(axes, (tuple, list)):
        count = static(axes, "the number of axes")
        axes = unrolled(-count, 0), unrolled(count)
    return np.asarray(_tensor_product(np.asarray(a), np.asarray(b), axes[0], axes[1]))


@implements(np.vdot)
def _vdot(a: Any, b: Any, /) -> Any:
    return flattened(a) @ flattened(b)


@implements(np.vecdot, np.linalg.vecdot)
def _vecdot(x1: Any, x2: Any, /, *, axis: Any = -1) -> Any:
    a, b = np.moveaxis(x1, axis, -1), np.moveaxis(x2, axis, -1)
    return (a[..., None, :] @ b[..., None])[..., 0, 0][()]


@implements(np.matvec)
def _matvec(x1: Any, x2: Any, /) -> Any:
    return (np.asarray(x1)[..., :, :] @ np.asarray(x2)[..., None])[..., 0]


@implements(np.vecmat)
def _vecmat(x1: Any, x2: Any, /) -> Any:
    return (np.asarray(x1)[..., None, :] @ np.asarray(x2)[..., :, :])[..., 0, :]


@implements(np.outer, np.linalg.outer)
def _outer(a: Any, b: Any, out: Any = None) -> Any:
    return into(out, flattened(a)[:, None] * flattened(b))


@implements(np.kron)
def _kron(a: Any, b: Any) -> Any:
    a, b = np.asarray(a), np.asarray(b)
    ndim = max(a.ndim, b.ndim)
    a, b = a[(None,) * (ndim - a.ndim) + (...,)], b[(None,) * (ndim - b.ndim) + (...,)]
    spread = a[(slice(None), None) * ndim] * b[(None, slice(None)) * ndim]
    return np.reshape(flattened(spread), [a.shape[k] * b.shape[k] for k in unrolled(ndim)])


@implements(np.cross, np.linalg.cross)
def _cross(
    a: Any, b: Any, axisa: Any = -1, axisb: Any = -1, axisc: Any = -1, axis: Any = None
) -> Any:
    if axis is not None:
        axisa = axisb = axisc = axis
    a, b = np.moveaxis(a, axisa, -1), np.moveaxis(b, axisb, -1)
    sizes = static((a.shape[-1], b.shape[-1]), "the length of the vectors")
    if sizes[0] not in (2, 3) or sizes[1] not in (2, 3):
        raise ValueError("incompatible dimensions for cross product (dimension must be 2 or 3)")
    x1, y1, x2, y2 = a[..., 0], a[..., 1], b[..., 0], b[..., 1]
    z = np.asarray(x1 * y2 - y1 * x2)
    if sizes == (2, 2):
        return z
    z1, z2 = a[..., 2] if sizes[0] == 3 else 0, b[..., 2] if sizes[1] == 3 else 0
    result = np.empty((*z.shape, 3), z.dtype)
    result[..., 0], result[..., 1], result[..., 2] = y1 * z2 - z1 * y2, z1 * x2 - x1 * z2, z
    return np.moveaxis(result, -1, axisc)


@implements(np.linalg.multi_dot)
def _multi_dot(arrays: Any, *, out: Any = None) -> Any:
    """Starts from the end that is narrower."""
    parts = [np.asarray(part) for part in tuple(arrays)]
    if len(parts) < 2:
        raise ValueError("Expecting at least two arrays.")
    first, last = parts[0], parts[-1]
    if last.ndim == 1 or (first.ndim == 2 and static(last.shape[1] < len(first), "the shapes")):
        for part in tuple(parts[-2::-1]):
            last = np.dot(part, last)
        return into(out, last)
    for part in tuple(parts[1:]):
        first = np.dot(first, part)
    return into(out, first)
