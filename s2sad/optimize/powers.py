"""Computes powers with small constant exponents from products and a square root."""

from __future__ import annotations

from s2sad.ir.builder import Builder
from s2sad.ir.nodes import Block, Let, Program, Statement
from s2sad.ir.operands import constant, is_constant
from s2sad.ir.rewrite import expand

_LARGEST = 4.5  # up to here the rounding stays within a few units in the last place


def expand_powers(program: Program) -> Program:
    """After differentiation, for which a power has better limits at zero than a product."""
    return program.with_body(expand(program.body, _expanded))


def _expanded(s: Statement) -> Block | None:
    if not (isinstance(s, Let) and s.op == "power" and is_constant(exponent := s.args[1])):
        return None
    if not abs(exponent) <= _LARGEST or 2 * exponent != int(2 * exponent):
        return None
    b, base, one = Builder(s.location), s.args[0], constant(1, s.var.dtype)
    whole, half = divmod(int(2 * abs(exponent)), 2)
    power = b.let(
        "mul", b.let("powi", base, whole) if whole else one, b.let("sqrt", base) if half else one
    )
    power = power if exponent >= 0 else b.let("div", one, power)
    return (*b.finish(), Let(s.var, "cast", (power,), location=s.location))
