"""Prints a program as Python functions that read like code written by hand."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from s2sad.backends.expressions import ATOM, Code, affine, joined, literal, operation
from s2sad.backends.names import Names, is_free
from s2sad.backends.threads import OwnPart, Parallel
from s2sad.errors import Location
from s2sad.ir.effects import block_effects, effects, mentions
from s2sad.ir.nodes import (
    Alloc,
    Block,
    Buffer,
    Call,
    Check,
    For,
    If,
    Let,
    Load,
    Program,
    Reserve,
    Slab,
    Statement,
    Store,
    Swap,
    While,
    walk,
)
from s2sad.ir.operands import (
    Affine,
    Index,
    Operand,
    Var,
    constant,
    dtype_of,
    is_constant,
    variables,
)

_LONGEST_INLINED = 48  # characters


@dataclass
class Line:
    depth: int
    text: str
    location: Location | None = None


@dataclass
class PrintedFunction:
    name: str
    decorator: str
    parameters: list[str]
    lines: list[Line] = field(default_factory=list)


def print_program(
    program: Program, name: str, reserved: Collection[str], compiled: bool
) -> list[PrintedFunction]:
    """The entry point, then the loops that it runs on threads."""
    functions: list[PrintedFunction] = []
    printer = Printer(name, "kernel", program.body, functions, {*reserved, name}, compiled)
    printer.function(program.parameters, program.body, program.results)
    return functions


def error_name(error: type[BaseException]) -> str:
    """The nearest class that generated code can name without importing the user's."""
    if issubclass(error, np.linalg.LinAlgError):
        return "np.linalg.LinAlgError"
    builtin = next(base for base in error.__mro__ if base.__module__ == "builtins")
    return "NotImplementedError" if error.__module__ == "s2sad.errors" else builtin.__name__


def _tuple(parts: Sequence[str]) -> str:
    return f"({', '.join(parts)}{',' * (len(parts) == 1)})"


def _homes(block: Block) -> dict[Var, Store]:
    """The stores to cells that could as well happen where their value is computed."""
    homes: dict[Var, Store] = {}
    defined: dict[Var, int] = {}
    touched: dict[Buffer, int] = {}
    for position, s in enumerate(block):
        if isinstance(s, Store) and not (s.index or s.combine) and type(s.value) is Var:
            if defined.get(s.value, -1) > touched.get(s.buffer, -1):
                homes.setdefault(s.value, s)
        summary = effects(s)
        defined |= dict.fromkeys(summary.defines, position)
        touched |= dict.fromkeys(summary.buffers, position)
    return homes


def outline_of(function: PrintedFunction, reserved: Collection[str]) -> list[str]:
    """The function's text, apart from comments and from what it calls its variables."""
    numbers = {name: str(k) for k, name in enumerate(function.parameters)}

    def numbered(word: re.Match[str]) -> str:
        fixed = word[0] in reserved or not is_free(word[0])
        return word[0] if fixed else "_" + numbers.setdefault(word[0], str(len(numbers)))

    code = [f"{' ' * line.depth}{line.text}" for line in function.lines if line.text[0] != "#"]
    return [
        line if "raise " in line else re.sub(r"(?<![\w.])[^\W\d]\w*", numbered, line)
        for line in code
    ]


class Printer:
    def __init__(
        self,
        name: str,
        decorator: str,
        body: Block,
        functions: list[PrintedFunction],
        reserved: Collection[str],
        compiled: bool,
    ) -> None:
        self.functions, self.compiled, self.names = functions, compiled, Names(reserved)
        self.out = PrintedFunction(name, decorator, [])
        functions.append(self.out)
        self.uses = Counter(var for s in walk(body) for var in variables(s.operands))
        self.uses.update(s.args[0] for s in walk(body) if isinstance(s, Let) and s.op == "square")
        self.pending: dict[Var, Code] = {}  # printed where they are used, not where defined
        self.done: set[Statement] = set()  # stores that were printed with their value
        self.depth = 1
        self.location: Location | None = None
        self.quoted: Location | None = None
        self.sums: set[Buffer] = set()  # cells that the current loop may add to in any order

    def function(
        self, parameters: Sequence[Var | Buffer], body: Block, results: Sequence[Operand]
    ) -> None:
        self.out.parameters = [self.names.assign(p, "x") for p in parameters]
        returned = variables(r for r in results if not isinstance(r, Buffer))
        self.uses.update(returned)
        for buffer in parameters if self.out.decorator == "kernel" else ():
            for axis, extent in enumerate(getattr(buffer, "shape", ())):
                if self.uses[extent]:
                    array = self.names.of[buffer]
                    size = f"{array}.shape[{axis}]" if len(buffer.shape) > 1 else f"len({array})"  # type: ignore[union-attr]
                    self.line(f"{self.names.assign(extent, 'nmpq')} = {size}")
        self.statements(body, returned)
        self.location = None
        if results or self.out.decorator == "kernel":
            texts = [
                self.names.of[r] if isinstance(r, Buffer) else self.code(r).text for r in results
            ]
            self.line(f"return {', '.join(texts) or 'None'}")

    def line(self, text: str, quote: bool = True) -> None:
        """Without `quote`, the line is bookkeeping that needs no reference to the source."""
        at = self.location
        if quote and at is not None and at != self.quoted:
            self.quoted = at
            comment = "".join(c if c.isprintable() else " " for c in f"{at}  {at.text}")
            self.out.lines.append(Line(self.depth, f"# {comment}", at))
        self.out.lines.append(Line(self.depth, text, at))

    # ---- expressions

    def code(self, operand: Operand) -> Code:
        if isinstance(operand, Affine):
            return affine(operand, self.code)
        if is_constant(operand):
            return literal(operand)
        if operand not in self.pending:
            return Code(self.names.of[operand])
        self.uses[operand] -= 1
        return self.pending[operand] if self.uses[operand] else self.pending.pop(operand)

    def value(self, operand: Operand) -> Code:
        """Uncompiled, a float that is a Python number would raise on division by zero."""
        code = self.code(operand)
        return (
            code if self.compiled or type(operand) is not float else Code(f"float64({code.text})")
        )

    def texts(self, operands: Sequence[Operand]) -> list[str]:
        return [self.code(operand).text for operand in operands]

    def element(self, buffer: Buffer, index: Sequence[Index]) -> Code:
        name, parts = self.names.of[buffer], [self.code(i) for i in index]
        text = f"{name}[{', '.join(part.text for part in parts)}]" if parts else name
        return joined(text, ATOM, [*parts, Code("", reads=frozenset({buffer}))])

    def expression(self, s: Let | Load) -> Code:
        if isinstance(s, Load):
            return self.element(s.buffer, s.index)
        args = [(self.value if s.op == "select" else self.code)(arg) for arg in s.args]
        if s.op == "square":
            self.code(s.args[0])
        return operation(s.op, args, s.var.dtype, dtype_of(s.args[0]).kind == "f")

    def name(self, var: Var, code: Code) -> None:
        self.line(f"{self.names.assign(var)} = {code.text}", quote=not code.text.isidentifier())

    # ---- statements

    def block(self, block: Block) -> None:
        self.depth += 1
        with self.names.scope():
            before = len(self.out.lines)
            self.statements(block)
            if len(self.out.lines) == before:
                self.line("pass")
        self.depth -= 1

    def statements(self, block: Block, afterwards: Sequence[Var] = ()) -> None:
        direct = Counter(var for s in block for var in variables(s.operands))
        direct.update(afterwards)
        homes = _homes(block)
        for s in block:
            self.location = s.location
            if isinstance(s, (Let, Load)):
                self._definition(s, direct[s.var], homes.get(s.var))
            elif isinstance(s, Alloc) and not s.buffer.shape and not s.zeroed:
                self.names.assign(s.buffer)
            elif s not in self.done:
                getattr(self, f"_{type(s).__name__.lower()}")(s)

    def _definition(self, s: Let | Load, direct_uses: int, home: Store | None) -> None:
        var, code = s.var, self.expression(s)
        once = self.uses[var] == direct_uses == 1 and len(code.text) <= _LONGEST_INLINED
        is_users = var.name and not (var.name.startswith("d_") and isinstance(s, Load))
        if isinstance(s, Load) and not s.index:
            self.pending[var] = code
        elif home and not any(home.buffer in other.reads for other in self.pending.values()):
            # The value goes straight into its variable, and later uses read it there.
            name = self.names.of[home.buffer]
            if isinstance(s, Let) and code.update and code.update[0] == name:
                self.line(f"{name} {code.update[1]}")
            else:
                self.line(f"{name} = {code.text}")
            self.done.add(home)
            self.pending[var] = self.element(home.buffer, ())
            self.code(var)
        elif once and (home or not is_users):
            self.pending[var] = code
        else:
            self.name(var, code)

    def settle(self, s: Statement) -> None:
        """Names the pending values that the statement is about to make stale."""
        written = effects(s).writes
        for var in [
            var for var, code in self.pending.items() if not written.isdisjoint(code.reads)
        ]:
            if self.uses[var] > 0:
                self.name(var, self.pending[var])
            del self.pending[var]

    def _alloc(self, s: Alloc) -> None:
        buffer = s.buffer
        if buffer.shape:
            dtype = "np.bool_" if buffer.dtype.kind == "b" else buffer.dtype.name
            made = (
                f"{'zeros' if s.zeroed else 'empty'}({_tuple(self.texts(buffer.shape))}, {dtype})"
            )
        else:
            made = self.value(constant(0, buffer.dtype)).text
        self.line(
            f"{self.names.assign(buffer, 'a' if buffer.shape else 'v')} = {made}", quote=False
        )

    def _ownpart(self, s: OwnPart) -> None:
        total = self.element(s.total.buffer, s.total.prefix).text
        given = f"{total}, {self.names.of[s.parts]}, {self.code(s.chunk).text}"
        self.line(f"{self.names.assign(s.buffer)} = own_part({given})")

    def _store(self, s: Store) -> None:
        value = self.code(s.value) if s.index or s.combine else self.value(s.value)
        target, dtype = self.element(s.buffer, s.index), s.buffer.dtype
        self.settle(s)
        if s.combine is None:
            is_copy = not s.index and (value.is_constant or value.text.isidentifier())
            self.line(f"{target.text} = {value.text}", quote=not is_copy)
        elif s.combine != "add" or s.buffer in self.sums:
            self.line(f"{target.text} = {s.combine}({target.text}, {value.text})")
        elif dtype.kind in "iu" and dtype.itemsize < 8:
            self.line(f"{target.text} = {operation('add', [target, value], dtype).text}")
        elif subtracted := value.negative:
            self.line(f"{target.text} -= {subtracted.text}")
        else:
            self.line(f"{target.text} += {value.text}")

    def _reserve(self, s: Reserve) -> None:
        name, shape = self.names.of[s.buffer], _tuple(self.texts(s.shape))
        self.settle(s)
        self.line(f"{name} = grown({name}, {shape})")

    def _swap(self, s: Swap) -> None:
        self.settle(s)
        first, second = self.names.of[s.first], self.names.of[s.second]
        self.line(f"{first}, {second} = {second}, {first}")

    def _call(self, s: Call) -> None:
        parts = [
            self.element(p.buffer, p.prefix).text if isinstance(p, Slab) else self.code(p).text
            for p in s.inputs + s.outputs
        ]
        self.settle(s)
        self.line(f"{s.routine.name}({', '.join(parts)})")

    def _check(self, s: Check) -> None:
        failure = f"raise {error_name(s.error)}({s.message!r})"
        self.line(f"if {self.code(s.condition).negated()}:", quote=False)
        self.out.lines.append(Line(self.depth + 1, failure, s.location))

    def _for(self, s: For) -> None:
        if s.backward:
            bounds = [self.code(s.stop - 1).text, self.code(s.start - 1).text, "-1"]
        else:
            bounds = self.texts([s.stop] if s.start == 0 else [s.start, s.stop])
        self.settle(s)
        outer, vectorises = self.sums, s.independent and not block_effects(s.body).has_loop
        self.sums = {
            b for b in effects(s).writes if vectorises and not b.shape and b.dtype.kind == "f"
        }
        with self.names.scope():
            self.line(f"for {self.names.assign(s.var, 'ijkh')} in range({', '.join(bounds)}):")
            self.block(s.body)
        self.sums = outer

    def _while(self, s: While) -> None:
        self.settle(s)
        counts, outer, self.sums = self.uses[s.var] > 0, self.sums, set()
        if counts:
            s.var.name = s.var.name or "step"
            self.line(f"{self.names.assign(s.var)} = 0")
        self.line(f"while {self.names.of[s.running]}:")
        self.block(s.body)
        if counts:
            self.out.lines.append(Line(self.depth + 1, f"{self.names.of[s.var]} += 1", s.location))
        self.sums = outer

    def _if(self, s: If) -> None:
        test = self.code(s.condition)
        self.settle(s)
        self.line(f"if {test.text}:" if s.then else f"if {test.negated()}:")
        self.block(s.then or s.otherwise)
        if s.then and s.otherwise:
            self.out.lines.append(Line(self.depth, "else:", s.location))
            self.block(s.otherwise)

    def _parallel(self, s: Parallel) -> None:
        inner = block_effects(s.body)
        outside = (inner.buffers | inner.uses) - {s.var, s.chunks}
        mentioned = (x for y in walk(s.body) for x in mentions(y) if x in outside)
        shared = sorted(dict.fromkeys(mentioned), key=lambda item: isinstance(item, Var))
        self.settle(s)
        for var in shared:
            if isinstance(var, Var) and var in self.pending:
                code = self.pending.pop(var)
                if code.text.isidentifier():
                    self.pending[var] = code
                else:
                    self.name(var, code)
        arguments = [
            self.pending[x].text if x in self.pending else self.names.of[x] for x in shared
        ]
        name, reserved = f"{self.functions[0].name}_loop_{len(self.functions)}", self.names.reserved
        printer = Printer(name, "task", s.body, self.functions, reserved, self.compiled)
        for item, text in zip(shared, arguments, strict=True):
            item.name = text
        printer.function([s.var, s.chunks, *shared], s.body, tuple(s.totals.values()))
        # A loop that runs again, as after a checkpoint, is printed and compiled once.
        shape = outline_of(printer.out, reserved)
        twin = next(f for f in self.functions[1:] if outline_of(f, reserved) == shape)
        if twin is not printer.out:
            self.functions.pop()
        call = f"parallel({', '.join([twin.name, self.code(s.chunks).text, *arguments])})"
        totals = ", ".join(self.names.of[cell] for cell in s.totals)
        self.line(f"{totals} = {call}" if totals else call)
