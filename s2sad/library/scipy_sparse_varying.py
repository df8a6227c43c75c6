"""Sparse matrices with differentiated entries, and `spsolve`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

from s2sad.frontend import arrays, callbacks
from s2sad.frontend.registry import implements
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Value
from s2sad.ir.operands import F64
from s2sad.library.basis import compile_time, refuse
from s2sad.library.instances import constructs
from s2sad.library.routines import with_rule
from s2sad.library.scipy_sparse import Combination, Entries, entries_of

_CLASSES = [f"{form}_{kind}" for form in ("coo", "csr", "csc") for kind in ("array", "matrix")]


def _matrix(data: Any, row: Any, col: Any, shape: Any) -> Any:
    return Combination(((1, Entries(np.array(data, float), row, col, tuple(shape))),))


def _from_entries(arg1: Any, shape: Any = None) -> Any:
    if not isinstance(arg1, tuple) or len(arg1) != 2 or np.ndim(arg1[0]) != 1:
        refuse("this form of sparse matrix is not supported", "Give `(data, (rows, columns))`.")
    data, row, col = arg1[0], np.array(arg1[1][0], int), np.array(arg1[1][1], int)
    shape = (int(row.max()) + 1, int(col.max()) + 1) if shape is None else shape
    if len(data) != len(row) or len(data) != len(col):
        raise ValueError("all index and data arrays must have the same length")
    if np.any((row < 0) | (row >= shape[0]) | (col < 0) | (col >= shape[1])):
        raise ValueError("an index exceeds the matrix dimensions")
    return _matrix(data, row, col, shape)


for _name in _CLASSES:
    constructs(getattr(scipy.sparse, _name))(_from_entries)


@constructs(scipy.sparse.diags)
@constructs(scipy.sparse.diags_array)
def _diags(diagonals: Any, offsets: Any = 0, shape: Any = None, format: Any = None) -> Any:
    if np.ndim(offsets) == 0:
        diagonals, offsets = [np.ravel(diagonals)], [offsets]
    if len(diagonals) != len(offsets):
        raise ValueError("Different number of diagonals and offsets.")
    size = np.size(diagonals[0]) + abs(offsets[0])
    rows, columns = (size, size) if shape is None else shape
    total = Combination(())
    for diagonal, offset in zip(diagonals, offsets, strict=True):
        row = np.arange(max(-offset, 0), min(rows, columns - offset))
        data = np.zeros(len(row)) + np.atleast_1d(diagonal)[: len(row)]
        total = total + _matrix(data, row, row + offset, (rows, columns))
    return total


def _superlu(data: Any, row: Any, col: Any, b: Any, x: Any) -> None:
    matrix = scipy.sparse.csc_array((data, (row, col)), (len(b), len(b)))
    x[...] = scipy.sparse.linalg.spsolve(matrix, b).reshape(b.shape)


def _rule(inputs: Any, outputs: Any, d_outputs: Any) -> Any:
    _, data, row, col, _ = inputs
    d_b = _solved(data, col, row, d_outputs[0])
    return None, -np.sum(d_b[row] * outputs[0][col], axis=1), None, None, d_b


@compile_time
def _solved(t: Trace, data: Value, row: Value, col: Value, b: Array) -> Array:
    x, ruled = arrays.new_array(t, F64, b.shape), with_rule(t, "spsolve", _rule)
    routine = replace(
        callbacks.CALL_BACK, label="spsolve", pullback=ruled.pullback, pushforward=ruled.pushforward
    )
    function = t.host.constant(_superlu)
    callbacks.emit_callback(t, function, (data, row, col, b), (x,), routine)
    return x


@implements(scipy.sparse.linalg.spsolve)
def _spsolve(A: Any, b: Any) -> Any:
    if not isinstance(b, (np.ndarray, list, tuple)):
        refuse("`spsolve` is only supported with a dense right side", "Call `.toarray()` on it.")
    entries, b = entries_of(A), np.asarray(b, float)
    if entries.shape[0] != entries.shape[1] or len(b) != entries.shape[0]:
        raise ValueError("the matrix must be square, and as long as the right side")
    x = _solved(entries.data, entries.row, entries.col, b if b.ndim == 2 else b[:, None])
    return x[:, 0] if x.shape[1] == 1 else x
