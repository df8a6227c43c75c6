"""Sums of products over labelled axes: loops, which fuse, or BLAS where that is faster."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from s2sad.frontend import arrays, views
from s2sad.frontend.inputs import SHORT
from s2sad.frontend.scalars import operand_of, result_type
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Native, Shape, Value
from s2sad.ir.operands import BOOL, F32, F64, INT, DType, Index
from s2sad.library.linalg_basis import stacked
from s2sad.library.routines import routine

Labels = tuple[int, ...]
Extents = dict[int, Index]

_LONGEST_FUSED_SUM = 4  # up to this many terms, writing the result out costs more than the sums


@dataclass(frozen=True)
class Factor:
    """An array with a label for each axis. Axes with the same label share their index."""

    array: Array
    labels: Labels

    def read(self, t: Trace, at: Extents) -> Value:
        return arrays.read(t, self.array, tuple(at[label] for label in self.labels))


def extents_of(t: Trace, factors: Sequence[Factor], problem: str) -> Extents:
    """The extent of each label. An axis of length 1 broadcasts."""
    extents: Extents = {}
    for factor in factors:
        for label, extent in zip(factor.labels, factor.array.shape, strict=True):
            if extents.setdefault(label, extent) == 1:
                extents[label] = extent
            elif extent != 1:
                extents[label] = arrays.same_extent(t, extents[label], extent, problem)
    return extents


def contract(t: Trace, factors: Sequence[Factor], kept: Labels, extents: Extents) -> Array:
    """The product of one or two factors, summed over the labels that are not kept."""
    dtype = result_type(*(factor.array for factor in factors))
    if len(factors) == 2 and dtype.kind == "f":
        a, b = factors
        rows, columns = (
            tuple(k for k in kept if k in own.labels and k not in other.labels)
            for own, other in ((a, b), (b, a))
        )
        inner = tuple(k for k in dict.fromkeys(a.labels) if k in b.labels and k not in kept)
        sizes = [arrays.size_of(t, _shape(group, extents)) for group in (rows, inner, columns)]
        if _suits_blas(*sizes):
            stack = tuple(k for k in kept if k not in rows + columns)
            left = _matrices(t, a, stack, (rows, inner), extents, dtype)
            right = _matrices(t, b, stack, (inner, columns), extents, dtype)
            (product,) = t.call(stacked, Native(_blas_product), left, right)
            return _ungrouped(t, product, stack, (rows, columns), kept, extents)
    return _in_loops(t, factors, kept, extents, dtype)


def _shape(labels: Labels, extents: Extents) -> Shape:
    return tuple(extents[label] for label in labels)


def _suits_blas(rows: Index, inner: Index, columns: Index) -> bool:
    short = [size for size in (rows, inner, columns) if type(size) is int and size <= SHORT]
    fuses = type(inner) is int and inner <= _LONGEST_FUSED_SUM
    return len(short) < 2 and 1 not in short and not fuses


def _in_loops(
    t: Trace, factors: Sequence[Factor], kept: Labels, extents: Extents, dtype: DType
) -> Array:
    layouts = [f.labels[::-1] if f.array.flipped else f.labels for f in factors] + [kept]

    def depth(label: int) -> tuple[bool, int]:
        """The innermost loop runs along memory, and a long loop goes outside of short ones."""
        strides = sum(layout[::-1].index(label) for layout in layouts if label in layout)
        return type(extents[label]) is int, -strides

    order = tuple(sorted(dict.fromkeys(k for layout in layouts for k in layout), key=depth))
    total = INT if dtype == BOOL else F64 if dtype == F32 and not kept else dtype
    sums = len(order) > len(kept)
    result = arrays.new_array(t, total, _shape(kept, extents), zeroed=sums)
    with arrays.elements(t, _shape(order, extents)) as index:
        at = dict(zip(order, index, strict=True))
        terms = [operand_of(t, factor.read(t, at), total) for factor in factors]
        term = t.b.let("product", *terms) if len(terms) == 2 else terms[0]
        t.b.store(result.buffer, _shape(kept, at), term, "add" if sums else None)
    return views.as_array(t, result, dtype)


def _grouped_index(t: Trace, groups: Sequence[Labels], at: Extents, extents: Extents) -> Shape:
    return tuple(arrays.flat_index(t, _shape(g, at), _shape(g, extents)) for g in groups)


def _matrices(
    t: Trace,
    factor: Factor,
    stack: Labels,
    groups: tuple[Labels, Labels],
    extents: Extents,
    dtype: DType,
) -> Array:
    """The factor as a stack of matrices, with each group of labels merged into one axis."""
    labels = stack + groups[0] + groups[1]
    if set(factor.labels) - set(labels):
        factor = Factor(_in_loops(t, [factor], labels, extents, dtype), labels)
    pairs = zip(factor.labels, factor.array.shape, strict=True)
    as_it_is = all(extent != 1 or label in stack for label, extent in pairs)
    if as_it_is and len(factor.labels) == len(labels) == len(stack) + 2:
        array = views.as_array(t, factor.array, dtype)
        return views.transpose(array, tuple(map(factor.labels.index, labels)))
    axes = [*((label,) for label in stack), *groups]
    result = arrays.new_array(t, dtype, tuple(arrays.size_of(t, _shape(g, extents)) for g in axes))
    with arrays.elements(t, _shape(labels, extents)) as index:
        at = dict(zip(labels, index, strict=True))
        arrays.write(t, result, _grouped_index(t, axes, at, extents), factor.read(t, at))
    return result


def _ungrouped(
    t: Trace,
    product: Array,
    stack: Labels,
    groups: tuple[Labels, Labels],
    kept: Labels,
    extents: Extents,
) -> Array:
    axes = [*((label,) for label in stack), *groups]
    if axes == [(label,) for label in kept]:
        return product

    def element(index: Shape) -> Value:
        at = dict(zip(kept, index, strict=True))
        return arrays.read(t, product, _grouped_index(t, axes, at, extents))

    return arrays.tabulate(t, _shape(kept, extents), element)


def _product_rule(inputs: Any, outputs: Any, d_outputs: Any) -> Any:
    a, flip_a, b, flip_b = inputs
    left, right, d = a.T if flip_a else a, b.T if flip_b else b, d_outputs[0]
    return right @ d.T if flip_a else d @ right.T, None, d.T @ left if flip_b else left.T @ d, None


_matrix_product = routine("matrix_product", _product_rule)


def _blas_product(t: Trace, a: Array, b: Array) -> tuple[Array]:
    result = arrays.new_array(t, a.dtype, (a.shape[0], b.shape[1]))
    inputs = (a.flipped or a, a.flipped is not None, b.flipped or b, b.flipped is not None)
    t.call(_matrix_product, inputs, (result,))
    return (result,)
