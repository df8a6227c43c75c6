"""From a graph of dependencies to a pattern, and to the few sweeps that determine its entries."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Ints = NDArray[Any]
F = TypeVar("F", bound=Callable[..., Any])
NO_COLOUR = -1
_REVERSE_COST = 2  # of one direction, in forward directions


class Plan(NamedTuple):
    """A sweep seeds all the columns, or in reverse all the rows, of one colour at once.

    Entry `k` of `pattern` is result `lines[k]` of forward sweep `sweeps[k]`, or if that number is
    negative, of reverse sweep `-1 - sweeps[k]`.
    """

    pattern: csr_array
    column_colours: Ints
    row_colours: Ints
    forward_count: int
    reverse_count: int
    lines: Ints
    sweeps: Ints


def _compiled(function: F) -> F:
    return cast("F", numba.njit(cache=True, nogil=True)(function))


@_compiled
def _reach(labels: Ints, edges: Ints, seeds: int) -> tuple[Ints, Ints]:
    """The seeds that each label leads to, as the two index arrays of a CSR matrix."""
    seen_by = np.full(1 + seeds + len(edges), -1, np.int32)
    pending = np.empty(len(edges) + 2, np.int64)
    starts, found, count = np.zeros(len(labels) + 1, np.int64), np.empty(seeds, np.int32), 0
    for row in range(len(labels)):
        if len(found) < count + seeds:
            found = np.concatenate((found, np.empty_like(found)))
        pending[0] = labels[row]
        depth = 1 if labels[row] else 0
        while depth:
            depth -= 1
            label = pending[depth]
            if seen_by[label] == row:
                continue
            seen_by[label] = row
            if label <= seeds:
                found[count] = label - 1
                count += 1
            else:
                pending[depth] = edges[label - seeds - 1, 0]
                pending[depth + 1] = edges[label - seeds - 1, 1]
                depth += 2
        starts[row + 1] = count
    return found[:count], starts


def pattern_of(labels: Ints, edges: Ints, seeds: int) -> csr_array:
    indices, starts = _reach(labels, edges, seeds)
    starts = starts.astype(np.int32) if len(indices) < 2**31 else starts
    pattern = csr_array((np.ones(len(indices), bool), indices, starts), (len(labels), seeds))
    pattern.sort_indices()
    return pattern


@_compiled
def _greedy(starts: Ints, columns: Ints, column_starts: Ints, rows: Ints) -> Ints:
    count = len(column_starts) - 1
    colours, taken_for = np.full(count, NO_COLOUR, np.int32), np.full(count + 1, -1, np.int32)
    for column in range(count):
        for k in range(column_starts[column], column_starts[column + 1]):
            for j in range(starts[rows[k]], starts[rows[k] + 1]):
                taken_for[colours[columns[j]] + 1] = column
        if column_starts[column] < column_starts[column + 1]:
            colour = 0
            while taken_for[colour + 1] == column:
                colour += 1
            colours[column] = colour
    return colours


def _colour_columns(pattern: csr_array) -> Ints:
    """Columns that share a row get different colours; an empty column gets none."""
    flipped = pattern.tocsc()
    return _greedy(pattern.indptr, pattern.indices, flipped.indptr, flipped.indices)


def _only(pattern: csr_array, kept: NDArray[np.bool_]) -> csr_array:
    """With one flag for each entry."""
    part = csr_array((kept, pattern.indices, pattern.indptr), pattern.shape, copy=True)
    part.eliminate_zeros()
    return part


def _longest_rows(pattern: csr_array, cost: int) -> NDArray[np.bool_]:
    """A row takes as many colours as it has entries, unless it gets a sweep of its own."""
    lengths = np.diff(pattern.indptr)
    longer = len(lengths) - np.cumsum(np.bincount(lengths, minlength=1))
    totals = cost * longer + np.arange(len(longer))
    return np.asarray(lengths > len(totals) - 1 - np.argmin(totals[::-1]))


def _count(colours: Ints) -> int:
    return int(colours.max(initial=NO_COLOUR)) + 1


def _rows_of(pattern: csr_array) -> Ints:
    return np.repeat(np.arange(pattern.shape[0], dtype=np.int32), np.diff(pattern.indptr))


def plan_jacobian(pattern: csr_array, forward: bool, reverse: bool) -> Plan:
    """With the modes that are allowed."""
    rows, columns = _rows_of(pattern), pattern.indices
    both = forward and reverse
    long = _longest_rows(pattern, _REVERSE_COST) if both else np.full(pattern.shape[0], reverse)
    backward = long[rows]
    of_columns = _colour_columns(_only(pattern, ~backward))
    of_rows = _colour_columns(_only(pattern, backward).T.tocsr())
    lines = np.where(backward, columns, rows)
    sweeps = np.where(backward, -1 - of_rows[rows], of_columns[columns])
    return Plan(pattern, of_columns, of_rows, _count(of_columns), _count(of_rows), lines, sweeps)


def plan_hessian(pattern: csr_array) -> Plan:
    """A long row is read from its column, which has a colour to itself, and so is all of the upper
    triangle from the lower."""
    pattern = pattern + pattern.T
    rows, columns = _rows_of(pattern), pattern.indices
    long = _longest_rows(pattern, 1)
    in_long_row, in_long_column = long[rows], long[columns]
    colours = _colour_columns(_only(pattern, ~(in_long_row | in_long_column)))
    colours[long] = _count(colours) + np.arange(np.count_nonzero(long))
    mirrored = np.where(in_long_row == in_long_column, rows < columns, in_long_row)
    lines, sweeps = np.where(mirrored, columns, rows), colours[np.where(mirrored, rows, columns)]
    return Plan(pattern, colours, colours[:0], _count(colours), 0, lines, sweeps)
