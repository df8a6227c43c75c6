"""Matrix products. Those with a vector or with short axes are loops, which fuse; others use BLAS."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend import arrays, views
from s2sad.frontend.registry import implements, method
from s2sad.frontend.scalars import operand_of, result_type
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Value
from s2sad.ir.operands import BOOL, F32, F64, INT, is_constant
from s2sad.library.basis import compile_time, floating, operation
from s2sad.library.routines import routine

_MISMATCH = "matmul: the core dimensions of the operands do not match"


def _product_rule(inputs: Any, outputs: Any, d_outputs: Any) -> Any:
    a, flip_a, b, flip_b = inputs
    left, right, d = a.T if flip_a else a, b.T if flip_b else b, d_outputs[0]
    return right @ d.T if flip_a else d @ right.T, None, d.T @ left if flip_b else left.T @ d, None


_blas_product = routine("matrix_product", _product_rule)


@compile_time
def _contract(t: Trace, a: Array, b: Array) -> Value:
    """`a @ b` for vectors and matrices."""
    dtype, inner = result_type(a, b), arrays.same_extent(t, a.shape[-1], b.shape[0], _MISMATCH)
    extents = {"i": a.shape[0], "k": inner, "j": b.shape[-1]}
    left, right = "ik"[-a.ndim :], "kj"[: b.ndim]
    kept = left[:-1] + right[1:]
    shape = tuple(extents[axis] for axis in kept)
    if len(kept) == 2 and dtype.kind == "f" and sum(map(is_constant, extents.values())) < 2:
        operands = [
            (views.as_array(t, m.flipped or m, dtype), m.flipped is not None) for m in (a, b)
        ]
        t.call(
            _blas_product,
            (*operands[0], *operands[1]),
            (result := arrays.new_array(t, dtype, shape),),
        )
        return result
    # The innermost loop runs along memory, and a long loop goes outside of short ones.
    order = [
        axis
        for axis in ("kij" if a.flipped else "ijk" if b.flipped else "ikj")
        if axis in left + right
    ]
    order.sort(key=lambda axis: is_constant(extents[axis]))
    total = INT if dtype == BOOL else F64 if dtype == F32 and not kept else dtype
    result = arrays.new_array(t, total, shape, zeroed=True)
    with arrays.elements(t, tuple(extents[axis] for axis in order)) as index:
        at = dict(zip(order, index, strict=True))
        x, y = (
            arrays.read(t, m, tuple(at[k] for k in axes)) for m, axes in ((a, left), (b, right))
        )
        term = t.b.let("product", operand_of(t, x, total), operand_of(t, y, total))
        t.b.store(result.buffer, tuple(at[axis] for axis in kept), term, "add")
    result = views.as_array(t, result, dtype)
    return result if kept else arrays.read(t, result)


@implements(np.matmul, np.linalg.matmul)
def _matmul(a: Any, b: Any, /) -> Any:
    a, b = np.asarray(a), np.asarray(b)
    if a.ndim == 0 or b.ndim == 0:
        raise ValueError("matmul: an operand has no dimensions")
    return _contract(a, b)


@implements(np.dot)
@method(np.ndarray, "dot", native=False)
def _dot(a: Any, b: Any) -> Any:
    return np.multiply(a, b) if np.ndim(a) == 0 or np.ndim(b) == 0 else np.matmul(a, b)


@implements(np.linalg.norm)
def _norm(x: Any, *, axis: Any = None, keepdims: Any = False) -> Any:
    x = np.asarray(x, floating(x))
    return operation("sqrt", np.sum(x * x, axis, keepdims=keepdims))
