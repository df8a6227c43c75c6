"""Source-to-source differentiation of Python and NumPy code."""

from __future__ import annotations

import importlib
from typing import Any

from s2sad.errors import S2sadError, UnsupportedError

__version__ = "0.1.0"

# Loaded on first use, so that `import s2sad` and `s2sad --help` are quick.
_HOMES = {
    "Derivative": "s2sad.derivative",
    "differentiate": "s2sad.api",
    "value_and_grad": "s2sad.api",
}

__all__ = ["S2sadError", "UnsupportedError"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 's2sad' has no attribute {name!r}")
    globals()[name] = value = getattr(importlib.import_module(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
