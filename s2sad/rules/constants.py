"""Values that no derivative passes through."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from s2sad.frontend import arrays, registry
from s2sad.frontend.host import Recipe
from s2sad.frontend.scalars import operand_of
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Value, is_static, is_weak, number, number_dtype
from s2sad.library.basis import operation
from s2sad.nested import map_leaves
from s2sad.transforms import trees

T = TypeVar("T")


def stop_gradient(x: T) -> T:
    """`x`, treated as a constant. It can be a container; arrays of real numbers are copied."""
    copied: T = map_leaves(_copy_if_real, x)
    return copied


def _copy_if_real(leaf: Any) -> Any:
    """So that writes have the same effect as in compiled code, where the two cannot be one."""
    return leaf.copy() if isinstance(leaf, np.ndarray) and leaf.dtype.kind in "fc" else leaf


@registry.intrinsic(stop_gradient)
def detached(t: Trace, x: Value) -> Value:
    trees.refuse_objects(t, trees.flatten(t, x)[0], "stop_gradient cannot look inside a {}")
    return detached_numbers(t, x)


def detached_numbers(t: Trace, x: Value) -> Value:
    """As `detached`, but leaves other objects as they are."""
    structure, leaves = trees.flatten(t, x)
    return trees.unflatten(t, structure, [_detached_leaf(t, leaf) for leaf in leaves])


def grafted(t: Trace, value: Value, derivative_of: Value) -> Value:
    return t.call(operation, "graft", value, derivative_of)


def _detached_leaf(t: Trace, leaf: Value) -> Value:
    if is_static(leaf) or number_dtype(leaf).kind != "f":
        return leaf

    def element(item: Value) -> Value:
        return number(t.b.let("detach", operand_of(t, item)), is_weak(leaf))

    if isinstance(leaf, Array):
        result = arrays.tabulate(t, leaf.shape, lambda index: element(arrays.read(t, leaf, index)))
    else:
        result = element(leaf)
    known = t.recipes.of(leaf)
    inactive = replace(known, active=False) if isinstance(known, Recipe) else known
    return t.recipes.remember(result, lambda: inactive)
