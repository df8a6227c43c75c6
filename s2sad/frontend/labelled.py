"""pandas objects in differentiated arithmetic, as arrays that remember their labels.

pandas aligns operands by label, looks items up by label, and leaves NaN out of reductions. The host
checks that labels and positions agree; what else would differ from an array is refused.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from s2sad.errors import UnsupportedError
from s2sad.frontend import indexing, registry, views
from s2sad.frontend.opaque import name_of, run_on_host
from s2sad.frontend.scalars import operand_of
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Instance, Method, Partial, Value, is_number

_SKIPPING_NAN = {
    name: getattr(np, f"nan{name}") for name in "sum prod mean std var min max".split()
} | {"amin": np.nanmin, "amax": np.nanmax}
_KEEPING_LABELS = frozenset("clip round around copy astype".split())
# NumPy hands these to a method of pandas, which treats NaN or labels in its own way.
_ALIKE_WITHOUT_NAN = frozenset("cumsum cumprod argmin argmax".split())
_DELEGATED = _ALIKE_WITHOUT_NAN | frozenset("argsort take repeat transpose".split())


def is_pandas(value: Value) -> bool:
    if not isinstance(value, Instance):
        return False
    return registry.package_of(value.kind) == "pandas" and hasattr(value.kind, "axes")


def has_labels(value: Value) -> bool:
    return bool(value.labels) if isinstance(value, Array) else is_pandas(value)


def as_array(t: Trace, value: Value) -> Array:
    array = views.as_array(t, value)
    if not is_pandas(value):
        return array
    axes = (t.recipes.combine(f"{{0}}.axes[{axis}]", value) for axis in range(array.ndim))
    return replace(array, labels=tuple(axes))


def _plain(value: Value) -> Value:
    """Its recipe would give the pandas object."""
    return replace(value, labels=(), recipe=None) if has_labels(value) else value


def _refusal(t: Trace, what: str) -> UnsupportedError:
    return t.refusal(
        f"{what} is not supported on pandas objects that hold differentiated values",
        "Call .to_numpy() on the Series or DataFrame before it meets those values.",
    )


def _require_same(t: Trace, first: Any, second: Any, what: str = "aligning labels") -> None:
    if first is not second:
        refusal = _refusal(t, what)
        if not t.static(t.recipes.combine("{0}.equals({1})", first, second), what, refusal):
            raise refusal


def aligned(t: Trace, *values: Value) -> tuple[Any, ...]:
    """The labels of an elementwise result."""
    found = [as_array(t, value).labels for value in values if has_labels(value)]
    longest = max(found, key=len, default=())
    for labels in found:
        for pair in zip(longest[::-1], labels[::-1], strict=False):
            _require_same(t, *pair)
    return longest


def call(t: Trace, function: Value, args: tuple[Value, ...], keywords: dict[str, Value]) -> Value:
    """A numerical function or a method of arrays, given something with labels."""
    name, is_method = name_of(function), isinstance(function, Method)
    given = (function.receiver, *args) if is_method else args
    if any(map(is_pandas, (*given, *keywords.values()))):
        if hosted := run_on_host(t, function, args, keywords):
            return hosted[0]
    given = tuple(as_array(t, value) if is_pandas(value) else value for value in given)
    options = {k: _plain(as_array(t, v)) if has_labels(v) else v for k, v in keywords.items()}
    plain, own = tuple(map(_plain, given)), getattr(given[0], "labels", ()) if given else ()
    if own and name in _SKIPPING_NAN:
        return _reduce(t, name, is_method, own, plain, options)
    labels: tuple[Any, ...] = ()
    if name == "matmul" or (own and is_method and name == "dot"):
        labels = _of_product(t, *given)
    elif isinstance(function, np.ufunc) or (own and name in _KEEPING_LABELS):
        labels = aligned(t, *given) if is_method or name != "copy" else ()
    elif len(own) == 1 and name in _ALIKE_WITHOUT_NAN:
        has_nan = operand_of(t, t.call(np.any, t.call(np.isnan, plain[0])))
        t.require(t.b.let("not", has_nan), _refusal(t, f"`{name}` over NaN"))
        labels = own
    elif own and (name in _DELEGATED or (is_method and name not in ("any", "all", "tolist"))):
        raise _refusal(t, f"`{name}`")
    callee = (Method(plain[0], name), *plain[1:]) if is_method else (function, *plain)
    result = t.call(*callee, **options)
    return replace(result, labels=labels) if labels and isinstance(result, Array) else result


def _of_product(t: Trace, first: Value, second: Value) -> tuple[Any, ...]:
    left, right = (getattr(side, "labels", ()) for side in (first, second))
    if left and right:
        _require_same(t, left[-1], right[0])
    if len(left) == 2 and not right and views.as_array(t, second).ndim == 2:
        raise _refusal(t, "a product of two matrices")
    return left[:-1] + right[1:]


def _reduce(
    t: Trace,
    name: str,
    is_method: bool,
    labels: tuple[Any, ...],
    args: tuple[Value, ...],
    options: dict[str, Value],
) -> Value:
    if is_method and name in ("std", "var"):
        options = {"ddof": 1} | options
    if is_method and len(args) == 1:
        options = {"axis": 0} | options
    result = t.call(_SKIPPING_NAN[name], *args, **options)
    if not isinstance(result, Array) or len(labels) != 2:
        return result
    axis = views.axis_from(t, args[1] if len(args) > 1 else options["axis"], 2)
    return replace(result, labels=(labels[1 - axis],))


def require_positions(t: Trace, array: Array, key: Value) -> None:
    """Refuses a key that would select other items by label than by position."""
    what = "selecting by label"
    if array.ndim != 1:
        raise _refusal(t, what)
    (index,) = array.labels
    if isinstance(key, slice):
        return
    if not is_number(key) and views.as_array(t, key).dtype.kind == "b":
        aligned(t, array, key)
    else:
        _require_same(t, index, t.recipes.combine("{0}({1})", _positions, index), what)


def _positions(index: Any) -> Any:
    return index.to_series().reset_index(drop=True).index


def get_item(t: Trace, array: Array, key: Value) -> Value:
    require_positions(t, array, key)
    key = _plain(as_array(t, key)) if has_labels(key) else key
    result = indexing.get_item(t, _plain(array), key)
    if not isinstance(result, Array):
        return result
    return replace(result, labels=(t.recipes.combine("{0}[{1}]", array.labels[0], key),))


def get_attribute(t: Trace, array: Array, name: str) -> Value | None:
    """The attributes that arrays lack or that mean something else; None for the others."""
    if name == "T":
        return replace(t.attribute(_plain(array), name), labels=array.labels[::-1])
    if name == "to_numpy":
        return Partial(np.asarray, (_plain(array),))
    return _plain(array) if name == "values" else None
