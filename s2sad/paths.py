"""Reads and replaces members of nested containers by their paths, also in differentiated code."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any

Path = tuple[Any, ...]  # of keys, positions and field names


def leaves(tree: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Everything in `tree` that is not a container, with its path."""
    members: Iterable[tuple[Any, Any]]
    if isinstance(tree, dict):
        members = tree.items()
    elif isinstance(tree, tuple) and hasattr(tree, "_fields"):
        members = zip(tree._fields, tree, strict=True)
    elif isinstance(tree, (tuple, list)):
        members = enumerate(tree)
    elif dataclasses.is_dataclass(tree) and not isinstance(tree, type):
        members = ((field.name, getattr(tree, field.name)) for field in dataclasses.fields(tree))
    else:
        yield path, tree
        return
    for key, member in members:
        yield from leaves(member, (*path, key))


def member_at(tree: Any, path: Path) -> Any:
    for key in path:
        tree = tree[key] if isinstance(tree, dict) or isinstance(key, int) else getattr(tree, key)
    return tree


def replaced(tree: Any, paths: Iterable[Path], values: Iterable[Any]) -> Any:
    """Like `tree`, which stays as it is, but with these values at these paths."""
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
