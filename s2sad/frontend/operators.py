"""Python's operators, truth and subscripts, on every kind of value."""

from __future__ import annotations

import dataclasses
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from s2sad.frontend import (
    arrays,
    containers,
    indexing,
    iteration,
    labelled,
    records,
    registry,
    ufuncs,
)
from s2sad.frontend.inputs import adopt
from s2sad.frontend.opaque import run_on_host
from s2sad.frontend.positions import checked_index
from s2sad.frontend.scalars import index_of, operand_of, python_operator
from s2sad.frontend.source import is_generated
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import (
    Array,
    Complex,
    Dict,
    DictView,
    Instance,
    List,
    Native,
    Range,
    Symbolic,
    Text,
    Value,
    is_complex,
    is_number,
    is_static,
    is_weak,
    number,
    python_type,
)
from s2sad.ir.operands import BOOL, Operand

Operator = Callable[..., Any]

UFUNCS: dict[Operator, Any] = {
    operator.add: np.add, operator.sub: np.subtract, operator.mul: np.multiply,
    operator.truediv: np.divide, operator.floordiv: np.floor_divide, operator.mod: np.remainder,
    operator.pow: np.power, operator.matmul: np.matmul, operator.and_: np.bitwise_and,
    operator.or_: np.bitwise_or, operator.xor: np.bitwise_xor, operator.lshift: np.left_shift,
    operator.rshift: np.right_shift, operator.lt: np.less, operator.le: np.less_equal,
    operator.gt: np.greater, operator.ge: np.greater_equal, operator.eq: np.equal,
    operator.ne: np.not_equal, operator.neg: np.negative, operator.pos: np.positive,
    operator.invert: np.invert, operator.abs: np.absolute,
}  # fmt: skip
_REFLECTED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}


def special_method(t: Trace, value: Value, name: str) -> Value:
    """The method that a class written in Python defines for an operator, if it does."""
    if not isinstance(value, Instance) and not (
        isinstance(value, tuple) and type(value) is not tuple
    ):
        return None
    found = getattr(python_type(value), f"__{name}__", None)
    own = hasattr(found, "__code__") and registry.package_of(found) not in registry.TRUSTED - {
        "s2sad"
    }
    return t.attribute(value, f"__{name}__") if own else None


def operate(t: Trace, op: Operator, *values: Value) -> Value:
    return t.recipes.remember(_operate(t, op, *values), lambda: t.recipes.of_call(op, values, {}))


def _operate(t: Trace, op: Operator, *values: Value) -> Value:
    name = op.__name__.rstrip("_")
    values = tuple(_as_set(t, value) for value in values)
    if op in (operator.eq, operator.ne) and (fields := _compared_fields(t, values)):
        return _operate(t, op, *fields)
    for side, method in zip(
        (values, values[::-1]), (name, _REFLECTED.get(name, f"r{name}")), strict=True
    ):
        if found := special_method(t, side[0], method):
            if (result := t.call(found, *side[1:])) is not NotImplemented:
                return result
    if all(map(is_static, values)):
        return _static(t, op, values)
    if op in (operator.eq, operator.ne) and any(isinstance(value, Text) for value in values):
        if (equal := records.words_equal(t, *values)) is not None:
            return number(equal if op is operator.eq else t.b.let("not", equal))
        return _static(t, op, t.static(values, "this string"))
    if op in (operator.mod, operator.add) and isinstance(values[0], (str, Text)):
        return Text(op, values)
    if all(is_number(value) and is_weak(value) for value in values) and op is not operator.matmul:
        return values[0] if op is operator.pos else python_operator(t, UFUNCS[op], list(values))
    if any(isinstance(value, Instance) for value in values):
        if result := run_on_host(t, op, values, {}):
            return result[0]
    if not any(isinstance(value, (Array, Complex, Instance)) for value in values):
        if not all(is_number(value) or is_complex(value) for value in values):
            return _on_containers(t, op, *values)
    if op in (operator.eq, operator.ne) and any(v is None or isinstance(v, str) for v in values):
        return op is operator.ne
    return t.call(UFUNCS[op], *values)


def _as_set(t: Trace, value: Value) -> Value:
    """To operators, the keys of a dict are a set."""
    is_keys = isinstance(value, DictView) and value.method == "keys"
    return frozenset(containers.state_of(t, value.table)) if is_keys else value


def _compared_fields(t: Trace, values: tuple[Value, ...]) -> list[Value] | None:
    """What the `__eq__` that a dataclass generates would compare."""
    kind = python_type(values[0])
    if not dataclasses.is_dataclass(kind) or not is_generated(kind.__eq__):
        return None
    if python_type(values[1]) is not kind:
        return [True, False]
    names = [field.name for field in dataclasses.fields(kind) if field.compare]
    return [tuple(t.attribute(value, name) for name in names) for value in values]


def _static(t: Trace, op: Operator, values: tuple[Value, ...]) -> Value:
    with t.as_program(), np.errstate(all="ignore"):
        try:
            result = op(*values)
        except (ZeroDivisionError, OverflowError) as error:
            if t.catches(type(error)):
                raise
            if op is not operator.truediv and not any(isinstance(v, float) for v in values):
                raise
            result = float(op(*map(np.float64, values)))
    return adopt(t, result)


def _on_containers(t: Trace, op: Operator, *values: Value) -> Value:
    kinds = [python_type(value) for value in values]
    sequences = [issubclass(kind, (list, tuple)) for kind in kinds]
    if op is operator.mul and sum(sequences) == 1:
        return containers.repeated(t, *(values if sequences[0] else values[::-1]))
    if op is operator.add and all(sequences) and (kinds[0] is list) == (kinds[1] is list):
        if kinds[0] is not list:
            return values[0] + values[1]
        containers.extend(t, result := containers.make_list(t, values[0]), values[1])
        return result
    if op is operator.or_ and kinds == [dict, dict]:
        containers.update(t, merged := containers.make_dict(t, values[0]), values[1])
        return merged
    if op in (operator.eq, operator.ne):
        equal = _equal(t, *values) if all(sequences) or not any(sequences) else False
        return number(equal if op is operator.eq else t.b.let("not", equal))
    if any(sequences) and any(is_number(v) and not is_weak(v) for v in values):
        return t.call(UFUNCS[op], *values)
    if hosted := run_on_host(t, op, values, {}):
        return hosted[0]
    names = " and ".join(kind.__name__ for kind in kinds)
    t.refuse(f"`{op.__name__}` is not supported for {names}", "Use numbers or arrays.")


def _equal(t: Trace, first: Value, second: Value) -> Operand:
    if any(value is None or isinstance(value, str) for value in (first, second)):
        return False
    if not isinstance(first, (tuple, List)):
        t.refuse("these values cannot be compared here", "Compare their parts.")
    ours, theirs = iteration.listed(t, first), iteration.listed(t, second)
    equal: Operand = len(ours) == len(theirs) and isinstance(first, List) == isinstance(
        second, List
    )
    for pair in zip(ours, theirs, strict=False):
        equal = t.b.let("and", equal, truth(t, operate(t, operator.eq, *pair)))
    return equal


def operate_in_place(t: Trace, op: Operator, target: Value, value: Value) -> Value:
    if isinstance(target, Complex) and isinstance(target.real, Array):
        set_item(t, target, ..., operate(t, op, target, value))
        return target
    if isinstance(target, Array):
        if is_complex(value):
            t.fail(TypeError(f"cannot cast the complex result of {op.__name__} to {target.dtype}"))
        if op is operator.matmul:
            arrays.assign(t, target, operate(t, op, target, value))
            return target
        if target.labels:
            labelled.aligned(t, target, value)
        return ufuncs.call(t, UFUNCS[op], target, value, out=target)
    if isinstance(target, List) and op is operator.add:
        containers.extend(t, target, value)
        return target
    if found := special_method(t, target, f"i{op.__name__.rstrip('_')}"):
        return t.call(found, value)
    result = operate(t, op, target, value)
    if isinstance(target, (List, Dict)):
        containers.change(t, target, containers.state_of(t, result))
        return target
    return result


def truth(t: Trace, value: Value) -> Operand:
    if isinstance(value, Complex):
        return t.b.let("or", truth(t, value.real), truth(t, value.imag))
    if isinstance(value, Array):
        problem = ValueError("The truth value of an array with more than one element is ambiguous")
        t.require(t.b.let("eq", arrays.size_of(t, value.shape), 1), problem)
        value = arrays.read(t, value, (0,) * value.ndim)
    if is_number(value) and isinstance(value, Symbolic):
        return operand_of(t, value, BOOL)
    if isinstance(value, Instance):
        if found := special_method(t, value, "bool") or special_method(t, value, "len"):
            return truth(t, t.call(found))
        result = run_on_host(t, bool, (value,), {})
        return truth(t, result[0]) if result else True
    if isinstance(value, Text):
        return bool(t.static(value, "this string"))
    if isinstance(value, (List, Dict, DictView, Range)):
        return truth(t, t.call(len, value))
    with t.as_program():
        return bool(value)


def contains(t: Trace, container: Value, item: Value) -> Value:
    if is_static(container) and is_static(item):
        return _static(t, operator.contains, (container, item))
    if isinstance(container, DictView) and container.method == "keys":
        container = container.table
    if isinstance(container, Dict):
        return containers.key_of(t, item) in containers.state_of(t, container)
    if isinstance(container, Instance) and not special_method(t, container, "iter"):
        return t.call(operator.contains, container, item)
    if found_method := special_method(t, container, "contains"):
        return t.call(found_method, item)
    if isinstance(container, Array):
        return t.call(np.any, operate(t, operator.eq, container, item))
    found = t.memory.slot(False)

    def compare(other: Value) -> None:
        equal = other is item or truth(t, operate(t, operator.eq, other, item))
        t.memory.write(found, number(t.b.let("or", truth(t, t.memory.read(found)), equal)))

    iteration.for_each(t, t.site("in"), container, compare)
    return t.memory.read(found)


def get_item(t: Trace, container: Value, key: Value) -> Value:
    if isinstance(container, (List, Dict, tuple)):
        return containers.get_item(t, container, key)
    if isinstance(container, Complex):
        return Complex(get_item(t, container.real, key), get_item(t, container.imag, key))
    if is_number(container) and not is_weak(container):
        container = arrays.copy(t, container)
    if isinstance(container, Array) and container.labels:
        return labelled.get_item(t, container, key)
    if isinstance(container, Array):
        result = indexing.get_item(t, container, key)
        return t.recipes.remember(result, lambda: t.recipes.combine("{0}[{1}]", container, key))
    if isinstance(container, Range) and not isinstance(key, slice):
        items = iteration.sequence(t, container)
        return items.item(
            items.start + checked_index(t, index_of(t, key), iteration.length(t, items))
        )
    if found := special_method(t, container, "getitem"):
        return t.call(found, key)
    if found := registry.METHODS.get((type(container), "__getitem__")):
        return t.call(found, container, key)
    if is_number(container):
        t.fail(TypeError(f"{python_type(container).__name__!r} object is not subscriptable"))
    if is_static(container):
        return _static(t, operator.getitem, (container, t.static(key, "this index")))
    if result := run_on_host(t, operator.getitem, (container, key), {}):
        return result[0]
    if labelled.is_pandas(container):
        return labelled.get_item(t, labelled.as_array(t, container), key)
    refusal = t.refusal(
        f"a {python_type(container).__name__} cannot be indexed here", "Use an array."
    )
    t.make_static(getattr(t.recipes.of(key), "site", None), refusal)


def set_item(t: Trace, container: Value, key: Value, value: Value) -> None:
    if isinstance(container, Array):
        if container.labels:
            labelled.require_positions(t, container, key)
        indexing.set_item(t, container, key, value)
    elif isinstance(container, Complex):
        value = t.call(np.array, value, complex)  # a copy, as one part may overlap the other
        set_item(t, container.real, key, value.real)
        set_item(t, container.imag, key, value.imag)
    elif isinstance(container, (List, Dict)):
        containers.set_item(t, container, key, value)
    elif found := special_method(t, container, "setitem"):
        t.call(found, key, value)
    elif isinstance(container, Instance):
        t.refuse(f"cannot assign into a {container.kind.__name__}", "Use an array, list or dict.")
    else:
        t.fail(TypeError(f"{python_type(container).__name__!r} does not support item assignment"))


for _op in UFUNCS:
    registry.FUNCTIONS[_op] = Native(lambda t, *values, op=_op: operate(t, op, *values))
registry.FUNCTIONS[abs] = registry.FUNCTIONS[operator.abs]
registry.FUNCTIONS[pow] = registry.FUNCTIONS[operator.pow]
registry.FUNCTIONS[operator.getitem] = Native(get_item)
