"""What all transformations have in common."""

from __future__ import annotations

import inspect
from dataclasses import dataclass
from typing import ClassVar

from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Native, Value
from s2sad.transforms.inputs import Arguments


@dataclass(frozen=True)
class Transformation:
    """The options of one transformation. `apply` emits its code for one call."""

    suffix: ClassVar[str]  # of the generated function's name
    title: ClassVar[str]

    def apply(self, arguments: Arguments) -> Value:
        raise NotImplementedError

    def of(self, function: Value, signature: inspect.Signature | None = None) -> Native:
        def run(t: Trace, /, *args: Value, **keywords: Value) -> Value:
            return self.apply(Arguments(t, function, signature, list(args), keywords))

        return Native(run)
