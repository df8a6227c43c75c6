"""Checks scoping, single assignment and types. Tests run it after every pass."""

from __future__ import annotations

from s2sad.ir.effects import touches
from s2sad.ir.nodes import Alloc, Block, Buffer, Check, If, Let, Load, Loop, Program, Store
from s2sad.ir.operands import BOOL, INT, Var, dtype_of, variables
from s2sad.ir.ops import result_dtype


class InvalidProgramError(AssertionError):
    """A pass broke a rule of the IR."""


def _require(condition: object, problem: str, culprit: object) -> None:
    if not condition:
        raise InvalidProgramError(f"{problem}: {culprit}")


def verify(program: Program) -> None:
    visible: set[Var | Buffer] = set(program.parameters)
    for parameter in program.parameters:
        if isinstance(parameter, Buffer):
            visible.update(variables(parameter.shape))
    visible = _block(program.body, visible, set(visible))
    for result in program.results:
        needed = [result] if isinstance(result, Buffer) else variables([result])
        _require(visible.issuperset(needed), "a result is out of scope", result)


def _block(block: Block, outer: set[Var | Buffer], defined: set[Var | Buffer]) -> set[Var | Buffer]:
    visible = set(outer)

    def define(item: Var | Buffer) -> None:
        _require(item not in defined, "defined twice", item)
        defined.add(item)

    for s in block:
        _require(visible.issuperset(variables(s.operands)), "a variable is out of scope", s)
        for buffer, index, _ in touches(s):
            _require(buffer in visible, "a buffer is out of scope", s)
            _require(all(dtype_of(i) == INT for i in index), "an index is not an integer", s)
        if isinstance(s, (Load, Store)):
            _require(len(s.index) == len(s.buffer.shape), "wrong number of indices", s)
            element = s.var if isinstance(s, Load) else s.value
            _require(dtype_of(element) == s.buffer.dtype, "wrong element type", s)
        elif isinstance(s, (If, Check)):
            _require(dtype_of(s.condition) == BOOL, "a condition is not a boolean", s)
        elif isinstance(s, Let) and s.op != "cast":
            alike = {"select": s.args[1:], "powi": s.args[:1]}.get(s.op, s.args)
            _require(len(set(map(dtype_of, alike))) == 1, "mixed operand types", s)
            _require(s.var.dtype == result_dtype(s.op, s.args), "wrong result type", s)
        if isinstance(s, (Let, Load, Alloc)):
            define(item := s.buffer if isinstance(s, Alloc) else s.var)
            visible.add(item)
        elif isinstance(s, Loop):
            define(s.var)
        for inner in s.blocks:
            _block(inner, visible | {s.var} if isinstance(s, Loop) else visible, defined)
    return visible
