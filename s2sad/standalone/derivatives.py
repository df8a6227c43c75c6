"""The derivatives that the command line offers, each with the example that it is compiled for."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from s2sad import api
from s2sad.derivative import Derivative
from s2sad.frontend.values import Value
from s2sad.pullback import Pullback
from s2sad.standalone.examples import Example
from s2sad.standalone.portable import make_portable, with_defaults
from s2sad.transforms.base import Transformation
from s2sad.transforms.inputs import Arguments, Wrt, each_of, positional_names

_COTANGENT = "cotangent"


@dataclass(frozen=True)
class _Evaluation(Transformation):
    suffix = "value"
    title = "Value"
    order = 0

    def apply(self, arguments: Arguments) -> Value:
        return arguments.call()


@dataclass(frozen=True)
class _PulledBack(Transformation):
    """A module cannot compile a pullback on demand, so it takes the vector along with the rest."""

    wrt: Wrt = 0
    has_aux: bool = False
    suffix = "vjp"
    title = "Value and vector-Jacobian product"
    order = 0

    def signature(self, original: inspect.Signature) -> inspect.Signature:
        added = inspect.Parameter(_COTANGENT, inspect.Parameter.KEYWORD_ONLY)
        parameters = sorted([*original.parameters.values(), added], key=lambda p: p.kind)
        return original.replace(parameters=parameters)

    def apply(self, arguments: Arguments) -> Value:
        t, cotangent = arguments.t, arguments.keywords.pop(_COTANGENT)
        vjp = Pullback(self.wrt, self.has_aux).of(arguments.function, arguments.signature)
        value, pullback, *aux = t.call(vjp, *arguments.args, **arguments.keywords)
        return (value, t.call(pullback, cotangent), *aux)


def _pulled_back(function: Callable[..., Any], wrt: Wrt, has_aux: bool, target: str) -> Derivative:
    return Derivative(function, _PulledBack(wrt, has_aux), target)


_MAKERS: dict[str, Callable[..., Derivative]] = {
    "grad": api.differentiate,
    "value_and_grad": api.value_and_grad,
    "jvp": api.jvp,
    "vjp": _pulled_back,
    "hvp": api.hvp,
    "jacobian": api.jacobian,
    "hessian": api.hessian,
}


@dataclass(frozen=True)
class Subject:
    """A function of the user's, and what to differentiate."""

    name: str
    function: Callable[..., Any]
    example: Example
    wrt: Wrt = 0
    has_aux: bool = False

    def settled(self) -> Example:
        """The example, with made-up arrays of the lengths that the code demands."""
        if not self.example.made_up:
            return self.example
        evaluation = Derivative(self.function, _Evaluation(), "python")
        return make_portable(evaluation, self.example).example

    def derivative(self, kind: str, target: str) -> Derivative:
        made = _MAKERS[kind](self.function, wrt=self.wrt, has_aux=self.has_aux, target=target)
        made.__name__ = f"{self.name}_{kind}"
        made.summary = f"{made.transformation.title} of `{self.name}`."
        return made

    def example_for(self, kind: str, derivative: Derivative) -> Example:
        """With the vector that a product takes."""
        if kind not in ("jvp", "hvp", "vjp"):
            return self.example
        own = inspect.signature(self.function)
        example = with_defaults(self.settled(), own)
        if kind == "vjp":
            with np.errstate(all="ignore"):
                value = self.function(*copy.deepcopy(example.args), **example.keywords)
            cotangent = _vector_like(value[0] if self.has_aux else value)
            return replace(example, keywords=example.keywords | {_COTANGENT: cotangent})
        given = own.bind(*example.args, **example.keywords).arguments
        parts = [given[w] if isinstance(w, str) else example.args[w] for w in each_of(self.wrt)]
        vector = _vector_like(tuple(parts) if isinstance(self.wrt, tuple) else parts[0])
        is_added = [name not in given for name in derivative.__signature__.parameters]
        position = [*is_added, True].index(True)
        return replace(example, args=(*example.args[:position], vector, *example.args[position:]))


def names_of(function: Callable[..., Any], wrt: Wrt) -> list[str]:
    """Of the differentiated parameters."""
    names = positional_names(inspect.signature(function).parameters)
    return [
        one
        if isinstance(one, str)
        else names[one]
        if -len(names) <= one < len(names)
        else f"args[{one}]"
        for one in each_of(wrt)
    ]


def _vector_like(value: Any) -> Any:
    if type(value) in (tuple, list):
        return type(value)(map(_vector_like, value))
    if type(value) is dict:
        return {key: _vector_like(item) for key, item in value.items()}
    if isinstance(value, np.ndarray):
        return value.astype(value.dtype if value.dtype.kind in "fc" else float)
    return float(value) if type(value) in (int, np.float64) else copy.deepcopy(value)
