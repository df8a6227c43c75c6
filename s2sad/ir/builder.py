"""Emits statements, folding constants and sharing equal operations as it goes."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from s2sad.errors import Location
from s2sad.ir.folding import fold
from s2sad.ir.nodes import Alloc, Block, Buffer, Check, For, Let, Load, Slab, Statement, Store
from s2sad.ir.operands import (
    INT,
    DType,
    Index,
    Operand,
    Var,
    dtype_of,
    identity,
    is_constant,
)
from s2sad.ir.ops import COMMUTATIVE, result_dtype
from s2sad.ir.ranges import Ranges


class Scope:
    """A block being built, with what is known at its end. It can hold gaps to fill in later."""

    def __init__(self, parent: Scope | None = None) -> None:
        self.parent = parent
        self.items: list[Statement | Scope | Callable[[], Block]] = []
        self.known: dict[object, Operand] = {}
        self.ranges: Ranges = Ranges(parent.ranges if parent else None)

    def lookup(self, key: object) -> Operand | None:
        scope: Scope | None = self
        while scope is not None:
            if key in scope.known:
                return scope.known[key]
            scope = scope.parent
        return None

    def gap(self) -> Scope:
        """A place at the current end, which relies on nothing that is emitted after it."""
        gap = Scope()
        self.items.append(gap)
        return gap

    def finish(self) -> Block:
        block: list[Statement] = []
        for item in self.items:
            if isinstance(item, Statement):
                block.append(item)
            else:
                block += item.finish() if isinstance(item, Scope) else item()
        return tuple(block)


def _key(op: str, args: tuple[Operand, ...], dtype: DType) -> object:
    keys = tuple(map(identity, args))
    return op, dtype, frozenset(keys) if op in COMMUTATIVE else keys


class Builder:
    def __init__(self, location: Location | None = None) -> None:
        self.scope = Scope()
        self.location = location
        self.definitions: dict[Var, Let] = {}

    @property
    def ranges(self) -> Ranges:
        return self.scope.ranges

    @contextmanager
    def within(self, scope: Scope | None = None) -> Iterator[Scope]:
        """Emits into `scope`, by default a new one nested in the current one."""
        outer, self.scope = self.scope, scope or Scope(self.scope)
        try:
            yield self.scope
        finally:
            self.scope = outer

    def emit(self, *statements: Statement) -> None:
        self.scope.items += statements

    def finish(self) -> Block:
        return self.scope.finish()

    def made_by(self, operand: Operand, op: str) -> tuple[Operand, ...] | None:
        """The arguments of the operation that defined `operand`, if that was `op`."""
        definition = self.definitions.get(operand) if type(operand) is Var else None
        return definition.args if definition is not None and definition.op == op else None

    def let(self, op: str, *args: Operand, dtype: DType | None = None, name: str = "") -> Operand:
        dtype = result_dtype(op, args) if dtype is None else dtype
        if (result := fold(self, op, args, dtype)) is not None:
            return result
        key = _key(op, args, dtype)
        if (result := self.scope.lookup(key)) is None:
            result = self.scope.known[key] = Var(dtype, name)
            self.definitions[result] = definition = Let(result, op, args, location=self.location)
            self.emit(definition)
            if dtype == INT:
                self._learn_bounds(definition)
        known = self.scope.lookup(result)
        return result if known is None else known

    def reuse(self, s: Let) -> None:
        """From here on, the same operation gives the variable that `s` defines."""
        self.scope.known[_key(s.op, s.args, s.var.dtype)] = s.var

    def _learn_bounds(self, definition: Let) -> None:
        var, op, args, ranges = definition.var, definition.op, definition.args, self.ranges
        natural = [dtype_of(arg) == INT and ranges.nonnegative(arg) for arg in args]
        if op in ("min", "max"):
            for arg in args:
                ranges.bound(var, *((None, arg) if op == "min" else (arg, None)))
            if op == "min" and all(natural):
                ranges.bound(var, 0)
            if op == "max" and any(is_constant(arg) and arg >= 0 for arg in args):
                var.minimum = 0
        elif op == "mod" and ranges.nonnegative(args[1] - 1):
            ranges.bound(var, 0, args[1] - 1)
        elif op == "floordiv":
            if all(natural):
                ranges.bound(var, 0, args[0])
            if natural[1] and is_constant(args[1]) and args[1]:
                ranges.quotients[var] = (args[0], args[1])
        elif op == "select" and all(natural[1:]):
            ranges.bound(var, 0)

    def assume(self, condition: Operand, holds: bool = True) -> None:
        """Records a condition for the rest of the current scope."""
        if is_constant(condition):
            return
        self.scope.known[condition] = holds
        definition = self.definitions.get(condition)
        if definition is None:
            return
        op, args = definition.op, definition.args
        if op == "not":
            self.assume(args[0], not holds)
        elif op == ("and" if holds else "or"):
            for arg in args:
                self.assume(arg, holds)
        elif op in ("lt", "le") and dtype_of(args[0]) == INT:
            slack = args[1] - args[0] - (op == "lt")
            self.ranges.assume_nonnegative(slack if holds else -slack - 1)
        elif op == ("eq" if holds else "ne") and dtype_of(args[0]) == INT:
            self.ranges.assume_nonnegative(args[0] - args[1])
            self.ranges.assume_nonnegative(args[1] - args[0])

    def cast(self, value: Operand, dtype: DType) -> Operand:
        return value if dtype_of(value) == dtype else self.let("cast", value, dtype=dtype)

    def times(self, x: Index, y: Index) -> Index:
        """The product of two indices or extents, which are not negative."""
        if is_constant(x) or is_constant(y):
            return x * y
        product = self.let("mul", x, y)
        if self.made_by(product, "mul"):
            self.ranges.bound(product, 0)
        return product

    def size(self, shape: Sequence[Index]) -> Index:
        return functools.reduce(self.times, shape, 1)

    def alloc(
        self, dtype: DType, shape: Sequence[Index] = (), name: str = "", zeroed: bool = False
    ) -> Buffer:
        buffer = Buffer(dtype, tuple(shape), name)
        self.emit(Alloc(buffer, zeroed, location=self.location))
        return buffer

    def load(self, buffer: Buffer, index: Sequence[Index] = (), name: str = "") -> Var:
        var = Var(buffer.dtype, name)
        self.emit(Load(var, buffer, tuple(index), location=self.location))
        return var

    def store(
        self, buffer: Buffer, index: Sequence[Index], value: Operand, combine: str | None = None
    ) -> None:
        self.emit(Store(buffer, tuple(index), value, combine, location=self.location))

    def check(self, condition: Operand, error: type[BaseException], message: str) -> None:
        if condition is not True and (condition is False or not self.scope.lookup(condition)):
            self.emit(Check(condition, error, message, location=self.location))
            self.assume(condition)

    @contextmanager
    def loop(self, stop: Index, start: Index = 0, independent: bool = True) -> Iterator[Index]:
        if is_constant(trips := stop - start) and trips == 1:
            yield start
            return
        var, location = Var(INT), self.location
        with self.within() as body:
            self.ranges.bound(var, start, stop - 1)
            yield var
        self.emit(For(var, body.finish(), start, stop, independent=independent, location=location))

    @contextmanager
    def loops(
        self, shape: Sequence[Index], independent: bool = True
    ) -> Iterator[tuple[Index, ...]]:
        """A nest of loops over every index of `shape`, in C order."""
        if not shape:
            yield ()
            return
        with self.loop(shape[0], 0, independent) as i, self.loops(shape[1:], independent) as rest:
            yield (i, *rest)

    def copy(self, target: Slab, source: Slab, shape: Sequence[Index] | None = None) -> None:
        with self.loops(source.shape if shape is None else shape) as index:
            value = self.load(source.buffer, source.prefix + index)
            self.store(target.buffer, target.prefix + index, value)

    def fill(self, target: Slab, value: Operand) -> None:
        with self.loops(target.shape) as index:
            self.store(target.buffer, target.prefix + index, value)
