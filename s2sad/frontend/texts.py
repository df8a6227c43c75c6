"""Strings with run-time values in them. They are formatted only where Python receives them."""

from __future__ import annotations

from typing import Any

from s2sad.frontend.values import Text, Value, is_static


def formatted(function: Value, args: tuple[Value, ...], keywords: dict[str, Value]) -> Text | None:
    """The result of `"...".format(...)` on run-time values, or None for any other call."""
    template = getattr(function, "__self__", None)
    if not isinstance(template, str) or function.__name__ != "format":
        return None
    if is_static((*args, *keywords.values())):
        return None
    return Text(_format, (template, args, tuple(keywords.items())))


def _format(template: str, args: tuple[Any, ...], keywords: Any) -> str:
    return template.format(*args, **dict(keywords))
