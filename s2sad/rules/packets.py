"""A value of any structure, as the arrays that a marker takes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeVar

from s2sad.frontend import arrays, views
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Scalar, Value, is_static, is_weak, number_dtype
from s2sad.ir.operands import F64
from s2sad.transforms import trees

T = TypeVar("T")


class Packet:
    """A number travels as an array of one. Constants and the host's integers stay where they are,
    unless the `whole` value has to pass through the marker."""

    def __init__(self, t: Trace, value: Value, whole: bool = False) -> None:
        self.t = t
        self.structure, self.leaves = trees.flatten(t, value)
        self.positions = tuple(
            k for k, leaf in enumerate(self.leaves) if self._travels(leaf, whole)
        )
        self.arrays = [
            leaf if arrays.shape_of(leaf) else views.reshape(t, arrays.copy(t, leaf), (1,))
            for leaf in self.picked(self.leaves)
        ]

    def _travels(self, leaf: Value, whole: bool) -> bool:
        if number_dtype(leaf).kind == "f":
            return whole or not is_static(leaf)
        return not (is_static(leaf) or (isinstance(leaf, Scalar) and self.t.is_input(leaf.operand)))

    def picked(self, for_each_leaf: Sequence[T]) -> list[T]:
        return [for_each_leaf[k] for k in self.positions]

    def _leaf(self, position: int, array: Array) -> Value:
        leaf = self.leaves[position]
        if arrays.shape_of(leaf):
            return array
        return Scalar(arrays.read(self.t, array, (0,)).operand, is_weak(leaf))

    def rebuilt(self, given: Iterator[Array], like: Sequence[Array] | None = None) -> Value:
        """From the next arrays. With `like`, those of them that are not real replace theirs."""
        leaves = list(self.leaves)
        for number, position in enumerate(self.positions):
            array = next(given)
            if like is not None and like[number].dtype.kind != "f":
                array = like[number]
            leaves[position] = self._leaf(position, array)
        return trees.unflatten(self.t, self.structure, leaves)

    def derivative(self, given: Sequence[Array | None], like: Sequence[Array]) -> Value:
        """A tangent or an adjoint of the value. It is zero wherever none is given."""
        t, leaves = self.t, [0.0] * len(self.leaves)
        for position, array, model in zip(self.positions, given, like, strict=True):
            dtype = model.dtype if model.dtype.kind == "f" else F64
            own = arrays.copy(t, array) if array else arrays.new_array(t, dtype, model.shape, True)
            leaves[position] = self._leaf(position, own)
        return trees.unflatten(t, self.structure, leaves, others=False)

    def parts(self, derivative: Value, value: Value, what: str) -> list[Value]:
        """What a rule has returned for `value`, checked, for each array."""
        t, found = self.t, []
        given = self.picked(trees.flatten_like(t, self.structure, derivative, what))
        for part, leaf in zip(given, self.picked(trees.flatten(t, value)[1]), strict=True):
            result = trees.conform(t, part, trees.to_ir(t, leaf), what)
            found.append(trees.from_ir(t, result, leaf))
        return found
