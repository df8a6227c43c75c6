"""The signature of a public function, with type hints."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np

from s2sad.ir.nodes import Buffer, Program
from s2sad.ir.operands import dtype_of
from s2sad.standalone.constants import Constants, is_array
from s2sad.standalone.portable import Portable, is_literal
from s2sad.standalone.results import UNKNOWN, rebuilt


class _Text(str):
    """Stands in a signature as itself."""

    __repr__ = str.__str__


def _hint(value: Any, constants: Constants) -> str:
    if is_array(value):
        return f"NDArray[{constants.spell(value.dtype)}]"
    if type(value) is tuple:
        return f"tuple[{', '.join(_hint(item, constants) for item in value) or '()'}]"
    if type(value) in (list, dict):
        columns = (value, value.values()) if type(value) is dict else (value,)
        kinds = [sorted({_hint(item, constants) for item in column}) for column in columns]
        return f"{type(value).__name__}[{', '.join(' | '.join(k) or 'Any' for k in kinds)}]"
    if type(value) in (bool, int, float, complex, str) or isinstance(value, np.number):
        return constants.spell(type(value))
    return "None" if value is None else "Any"


def _result(portable: Portable, program: Program) -> Any:
    """A value of the type that the function returns."""

    def stand_in(position: int, conversion: Any) -> Any:
        result = program.results[position]
        zeros = np.zeros(1, dtype_of(result))
        if conversion is None:
            return zeros if isinstance(result, Buffer) else zeros.item()
        return zeros[0] if conversion is zeros.dtype.type else UNKNOWN

    return rebuilt(portable.specialisation.result, portable.host, stand_in)


def signature(portable: Portable, program: Program, constants: Constants) -> str:
    """Without the parameters whose default is data or a function: that is built into the module."""
    own, example = portable.derivative.__signature__, portable.example
    given = own.bind(*example.args, **example.keywords).arguments
    kept: list[inspect.Parameter] = []
    for position, (name, p) in enumerate(own.parameters.items()):
        if name in given:
            kind = p.kind if position == len(kept) else max(p.kind, p.KEYWORD_ONLY)
            default = _Text(constants.spell(p.default)) if is_literal(p.default) else p.empty
            if default is p.empty and kind < p.VAR_POSITIONAL:
                kept = [earlier.replace(default=p.empty) for earlier in kept]
            is_variadic = kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
            hint = _Text("Any" if is_variadic else _hint(given[name], constants))
            kept.append(inspect.Parameter(name, kind, default=default, annotation=hint))
    return f"{inspect.Signature(kept)} -> {_hint(_result(portable, program), constants)}"
