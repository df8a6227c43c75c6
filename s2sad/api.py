"""The transformations that users call."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from s2sad.derivative import Derivative
from s2sad.frontend import registry
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Value
from s2sad.pullback import Pullback
from s2sad.sparse.matrices import SparseHessian, SparseJacobian
from s2sad.transforms.base import Transformation
from s2sad.transforms.gradient import Gradient, ValueAndGradient
from s2sad.transforms.inputs import Wrt, each_of
from s2sad.transforms.jacobian import Hessian, Jacobian
from s2sad.transforms.products import HessianProduct, Pushforward
from s2sad.transforms.vmap import InAxes, Vectorised

Function = Callable[..., Any]
T = TypeVar("T")


def _derivative(fn: Function | None, transformation: Transformation, target: str) -> Any:
    if fn is None:
        return functools.partial(_derivative, transformation=transformation, target=target)
    derivative = Derivative(fn, transformation, target)
    parameters = derivative.__signature__.parameters
    open_ended = any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters.values())
    wrt = getattr(transformation, "wrt", ())
    for one in each_of(wrt):
        if not isinstance(one, (int, str)):
            raise TypeError(f"wrt must be a position, a name or a tuple of them, not {wrt!r}")
        if not open_ended and one not in (*parameters, *range(-len(parameters), len(parameters))):
            raise ValueError(f"wrt={one!r} is not one of the parameters ({', '.join(parameters)})")
    return derivative


def transformation(kind: Callable[..., Transformation]) -> Callable[[T], T]:
    """Lets differentiated code call the decorated function on a closure of its own."""

    def inlined(
        t: Trace, fn: Value, *options: Value, target: Value = None, **named: Value
    ) -> Value:
        static = {name: t.static(value, name) for name, value in named.items()}
        return kind(*t.static(options, "an option"), **static).of(fn)

    def register(public: T) -> T:
        registry.intrinsic(public)(inlined)
        return public

    return register


@transformation(Gradient)
def differentiate(
    fn: Function | None = None, wrt: Wrt = 0, has_aux: bool = False, *, target: str = "cpu"
) -> Any:
    """The gradient of `fn`, as a function of the same arguments.

    `wrt` is a position, a parameter name, or a tuple of them. With `has_aux`, `fn` returns
    `(result, aux)` and the derivative `(gradient, aux)`. `target` is "cpu" or "python".
    """
    return _derivative(fn, Gradient(wrt, has_aux), target)


@transformation(ValueAndGradient)
def value_and_grad(
    fn: Function | None = None, wrt: Wrt = 0, has_aux: bool = False, *, target: str = "cpu"
) -> Any:
    """As `differentiate`, but returns `(value, gradient)`, or `((value, aux), gradient)`."""
    return _derivative(fn, ValueAndGradient(wrt, has_aux), target)


@transformation(Pushforward)
def jvp(
    fn: Function | None = None, wrt: Wrt = 0, has_aux: bool = False, *, target: str = "cpu"
) -> Any:
    """Returns `(value, J v)`, or `(value, J v, aux)`.

    `v` is shaped like the differentiated arguments, and is passed right after the last of them.
    """
    return _derivative(fn, Pushforward(wrt, has_aux), target)


@transformation(Pullback)
def vjp(
    fn: Function | None = None, wrt: Wrt = 0, has_aux: bool = False, *, target: str = "cpu"
) -> Any:
    """Returns `(value, pullback)`, or `(value, pullback, aux)`.

    `pullback(w)` is `wᵀJ`. It uses what the forward pass saved, and can be called again.
    """
    return _derivative(fn, Pullback(wrt, has_aux, target), target)


@transformation(HessianProduct)
def hvp(
    fn: Function | None = None, wrt: Wrt = 0, has_aux: bool = False, *, target: str = "cpu"
) -> Any:
    """Returns `H v`, or `(H v, aux)`. `v` is passed as for `jvp`, which suits SciPy's `hessp`."""
    return _derivative(fn, HessianProduct(wrt, has_aux), target)


def _jacobian(
    wrt: Wrt = 0, sparse: bool = False, has_aux: bool = False, target: str = "cpu"
) -> Transformation:
    return SparseJacobian(wrt, has_aux, target) if sparse else Jacobian(wrt, has_aux)


def _hessian(
    wrt: Wrt = 0, sparse: bool = False, has_aux: bool = False, target: str = "cpu"
) -> Transformation:
    return SparseHessian(wrt, has_aux, target) if sparse else Hessian(wrt, has_aux)


@transformation(_jacobian)
def jacobian(
    fn: Function | None = None,
    wrt: Wrt = 0,
    sparse: bool = False,
    has_aux: bool = False,
    *,
    target: str = "cpu",
) -> Any:
    """The Jacobian, of shape `output.shape + input.shape`; with `has_aux`, `(jacobian, aux)`.

    With `sparse`, it is a two-dimensional `scipy.sparse.csr_array`, whose pattern is found from
    the code.
    """
    return _derivative(fn, _jacobian(wrt, sparse, has_aux, target), target)


@transformation(_hessian)
def hessian(
    fn: Function | None = None,
    wrt: Wrt = 0,
    sparse: bool = False,
    has_aux: bool = False,
    *,
    target: str = "cpu",
) -> Any:
    """The Hessian, of shape `input.shape * 2`. The options are those of `jacobian`."""
    return _derivative(fn, _hessian(wrt, sparse, has_aux, target), target)


@transformation(Vectorised)
def vmap(fn: Function | None = None, in_axes: InAxes = 0, *, target: str = "cpu") -> Any:
    """`fn` for each item of a batch, in one compiled loop, with the results stacked on axis 0.

    `in_axes` has the batch axis of each positional argument, or None for one that is shared.
    """
    return _derivative(
        fn, Vectorised(tuple(in_axes) if isinstance(in_axes, list) else in_axes), target
    )
