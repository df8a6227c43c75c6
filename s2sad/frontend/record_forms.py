"""Takes a long list of like items apart into columns. This runs on the host, at each call."""

from __future__ import annotations

import itertools
import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from s2sad.frontend.registry import TRUSTED, package_of

_DEEPEST = 6  # which also ends the search in objects that refer to each other
_MOST_FIELDS = 64
_SHORT_ROW = 8
_NUMBERS = {bool, int, float, np.bool_, np.int32, np.int64, np.float32, np.float64}


@dataclass(frozen=True)
class Numbers:
    column: int
    weak: bool


@dataclass(frozen=True)
class Words:
    codes: int
    vocabulary: tuple[str, ...]  # sorted, so that codes compare as the words do


@dataclass(frozen=True)
class Arrays:
    column: int


@dataclass(frozen=True)
class Ragged:
    """Arrays or lists of different lengths, laid end to end."""

    ends: int
    inner: Form
    is_array: bool


@dataclass(frozen=True)
class Fields:
    """Tuples, dicts, objects or short lists. The `optional` members are None in the same items."""

    kind: type
    keys: tuple[Any, ...]
    members: tuple[Form, ...]
    optional: tuple[int, ...] = ()
    present: int | None = None


Form = Numbers | Words | Arrays | Ragged | Fields | None  # None for items that are all None


class _Unlike(Exception):  # noqa: N818
    """The items have no common form."""


def taken_apart(items: list[Any]) -> tuple[Form, list[Any]]:
    """The form of the items, or None if they have none, and the columns that it refers to."""
    splitter = _Splitter()
    try:
        return splitter.form(items, 0, is_item=True), splitter.columns
    except (_Unlike, OverflowError):
        return None, []


def _only(values: Any) -> Any:
    if len(distinct := set(values)) != 1:
        raise _Unlike
    return distinct.pop()


def _is_plain_object(kind: Any) -> bool:
    hooks = ("__slots__", "__getattr__")
    plain = kind.__new__ is object.__new__ and not any(hasattr(kind, name) for name in hooks)
    plain = plain and kind.__getattribute__ is object.__getattribute__
    return plain and package_of(kind) not in TRUSTED


class _Splitter:
    def __init__(self) -> None:
        self.columns: list[Any] = []
        self._ends: dict[bytes, int] = {}  # shared, so that equal lengths are known to be equal

    def _column(self, values: Any) -> int:
        self.columns.append(np.asarray(values))
        return len(self.columns) - 1

    def form(self, items: list[Any], depth: int, is_item: bool = False) -> Form:
        kinds = set(map(type, items))
        if depth > _DEEPEST:
            raise _Unlike
        if kinds == {int, float}:
            return Numbers(self._column(np.array(items, float)), True)
        kind = _only(kinds)
        if kind in _NUMBERS:
            if kind is int and max(map(abs, items)) >= 2**62:
                raise _Unlike
            return Numbers(self._column(np.array(items, kind)), not issubclass(kind, np.generic))
        if kind is str:
            codes = {word: code for code, word in enumerate(sorted(set(items)))}
            return Words(self._column(list(map(codes.__getitem__, items))), tuple(codes))
        if kind is np.ndarray:
            return self._arrays(items)
        if kind is list:
            inner = list(itertools.chain.from_iterable(items))
            is_row = len(set(map(len, items))) == 1 and len(items[0]) <= _SHORT_ROW
            if not (is_row and set(map(type, inner)) <= _NUMBERS):
                return Ragged(self._ends_of(items), self.form(inner, depth + 1, True), False)
        return None if kind is type(None) else self._fields(kind, items, depth, is_item)

    def _ends_of(self, items: list[Any]) -> int:
        ends = np.cumsum([0, *map(len, items)])
        if ends.tobytes() not in self._ends:
            self._ends[ends.tobytes()] = self._column(ends)
        return self._ends[ends.tobytes()]

    def _arrays(self, items: list[Any]) -> Form:
        dtype, shapes = _only(a.dtype for a in items), {a.shape for a in items}
        if dtype.type not in _NUMBERS or () in shapes:
            raise _Unlike
        if len(shapes) == 1:
            return Arrays(self._column(items))
        _only(shape[1:] for shape in shapes)
        return Ragged(self._ends_of(items), Arrays(self._column(np.concatenate(items))), True)

    def _fields(self, kind: type, items: list[Any], depth: int, is_item: bool) -> Fields:
        if kind in (tuple, list) or (issubclass(kind, tuple) and hasattr(kind, "_make")):
            keys = tuple(range(_only(map(len, items))))
        elif kind is dict or _is_plain_object(kind):
            items = items if kind is dict else list(map(vars, items))
            keys = _only(map(tuple, items))
        else:
            raise _Unlike
        if len(keys) > _MOST_FIELDS:
            raise _Unlike
        members, patterns = [], {}
        for position, key in enumerate(keys):
            values = list(map(operator.itemgetter(key), items))
            if is_item and {type(None)} < set(map(type, values)):
                patterns[position] = tuple(value is not None for value in values)
                filler = values[patterns[position].index(True)]
                values = [filler if value is None else value for value in values]
            members.append(self.form(values, depth + 1))
        present = self._column(_only(patterns.values())) if patterns else None
        return Fields(kind, keys, tuple(members), tuple(patterns), present)
