"""The values of the partial evaluator.

A static value (a constant, a string, a module, a tuple of values) stands for itself. The classes
here stand for what is only known at run time, and for what is mutable.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from s2sad.ir.nodes import Buffer
from s2sad.ir.operands import DType, Index, Operand, dtype_of, is_constant

if TYPE_CHECKING:
    from s2sad.frontend.host import Blocked, Outside, Recipe
    from s2sad.frontend.memory import Slot
    from s2sad.frontend.source import Source

Value: TypeAlias = Any
Shape: TypeAlias = tuple[Index, ...]
Site: TypeAlias = Hashable  # one loop or branch of the source, as reached from one user line

UNBOUND: Any = type("Unbound", (), {"__repr__": lambda self: "UNBOUND"})()


class Symbolic:
    """Base of the values that do not stand for themselves."""


@dataclass(frozen=True, eq=False)
class Scalar(Symbolic):
    """A number known at run time. A `weak` one is a Python number, which NumPy does not promote."""

    operand: Operand
    weak: bool

    @property
    def dtype(self) -> DType:
        return dtype_of(self.operand)


@dataclass(eq=False)
class Array(Symbolic):
    """A view: `locate` maps its indices to those of the buffer."""

    buffer: Buffer
    shape: Shape
    locate: Callable[[Shape], Shape] = tuple
    prefix: Shape | None = ()  # not None if the view is the slab with these leading indices
    contiguous: bool | None = True  # in C order; None if only NumPy would know
    writable: bool = True
    flipped: Array | None = None  # the matrix that this is the transpose of
    recipe: tuple[Recipe | Blocked, int] | None = None  # with the buffer's version at the time
    labels: tuple[Recipe | Blocked, ...] = ()  # of each axis, if it stands for a pandas object

    @property
    def dtype(self) -> DType:
        return self.buffer.dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)


@dataclass(frozen=True, eq=False)
class Complex(Symbolic):
    """A complex number or array, as two real ones of one shape and dtype."""

    real: Value
    imag: Value


@dataclass(frozen=True, eq=False)
class Rows(Symbolic):
    """The items of a list, kept in buffers: one column for each number or array in an item."""

    item: Any  # a layouts.Layout
    columns: tuple[Buffer, ...]
    start: Index
    length: Index
    site: Site | None = None  # the loop or the branch that keeps them from being a tuple


@dataclass(eq=False)
class Mutable(Symbolic):
    """An object whose state is an immutable snapshot in a slot."""

    state: Slot
    origin: tuple[Recipe, Any] | None = None  # where it came from, and its state at that time
    merged_at: Site | None = None  # set once a copy stands for it, which forbids changes


@dataclass(eq=False)
class List(Mutable):
    """Its state is a tuple of values, or Rows."""

    site: Site | None = None  # where it was made
    longest: Value = None  # of a deque
    is_table: bool = False  # whether its items can be read from columns
    records: Sequence | None = None  # those items

    def is_unread_table(self) -> bool:
        return self.is_table and getattr(self.state.value, "is_pending", False)

    def __post_init__(self) -> None:
        self.state.holds_list = True


@dataclass(eq=False)
class Dict(Mutable):
    """Its state is a dict from static keys to values."""

    factory: Value = None  # of a defaultdict


@dataclass(frozen=True, eq=False)
class DictView(Symbolic):
    """What `keys`, `values` or `items` gives. It follows the dict as that changes."""

    table: Dict
    method: str


@dataclass(eq=False)
class Instance(Mutable):
    """An object of class `kind`. Its state is a dict of the attributes that are known here.

    Other attributes are read from `origin`, the real object, at each call.
    """

    kind: type = object


@dataclass(frozen=True, eq=False)
class Sequence(Symbolic):
    """An iterable whose items are `item(i)` for `i` in `range(start, stop)`."""

    start: Index
    stop: Index
    item: Callable[[Index], Value]
    static: bool = False  # whether `item` needs a constant index
    spent: Slot | None = None  # present for iterators, which can be used once
    taken: Slot | None = None  # how many items `next` has taken from an iterator
    # Each refuses if the program could tell that a generator has run ahead.
    checks: tuple[Callable[[], None], ...] = ()
    # Each is told, once the program stops taking items, whether it took them all.
    endings: tuple[Callable[[Operand], None], ...] = ()


@dataclass(frozen=True, eq=False)
class Range(Symbolic):
    start: Index
    stop: Index
    step: Index


@dataclass(eq=False)
class Function(Symbolic):
    """A Python function whose source is interpreted."""

    source: Source
    free_name: Callable[[str], Value]
    default: Callable[[int | str], Value]  # by position from the end, or by keyword-only name
    recipe: Recipe | None = None
    enclosing: dict[str, Slot] = field(default_factory=dict)
    home: Callable[[str], Outside] | None = None  # where a free name is kept


@dataclass(frozen=True, eq=False)
class Partial(Symbolic):
    """A callable with some arguments given: a bound method, or `functools.partial`."""

    function: Value
    args: tuple[Value, ...]
    keywords: dict[str, Value] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Method(Symbolic):
    """A method of an array, a number or a built-in container."""

    receiver: Value
    name: str


@dataclass(frozen=True, eq=False)
class Native(Symbolic):
    """A callable that the compiler implements: `run(trace, *args, **keywords)`."""

    run: Callable[..., Value]


@dataclass(frozen=True, eq=False)
class Text(Symbolic):
    """A string with run-time values in it: `render(*values)`."""

    render: Callable[..., str]
    values: tuple[Value, ...]


@dataclass(frozen=True, eq=False)
class Perhaps(Symbolic):
    """The state of a variable that has `value` on some paths, and another type on the others."""

    assigned: Operand
    value: Value
    otherwise: Value = UNBOUND


@dataclass(frozen=True, eq=False)
class Huge(Symbolic):
    """A Python integer that may outgrow 64 bits, kept as a float while only floats depend on it."""

    rounded: Value
    sites: frozenset[Site]  # the products that it comes from


_COMPLEX_TYPES: dict[type, type] = {
    float: complex,
    np.float64: np.complex128,
    np.float32: np.complex64,
}
NUMBER_TYPES = (bool, int, float, np.bool_, np.integer, np.floating)


def is_number(value: Value) -> bool:
    return isinstance(value, (Scalar, *NUMBER_TYPES))


def is_complex(value: Value) -> bool:
    return isinstance(value, (Complex, complex, np.complexfloating))


def is_weak(value: Value) -> bool:
    return value.weak if isinstance(value, Scalar) else not isinstance(value, (np.generic, Array))


def number_dtype(value: Value) -> DType:
    dtype: DType = value.dtype if hasattr(value, "dtype") else np.dtype(type(value))
    return dtype


def number(operand: Operand, weak: bool = True) -> Value:
    """The value of an operand: static if the operand is a constant."""
    if not is_constant(operand):
        return Scalar(operand, weak)
    return operand if weak else dtype_of(operand).type(operand)


def is_static(value: Value) -> bool:
    if isinstance(value, tuple):
        return all(map(is_static, value))
    if isinstance(value, slice):
        return is_static((value.start, value.stop, value.step))
    return not isinstance(value, Symbolic)


def remake_tuple(kind: type, items: Any) -> Value:
    return getattr(kind, "_make", kind)(items)


def python_type(value: Value) -> type:
    """What `type(value)` would be at run time."""
    if isinstance(value, Scalar):
        scalar_type: type = value.dtype.type
        return {"b": bool, "i": int, "f": float}[value.dtype.kind] if value.weak else scalar_type
    if isinstance(value, Instance):
        return value.kind
    if isinstance(value, Perhaps):  # outside a variable, its alternatives differ only in a field
        return python_type(value.value)
    if isinstance(value, Text):
        return str
    if isinstance(value, Complex):
        kind = python_type(value.real)
        return _COMPLEX_TYPES.get(kind, kind)
    kinds = {Array: np.ndarray, List: list, Dict: dict, Range: range}
    return kinds.get(type(value), type(python_type) if isinstance(value, Function) else type(value))
