"""What all bridges share: a function of nested arguments, as one from arrays to arrays."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s2sad import nested
from s2sad.api import vjp

Function = Callable[..., Any]
Arrays = Sequence[NDArray[Any]]
# From a cotangent or None for each result, to a gradient or None for each tensor.
Backward = Callable[[Sequence[Any]], list[Any]]

_MOST_WAITING = 256


class Operation:
    def __init__(self, function: Function, like: Function | None = None) -> None:
        if not callable(function):
            raise TypeError(f"expected a function, not {type(function).__name__}")

        def call(variables: Arrays, places: list[nested.Path], arguments: Any) -> Any:
            args, keywords = nested.replaced(arguments, places, variables)
            return function(*args, **keywords)

        self.function, self.like, self.vjp = function, like, vjp(call)
        self.waiting = _Waiting()


class Call:
    """One use of an operation. It keeps none of the framework's tensors."""

    def __init__(self, operation: Operation, arguments: Any, places: list[nested.Path]) -> None:
        self.operation, self._places = operation, places
        self._arguments = nested.replaced(arguments, places, [None] * len(places))

    @classmethod
    def split(
        cls, operation: Operation, arguments: Any, is_tensor: Callable[[Any], bool]
    ) -> tuple[Call, list[Any]]:
        tensors = {path: leaf for path, leaf in nested.leaves(arguments) if is_tensor(leaf)}
        return cls(operation, arguments, list(tensors)), list(tensors.values())

    def forward(self, arrays: Arrays, wanted: Sequence[bool]) -> tuple[Arrays, Backward]:
        """The results, and the backward pass to those tensors whose gradient is `wanted`."""
        active = [k for k, array in enumerate(arrays) if wanted[k] and array.dtype.kind == "f"]
        constants = [None if k in active else array for k, array in enumerate(arrays)]
        value, pullback = self.operation.vjp(
            [arrays[k] for k in active],
            [self._places[k] for k in active],
            nested.replaced(self._arguments, self._places, constants),
        )
        results = self._flattened(value)
        form, places, count = self._form, self._result_places, len(arrays)
        dtypes = [np.result_type(nested.member_at(value, place)) for place in places]

        def backward(cotangents: Sequence[Any]) -> list[Any]:
            typed = (
                None if w is None or dtype.kind != "f" else np.asarray(w, dtype)
                for w, dtype in zip(cotangents, dtypes, strict=True)
            )
            found = dict(zip(active, pullback(nested.replaced(form, places, typed)), strict=True))
            return [np.asarray(found[k]) if k in found else None for k in range(count)]

        return results, backward

    def probe(self, stand_ins: Arrays) -> Arrays:
        """Arrays with the shapes and types that the results will have."""
        like = self.operation.like
        try:
            if like is None:
                return self.forward(stand_ins, [False] * len(stand_ins))[0]
            args, keywords = nested.replaced(self._arguments, self._places, stand_ins)
            return self._flattened(like(*args, **keywords))
        except (ArithmeticError, AssertionError, LookupError, RuntimeError, ValueError) as error:
            error.add_note(
                "This was a call on arrays of ones, to learn the shapes of the results. "
                "To avoid it, pass the bridge `like`, a function that returns such results."
            )
            raise

    def _flattened(self, value: Any) -> Arrays:
        numeric = (int, float, np.generic, np.ndarray)
        found = {path: leaf for path, leaf in nested.leaves(value) if isinstance(leaf, numeric)}
        self._result_places = list(found)
        self._form = nested.replaced(value, found, [None] * len(found))
        return [np.asarray(leaf) for leaf in found.values()]

    def nested(self, results: Sequence[Any]) -> Any:
        """The framework's tensors, in the containers that the function returned."""
        return nested.replaced(self._form, self._result_places, results)

    def forward_in_graph(self, wanted: Sequence[bool], *arrays: Any) -> list[NDArray[Any]]:
        """A graph carries only tensors, so this returns a ticket for the backward pass first."""
        results, backward = self.forward([np.asarray(array) for array in arrays], wanted)
        return [np.array(self.operation.waiting.add(backward), np.int32), *results]

    def backward_in_graph(
        self, wanted: Sequence[bool], ticket: Any, *arrays: Any
    ) -> list[NDArray[Any]]:
        """`arrays` are the inputs, the results and their cotangents. Returns what is `wanted`."""
        given = [np.asarray(array) for array in arrays]
        inputs, rest = given[: len(wanted)], given[len(wanted) :]
        results, cotangents = rest[: len(rest) // 2], rest[len(rest) // 2 :]
        if (backward := self.operation.waiting.take(int(ticket))) is None:
            again, backward = self.forward(inputs, wanted)
            pairs = zip(results, again, strict=True)
            if not all(np.array_equal(a, b.astype(a.dtype), equal_nan=True) for a, b in pairs):
                raise RuntimeError(
                    "the forward pass had to be repeated, and gave another result; "
                    "pass random numbers and changing state to the function as tensors"
                )
        return list(itertools.compress(backward(cotangents), wanted))


class _Waiting:
    """Backward passes that a graph has yet to run. It may never do so, so the oldest are let go."""

    def __init__(self) -> None:
        self._passes: dict[int, Backward] = {}
        self._last, self._lock = 0, threading.Lock()

    def add(self, backward: Backward) -> int:
        with self._lock:
            self._last = ticket = (self._last + 1) % 2**31
            self._passes[ticket] = backward
            if len(self._passes) > _MOST_WAITING:
                del self._passes[next(iter(self._passes))]
        return ticket

    def take(self, ticket: int) -> Backward | None:
        with self._lock:
            return self._passes.pop(ticket, None)
