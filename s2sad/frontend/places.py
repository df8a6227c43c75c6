"""Storage that carries a value across the end of a branch, or from one iteration to the next."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field

from s2sad.frontend import arrays, rows
from s2sad.frontend.aliasing import Share
from s2sad.frontend.host import Blocked
from s2sad.frontend.layouts import (
    Fixed,
    Grid,
    Group,
    Growing,
    Layout,
    Number,
    Optional,
    Reference,
    Rounded,
    Table,
    copied_members,
    fits,
    regroup,
    unflatten,
)
from s2sad.frontend.memory import Slot
from s2sad.frontend.scalars import operand_of
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Huge, Perhaps, Rows, Scalar, Site, Value, number
from s2sad.ir.builder import Scope
from s2sad.ir.nodes import Alloc, Buffer, Reserve, Swap
from s2sad.ir.operands import BOOL, F64, INT, DType, Operand

Path = tuple[Hashable, ...]


@dataclass
class Transfer:
    """Everything that one path hands over. It all happens at once."""

    cells: dict[Buffer, Operand] = field(default_factory=dict)
    arrays: dict[Buffer, Array] = field(default_factory=dict)
    lists: list[tuple[Rows, Rows | tuple[Value, ...]]] = field(default_factory=list)
    grown: dict[Buffer, Array] = field(default_factory=dict)

    def emit(self, t: Trace, site: Site, expendable: frozenset[Buffer] = frozenset()) -> None:
        """An `expendable` buffer is not needed afterwards, and can be swapped instead of copied."""
        staged = [
            (to, rows.converted(t, s, to.item) if isinstance(s, Rows) else s)
            for to, s in self.lists
        ]
        # A view of one buffer may be about to go into another, so each goes by way of a copy.
        grown = {to: (arrays.copy(t, source), source.buffer) for to, source in self.grown.items()}
        for target, items in staged:
            rows.put_all(t, target, 0, items)
        if self.arrays:
            with t.b.within() as body:
                self._move_arrays(t, expendable)
            pairs = tuple((target, source.buffer) for target, source in self.arrays.items())
            t.b.emit(Share(pairs, body.finish(), site, location=t.b.location))
        for buffer, (source, original) in grown.items():
            t.b.emit(Reserve(buffer, (source.shape[0], *buffer.shape[1:]), location=t.b.location))
            with t.b.within() as body:
                rows.copy_into(t, _leading(buffer, source.shape[0]), source)
            t.b.emit(Share(((buffer, original),), body.finish(), site, location=t.b.location))
        for cell, operand in self.cells.items():
            t.b.store(cell, (), operand)

    def _move_arrays(self, t: Trace, expendable: frozenset[Buffer]) -> None:
        swaps: dict[Buffer, Buffer] = {}
        copies: dict[Buffer, Array] = {}
        for target, source in self.arrays.items():
            if source.buffer is target and source.prefix == ():
                continue
            small = all(type(extent) is int for extent in target.shape)
            free = source.buffer in expendable and source.buffer not in swaps.values()
            if free and not small and source.prefix == () and source.buffer.shape == target.shape:
                swaps[target] = source.buffer
            else:
                copies[target] = source
        kept = self.arrays.keys() - swaps.keys() - copies.keys()
        for target, buffer in list(swaps.items()):
            if buffer in kept:
                copies[target] = self.arrays[target]
                del swaps[target]
        # Each copy goes through a temporary if its source is about to change.
        changing = {*self.arrays, *swaps.values()}
        copies = {to: arrays.copy(t, s) if s.buffer in changing else s for to, s in copies.items()}
        holder = {buffer: buffer for buffer in swaps.values()}  # where each source's data is now
        for target, source_buffer in swaps.items():
            if (now := holder.pop(source_buffer)) is not target:
                t.b.emit(Swap(target, now, location=t.b.location))
                holder = {key: now if at is target else at for key, at in holder.items()}
        for target, source in copies.items():
            rows.copy_into(t, arrays.whole(target), source)


def _leading(buffer: Buffer, length: Operand) -> Array:
    return arrays.view(arrays.whole(buffer), (length, *buffer.shape[1:]), tuple, True)


class Place:
    """The cells and buffers for one slot's layout."""

    def __init__(self, t: Trace, slot: Slot, layout: Layout, site: Site, around: Scope) -> None:
        """Allocates in the current scope, except for cells that `around` already has."""
        self.t, self.slot, self.layout, self.site = t, slot, layout, site
        self.cells: dict[Path, Buffer] = {}
        self.buffers: dict[Path, tuple[Buffer, ...]] = {}
        self.known: dict[Path, Operand] = {}  # integers that need no cell to be read
        self._around = around
        self._allocate(layout, (), slot.name)

    def _cell(self, path: Path, dtype: DType, name: str) -> None:
        # With one cell per variable, nested loops and branches update a sum where it stands.
        cell = self._around.lookup((self.slot, path, dtype))
        self.cells[path] = cell or self.t.b.alloc(dtype, (), name, zeroed=True)

    def lend_cells(self, scope: Scope) -> None:
        for path, cell in self.cells.items():
            scope.known[self.slot, path, cell.dtype] = cell

    def _allocate(self, layout: Layout, path: Path, name: str) -> None:
        if isinstance(layout, Number):
            self._cell(path, layout.dtype, name)
        elif isinstance(layout, Grid):
            self.buffers[path] = (self.t.b.alloc(layout.dtype, layout.shape, name),)
            if name:
                self.t.named.update(self.buffers[path])
        elif isinstance(layout, Reference):
            self._cell(path, INT, name)
        elif isinstance(layout, Rounded):
            self._cell(path, F64, name)
        elif isinstance(layout, Growing):
            self.buffers[path] = (self.t.b.alloc(layout.dtype, (0, *layout.row), name),)
            self._cell((*path, "length"), INT, f"{name}_length")
        elif isinstance(layout, Table):
            self.buffers[path] = layout.columns or rows.new_columns(self.t, layout.item, name)
            for part in ("start", "length"):
                self._cell((*path, part), INT, f"{name}_{part}")
        elif isinstance(layout, Optional):
            self._cell((*path, "assigned"), BOOL, f"has_{name}")
            self._allocate(layout.inner, path, name)
            self._allocate(layout.otherwise, (*path, "otherwise"), name)
        elif isinstance(layout, Group):
            keys = layout.label if layout.kind is dict else range(len(layout.members))
            for key, member in zip(keys, layout.members, strict=True):
                self._allocate(member, (*path, key), name if len(keys) == 1 else f"{name}_{key}")

    def collect(self, value: Value, transfer: Transfer) -> None:
        self._collect(self.layout, (), value, transfer)

    def _collect(self, layout: Layout, path: Path, value: Value, transfer: Transfer) -> None:
        t, cells = self.t, transfer.cells
        if isinstance(layout, Number):
            cells[self.cells[path]] = operand_of(t, value, layout.dtype)
        elif isinstance(layout, Grid):
            transfer.arrays[self.buffers[path][0]] = value
        elif isinstance(layout, Reference):
            cells[self.cells[path]] = value.state.storage.position
        elif isinstance(layout, Rounded):
            cells[self.cells[path]] = operand_of(t, getattr(value, "rounded", value), F64)
        elif isinstance(layout, Growing):
            cells[self.cells[*path, "length"]] = value.shape[0]
            transfer.grown[self.buffers[path][0]] = value
        elif isinstance(layout, Table):
            in_place = isinstance(value, Rows) and value.columns == self.buffers[path]
            cells[self.cells[*path, "start"]] = value.start if in_place else 0
            cells[self.cells[*path, "length"]] = rows.length_of(value)
            if not in_place:
                transfer.lists.append(
                    (Rows(layout.item, self.buffers[path], 0, 0, self.site), value)
                )
        elif isinstance(layout, Optional):
            self._collect_optional(layout, path, value, transfer)
        elif isinstance(layout, Group):
            keys = layout.label if layout.kind is dict else range(len(layout.members))
            members = copied_members(t, value, self.site)
            for key, member, inner in zip(keys, layout.members, members, strict=True):
                self._collect(member, (*path, key), inner, transfer)

    def _collect_optional(
        self, layout: Optional, path: Path, value: Value, transfer: Transfer
    ) -> None:
        b, assigned = self.t.b, False
        cases = [(True, value)]
        if isinstance(value, Perhaps):
            cases = [(value.assigned, value.value), (b.let("not", value.assigned), value.otherwise)]
        for holds, case in cases:
            if fits(self.t, layout.inner, Fixed(case)):
                assigned = b.let("or", assigned, holds)
                self._collect(layout.inner, path, case, transfer)
            else:
                self._collect(layout.otherwise, (*path, "otherwise"), case, transfer)
        transfer.cells[self.cells[*path, "assigned"]] = assigned

    def read(self) -> Value:
        return self._read(self.layout, ())

    def _load(self, path: Path, minimum: int | None = None) -> Operand:
        if path in self.known:
            return self.known[path]
        var = self.t.b.load(self.cells[path], name=self.cells[path].name)
        var.minimum = minimum
        self.t.recipes.of_var[var] = Blocked(self.site)
        if minimum is not None:
            self.t.magnitudes[var] = 31
        return var

    def _read(self, layout: Layout, path: Path) -> Value:
        if isinstance(layout, Fixed):
            return layout.value
        if isinstance(layout, Number):
            return number(self._load(path), layout.weak)
        if isinstance(layout, Grid):
            (buffer,) = self.buffers[path]
            recipe = Blocked(self.site), self.t.versions.get(buffer, 0)
            return Array(
                buffer,
                layout.shape,
                contiguous=layout.contiguous,
                recipe=recipe,
                labels=layout.labels,
            )
        if isinstance(layout, Reference):
            return unflatten(self.t, layout, iter([Scalar(self._load(path), True)]), None)
        if isinstance(layout, Rounded):
            return Huge(number(self._load(path)), layout.sites)
        if isinstance(layout, Growing):
            (buffer,) = self.buffers[path]
            array = _leading(buffer, self._load((*path, "length"), 0))
            array.recipe = Blocked(self.site), self.t.versions.get(buffer, 0)
            return array
        if isinstance(layout, Table):
            start, length = (self._load((*path, part), 0) for part in ("start", "length"))
            return Rows(layout.item, self.buffers[path], start, length, self.site)
        if isinstance(layout, Optional):
            assigned, value = self._load((*path, "assigned")), self._read(layout.inner, path)
            otherwise = self._read(layout.otherwise, (*path, "otherwise"))
            return value if assigned is True else Perhaps(assigned, value, otherwise)
        keys = layout.label if layout.kind is dict else range(len(layout.members))
        members = [self._read(m, (*path, key)) for key, m in zip(keys, layout.members, strict=True)]
        return regroup(self.t, layout, members, self.site)


def allocated_in(scope: Scope) -> set[Buffer]:
    return {s.buffer for s in scope.finish() if isinstance(s, Alloc)}
