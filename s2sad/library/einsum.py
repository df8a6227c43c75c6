"""`np.einsum`, as a sequence of contractions of two arrays each."""

from __future__ import annotations

import string
from collections import Counter
from typing import Any

import numpy as np

from s2sad.frontend import arrays, iteration, views
from s2sad.frontend.registry import implements
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Value
from s2sad.library.axes import into
from s2sad.library.basis import compile_time
from s2sad.library.linalg_contraction import Extents, Factor, Labels, contract, extents_of

_LETTERS = string.ascii_uppercase + string.ascii_lowercase
_GUESSED_EXTENT = 100  # of a long axis, for choosing the order


@implements(np.einsum)
def _einsum(*operands: Any, out: Any = None, optimize: Any = False) -> Any:
    return into(out, _summed(*operands))


@compile_time
def _summed(t: Trace, *arguments: Value) -> Value:
    subscripts, given = _subscripts(t, arguments)
    operands = [views.as_array(t, operand) for operand in given]
    with t.as_program():  # NumPy names what is wrong with the subscripts
        np.einsum(subscripts, *(np.zeros((1,) * operand.ndim) for operand in operands))
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    terms = zip(inputs.split(","), operands, strict=True)
    factors = [Factor(array, _labels(term, array.ndim)) for term, array in terms]
    counts = Counter(label for factor in factors for label in factor.labels)
    if arrow:
        kept = _labels(output, len(output.replace("...", "")) + sum(k < 0 for k in counts))
    else:
        kept = tuple(sorted(k for k, count in counts.items() if count == 1 or k < 0))
    problem = "einsum: the dimensions of the operands do not match"
    for factor in factors:
        seen: Extents = {}
        for label, extent in zip(factor.labels, factor.array.shape, strict=True):
            arrays.same_extent(t, seen.setdefault(label, extent), extent, problem)
    extents = extents_of(t, factors, problem)
    if len(factors) == 1 and set(kept) == set(counts):
        return _rearranged(t, factors[0], kept, extents)
    while len(factors) > 2:
        (i, j), labels = _cheapest_pair(factors, kept, extents)
        second, first = factors.pop(j), factors.pop(i)
        factors.append(Factor(contract(t, [first, second], labels, extents), labels))
    result = contract(t, factors, kept, extents)
    return result if kept else arrays.read(t, result)


def _subscripts(t: Trace, arguments: tuple[Value, ...]) -> tuple[str, tuple[Value, ...]]:
    """The subscripts as text, also where lists of numbers follow each operand."""
    if arguments and isinstance(arguments[0], str):
        return arguments[0], arguments[1:]

    def term(axes: Value) -> str:
        labels = t.static(tuple(iteration.listed(t, axes)), "the subscripts")
        if not all(k is ... or 0 <= k < len(_LETTERS) for k in labels):
            t.fail(ValueError("subscript is not within the valid range [0, 52)"))
        return "".join("..." if k is ... else _LETTERS[k] for k in labels)

    count = len(arguments) // 2 * 2
    output = f"->{term(arguments[-1])}" if len(arguments) > count else ""
    return ",".join(map(term, arguments[1:count:2])) + output, arguments[:count:2]


def _labels(term: str, ndim: int) -> Labels:
    """The axes under an ellipsis count back from -1, so that they line up as in broadcasting."""
    before, _, after = term.partition("...")
    hidden = range(len(before) + len(after) - ndim, 0)
    return (*map(ord, before), *hidden, *map(ord, after))


def _rearranged(t: Trace, factor: Factor, kept: Labels, extents: Extents) -> Value:
    """With nothing to multiply or sum, the result is a view, as in NumPy."""
    places = [kept.index(label) for label in factor.labels]
    shape = tuple(extents[label] for label in kept)
    result = arrays.view(factor.array, shape, lambda index: tuple(index[k] for k in places), None)
    return result if kept else arrays.read(t, result)


def _cheapest_pair(
    factors: list[Factor], kept: Labels, extents: Extents
) -> tuple[tuple[int, int], Labels]:
    """The pair whose product saves most memory, then takes least work; and its labels."""

    def size(labels: Labels) -> float:
        known = (extents[label] for label in set(labels))
        return float(
            np.prod([n if type(n) is int else _GUESSED_EXTENT for n in known], dtype=float)
        )

    choices = []
    for j, second in enumerate(factors):
        for i, first in enumerate(factors[:j]):
            others = [f.labels for k, f in enumerate(factors) if k not in (i, j)]
            both, needed = first.labels + second.labels, set(kept).union(*others)
            labels = tuple(label for label in dict.fromkeys(both) if label in needed)
            growth = size(labels) - size(first.labels) - size(second.labels)
            choices.append((growth, size(both), (i, j), labels))
    return min(choices)[2:]
