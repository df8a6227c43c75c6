"""All the specialisations of one derivative."""

from __future__ import annotations

import inspect
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from s2sad.errors import UnsupportedError
from s2sad.frontend import registry
from s2sad.frontend.host import Names
from s2sad.runtime.specialise import deep_stack, specialise
from s2sad.runtime.variant import Variant

if TYPE_CHECKING:
    from s2sad.derivative import Derivative

MOST_VARIANTS = 256
_compiling = threading.RLock()  # the stack limit and Numba's compiler are both global


class Specialisations:
    def __init__(self, derivative: Derivative) -> None:
        self.derivative, self.names = derivative, Names()
        self.variants: list[Variant] = []
        self.last: list[Variant] = [None]  # type: ignore[list-item]
        self._chained: set[Variant] = set()

    def find(
        self, args: tuple[Any, ...], keywords: dict[str, Any]
    ) -> tuple[Variant, dict[str, Any]]:
        """The variant for these arguments, made if need be, and the host values that it needs."""
        derivative = self.derivative
        values = {"function": derivative, "args": args, "keywords": keywords}
        for variant in reversed(self.variants):
            if variant.accepts(values):
                return variant, values
        if len(self.variants) >= MOST_VARIANTS:
            raise UnsupportedError(
                f"{derivative.__name__} has been compiled {MOST_VARIANTS} times, for ever new strings, "
                "objects, or values that decide the structure of the computation",
                "Keep such arguments fixed from call to call, or pass them as arrays.",
            )
        with _compiling, deep_stack():
            registry.load_library()
            signature = derivative.__signature__
            labels = [
                n
                for n, p in signature.parameters.items()
                if p.kind < inspect.Parameter.VAR_POSITIONAL
            ]
            specialisation = specialise(self.names, values, labels)
            variant = Variant(
                specialisation,
                self.names,
                derivative.__name__,
                derivative.summary,
                derivative.target,
            )
            self.variants.append(variant)
        return variant, values

    def call(self, *args: Any, **keywords: Any) -> Any:
        """The slow path, which puts a fast one in front of itself for the next call."""
        variant, values = self.find(args, keywords)
        self.last[0], derivative = variant, self.derivative
        with _compiling:
            if any(other.has_effects for other in self.variants):
                derivative.entry = self.call
            elif variant not in self._chained:
                otherwise: Callable[..., Any] = derivative.entry
                derivative.entry = variant.dispatcher(derivative, otherwise, self.last)
                self._chained.add(variant)
            variant.kernel  # noqa: B018
        return variant.run(values)
