"""Divides what lies between the grids among the host and one-thread kernels.

The host computes sizes and runs the loops that launch kernels. All data stay on the device. A
scalar that is cheap to compute from them is computed again by each kernel that uses it. A `Load`
that is left to the host waits for the device, so there is one only where a value steers the host.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from s2sad.backends.cuda.kernels import fits_in_thread
from s2sad.backends.cuda.launches import Cells, launch
from s2sad.backends.cuda.nodes import Grid
from s2sad.ir.effects import effects
from s2sad.ir.nodes import (
    Alloc,
    Block,
    Buffer,
    Call,
    Check,
    For,
    Let,
    Load,
    Program,
    Statement,
    Store,
    Swap,
    While,
    walk,
)
from s2sad.ir.operands import INT, Operand, Var, constant, identity, variables
from s2sad.ir.ops import OPS

_LONGEST_REPEATED = 24  # statements
# These round on the host just as they do on the device.
_EXACT_OPERATIONS = frozenset(
    "add sub mul div neg square sqrt cast min max and or not lt le eq ne select".split()
)


def divide_work(program: Program) -> Program:
    extents = (i for p in program.parameters if isinstance(p, Buffer) for i in p.shape)
    known = {*variables(extents), *(p for p in program.parameters if isinstance(p, Var))}
    results = [r for r in program.results if not isinstance(r, Buffer)]
    return program.with_body(_Divider(known, {}, {}).run(program.body, results))


def _needs_host(s: Statement) -> bool:
    local = {x.buffer for x in walk((s,)) if isinstance(x, Alloc)}
    return not all(map(fits_in_thread, local)) or any(
        isinstance(x, (Grid, Call, Swap)) for x in walk((s,))
    )


class _Divider:
    """For one block of the host."""

    def __init__(self, known: set[Var], recipes: dict[Var, Block], cells: Cells) -> None:
        self.known = set(known)  # to the host
        self.recipes = dict(recipes)  # how a kernel gets each other value
        self.cells = cells
        self.done: list[Statement] = []
        self.serial: dict[Statement, None] = {}  # the next one-thread kernel
        self.defined: set[Var] = set()  # by that kernel alone
        self.unplaced: dict[Buffer, Alloc] = {}  # cells that may never leave that kernel
        self.position = 0
        self.last_use: dict[Var | Buffer, int] = {}
        self.last_write: dict[Buffer, int] = {}

    def run(self, block: Block, results: Iterable[Operand] = ()) -> Block:
        for position, s in enumerate(block):
            summary = effects(s)
            self.last_use |= dict.fromkeys([*summary.uses, *summary.buffers], position)
            self.last_write |= dict.fromkeys(summary.writes, position)
        self.last_use |= dict.fromkeys(variables(results), len(block))
        for position, s in enumerate(block):
            self.position = position
            self._place(s)
        self.position = len(block)
        self._fetch(results)
        self._flush()
        return tuple(self.done)

    def _place(self, s: Statement) -> None:
        is_known = self.known.issuperset(variables(s.operands))
        if isinstance(s, Let) and (s.op not in OPS or (is_known and _suits_host(s))):
            self._fetch(s.operands)  # a support function here sizes a launch
            self.known.add(s.var)
            self.done.append(s)
        elif isinstance(s, Check) and is_known:
            self.done.append(s)
        elif isinstance(s, (Let, Load)) and (recipe := self._recipe(s)):
            self.recipes[s.var] = recipe
        elif isinstance(s, Alloc) and not s.buffer.shape:
            self.unplaced[s.buffer] = s
        elif isinstance(s, Alloc):
            self._fetch(s.operands)
            self.done.append(s)
        elif isinstance(s, Store) and self._starts_at_zero(s):
            self.unplaced[s.buffer] = Alloc(s.buffer, True, location=s.location)
        elif _needs_host(s):
            self._fetch(s.operands)
            self._flush()
            self._on_host(s)
        else:
            self.serial |= dict.fromkeys((*self._ingredients(effects(s).uses), s))
            self.defined |= effects(s).defines

    def _ingredients(self, used: Iterable[Var]) -> Block:
        wanted = sorted(set(used) - self.known, key=hash)
        steps = dict.fromkeys(s for var in wanted for s in self.recipes.get(var, ()))
        return tuple(s for s in steps if self.known.isdisjoint(effects(s).defines))

    def _recipe(self, s: Let | Load) -> Block | None:
        used = effects(s).uses
        if isinstance(s, Load):
            if s.buffer in self.unplaced or self.last_write.get(s.buffer, -1) > self.position:
                return None
        recipe = (*self._ingredients(used), s)
        return recipe if used.isdisjoint(self.defined) and len(recipe) < _LONGEST_REPEATED else None

    def _starts_at_zero(self, s: Store) -> bool:
        return (
            s.buffer in self.unplaced
            and not s.combine
            and identity(s.value) == identity(constant(0, s.buffer.dtype))
            and not any(s.buffer in effects(x).buffers for x in self.serial)
        )

    def _on_host(self, s: Statement) -> None:
        if isinstance(s, Grid):
            body = self._ingredients(effects(s).uses) + s.body
            self.done.append(launch(replace(s, body=body), self.cells))
            return
        known = self.known | ({s.var} if isinstance(s, (For, While)) else set())
        s = s.with_blocks(*(_Divider(known, self.recipes, self.cells).run(x) for x in s.blocks))
        if isinstance(s, While):
            running, memory = Buffer(s.running.dtype, (), "running"), self.cells[s.running]

            def ask() -> Block:
                answer = Var(running.dtype)
                return Load(answer, memory, (0,)), Store(running, (), answer)

            self.done += [Alloc(running), *ask()]
            s = replace(s, body=s.body + ask(), running=running)
        self.done.append(s)

    def _keep(self, var: Var) -> None:
        """Has the one-thread kernel leave a value in memory."""
        cell = Buffer(var.dtype, (), var.name or "kept")
        self.unplaced[cell], self.last_use[cell] = Alloc(cell), self.position
        self.serial[Store(cell, (), var)] = None
        self.recipes[var] = (Load(var, cell),)

    def _fetch(self, operands: Iterable[Operand]) -> None:
        wanted = sorted(set(variables(operands)) - self.known, key=hash)
        if not wanted:
            return
        for var in wanted:
            if len(recipe := self.recipes.get(var, ())) != 1 or not isinstance(recipe[0], Load):
                self.serial |= dict.fromkeys(self._ingredients([var]))
                self.defined.add(var)
        self._flush()
        for var in wanted:
            (load,) = self.recipes[var]
            assert isinstance(load, Load)
            memory, index = self.cells.get(load.buffer, load.buffer), load.index or (0,)
            self.done.append(Load(var, memory, index, location=load.location))
        self.known.update(wanted)

    def _flush(self) -> None:
        for var in sorted(self.defined, key=hash):
            if self.last_use.get(var, -1) >= self.position:
                self._keep(var)
        body: list[Statement] = []
        for cell, alloc in self.unplaced.items():
            if self.last_use[cell] < self.position:
                body.append(alloc)
            else:
                self.cells[cell] = Buffer(cell.dtype, (1,), cell.name or "total")
                self.done.append(replace(alloc, buffer=self.cells[cell]))
        if self.serial:
            location = next((s.location for s in self.serial if s.location), None)
            grid = Grid(1, (*body, *self.serial), location=location)
            self.done.append(launch(grid, self.cells))
        self.serial, self.defined, self.unplaced = {}, set(), {}


def _suits_host(s: Let) -> bool:
    return s.op in _EXACT_OPERATIONS or (s.op in ("floordiv", "mod") and s.var.dtype == INT)
