"""Loops. The body is interpreted until the layouts of the values that it carries stop changing."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from s2sad.frontend.branches import (
    any_set,
    common_layout,
    mismatch_refusal,
    unless_set,
    unmergeable,
)
from s2sad.frontend.host import Blocked, Recipe
from s2sad.frontend.layouts import (
    Fixed,
    Grid,
    Growing,
    Layout,
    Mismatch,
    Optional,
    general,
    portable,
    same,
)
from s2sad.frontend.memory import Slot, Trial, force
from s2sad.frontend.places import Path, Place, Transfer, allocated_in
from s2sad.frontend.scalars import magnitude
from s2sad.frontend.trace import Raised, Retry, Trace
from s2sad.frontend.values import Site, Value, number
from s2sad.ir.builder import Scope
from s2sad.ir.nodes import For, Let, While
from s2sad.ir.operands import (
    BOOL,
    INT,
    Index,
    Operand,
    Var,
    is_constant,
    next_serial,
    offset_of,
    terms_of,
    variables,
)

MOST_UNROLLED = 5000  # iterations, over the whole function
_MOST_PEELED = 2


@dataclass
class Repetition:
    """`iteration(i)` for `i` from `start` to `stop`, or with no `stop`, until a halt is set."""

    site: Site
    start: Index
    stop: Index | None
    iteration: Callable[[Index], None]
    halts: tuple[Slot, ...] = ()
    is_read_later: Callable[[Slot], bool] = lambda slot: True


def repeat(t: Trace, loop: Repetition, unroll: bool = False, peeled: int = 0) -> None:
    trips = None if loop.stop is None else loop.stop - loop.start
    if trips is not None and is_constant(trips) and trips <= 1:
        unroll = True
    if not unroll and loop.site not in t.hints.static_sites:
        location = t.b.location
        _expect_iterations(t, trips)
        try:
            return _Rolled(t, loop, grows=peeled == _MOST_PEELED).run()
        except Retry as retry:
            if not t.can_retry(loop.site, retry):
                raise
        except _Unstable as unstable:
            t.b.location = location
            if peeled < _MOST_PEELED:
                return _peel(t, loop, peeled)
            t.hints.static_sites[loop.site] = mismatch_refusal(t, unstable.slot, unstable.problem)
        t.b.location = location
    return _unroll(t, loop)


def _expect_iterations(t: Trace, trips: Index | None) -> None:
    """A loop that is known to run can have its checks made once, ahead of it, and then fuses."""
    terms = terms_of(trips)
    if len(terms) == 1 and terms[0][1] == 1 and (count := terms[0][0]) in t.host.parameters:
        if t.guess(t.b.let("lt", 0, trips)):
            least = 1 - offset_of(trips)
            count.minimum = least if count.minimum is None else max(least, count.minimum)


def _peel(t: Trace, loop: Repetition, peeled: int) -> None:
    """Runs one iteration ahead, for variables that start as None or as 0 and become arrays."""
    if loop.stop is not None:
        runs = t.b.let("lt", loop.start, loop.stop)
        if (guess := t.guess(runs)) is False:
            return
        if guess is None:
            reason = "this loop changes the type of a variable, and so has to run at least once"
            t.require(runs, t.refusal(reason, "Give the variable its final type before the loop."))
    t.peeling += 1
    try:
        loop.iteration(loop.start)
    finally:
        t.peeling -= 1
    loop.start += 1
    unless_set(t, loop.site, loop.halts, lambda: repeat(t, loop, peeled=peeled + 1))


def _unroll(t: Trace, loop: Repetition) -> None:
    why = t.hints.static_sites.get(loop.site)
    limit = why or t.refusal(
        f"more than {MOST_UNROLLED} iterations would have to be written out one by one",
        "Keep the data in arrays or in lists of numbers, not in other Python objects.",
    )
    position = t.static(number(loop.start), "the start of this loop", why)
    stop = None if loop.stop is None else t.static(number(loop.stop), "the end of this loop", why)
    while stop is None or position < stop:
        t.unrolled += 1
        if t.unrolled + (0 if stop is None else stop - position) > MOST_UNROLLED:
            raise limit
        halted = any_set(t, loop.halts)
        if halted is True or (stop is None and t.static(number(halted), "the end", why)):
            break
        unless_set(t, loop.site, loop.halts, lambda i=position: loop.iteration(i))  # type: ignore[misc]
        position += 1


@dataclass
class _Unstable(Exception):  # noqa: N818
    slot: Slot
    problem: Mismatch


def _has_own_length(t: Trace, layout: Grid, value: Value, serial: int) -> bool:
    """Whether the array's length is not the layout's, but something that the loop computes."""
    inner = (
        var.serial > serial and not isinstance(t.recipes.of(number(var)), Recipe)
        for var in variables(value.shape[:1])
    )
    return any(inner) and value.shape[0] != layout.shape[0]


class _Rolled:
    def __init__(self, t: Trace, loop: Repetition, grows: bool) -> None:
        self.grows = grows  # whether arrays may change length, which costs a copy in each iteration
        self.t, self.loop, self.location = t, loop, t.b.location
        self.serial, self._parent = next_serial(), t.b.scope
        self._ends: dict[Slot, Value] = {}
        self._certain: set[Slot] = set()  # assigned by the loop on every path
        self.layouts: dict[Slot, Layout] = {}
        self.lost: dict[Slot, Mismatch] = {}  # cannot be carried, which may never matter
        self.inherited: set[Slot] = set()
        self.strides: dict[tuple[Slot, Path], int | None] = {}  # of integers that just count

    def run(self) -> None:
        t, loop = self.t, self.loop
        outer, t.host.consulted, versions = t.host.consulted, set(), dict(t.versions)
        t.open_sites.append((loop.site, True))
        try:
            while not self._attempt():
                pass
        except Raised as raised:
            t.b.location = raised.location
            if self.layouts:
                reason = f"this raises {raised.error!r} unless the loop is written out in full"
                t.make_static(loop.site, t.refusal(reason, "Check the types that it uses."))
            never = False if loop.stop is None else t.b.let("le", loop.stop, loop.start)
            t.require(never, raised.error)
        finally:
            t.open_sites.pop()
            consulted, t.host.consulted = t.host.consulted, outer | t.host.consulted
        if any(t.versions.get(buffer) != versions.get(buffer) for buffer in consulted):
            t.refuse(
                "this loop changes an array that it also hands to Python code",
                "Use supported NumPy functions on that array inside the loop.",
            )

    def _attempt(self) -> bool:
        """Interprets the body once, and emits the loop if that taught nothing new."""
        t, b, loop = self.t, self.t.b, self.loop
        b.location = self.location
        with b.within() as outside:
            places, entry = self._enter(self.layouts, outside)
            late, var = outside.gap(), self._counter()
            with t.memory.trial(), b.within() as body:
                b.ranges.bound(var, loop.start, None if loop.stop is None else loop.stop - 1)
                heads = self._begin_iteration(places, entry, var, body)
                with t.memory.trial() as trial:
                    loop.iteration(var)
                    halted = any_set(t, loop.halts)
                b.location = self.location
                finals = self._widen(trial)
                if finals is None:
                    return False
                carried = Transfer()
                for slot, place in places.items():
                    place.collect(force(trial.changes.get(slot, (slot.value,))[0]), carried)
                if not self._strides_hold(places, heads, carried):
                    return False
                self._ends = {slot: force(trial.changes[slot][0]) for slot in finals}
            results = self._keep_finals(finals, late, body)
            with b.within(body):
                carried.emit(t, loop.site, frozenset(allocated_in(body) | set(carried.arrays)))
            self._emit(var, body, halted)
        b.scope.items.append(outside)
        self._leave(places | results, entry, trial, halted is False)
        return True

    def _counter(self) -> Var:
        t, loop, var = self.t, self.loop, Var(INT)
        t.recipes.of_var[var] = Blocked(loop.site)
        ends = (loop.start, loop.start + 2**30 if loop.stop is None else loop.stop)
        t.magnitudes[var] = max(magnitude(t, end) for end in ends)
        return var

    def _enter(
        self, layouts: dict[Slot, Layout], around: Scope
    ) -> tuple[dict[Slot, Place], Transfer]:
        t, entry = self.t, Transfer()
        places = {s: Place(t, s, layout, self.loop.site, around) for s, layout in layouts.items()}
        for slot, place in places.items():
            place.collect(force(slot.value), entry)
        entry.emit(t, self.loop.site)
        return places, entry

    def _count(self, places: dict[Slot, Place], entry: Transfer, trips: Index | None) -> None:
        """Gives each counting integer its value after `trips` iterations."""
        for (slot, path), stride in self.strides.items():
            place = places.get(slot)
            if place and stride is not None and path in place.cells:
                place.known.pop(path, None)
                if trips is not None or stride == 0:
                    place.known[path] = entry.cells[place.cells[path]] + (trips or 0) * stride

    def _begin_iteration(
        self, places: dict[Slot, Place], entry: Transfer, var: Var, body: Scope
    ) -> Transfer:
        heads = Transfer()
        self._count(places, entry, var - self.loop.start)
        for slot, place in places.items():
            place.lend_cells(body)
            self.t.memory.write(slot, value := place.read())
            place.collect(value, heads)
        for slot in self.loop.halts:
            self.t.memory.write(slot, False)
        return heads

    def _widen(self, trial: Trial) -> list[Slot] | None:
        """The slots that only need their final value kept, or None if a layout has changed."""
        loop, stable, finals = self.loop, True, []
        self.inherited |= trial.inherited - set(loop.halts)
        for slot, (value, since) in trial.changes.items():
            needed = slot in self.inherited
            if same(value, slot.value) or not (needed or loop.is_read_later(slot)):
                continue
            if not needed and slot in self.lost:
                continue
            if (
                slot not in self.layouts
                and not needed
                and (since > trial.began or slot in loop.halts)
            ):
                finals.append(slot)
                continue
            old = self.layouts.get(slot) or Fixed(force(slot.value))
            try:
                new = self._wider(slot, old, force(value), trial)
            except Mismatch as problem:
                if needed:
                    raise _Unstable(slot, problem) from None
                self.lost[slot] = problem
                stable &= self.layouts.pop(slot, None) is None
                continue
            if new != old:
                self.layouts[slot], stable = new, False
        return finals if stable else None

    def _wider(self, slot: Slot, old: Layout, value: Value, trial: Trial) -> Layout:
        t = self.t
        new = common_layout(t, slot, old, value, trial.changes, self.grows)
        if self.grows and isinstance(new, Grid) and new.shape[:1] != value.shape[:1]:
            if t.b.let("eq", new.shape[0], value.shape[0]) is not True:
                new = Growing(new.dtype, new.shape[1:])
        elif isinstance(new, Grid) and _has_own_length(t, new, value, self.serial):
            raise Mismatch("its length depends on the iteration")
        if new == old:
            return old
        with t.b.within(self._parent):
            return portable(t, new, self.serial)

    def _strides_hold(self, places: dict[Slot, Place], heads: Transfer, ends: Transfer) -> bool:
        before = dict(self.strides)
        for slot, place in places.items():
            for path, cell in place.cells.items():
                if (
                    cell.dtype == INT
                    and cell in ends.cells
                    and not isinstance(place.layout, Optional)
                ):
                    step = ends.cells[cell] - heads.cells[cell]
                    stride = step if is_constant(step) and abs(step) < 2**16 else None
                    if self.strides.setdefault((slot, path), stride) != stride:
                        self.strides[slot, path] = None
        return all(before.get(key) == stride for key, stride in self.strides.items())

    def _keep_finals(self, finals: list[Slot], before: Scope, body: Scope) -> dict[Slot, Place]:
        t, loop, places = self.t, self.loop, {}
        runs = loop.stop is None or t.b.ranges.at_most(loop.start + 1, loop.stop)
        for slot in finals:
            end = self._ends[slot]
            try:
                start = Fixed(end if runs else force(slot.value))
                layout = common_layout(t, slot, start, end, self._ends, self.grows)
                layout = general(t, layout) if runs else layout
                with t.b.within(before):
                    layout = portable(t, layout, self.serial)
                    if runs:
                        places[slot] = Place(t, slot, layout, loop.site, self._parent)
                    else:
                        places |= self._enter({slot: layout}, self._parent)[0]
            except Mismatch as problem:
                self.lost[slot] = problem
                continue
            with t.b.within(body):
                places[slot].collect(end, transfer := Transfer())
                transfer.emit(t, loop.site)
        self._certain = set(places) if runs else set()
        return places

    def _emit(self, var: Var, body: Scope, halted: Operand) -> None:
        b, loop, at = self.t.b, self.loop, self.location
        if loop.stop is not None and halted is False:
            b.emit(For(var, body.finish(), loop.start, loop.stop, location=at))
            return
        running = b.alloc(BOOL, (), "running")
        b.store(running, (), loop.stop is None or b.let("lt", loop.start, loop.stop))
        with b.within(body):
            more = loop.stop is None or b.let("lt", var + 1, loop.stop)
            b.store(running, (), b.let("and", b.let("not", halted), more))
        count = Var(INT, minimum=0)
        position = Let(var, "add", (count + loop.start, 0), location=at)
        b.emit(While(count, (position, *body.finish()), running, location=at))

    def _leave(
        self, places: dict[Slot, Place], entry: Transfer, trial: Trial, counted: bool
    ) -> None:
        t, loop = self.t, self.loop
        trips = None
        if counted and loop.stop is not None and any(self.strides.values()):
            trips = t.b.let("max", loop.stop - loop.start, 0)
        self._count(places, entry, trips)
        for slot, (value, _) in trial.changes.items():
            if slot not in places and not same(value, slot.value):
                problem = self.lost.get(slot, Mismatch("it is assigned in a loop"))
                t.memory.write(slot, unmergeable(t, loop.site, slot, problem), slot.since)
        for slot, place in places.items():
            t.memory.write(slot, place.read(), None if slot in self._certain else slot.since)
