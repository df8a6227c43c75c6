"""All the specialisations of one derivative."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from s2sad.errors import UnsupportedError
from s2sad.frontend import registry
from s2sad.frontend.device_arrays import left_on_device
from s2sad.frontend.host import Names
from s2sad.runtime.compiling import compiling
from s2sad.runtime.specialise import specialise
from s2sad.runtime.variant import Variant

MOST_VARIANTS = 256
_LARGEST_EXAMPLE = 1 << 20  # bytes


class Specialisations:
    """`values` is always a call's `function`, `args` and `keywords`, and the host steps so far."""

    def __init__(self) -> None:
        self.names = Names()
        self.variants: list[Variant] = []
        self.last: Variant | None = None
        # The newest variant's dispatcher, which falls back on the older ones, and they on `_miss`.
        self.dispatch: Callable[..., Any] = self._miss
        self._chained: set[Variant] = set()

    def find(self, values: dict[str, Any]) -> Variant:
        """The variant for this call, made if need be."""
        known = self.variants[:]
        if variant := _accepting(known, values):
            return variant
        with compiling():
            return _accepting(self.variants[len(known) :], values) or self._make(values)

    def _make(self, values: dict[str, Any]) -> Variant:
        derivative = values["function"]
        if len(self.variants) >= MOST_VARIANTS:
            raise UnsupportedError(
                f"{derivative.__name__} has been compiled {MOST_VARIANTS} times, for ever new "
                "strings, objects, or values that decide the structure of the computation",
                "Keep such arguments fixed from call to call, or pass them as arrays.",
            )
        registry.load_library()
        if derivative.target == "cuda":
            self.names.constants["contiguous"] = left_on_device
        parameters = derivative.__signature__.parameters.values()
        labels = [p.name for p in parameters if p.kind < inspect.Parameter.VAR_POSITIONAL]
        specialisation = specialise(self.names, values, labels)
        variant = Variant(
            specialisation, self.names, derivative.__name__, derivative.summary, derivative.target
        )
        variant.example = _lightened(values["args"]), _lightened(values["keywords"])
        self.variants.append(variant)
        return variant

    def _miss(self, function: Any, /, *args: Any, **keywords: Any) -> Any:
        return self.resume({"function": function, "args": args, "keywords": keywords})

    def resume(self, values: dict[str, Any]) -> Any:
        """The slow path, which puts a fast one in front of itself for the next call."""
        self.last = variant = self.find(values)
        if variant not in self._chained:
            with compiling():
                if variant not in self._chained:
                    self.dispatch = variant.dispatcher(self, self.dispatch)
                    self._chained.add(variant)
        values["function"].dispatch_with(self.dispatch)
        return variant.run(values)


def _accepting(variants: list[Variant], values: dict[str, Any]) -> Variant | None:
    return next((variant for variant in reversed(variants) if variant.accepts(values)), None)


def _lightened(value: Any) -> Any:
    """Arguments of the same types and shapes, which keep no large array alive."""
    if type(value) in (tuple, list):
        return type(value)(map(_lightened, value))
    if type(value) is dict:
        return {key: _lightened(item) for key, item in value.items()}
    if type(value) in (np.ndarray, np.memmap):
        is_small = value.nbytes <= _LARGEST_EXAMPLE
        return np.array(value) if is_small else np.broadcast_to(value.flat[0], value.shape)
    return value
