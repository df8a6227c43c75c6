"""Scalar operands: variables, constants and affine integer expressions."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

DType: TypeAlias = np.dtype[Any]
F64: DType = np.dtype(np.float64)
F32: DType = np.dtype(np.float32)
INT: DType = np.dtype(np.int64)
BOOL: DType = np.dtype(np.bool_)

_serial = itertools.count()


def next_serial() -> int:
    """A number that orders variables and buffers by creation, so that output is deterministic."""
    return next(_serial)


class _IndexArithmetic:
    """Sums and constant multiples of 64-bit integers, kept in a normal form."""

    __slots__ = ()

    def __add__(self: Any, other: Index) -> Index:
        return _shifted(self, other) if type(other) is int else combine(((self, 1), (other, 1)))

    def __sub__(self: Any, other: Index) -> Index:
        return _shifted(self, -other) if type(other) is int else combine(((self, 1), (other, -1)))

    def __rsub__(self: Any, other: Index) -> Index:
        return combine(((other, 1), (self, -1)))

    def __mul__(self: Any, factor: int) -> Index:
        return combine(((self, factor),))

    def __neg__(self: Any) -> Index:
        return combine(((self, -1),))

    __radd__ = __add__
    __rmul__ = __mul__


class Var(_IndexArithmetic):
    """A scalar that is assigned once. `minimum` holds wherever it is defined."""

    __slots__ = ("dtype", "minimum", "name", "serial")

    def __init__(self, dtype: DType, name: str = "", minimum: int | None = None) -> None:
        self.dtype, self.name, self.minimum = dtype, name, minimum
        self.serial = next_serial()

    def __hash__(self) -> int:
        return self.serial

    def __repr__(self) -> str:
        return f"{self.name}%{self.serial}"

    def fresh(self) -> Var:
        return Var(self.dtype, self.name, self.minimum)


class Affine(_IndexArithmetic):
    """`offset + sum(factor * var)`; never a bare constant or a bare variable."""

    __slots__ = ("offset", "terms")

    def __init__(self, terms: tuple[tuple[Var, int], ...], offset: int) -> None:
        self.terms, self.offset = terms, offset

    def __eq__(self, other: object) -> bool:
        return type(other) is Affine and (self.offset, self.terms) == (other.offset, other.terms)

    def __hash__(self) -> int:
        return hash((self.terms, self.offset))

    def __repr__(self) -> str:
        return "(" + " + ".join(f"{k}*{var}" for var, k in self.terms) + f" + {self.offset})"


# Index and Operand are Any to the type checker: passes do arithmetic on either kind freely.
Index: TypeAlias = Any  # int | Var | Affine
Operand: TypeAlias = Any  # Index | bool | float | a NumPy scalar of any other dtype


def terms_of(index: Index) -> tuple[tuple[Var, int], ...]:
    if type(index) is Var:
        return ((index, 1),)
    return index.terms if type(index) is Affine else ()


def offset_of(index: Index) -> int:
    if type(index) is Var:
        return 0
    return index.offset if type(index) is Affine else int(index)


def coefficient(index: Index, var: Var) -> int:
    return next((k for term, k in terms_of(index) if term is var), 0)


def combine(parts: Iterable[tuple[Index, int]], offset: int = 0) -> Index:
    """The normal form of `offset + sum(factor * index)`."""
    factors: dict[Var, int] = {}
    for index, factor in parts:
        offset += factor * offset_of(index)
        for var, k in terms_of(index):
            factors[var] = factors.get(var, 0) + factor * k
    terms = [term for term in factors.items() if term[1]]
    terms.sort(key=lambda term: term[0].serial)
    return _normal(tuple(terms), offset)


def _shifted(index: Index, step: int) -> Index:
    return _normal(terms_of(index), offset_of(index) + step)


def _normal(terms: tuple[tuple[Var, int], ...], offset: int) -> Index:
    if not terms:
        return offset
    if offset == 0 and len(terms) == 1 and terms[0][1] == 1:
        return terms[0][0]
    return Affine(terms, offset)


def substitute(operand: Operand, mapping: Mapping[Var, Operand]) -> Operand:
    if type(operand) is Var:
        return mapping.get(operand, operand)
    if type(operand) is Affine and any(var in mapping for var, _ in operand.terms):
        return combine(((mapping.get(var, var), k) for var, k in operand.terms), operand.offset)
    return operand


def variables(operands: Iterable[Operand]) -> list[Var]:
    found = []
    for operand in operands:
        if type(operand) is Var:
            found.append(operand)
        elif type(operand) is Affine:
            found += [var for var, _ in operand.terms]
    return found


def is_constant(operand: Operand) -> bool:
    return type(operand) is not Var and type(operand) is not Affine


_PYTHON_DTYPES: dict[type, DType] = {int: INT, Affine: INT, float: F64, bool: BOOL}


def dtype_of(operand: Operand) -> DType:
    known = _PYTHON_DTYPES.get(type(operand))
    return operand.dtype if known is None else known


def constant(value: Any, dtype: DType) -> Operand:
    """`value` as a constant of `dtype`: a Python number where one has exactly that dtype."""
    with np.errstate(all="ignore"):
        number = np.asarray(value).astype(dtype)[()]
    return number.item() if dtype in (F64, INT, BOOL) else number


def identity(operand: Operand) -> object:
    """A dictionary key that tells 1 from 1.0 and True, and 0.0 from -0.0."""
    return operand if type(operand) in (Var, Affine, int) else repr(operand)
