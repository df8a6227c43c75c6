"""Everything that the interpreted program can assign lives in a slot, and every change is logged.

The log lets a branch or a loop body be interpreted, undone, and merged with the other paths.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NoReturn

from s2sad.frontend.values import UNBOUND, Value


@dataclass(eq=False, slots=True)
class Slot:
    name: str
    value: Value
    born: int
    since: int  # when the oldest assignment that can reach this point ran
    holds_list: bool = False
    storage: Any = None  # a heaps.Handle, if buffers hold the state instead
    is_variable: bool = False  # read only in ways that allow for two types
    reads: int = 0
    last_write: int = 0  # on any path, even one that was undone


class Deferred:
    """A value whose code is emitted only if the program asks for it."""

    def __init__(self, make: Callable[[], Value]) -> None:
        self._make: Callable[[], Value] | None = make
        self._value: Value = None

    @property
    def is_pending(self) -> bool:
        return self._make is not None

    def force(self) -> Value:
        if self._make is not None:
            self._value, self._make = self._make(), None
        return self._value


@dataclass(frozen=True)
class Unmergeable:
    """The result of paths that have no common form. It is an error only if it is used."""

    complain: Callable[[], NoReturn]


def force(value: Value) -> Value:
    return value.force() if isinstance(value, Deferred) else value


@dataclass(eq=False)
class Trial:
    """What a piece of code did to the slots that existed before it."""

    began: int
    changes: dict[Slot, tuple[Value, int]] = field(default_factory=dict)
    inherited: set[Slot] = field(default_factory=set)  # read while they held an earlier value


class Memory:
    def __init__(self) -> None:
        self._clock = 0
        self._log: list[tuple[Slot, Value, int]] = []
        self._trials: list[Trial] = []
        self._watchers: list[set[Slot]] = []

    def slot(self, value: Value = UNBOUND, name: str = "", ancient: bool = False) -> Slot:
        """An `ancient` slot belongs to an object that existed before the call."""
        self._clock += 1
        born = 0 if ancient else self._clock
        return Slot(name, value, born, born)

    def read(self, slot: Slot) -> Value:
        if slot.storage:
            return slot.storage.load()
        slot.reads += 1
        for seen in self._watchers:
            seen.add(slot)
        for trial in reversed(self._trials):
            if slot.since >= trial.began:
                break
            trial.inherited.add(slot)
        value = force(slot.value)
        if isinstance(value, Unmergeable):
            value.complain()
        return value

    def is_local(self, slot: Slot) -> bool:
        """Whether it was made in the innermost trial, so that no other path can have it."""
        return not self._trials or slot.born > self._trials[-1].began

    @property
    def now(self) -> int:
        return self._clock

    def write(self, slot: Slot, value: Value, since: int | None = None) -> None:
        self._clock += 1
        for seen in self._watchers:
            seen.add(slot)
        if self._trials:
            self._log.append((slot, slot.value, slot.since))
        slot.last_write = self._clock
        slot.value, slot.since = value, self._clock if since is None else since

    @contextmanager
    def watching(self) -> Iterator[set[Slot]]:
        """Collects the slots that are read or written."""
        self._watchers.append(set())
        try:
            yield self._watchers[-1]
        finally:
            self._watchers.pop()

    @contextmanager
    def trial(self) -> Iterator[Trial]:
        """Runs code, then undoes what it wrote to older slots and reports it."""
        self._clock += 1
        trial, mark = Trial(self._clock), len(self._log)
        self._trials.append(trial)
        try:
            yield trial
        finally:
            self._trials.pop()
            older = [entry for entry in self._log[mark:] if entry[0].born < trial.began]
            del self._log[mark:]
            trial.changes = {slot: (slot.value, slot.since) for slot, _, _ in older}
            for slot, value, since in reversed(older):
                slot.value, slot.since = value, since
