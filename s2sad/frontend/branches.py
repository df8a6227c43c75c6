"""Branches on run-time conditions: both arms are interpreted, and what they changed is merged."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass

from s2sad.errors import UnsupportedError
from s2sad.frontend.host import Blocked, Recipe, ancestry
from s2sad.frontend.layouts import (
    Fixed,
    Growing,
    Layout,
    Mismatch,
    Number,
    either,
    join,
    portable,
    same,
)
from s2sad.frontend.memory import Deferred, Slot, Trial, Unmergeable, force
from s2sad.frontend.places import Place, Transfer
from s2sad.frontend.scalars import operand_of, select
from s2sad.frontend.trace import Raised, Retry, Trace
from s2sad.frontend.values import UNBOUND, Mutable, Perhaps, Site, Value, is_static, number
from s2sad.ir.builder import Scope
from s2sad.ir.nodes import If
from s2sad.ir.operands import Operand, is_constant, next_serial

Arm = Callable[[], object]


def nothing() -> None:
    pass


def branch(t: Trace, site: Site, condition: Operand, then: Arm, otherwise: Arm = nothing) -> None:
    if not is_constant(condition) and (known := t.b.scope.lookup(condition)) is not None:
        condition = known
    if not is_constant(condition) and site not in t.hints.static_sites:
        try:
            return _Branch(t, site, condition).run(then, otherwise)
        except Retry as retry:
            if not t.can_retry(site, retry):
                raise
    if not is_constant(condition):
        outcome = t.static(number(condition), "the condition", t.hints.static_sites[site])
        t.b.assume(condition, bool(outcome))
        condition = outcome
    (then if condition else otherwise)()
    return None


def choose(t: Trace, site: Site, condition: Operand, then: Arm, otherwise: Arm) -> Value:
    """`then() if condition else otherwise()`."""
    slot, write = t.memory.slot(), t.memory.write
    branch(t, site, condition, lambda: write(slot, then()), lambda: write(slot, otherwise()))
    return t.memory.read(slot)


def any_set(t: Trace, flags: tuple[Slot, ...]) -> Operand:
    found: Operand = False
    for flag in flags:
        found = t.b.let("or", found, operand_of(t, t.memory.read(flag)))
    return found


def unless_set(
    t: Trace, site: Site, flags: tuple[Slot, ...], action: Arm, implied: tuple[Slot, ...] = ()
) -> None:
    """Runs `action` if no flag is set, in which case the `implied` ones are not either."""

    def resumed() -> None:
        for flag in flags + implied:
            if flag.value is not False:
                t.memory.write(flag, False)
        action()

    branch(t, (site, "unless"), t.b.let("not", any_set(t, flags)), resumed)


def in_each_case(t: Trace, site: Site, slots: list[Slot], action: Arm) -> None:
    """Runs `action` once for each type that a variable may have, in a branch that selects it."""
    for slot in slots:
        if isinstance(both := force(slot.value), Perhaps) and both.otherwise is not UNBOUND:
            break
    else:
        action()
        return

    def case(value: Value) -> None:
        t.memory.write(slot, value, slot.since)
        try:
            in_each_case(t, site, slots, action)
        except UnsupportedError as refusal:
            if value is not None:
                raise
            t.fail(refusal)  # only if the variable really is still None

    t.memory.read(slot)
    arms = (lambda: case(both.value), lambda: case(both.otherwise))
    branch(t, (site, slot.name), both.assigned, *arms)


def mismatch_refusal(t: Trace, slot: Slot, problem: Mismatch) -> UnsupportedError:
    return t.refusal(
        f"{f'`{slot.name}`' if slot.name else 'a value'} has no one type here: {problem}",
        "Give it the same type and shape on every path and in every iteration.",
    )


def unmergeable(t: Trace, site: Site, slot: Slot, problem: Mismatch) -> Unmergeable:
    refusal = mismatch_refusal(t, slot, problem)
    return Unmergeable(lambda: t.make_static(site, refusal))


def refuse_shared(first: Value, second: Value, changed: Collection[Slot], ended: int) -> None:
    """Raises Mismatch unless copies can stand for two values, as they were when the paths ended."""
    if isinstance(first, Unmergeable) or isinstance(second, Unmergeable):
        raise Mismatch("its type depends on the path taken")
    pending = [] if same(first, second) else [first, second]
    while pending:
        if isinstance(item := pending.pop(), Mutable):
            if item.state in changed or item.state.since > ended:
                raise Mismatch("it names a container that is also changed in place")
            item = force(item.state.value)
        if isinstance(item, (tuple, dict)):
            pending += item.values() if isinstance(item, dict) else item


def common_layout(
    t: Trace, slot: Slot, layout: Layout, value: Value, changed: Collection[Slot], grows: bool
) -> Layout:
    """Widens `layout` to hold `value`, as it was at the end of an iteration."""
    refuse_shared(getattr(layout, "value", None), value, changed, t.memory.now)
    return join(t, layout, Fixed(value), slot.holds_list, grows or isinstance(layout, Growing))


@dataclass
class _Path:
    scope: Scope
    trial: Trial


class _Branch:
    def __init__(self, t: Trace, site: Site, condition: Operand) -> None:
        self.t, self.site, self.condition = t, site, condition
        self.around, self.location, self.serial = t.b.scope, t.b.location, next_serial()
        self.in_loop = t.peeling > 0 or any(is_loop for _, is_loop in t.open_sites)

    def _follow(self, arm: Arm, holds: bool) -> _Path | None:
        """None if the arm always raises, in which case the condition has been checked."""
        t = self.t
        t.open_sites.append((self.site, False))
        try:
            with t.memory.trial() as trial, t.b.within() as scope:
                t.b.assume(self.condition, holds)
                arm()
        except Raised as raised:
            t.b.location = raised.location
            t.require(t.b.let("not", self.condition) if holds else self.condition, raised.error)
            return None
        finally:
            t.open_sites.pop()
            t.b.location = self.location
        return _Path(scope, trial)

    def run(self, then: Arm, otherwise: Arm) -> None:
        t = self.t
        if (yes := self._follow(then, True)) is None:
            otherwise()
            return
        if (no := self._follow(otherwise, False)) is None:
            then()
            return
        self.paths, self.ended = (yes, no), t.memory.now
        self.before = self.around.gap()
        self.around.items.append(
            lambda: (
                If(self.condition, yes.scope.finish(), no.scope.finish(), location=self.location),
            )
        )
        self.after = self.around.gap()
        self.changed = yes.trial.changes | no.trial.changes
        for slot in self.changed:
            (a, since_a), (b, since_b) = (
                path.trial.changes.get(slot, (slot.value, slot.since)) for path in self.paths
            )
            merged = a if same(a, b) else self._deferred(slot, a, b)
            t.memory.write(slot, merged, min(since_a, since_b))

    def _deferred(self, slot: Slot, a: Value, b: Value) -> Deferred:
        def merge() -> Value:
            t, now = self.t, self.t.b.location
            t.b.location = self.location
            try:
                return self._merge(slot, force(a), force(b))
            except Mismatch as problem:
                return unmergeable(t, self.site, slot, problem)
            finally:
                t.b.location = now

        return Deferred(merge)

    def _layout(self, slot: Slot, a: Value, b: Value) -> Layout:
        """Where the host can decide the branch, that gives better code than a looser layout."""
        t = self.t
        refuse_shared(a, b, self.changed, self.ended)
        try:
            return join(t, Fixed(a), Fixed(b), slot.holds_list)
        except Mismatch:
            recipe = t.recipes.of(number(self.condition))
            steady = isinstance(recipe, Recipe) and not any(r.active for r in ancestry(recipe))
            if (steady and not self.in_loop) or not slot.is_variable:
                raise
        try:
            return join(t, Fixed(a), Fixed(b), grows=True)
        except Mismatch:
            return either(t, Fixed(a), Fixed(b))

    def _merge(self, slot: Slot, a: Value, b: Value) -> Value:
        t = self.t
        layout = self._layout(slot, a, b)
        if isinstance(layout, Fixed):
            return a
        if isinstance(layout, Number) and is_static(a) and is_static(b):
            with t.b.within(self.after):
                if layout.dtype.kind == "b":
                    return number(self.condition if a else t.b.let("not", self.condition))
                value = select(t, self.condition, a, b)
                return t.recipes.remember(value, lambda: Blocked(self.site))
        with t.b.within(self.before):
            place = Place(t, slot, portable(t, layout, self.serial), self.site, self.around)
        for path, value in zip(self.paths, (a, b), strict=True):
            with t.b.within(path.scope):
                place.collect(value, transfer := Transfer())
                transfer.emit(t, self.site)
        with t.b.within(self.after):
            return place.read()
