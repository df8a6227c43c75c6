"""Chooses the names in generated code."""

from __future__ import annotations

import builtins
import itertools
import keyword
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from s2sad.ir.nodes import Buffer
from s2sad.ir.operands import Var

_TAKEN = frozenset({*keyword.kwlist, *dir(builtins)})


def is_free(name: str) -> bool:
    return name not in _TAKEN


def identifier(text: str) -> str:
    name = re.sub(r"\W+", "_", text).strip("_")
    return (
        name if not name or name.isidentifier() else f"x{name}" if f"x{name}".isidentifier() else ""
    )


class Names:
    """A name is free again once its block has ended, but only for the same type."""

    def __init__(self, reserved: Collection[str]) -> None:
        self.reserved = reserved
        self.of: dict[Var | Buffer, str] = {}
        self._held: dict[str, None] = {}
        self._types: dict[str, object] = {}
        self._temporaries = 0

    @contextmanager
    def scope(self) -> Iterator[None]:
        held, temporaries = len(self._held), self._temporaries
        yield
        while len(self._held) > held:
            self._held.popitem()
        self._temporaries = temporaries

    def _candidates(self, hint: str, letters: str) -> Iterator[str]:
        if hint:
            yield hint
            yield from (f"{hint}_{n}" for n in itertools.count(2))
        if len(letters) > 1:
            yield from letters
        for n in itertools.count(self._temporaries if letters == "v" else 0):
            self._temporaries += letters == "v"
            yield f"{letters[0]}{n}"

    def assign(self, item: Var | Buffer, letters: str = "v") -> str:
        kind = item.dtype, len(getattr(item, "shape", ()))
        name = next(
            name
            for name in self._candidates(identifier(item.name), letters)
            if name not in self._held and name not in self.reserved and is_free(name)
            if self._types.setdefault(name, kind) == kind
        )
        self._held[name], self.of[item] = None, name
        return name
