"""Python's rules for an index, a slice and a range, on lengths that are known at run time."""

from __future__ import annotations

from s2sad.frontend.scalars import index_of, magnitude
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Range, number
from s2sad.ir.operands import Index, terms_of


def _from_end(t: Trace, index: Index, extent: Index) -> Index:
    return t.b.let("select", t.b.let("lt", index, 0), index + extent, index)


def checked_index(t: Trace, index: Index, extent: Index, what: str = "index") -> Index:
    b = t.b
    index = _from_end(t, index, extent)
    problem = IndexError(f"{what} is out of range")
    t.require(b.let("le", 0, index), problem)
    t.require(b.let("lt", index, extent), problem)
    return index


def _small(t: Trace, index: Index, bits: int = 31) -> Index:
    for var, _ in terms_of(index):
        t.magnitudes.setdefault(var, bits)
    return index


def _is_upward(t: Trace, step: Index, what: str) -> bool:
    t.require(t.b.let("ne", step, 0), ValueError(f"{what} must not be zero"))
    return bool(t.static(number(t.b.let("lt", 0, step)), f"the sign of the {what}"))


def range_length(t: Trace, span: Range) -> Index:
    b = t.b
    distance, step = span.stop - span.start, span.step
    if not _is_upward(t, step, "step"):
        distance, step = -distance, -step
    length = b.let("max", b.let("floordiv", distance + step - 1, step), 0)
    return _small(t, length, max(magnitude(t, distance), 1))


def slice_range(t: Trace, part: slice, extent: Index) -> tuple[Index, Index, Index]:
    """The first index, the step and the length."""
    b = t.b
    step = 1 if part.step is None else index_of(t, part.step)
    low, high = (0, extent) if _is_upward(t, step, "slice step") else (-1, extent - 1)
    ends = [low, high] if low == 0 else [high, low]
    for position, given in enumerate((part.start, part.stop)):
        if given is not None:
            index = _from_end(t, index_of(t, given), extent)
            ends[position] = _small(t, b.let("min", b.let("max", index, low), high))
    return ends[0], step, range_length(t, Range(ends[0], ends[1], step))
