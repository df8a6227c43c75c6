"""Functions that apply a function of the user's to parts of an array."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from s2sad.frontend import registry
from s2sad.frontend.callbacks import Untransferable, call_back, parcel_of_call
from s2sad.frontend.host import Recipe
from s2sad.frontend.inputs import lift, part
from s2sad.frontend.registry import implements
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Value
from s2sad.library.axes import axis_index
from s2sad.library.basis import compile_time, refuse, static
from s2sad.library.joining import each


def _over_lanes(function: Any, lanes: Any) -> Any:
    if lanes.ndim == 1:
        return np.asarray(function(lanes))
    return np.array([_over_lanes(function, part) for part in lanes])


@implements(np.apply_along_axis)
def _apply_along_axis(func1d: Any, axis: Any, arr: Any, *args: Any, **kwargs: Any) -> Any:
    a = np.asarray(arr)
    axis = axis_index(axis, a.ndim)
    lanes = np.moveaxis(a, axis, -1)
    if np.size(lanes, tuple(range(a.ndim - 1))) == 0:
        raise ValueError("Cannot apply_along_axis when any iteration dimensions are 0")
    result = _over_lanes(lambda lane: func1d(lane, *args, **kwargs), lanes)
    own = tuple(range(a.ndim - 1, result.ndim))
    return np.moveaxis(result, own, tuple(range(axis, axis + len(own))))


@implements(np.piecewise)
def _piecewise(x: Any, condlist: Any, funclist: Any, *args: Any, **kw: Any) -> Any:
    x, pieces = np.asarray(x), tuple(funclist)
    is_single = np.isscalar(condlist) or (np.ndim(condlist[0]) == 0 and x.ndim != 0)
    conditions = np.array([condlist] if is_single else condlist, bool)
    if len(pieces) == len(conditions) + 1:
        conditions = np.concatenate((conditions, ~np.any(conditions, 0, keepdims=True)))
    if len(pieces) != len(conditions):
        raise ValueError("piecewise needs one function for each condition, or one more")
    points = np.atleast_1d(x)
    result = np.zeros_like(points)

    def fill(k: int) -> None:
        chosen, piece = np.atleast_1d(conditions[k]), pieces[k]
        if not callable(piece):
            result[chosen] = piece
        elif np.any(chosen):
            result[chosen] = piece(points[chosen], *args, **kw)

    each(fill, range(len(pieces)))
    return result.reshape(x.shape)


def _fill(function: Any, results: Any, inputs: Any, at: tuple[Any, ...]) -> None:
    if len(at) < results[0].ndim:
        for i in range(results[0].shape[len(at)]):
            _fill(function, results, inputs, (*at, i))
    else:
        values = function(*each(lambda a: a[at].item(), inputs))
        for k in range(len(results)):
            results[k][at] = values[k]


def _as_tuple(result: Any) -> Any:
    return result if isinstance(result, tuple) else (result,)


def _confirm_floats(first_call: Any, dtypes: Any, refusal: Exception) -> None:
    for value, dtype in zip(_as_tuple(first_call()), dtypes, strict=True):
        if dtype.kind == "f" and np.result_type(value).kind != "f":
            raise refusal


@compile_time
def _result_types(t: Trace, first_call: Value) -> Value:
    """Where paths give an integer or a float, only Python can tell which the first item gets."""
    widenings = t.widenings
    dtypes = t.call(each, np.result_type, _as_tuple(t.call(first_call)))
    if t.widenings != widenings:
        refusal = t.refusal(
            "np.vectorize truncates every result if the function gives an integer for the first "
            "element, and this one can give integers as well as floats",
            "Pass otypes=[float], or return floats on every path.",
        )
        try:
            call = parcel_of_call(t, _confirm_floats, (first_call, dtypes, refusal), {})
        except Untransferable:
            raise refusal from None
        call_back(t, "vectorize", call)
    return dtypes


@implements(np.vectorize)
def _vectorize(
    pyfunc: Any, otypes: Any = None, *, excluded: Any = None, signature: Any = None
) -> Any:
    if signature is not None:
        refuse("np.vectorize takes no signature here", "Write the loop over the leading axes.")
    skipped = () if excluded is None else static(tuple(excluded), "the excluded arguments")

    def vectorized(*args: Any, **keywords: Any) -> Any:
        given = dict(enumerate(args)) | keywords
        names = tuple([name for name in given if name not in skipped])
        inputs = np.broadcast_arrays(*each(lambda name: given[name], names))

        def applied(*items: Any) -> Any:
            now = given | dict(zip(names, items))  # noqa: B905
            positional = each(lambda k: now[k], range(len(args)))
            return functools.partial(pyfunc, *positional, **{name: now[name] for name in keywords})

        dtypes = otypes
        if otypes is None:
            if inputs[0].size == 0:
                raise ValueError("cannot call `vectorize` on size 0 inputs unless `otypes` is set")
            dtypes = _result_types(applied(*each(lambda a: a[(0,) * a.ndim], inputs)))
        results = each(lambda dtype: np.empty(inputs[0].shape, dtype), dtypes)
        _fill(lambda *items: _as_tuple(applied(*items)()), results, inputs, ())
        return results if len(results) > 1 else results[0]

    return vectorized


def _lift_vectorized(t: Trace, recipe: Recipe, example: Any) -> Value:
    pyfunc, otypes, signature = (
        lift(t, part(recipe, f"{{0}}.{name}")) for name in ("pyfunc", "otypes", "signature")
    )
    excluded = lift(t, part(recipe, "frozenset({0}.excluded)"))
    return t.call(_vectorize, pyfunc, otypes, excluded=excluded, signature=signature)


registry.LIFTERS[np.vectorize] = _lift_vectorized
