"""Prints the host function and its kernels."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import replace

from s2sad.backends import support
from s2sad.backends.cuda.nodes import ATOMIC, SAME, TEAM_SYNC, Launch, OutOfRoom, Strided
from s2sad.backends.expressions import ATOM, SUM, Code, joined, literal, operation
from s2sad.backends.printer import Line, PrintedFunction, Printer, error_name, outline_of
from s2sad.ir.nodes import (
    Alloc,
    Block,
    Buffer,
    Call,
    Check,
    Let,
    Load,
    Program,
    Slab,
    Statement,
    Store,
    walk,
)
from s2sad.ir.operands import BOOL, Operand, constant, dtype_of
from s2sad.ir.ops import OPS

_STATUS = "status"  # the device's record of the first check that failed


def print_for_gpu(program: Program, name: str) -> list[PrintedFunction]:
    functions: list[PrintedFunction] = []
    launches = (s for s in walk(program.body) if isinstance(s, Launch))
    checks = (s for x in launches for s in walk(x.body) if isinstance(s, Check))
    errors = list(dict.fromkeys(map(_error, checks)))
    reserved = {*support.definitions("cuda"), _STATUS, name}
    printer = _Host(name, "kernel", program.body, functions, reserved, errors)
    if errors:
        printer.line(f"{_STATUS} = Status(")
        printer.out.lines += [Line(2, f"({kind}, {message!r}),") for kind, message in errors]
        printer.line(")")
    printer.function(program.parameters, program.body, program.results)
    if errors:
        printer.out.lines.insert(-1, Line(1, f"{_STATUS}.check()"))
    printer.out.decorator = "on_host"
    return functions


def print_device_function(program: Program, name: str) -> PrintedFunction:
    printer = _DeviceFunction(name, "kernel", program.body, [], support.definitions("cuda"), [])
    kinds = map(dtype_of, program.results)
    failed = (literal(constant(math.nan if kind.kind == "f" else 0, kind)) for kind in kinds)
    printer.failure = f"return {', '.join(code.text for code in failed)}"
    printer.function(program.parameters, program.body, program.results)
    printer.out.decorator = "device_function"
    return printer.out


def _error(s: Check) -> tuple[str, str]:
    return OutOfRoom.__name__ if s.error is OutOfRoom else error_name(s.error), s.message


class _GpuPrinter(Printer):
    def __init__(
        self,
        name: str,
        decorator: str,
        body: Block,
        functions: list[PrintedFunction],
        reserved: Collection[str],
        errors: list[tuple[str, str]],
    ) -> None:
        # The host and the simulator run this text uncompiled.
        super().__init__(name, decorator, body, functions, reserved, compiled=False)
        self.errors = errors

    def unless(self, s: Check, *failure: str) -> None:
        self.line(f"if {self.code(s.condition).negated()}:", quote=False)
        self.out.lines += [Line(self.depth + 1, text, s.location) for text in failure]

    def expression(self, s: Let | Load) -> Code:
        if isinstance(s, Load) or s.op in OPS:
            return super().expression(s)
        args = [self.code(arg) for arg in s.args]
        if s.op == SAME:
            return args[0]
        return joined(f"{s.op}({', '.join(arg.text for arg in args)})", ATOM, args)


class _Host(_GpuPrinter):
    def expression(self, s: Let | Load) -> Code:
        code = super().expression(s)
        if isinstance(s, Let):
            return replace(code, text=f"np.{code.text}") if s.op == "sqrt" else code
        if not s.index:
            return code
        given = [self.names.of[s.buffer], code.text.partition("[")[2][:-1]]
        status = f", {_STATUS}=" + _STATUS if self.errors else ""
        return joined(f"fetch({', '.join(given)}{status})", ATOM, [code])

    def _check(self, s: Check) -> None:
        self.unless(s, "raise {}({!r})".format(*_error(s)))

    def _launch(self, s: Launch) -> None:
        self.settle(s)
        arguments = [
            self.names.of[x] if isinstance(x, Buffer) else self.code(x).text for x in s.arguments
        ]
        for item, text in zip(s.arguments, arguments, strict=True):
            item.name = text if text.isidentifier() else item.name
        name, reserved = f"{self.out.name}_kernel_{len(self.functions)}", self.names.reserved
        printer = _Kernel(name, "on_device", s.body, self.functions, reserved, self.errors)
        printer.kernel(s)
        twin = next(f for f in self.functions[1:] if _is_same(f, printer.out, reserved))
        if twin is not printer.out:
            self.functions.pop()
        arguments += [f"{_STATUS}.code"] * bool(self.errors)
        grid = "" if s.threads == 1 else f"[{self.code(s.threads).text}]"
        self.line(f"{twin.name}{grid}({', '.join(arguments)})")


def _is_same(first: PrintedFunction, second: PrintedFunction, reserved: Collection[str]) -> bool:
    def shape(function: PrintedFunction) -> object:
        parts = [parameter.split(": ") for parameter in function.parameters]
        bare = PrintedFunction("", "", [name for name, _ in parts], function.lines)
        return [kind for _, kind in parts], outline_of(bare, reserved)

    return len(first.lines) == len(second.lines) and shape(first) == shape(second)


class _Kernel(_GpuPrinter):
    def kernel(self, s: Launch) -> None:
        if self.errors:  # after a failure, indices in memory cannot be trusted
            self.line(f"if {_STATUS}[0]:" if s.threads == 1 else f"if has_failed({_STATUS}):")
            self.out.lines.append(Line(2, "return"))
        self.function(s.arguments, s.body, ())
        kinds = [f'"{x.dtype.name}{"*" * isinstance(x, Buffer)}"' for x in s.arguments]
        typed = [f"{name}: {kind}" for name, kind in zip(self.out.parameters, kinds, strict=True)]
        self.out.parameters = typed + [f'{_STATUS}: "int64*"'] * bool(self.errors)

    def expression(self, s: Let | Load) -> Code:
        code = super().expression(s)
        # Numba cannot point to booleans, so they arrive as bytes.
        is_byte = isinstance(s, Load) and s.index and s.var.dtype == BOOL
        return operation("cast", [code], BOOL) if is_byte else code

    def _alloc(self, s: Alloc) -> None:
        buffer = s.buffer
        if not buffer.shape:
            super()._alloc(s)
            return
        size, name = max(math.prod(buffer.shape), 1), self.names.assign(buffer, "a")
        dtype = "np.bool_" if buffer.dtype.kind == "b" else buffer.dtype.name
        self.line(f"{name} = spaces.local.array({size}, {dtype})", quote=False)
        if s.zeroed:
            self.line(f"fill({name}, {self.value(constant(0, buffer.dtype)).text})", quote=False)

    def _store(self, s: Store) -> None:
        if s.combine and s.combine.startswith(ATOMIC):
            self._call_on_element(s.combine, Slab(s.buffer, s.index), s.value, s)
        else:
            super()._store(s)

    def _call(self, s: Call) -> None:
        if s.routine is not TEAM_SYNC:
            self._call_on_element(s.routine.name, s.outputs[0], s.inputs[0], s)
            return
        # A load must not be printed on the other side of the barrier.
        for var, code in list(self.pending.items()):
            if self.uses[var] > 0 and any(buffer.shape for buffer in code.reads):
                self.name(var, self.pending.pop(var))
        super()._call(s)

    def _call_on_element(self, function: str, at: Slab, value: Operand, s: Statement) -> None:
        given = [self.names.of[at.buffer], *self.texts(at.prefix), self.value(value).text]
        self.settle(s)
        self.line(f"{function}({', '.join(given)})")

    def _check(self, s: Check) -> None:
        self.unless(s, f"fail({_STATUS}, {self.errors.index(_error(s)) + 1})", "return")

    def _strided(self, s: Strided) -> None:
        """Not a `range`, which would begin with a 64-bit division."""
        start, stop, step = self.code(s.start), self.code(s.stop), self.code(s.step)
        self.settle(s)
        with self.names.scope():
            counter = self.names.assign(s.var, "ijkh")
            self.line(f"{counter} = {start.text}")
            self.line(f"while {counter} < {stop.within(SUM)}:")
            self.block(s.body)
            self.out.lines.append(Line(self.depth + 1, f"{counter} += {step.text}", s.location))


class _DeviceFunction(_Kernel):
    failure: str  # a device function cannot raise, so it returns NaN

    def _check(self, s: Check) -> None:
        self.unless(s, self.failure)
