"""What all transformations have in common."""

from __future__ import annotations

import inspect
from contextvars import ContextVar
from dataclasses import dataclass
from typing import ClassVar

from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Native, Value
from s2sad.transforms.inputs import Arguments
from s2sad.transforms.markers import remove_markers

# How many times the code that is being traced will be differentiated.
ORDER: ContextVar[int] = ContextVar("order", default=0)


@dataclass(frozen=True)
class Transformation:
    """The options of one transformation. `apply` emits its code for one call."""

    suffix: ClassVar[str]  # of the generated function's name
    title: ClassVar[str]
    order: ClassVar[int] = 1  # not counting the transformations that `apply` itself applies

    def apply(self, arguments: Arguments) -> Value:
        raise NotImplementedError

    def signature(self, original: inspect.Signature) -> inspect.Signature:
        """Of the transformed function."""
        return original

    def of(self, function: Value, signature: inspect.Signature | None = None) -> Native:
        def run(t: Trace, /, *args: Value, **keywords: Value) -> Value:
            outermost = t.b.scope.parent is None and t.b.location is None
            arguments = Arguments(t, function, signature, list(args), keywords, outermost)
            token = ORDER.set(ORDER.get() + self.order)
            try:
                if not outermost:
                    return self.apply(arguments)
                with t.b.within() as scope:
                    result = self.apply(arguments)
                t.b.emit(*remove_markers(scope.finish()))
                return result
            finally:
                ORDER.reset(token)

        return Native(run)
