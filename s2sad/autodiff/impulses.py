"""Skips the directions in which a loop only adds zeros.

The seed of a Jacobian is 1 where the direction equals a position, and otherwise 0. Code that is
linear in a few such seeds only needs to run for those few directions.
"""

from __future__ import annotations

from s2sad.ir.builder import Builder
from s2sad.ir.nodes import Block, For, If, Let, Load, Store
from s2sad.ir.operands import (
    INT,
    Index,
    Operand,
    Var,
    coefficient,
    dtype_of,
    is_constant,
    variables,
)

_MOST_IMPULSES = 12
_FEWEST_DIRECTIONS = 9  # fewer are unrolled, and then their zeros fold away

# The operands of which any one being zero makes the result zero, and those that all have to be.
_ANY = {"mul": (0, 1), "product": (0, 1), "chain": (0, 1), "div": (0,), "neg": (0,), "cast": (0,)}
_ALL = {"add": (0, 1), "sub": (0, 1), "select": (1, 2)}


def skip_zero_lanes(loop: For) -> Block:
    """`loop` runs over the directions, from 0."""
    few = is_constant(loop.stop) and loop.stop < _FEWEST_DIRECTIONS
    lanes = None if few else _impulses(loop)
    if not lanes or len(lanes) > _MOST_IMPULSES:
        return (loop,)
    b = Builder(loop.location)
    table = b.alloc(INT, (len(lanes),), "lanes")
    for number, lane in enumerate(lanes):
        for earlier in lanes[:number]:
            lane = b.let("select", b.let("eq", lanes[number], earlier), -1, lane)
        b.store(table, (number,), lane)
    with b.loop(len(lanes), independent=False) as number:
        b.emit(Load(loop.var, table, (number,), location=b.location))
        b.emit(
            If(b.let("and", b.let("le", 0, loop.var), b.let("lt", loop.var, loop.stop)), loop.body)
        )
    return b.finish()


def _impulses(loop: For) -> list[Index] | None:
    """The only values of the loop's variable for which the body can have an effect."""
    lane, inner = loop.var, set[Var]()
    tests: dict[Operand, Index] = {}
    zeros: set[Var] = set()  # in every other lane
    lanes: dict[Index, None] = {}

    def is_zero(value: Operand) -> bool:
        return bool(value == 0) if is_constant(value) else value in zeros

    for s in loop.body:
        if isinstance(s, Store) and s.combine == "add" and is_zero(s.value):
            continue
        if not isinstance(s, (Let, Load)):
            return None
        if isinstance(s, Let):
            args = s.args
            if s.op == "eq" and dtype_of(args[0]) == INT and inner.isdisjoint(variables(args)):
                gap = args[0] - args[1]
                if (factor := coefficient(gap, lane)) in (1, -1):
                    tests[s.var] = lane - gap * factor
            elif s.op == "select" and args[0] in tests and is_zero(args[2]):
                lanes[tests[args[0]]] = None
                zeros.add(s.var)
            elif any(is_zero(args[k]) for k in _ANY.get(s.op, ())):
                zeros.add(s.var)
            elif s.op in _ALL and all(is_zero(args[k]) for k in _ALL[s.op]):
                zeros.add(s.var)
        inner.add(s.var)
    return list(lanes)
