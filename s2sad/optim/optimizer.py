"""What all optimisers share: the parameters, clipping, accumulation, freezing and checkpoints."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypedDict

import numpy as np

from s2sad import nested
from s2sad.api import value_and_grad
from s2sad.optim import checkpoints, kernels
from s2sad.optim.kernels import Vector


class Options(TypedDict, total=False):
    clip_norm: float | None
    accumulate: int
    frozen: str | Iterable[str]


@dataclass(frozen=True, slots=True)
class _Trained:
    """One array that is trained."""

    path: nested.Path
    array: Vector
    averages: Vector  # a flat row for each running average of the method
    pending: Vector  # the flat sum of the gradients since the last update, if they accumulate


def require_range(name: str, value: float, below: float = math.inf) -> float:
    if not 0 <= value < below:
        raise ValueError(f"{name} must be at least 0 and below {below}, not {value}")
    return value


def _name(path: nested.Path) -> str:
    return ".".join(map(str, path))


def _is_real(leaf: Any) -> bool:
    return isinstance(leaf, (float, np.floating, np.ndarray)) and np.result_type(leaf).kind == "f"


def _within(name: str, group: str) -> bool:
    return f"{name}.".startswith(f"{group}.")


class Optimizer:
    """Keeps its own copy of `params`, and updates the real numbers and arrays in it in place.

    `clip_norm` limits the norm of the whole gradient. With `accumulate=n`, every n-th step updates
    by the mean of the last n gradients. `frozen` names members that stay as they are, such as
    "encoder" or "layers.0.bias".
    """

    _kernel: ClassVar[staticmethod[..., Any]]
    _averages: ClassVar[int] = 0

    def __init__(
        self,
        params: Any,
        learning_rate: float,
        *,
        clip_norm: float | None = None,
        accumulate: int = 1,
        frozen: str | Iterable[str] = (),
    ) -> None:
        if clip_norm is not None and not clip_norm > 0:
            raise ValueError(f"clip_norm must be positive, not {clip_norm}")
        if not isinstance(accumulate, (int, np.integer)) or accumulate < 1:
            raise ValueError(f"accumulate must be a whole number from 1, not {accumulate}")
        self.learning_rate = require_range("learning_rate", learning_rate)
        self.clip_norm, self._accumulate = clip_norm, accumulate
        self._arrays = {
            path: np.array(leaf, order="C")
            for path, leaf in nested.leaves(params)
            if _is_real(leaf)
        }
        self._params = nested.replaced(params, self._arrays, self._arrays.values())
        places = self._unfrozen(frozen)
        self._trained = [self._prepared(path) for path in places]
        others = nested.replaced(self._params, places, [None] * len(places))
        self._split = [one.array for one in self._trained], places, others
        self._gradients = 0  # how many it has taken
        self._derivative = value_and_grad(_objective)

    def _unfrozen(self, frozen: str | Iterable[str]) -> list[nested.Path]:
        names = {_name(path): path for path in self._arrays}
        if len(names) < len(self._arrays):
            raise ValueError("two parameters have the same dotted name; rename a key")
        groups = [frozen] if isinstance(frozen, str) else list(frozen)
        for group in groups:
            if not any(_within(name, group) for name in names):
                raise ValueError(f"frozen names {group!r}, but the parameters are {list(names)}")
        unfrozen = [p for name, p in names.items() if not any(_within(name, g) for g in groups)]
        if not unfrozen:
            raise ValueError("there is nothing to train: no parameter is real and not frozen")
        return unfrozen

    def _prepared(self, path: nested.Path) -> _Trained:
        array = self._arrays[path]
        if array.dtype not in (np.float32, np.float64):
            raise TypeError(f"parameter {_name(path)!r} is {array.dtype}, not float32 or float64")
        averages = np.zeros((self._averages, array.size), array.dtype)
        pending = np.zeros(array.size if self._accumulate > 1 else 0, array.dtype)
        return _Trained(path, array, averages, pending)

    @property
    def params(self) -> Any:
        """The current parameters. Each update overwrites these arrays."""
        return self._params

    @property
    def updates(self) -> int:
        """How many times the parameters have been updated."""
        return self._gradients // self._accumulate

    def minimize(self, loss: Callable[..., Any], /, *args: Any, **keywords: Any) -> Any:
        """One step on `loss(params, *args, **keywords)`. Returns the loss before the step."""
        value, gradients = self._derivative(*self._split, loss, args, keywords)
        self._take([gradient.ravel() for gradient in gradients])
        return value

    def step(self, gradient: Any) -> None:
        """One step with a gradient that is shaped like the parameters."""
        self._take([self._part(gradient, one) for one in self._trained])

    @staticmethod
    def _part(gradient: Any, one: _Trained) -> Vector:
        try:
            part = nested.member_at(gradient, one.path)
        except (LookupError, AttributeError, TypeError):
            part = None
        if part is None or np.shape(part) != one.array.shape:
            found = "missing" if part is None else f"of shape {np.shape(part)}"
            raise ValueError(
                f"the gradient of {_name(one.path)!r} is {found}, "
                f"and the parameter has shape {one.array.shape}"
            )
        return np.asarray(part, one.array.dtype).ravel()

    def _take(self, gradients: Sequence[Vector]) -> None:
        count, trained = self._accumulate, self._trained
        if count > 1:
            gradients = [one.pending + new for one, new in zip(trained, gradients, strict=True)]
        norm = self._finite_norm(gradients) / count
        if (self._gradients + 1) % count:
            for one, total in zip(trained, gradients, strict=True):
                one.pending[:] = total
        else:
            limit = self.clip_norm
            self._update(
                gradients, (1.0 if limit is None or norm <= limit else limit / norm) / count
            )
        self._gradients += 1

    def _finite_norm(self, gradients: Sequence[Vector]) -> float:
        squares = list(map(kernels.sum_of_squares, gradients))
        if not math.isfinite(total := sum(squares)):
            name = _name(self._trained[int(np.argmax(squares))].path)
            raise FloatingPointError(
                f"the gradient of {name or 'the parameters'} is not finite, so nothing was "
                "updated; s2sad.check finds the line where that begins"
            )
        return math.sqrt(total)

    def _update(self, gradients: Sequence[Vector], scale: float) -> None:
        rate = require_range("learning_rate", self.learning_rate)
        settings = np.array((scale, *self._settings(rate, self.updates + 1)))
        for one, gradient in zip(self._trained, gradients, strict=True):
            self._kernel(one.array.ravel(), gradient, one.averages, settings)
            one.pending.fill(0)

    def _settings(self, rate: float, step: int) -> tuple[float, ...]:
        """What the kernel needs after the gradient's scale. `step` counts from 1."""
        raise NotImplementedError

    def save(self, file: checkpoints.File) -> None:
        """Writes the parameters and the state of training to a `.npz` file, atomically."""
        checkpoints.write(file, type(self).__name__, self._state())

    def load(self, file: checkpoints.File) -> None:
        """Resumes from what an optimiser with the same method, shapes and options has saved."""
        checkpoints.read_into(file, type(self).__name__, state := self._state())
        self._gradients = int(state["gradients"])
        self.learning_rate = float(state["learning_rate"])

    def _state(self) -> dict[str, Vector]:
        state = {
            "gradients": np.array(self._gradients, np.int64),
            "learning_rate": np.array(self.learning_rate, np.float64),
        }
        state |= {f"params/{_name(path)}": array for path, array in self._arrays.items()}
        for one in self._trained:
            state[f"averages/{_name(one.path)}"] = one.averages
            state[f"pending/{_name(one.path)}"] = one.pending
        return state


def _objective(
    trained: list[Vector],
    places: list[nested.Path],
    others: Any,
    loss: Callable[..., Any],
    args: tuple[Any, ...],
    keywords: dict[str, Any],
) -> Any:
    """The loss as a function of the trained arrays alone, so that no other gets a gradient."""
    return loss(nested.replaced(others, places, trained), *args, **keywords)
