"""The part of a straight block that some values are computed by."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from s2sad.ir.nodes import Block, For, Let, Load, Statement
from s2sad.ir.operands import Operand, variables
from s2sad.ir.ops import OPS


def slice_of(block: Sequence[Statement], values: Iterable[Operand]) -> Block:
    """The definitions at the top of `block` that the values depend on, in order."""
    needed, found = set(variables(values)), []
    for s in reversed(block):
        if isinstance(s, (Let, Load)) and s.var in needed:
            needed.update(variables(s.operands))
            found.append(s)
    return tuple(reversed(found))


def cost_of(block: Sequence[Statement]) -> int:
    """In simple operations, with each inner block counted once."""
    return sum(
        OPS[s.op].cost if isinstance(s, Let) else 1 + sum(map(cost_of, s.blocks)) for s in block
    )


def perfect_nest(loop: For) -> tuple[list[For], Block]:
    """The loops that each end with the next, and the innermost body with what came before them."""
    *before, last = loop.body or (None,)
    if isinstance(last, For) and all(isinstance(s, (Let, Load)) for s in before):
        loops, body = perfect_nest(last)
        return [loop, *loops], (*before, *body)
    return [loop], loop.body
