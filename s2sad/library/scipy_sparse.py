"""Products of a constant `scipy.sparse` matrix with arrays."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.sparse

from s2sad.frontend import registry
from s2sad.frontend.host import Recipe
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Instance, Scalar, Value
from s2sad.library.basis import compile_time, refuse


class SparseArray:
    """Stands for a sparse array. What is not defined here, the host does with the real one."""

    def __matmul__(self, other: Any) -> Any:
        return _product(self, other, False) if _is_dense(other) else NotImplemented

    def __rmatmul__(self, other: Any) -> Any:
        return _product(self, np.transpose(other), True).T if _is_dense(other) else NotImplemented

    def __mul__(self, other: Any) -> Any:
        return Combination(((other, self),)) if _is_compiled_number(other) else NotImplemented

    def __rmul__(self, other: Any) -> Any:
        return SparseArray.__mul__(self, other)

    def __truediv__(self, other: Any) -> Any:
        return self * (1 / other) if _is_compiled_number(other) else NotImplemented

    def dot(self, other: Any) -> Any:
        return self * other if np.isscalar(other) else self @ other


class SparseMatrix(SparseArray):
    """For the matrix classes, `*` is the matrix product too."""

    def __mul__(self, other: Any) -> Any:
        return self @ other if _is_dense(other) else SparseArray.__mul__(self, other)

    def __rmul__(self, other: Any) -> Any:
        return other @ self if _is_dense(other) else SparseArray.__mul__(self, other)


class Combination:
    """A sum of constant sparse matrices, each times a number that only the compiled code has."""

    def __init__(self, terms: tuple[tuple[Any, Any], ...]) -> None:
        self.terms = terms

    def __matmul__(self, other: Any) -> Any:
        return sum([weight * (matrix @ _operand(other)) for weight, matrix in self.terms])

    def __rmatmul__(self, other: Any) -> Any:
        return sum([weight * (_operand(other) @ matrix) for weight, matrix in self.terms])

    def __mul__(self, other: Any) -> Any:
        if not np.isscalar(other):
            refuse("a sparse matrix with varying entries only supports `*` by a number", "Use `@`.")
        return Combination(tuple([(weight * other, matrix) for weight, matrix in self.terms]))

    def __add__(self, other: Any) -> Any:
        if isinstance(other, Combination):
            return Combination(self.terms + other.terms)
        if not scipy.sparse.issparse(other):
            refuse("a sparse matrix with varying entries only adds to sparse ones", "Use arrays.")
        return Combination((*self.terms, (1, other)))

    def __neg__(self) -> Any:
        return self * -1

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __truediv__(self, other: Any) -> Any:
        return self * (1 / other)

    __radd__, __rmul__, dot = __add__, __mul__, __matmul__


@compile_time
def _is_compiled_number(t: Trace, value: Value) -> bool:
    if not isinstance(value, Scalar):
        return False
    recipe = t.recipes.of(value)
    return not isinstance(recipe, Recipe) or recipe.active


def _operand(other: Any) -> Any:
    if not _is_dense(other):
        refuse("a sparse matrix with varying entries only multiplies arrays", "Apply it to one.")
    return other


def _is_dense(other: Any) -> bool:
    return isinstance(other, (np.ndarray, list, tuple))


def _product(matrix: Any, other: Any, transposed: bool) -> Any:
    x = np.asarray(other)
    if len(matrix.shape) != 2 or x.ndim not in (1, 2):
        refuse("a sparse product is only supported for matrices and vectors", "Reshape the array.")
    rows, columns = matrix.shape[::-1] if transposed else matrix.shape
    if len(x) != columns:
        raise ValueError("matmul: the dimensions of the operands do not match")
    stored = matrix if matrix.format in ("csr", "csc") else matrix.tocsr()
    starts, places, entries = stored.indptr, stored.indices, stored.data
    result = np.zeros((rows, *x.shape[1:]), np.result_type(entries, x))
    by_rows = (stored.format == "csr") != transposed
    for i in range(rows if by_rows else columns):
        for k in range(starts[i], starts[i + 1]):
            if by_rows:
                result[i] += entries[k] * x[places[k]]
            else:
                result[places[k]] += entries[k] * x[i]
    return result


def _lift(t: Trace, recipe: Recipe, example: Any) -> Value:
    state: dict[str, Value] = {}
    kind = SparseMatrix if isinstance(example, scipy.sparse.spmatrix) else SparseArray
    return Instance(t.memory.slot(state, ancient=True), (recipe, state), kind=kind)


registry.LIFTERS[scipy.sparse.sparray] = registry.LIFTERS[scipy.sparse.spmatrix] = _lift
