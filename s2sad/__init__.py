"""Source-to-source differentiation of Python and NumPy code."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from s2sad.errors import S2sadError as S2sadError
from s2sad.errors import UnsupportedError as UnsupportedError

if TYPE_CHECKING:
    from s2sad.api import differentiate as differentiate
    from s2sad.api import hessian as hessian
    from s2sad.api import hvp as hvp
    from s2sad.api import jacobian as jacobian
    from s2sad.api import jvp as jvp
    from s2sad.api import value_and_grad as value_and_grad
    from s2sad.api import vjp as vjp
    from s2sad.api import vmap as vmap
    from s2sad.checking.report import check as check
    from s2sad.derivative import Derivative as Derivative
    from s2sad.rules.constants import stop_gradient as stop_gradient
    from s2sad.rules.custom import custom_jvp as custom_jvp
    from s2sad.rules.custom import custom_vjp as custom_vjp
    from s2sad.rules.implicit import fixed_point as fixed_point
    from s2sad.rules.implicit import root as root
    from s2sad.rules.symbolic import primitive as primitive

__version__ = "0.1.0"

# Loaded on first use, so that `import s2sad` and `s2sad --help` are quick.
_NAMES_BY_MODULE = {
    "api": "differentiate value_and_grad jvp vjp hvp jacobian hessian vmap",
    "derivative": "Derivative",
    "checking.report": "check",
    "rules.constants": "stop_gradient",
    "rules.custom": "custom_jvp custom_vjp",
    "rules.implicit": "fixed_point root",
    "rules.symbolic": "primitive",
}
_HOMES = {name: home for home, names in _NAMES_BY_MODULE.items() for name in names.split()}
_SUBMODULES = ("bridges", "distributed", "nn", "optim")

__all__ = ["S2sadError", "UnsupportedError"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return importlib.import_module(f"s2sad.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 's2sad' has no attribute {name!r}")
    globals()[name] = value = getattr(importlib.import_module(f"s2sad.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted((*__all__, *_SUBMODULES))
