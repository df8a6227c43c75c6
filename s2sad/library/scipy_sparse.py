"""Products of `scipy.sparse` matrices with arrays, and sums of such matrices."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.sparse

from s2sad.frontend import registry
from s2sad.frontend.host import Recipe
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Instance, Scalar, Value
from s2sad.library.basis import compile_time, refuse
from s2sad.library.instances import StandIn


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


class Entries:
    """A matrix as a list of entries, of which those at one place add up."""

    def __init__(self, data: Any, row: Any, col: Any, shape: Any) -> None:
        self.data, self.row, self.col, self.shape = data, row, col, shape

    @property
    def T(self) -> Any:  # noqa: N802
        return Entries(self.data, self.col, self.row, self.shape[::-1])

    def __matmul__(self, other: Any) -> Any:
        x = np.asarray(other)
        if x.ndim not in (1, 2) or len(x) != self.shape[1]:
            raise ValueError("matmul: the dimensions of the operands do not match")
        result = np.zeros((self.shape[0], *x.shape[1:]))
        for k in range(len(self.data)):
            result[self.row[k]] += self.data[k] * x[self.col[k]]
        return result

    def __rmatmul__(self, other: Any) -> Any:
        return (self.T @ np.transpose(other)).T

    def rows(self, key: Any) -> Any:
        chosen, places = np.ravel(np.arange(self.shape[0])[key]), np.full(self.shape[0], -1)
        places[chosen] = np.arange(len(chosen))
        if np.count_nonzero(places >= 0) != len(chosen):
            raise NotImplementedError("an index into a differentiated sparse matrix repeats")
        kept = np.flatnonzero(places[self.row] >= 0)
        shape = (len(chosen), self.shape[1])
        return Entries(self.data[kept], places[self.row[kept]], self.col[kept], shape)


def entries_of(matrix: Any) -> Any:
    if isinstance(matrix, Entries):
        return matrix
    if isinstance(matrix, Combination):
        parts = [(weight, entries_of(term)) for weight, term in matrix.terms]
        data = np.concatenate([weight * part.data for weight, part in parts])
        row = np.concatenate([part.row for _, part in parts])
        return Entries(data, row, np.concatenate([part.col for _, part in parts]), matrix.shape)
    if not scipy.sparse.issparse(matrix):
        refuse("this needs a sparse matrix", "Use np.linalg.solve for an array.")
    listed = matrix.tocoo()
    return Entries(listed.data * 1.0, listed.row.astype(int), listed.col.astype(int), matrix.shape)


class Combination(StandIn):
    """A sum of sparse matrices, each times a number that only the compiled code has."""

    def __init__(self, terms: tuple[tuple[Any, Any], ...]) -> None:
        self.terms = terms
        for _, matrix in terms[1:]:
            if matrix.shape != self.shape:
                raise ValueError("inconsistent shapes")

    @property
    def shape(self) -> Any:
        return self.terms[0][1].shape

    @property
    def T(self) -> Any:  # noqa: N802
        return Combination(tuple([(weight, matrix.T) for weight, matrix in self.terms]))

    def toarray(self) -> Any:
        entries, dense = entries_of(self), np.zeros(self.shape)
        np.add.at(dense, (entries.row, entries.col), entries.data)
        return dense

    def tocsr(self) -> Any:
        return self

    tocsc = tocoo = tocsr

    def __getitem__(self, key: Any) -> Any:
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        ranks = tuple([-1 if isinstance(k, slice) else np.ndim(k) for k in (rows, columns)])
        is_grid = ranks == (2, 2) and np.shape(rows)[1] == len(columns) == 1
        if ranks not in ((-1, -1), (-1, 1), (1, -1)) and not is_grid:
            refuse("only blocks of this sparse matrix can be selected", "Use slices or np.ix_.")
        return Combination(((1, entries_of(self).rows(rows).T.rows(columns).T),))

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
