"""Generators run to their end when they are made. That is refused where a program could tell."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from s2sad.frontend.iteration import iterator, sequence
from s2sad.frontend.layouts import Fixed
from s2sad.frontend.memory import Slot
from s2sad.frontend.scalars import index_of
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import List, Sequence, number
from s2sad.ir.builder import Scope
from s2sad.ir.effects import Effects, block_effects
from s2sad.ir.nodes import Buffer
from s2sad.ir.operands import Operand, next_serial

_WAY_OUT = "Move the generator's code into the loop that uses it."


def generated(t: Trace, produce: Callable[[], List], born: int) -> Sequence:
    """The iterator of a generator, which owns the slots from `born` on."""
    scope, mark, serial, began = t.b.scope, len(t.b.scope.items), next_serial(), t.memory.now
    draws, outward, debts = t.draws, _outward_effects(t), _debts(t)
    with t.memory.watching() as slots:
        items = produce()
    effects, end = _effects_since(scope, mark), len(scope.items)
    seen = {slot: Fixed(slot.value) for slot in slots if slot.born < born and _is_state(t, slot)}
    assigned = {slot: slot.reads for slot in seen if slot.last_write > began}
    versions = {buffer: t.versions.get(buffer) for buffer in effects.reads | effects.writes}
    written = {
        buffer
        for buffer in effects.writes - _in_heaps(t)
        if buffer in t.versions and (buffer.serial < serial or t.is_input(buffer))
    }
    drawn = t.draws if t.draws != draws else None

    def confirm() -> None:
        changed = any(Fixed(slot.value) != value for slot, value in seen.items())
        changed |= any(t.versions.get(buffer) != version for buffer, version in versions.items())
        noticed = any(slot.reads != count for slot, count in assigned.items())
        if written:
            noticed |= t.b.scope is not scope or bool(written & _effects_since(scope, end).reads)
        if changed or noticed or drawn not in (None, t.draws):
            reason = "generators run ahead here, and this one shares changing state with other code"
            t.refuse(reason, _WAY_OUT)

    acts = assigned or written or outward != _outward_effects(t) or debts != _debts(t)
    endings = (_demand_ending(t),) if acts else ()
    return iterator(t, replace(sequence(t, items), checks=(confirm,), endings=endings))


def _demand_ending(t: Trace) -> Callable[[Operand], None]:
    """Refuses the program unless it calls the result with a condition that holds."""
    site, location = t.site("generator"), t.b.location
    unfinished = t.innermost.unfinished.setdefault(site, t.memory.slot(0, ancient=True))

    def count(step: Operand) -> None:
        t.memory.write(unfinished, number(index_of(t, t.memory.read(unfinished)) + step))

    def verify() -> None:
        t.b.location = location
        reason = "generators run ahead here, and this one has effects but may not be used up"
        left = index_of(t, t.memory.read(unfinished))
        t.require(t.b.let("eq", left, 0), t.refusal(reason, _WAY_OUT))

    count(1)
    t.innermost.epilogue[site] = verify
    return lambda used_up: count(t.b.let("select", used_up, -1, 0))


def _debts(t: Trace) -> dict[Slot, Fixed]:
    """A generator that uses up another has that one's effects."""
    slots = t.innermost.unfinished.values()
    return {slot: Fixed(slot.value) for slot in slots if Fixed(slot.value) != Fixed(0)}


def _outward_effects(t: Trace) -> int:
    return t.host.effects + t.lasting_effects


def _is_state(t: Trace, slot: Slot) -> bool:
    """Whether it belongs to the program, and not to the interpreter's control of it."""
    holds_container = slot.holds_list or isinstance(slot.value, dict)
    return slot.is_variable or holds_container or slot in t.outside.values()


def _effects_since(scope: Scope, mark: int) -> Effects:
    part = Scope()
    part.items = scope.items[mark:]
    return block_effects(part.finish())


def _in_heaps(t: Trace) -> set[Buffer]:
    return {
        b for heap in t.innermost.heaps.values() for b in (heap.items, heap.starts, heap.lengths)
    }
