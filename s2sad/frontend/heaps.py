"""Lists of numbers that are items of a long list, such as the rows of a table.

Such a list is a number: a position in the buffers of a heap, which say where its items are. It can
then be stored, swapped, shared and changed at run time, just as in Python.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, NoReturn

from s2sad.frontend.memory import Slot
from s2sad.frontend.trace import Retry, Trace
from s2sad.frontend.values import List, Rows, Site, Value
from s2sad.ir.nodes import Buffer, Reserve
from s2sad.ir.operands import INT, DType, Index


@dataclass(frozen=True, eq=False)
class Heap:
    item: Any  # a layouts.Number
    items: Buffer
    starts: Buffer
    lengths: Buffer
    used: tuple[Buffer, Buffer] | None = None  # cells that count lists and items, if it can grow


def heap_for(t: Trace, item: Any) -> Heap:
    region = t.innermost
    if item not in region.heaps:
        with t.b.within(region.entry):
            dtypes: dict[str, DType] = {"items": item.dtype, "starts": INT, "lengths": INT}
            items, starts, lengths = (t.b.alloc(d, (0,), f"row_{n}") for n, d in dtypes.items())
            lists, filled = (t.b.alloc(INT, (), name, zeroed=True) for name in ("rows", "filled"))
        region.heaps[item] = Heap(item, items, starts, lengths, (lists, filled))
    heap: Heap = region.heaps[item]
    return heap


def _count(t: Trace, buffer: Buffer, *index: Index) -> Index:
    var = t.b.load(buffer, index)
    var.minimum, t.magnitudes[var] = 0, 31
    return var


@dataclass(frozen=True, eq=False)
class Handle:
    """The state of one list in a heap. Reading or writing its slot emits loads or stores."""

    t: Trace
    heap: Heap
    position: Index
    sites: frozenset[Site]  # where such lists are made

    def slot(self) -> Slot:
        slot = self.t.memory.slot(None)
        slot.storage = self
        return slot

    def load(self) -> Rows:
        heap = self.heap
        start, length = (_count(self.t, b, self.position) for b in (heap.starts, heap.lengths))
        return Rows(heap.item, (heap.items,), start, length)

    def store(self, state: Rows) -> None:
        """Takes a part of the present items, or of those that `with_room` returned."""
        for buffer, value in ((self.heap.starts, state.start), (self.heap.lengths, state.length)):
            self.t.versions[buffer] = self.t.versions.get(buffer, 0) + 1
            self.t.b.store(buffer, (self.position,), value)

    def with_room(self, state: Rows | None, more: Index) -> Rows:
        """The items, moved to the end of the heap unless they are there, with room for more."""
        t, b, heap = self.t, self.t.b, self.heap
        if heap.used is None:
            t.refuse("a list inside an input list changes length", "Change a copy of it.")
        end = _count(t, heap.used[1])
        state = state or Rows(heap.item, (heap.items,), end, 0)
        at_end = b.let("eq", state.start + state.length, end)
        start = b.let("select", at_end, state.start, end)
        b.emit(Reserve(heap.items, (start + state.length + more,), location=b.location))
        b.store(heap.used[1], (), start + state.length + more)
        with b.loop(b.let("select", at_end, 0, state.length), independent=False) as i:
            b.store(heap.items, (start + i,), b.load(heap.items, (state.start + i,)))
        return replace(state, start=start)


def new_handle(t: Trace, heap: Heap, sites: frozenset[Site]) -> Handle:
    assert heap.used is not None
    position = _count(t, heap.used[0])
    t.b.store(heap.used[0], (), position + 1)
    for buffer in (heap.starts, heap.lengths):
        t.b.emit(Reserve(buffer, (position + 1,), location=t.b.location))
    return Handle(t, heap, position, sites)


def handle_of(value: Value) -> Handle | None:
    return value.state.storage if isinstance(value, List) else None


def request(t: Trace, sites: frozenset[Site], item: Any) -> NoReturn:
    """Starts again, with the lists that are made at these sites in the heap for `item`."""
    if not sites:
        t.refuse("a list inside an input list gets an item of another type", "Change a copy.")
    t.hints.in_heaps |= dict.fromkeys(sites, item)
    raise Retry(None)
