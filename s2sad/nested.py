"""Python's own nested containers of numbers and arrays."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

Path = tuple[Any, ...]  # of keys, positions and field names

_NUMERIC = (int, float, np.number, np.bool_, np.ndarray)


def _members(tree: Any) -> dict[Any, Any] | None:
    if isinstance(tree, dict):
        return tree
    if dataclasses.is_dataclass(tree) and not isinstance(tree, type):
        return {field.name: getattr(tree, field.name) for field in dataclasses.fields(tree)}
    return dict(enumerate(tree)) if isinstance(tree, (tuple, list)) else None


def paired_leaves(tree: Any, other: Any, path: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Each number or array with its path, and what `other` has there; None covers all below."""
    if (members := _members(tree)) is None:
        if isinstance(tree, _NUMERIC) or hasattr(tree, "__array__"):
            yield path, tree, other
        return
    others = None if other is None else _members(other) or other
    for key, member in members.items():
        step = f".{key}" if dataclasses.is_dataclass(tree) else f"[{key!r}]"
        yield from paired_leaves(member, None if others is None else others[key], path + step)


def map_leaves(change: Callable[[Any], Any], tree: Any) -> Any:
    """Visits the leaves in the order of `paired_leaves`."""
    if (members := _members(tree)) is None:
        return change(tree) if any(paired_leaves(tree, None)) else tree
    changed = {key: map_leaves(change, member) for key, member in members.items()}
    if isinstance(tree, (tuple, list)):
        return getattr(tree, "_make", type(tree))(changed.values())
    if isinstance(tree, dict):
        return changed
    result = copy.copy(tree)
    for name, value in changed.items():
        object.__setattr__(result, name, value)
    return result


def leaves(tree: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Everything in `tree` that is not a container, with its path."""
    is_named = isinstance(tree, tuple) and hasattr(tree, "_fields")
    if (members := tree._asdict() if is_named else _members(tree)) is None:
        yield path, tree
        return
    for key, member in members.items():
        yield from leaves(member, (*path, key))


def member_at(tree: Any, path: Path) -> Any:
    for key in path:
        tree = tree[key] if isinstance(tree, dict) or isinstance(key, int) else getattr(tree, key)
    return tree


def replaced(tree: Any, paths: Iterable[Path], values: Iterable[Any]) -> Any:
    """Like `tree`, which stays as it is, but with these values at these paths. It compiles."""
    for path, value in zip(paths, values, strict=True):
        tree = _replaced(tree, path, value)
    return tree


def _replaced(tree: Any, path: Path, value: Any) -> Any:
    if len(path) == 0:
        return value
    key = path[0]
    member = _replaced(member_at(tree, (key,)), path[1:], value)
    if isinstance(tree, dict):
        return {**tree, key: member}
    if hasattr(tree, "_fields"):
        return tree._replace(**{key: member})
    if not isinstance(tree, (tuple, list)):
        return dataclasses.replace(tree, **{key: member})
    items = list(tree)
    items[key] = member
    return items if isinstance(tree, list) else tuple(items)
