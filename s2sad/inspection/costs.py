"""What a compiled program keeps, repeats and spends."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from s2sad.backends.threads import Parallel
from s2sad.errors import Location
from s2sad.ir.effects import effects
from s2sad.ir.nodes import (
    Alloc,
    Block,
    Buffer,
    Call,
    For,
    Let,
    Load,
    Loop,
    Program,
    Statement,
    Store,
    walk,
)
from s2sad.ir.operands import Var
from s2sad.ir.ops import COSTLY, OPS

_TAPE, _ADJOINT = "saved", "d_"  # how the compiler's names for these begin


@dataclass(frozen=True)
class SavedArray:
    name: str
    variable: str  # the user's name for what it holds, if it has one
    kind: str
    location: Location | None


@dataclass(frozen=True)
class Nest:
    """An outermost loop."""

    lines: tuple[Location, ...]  # whose work it does
    depth: int
    is_threaded: bool
    is_independent: bool
    is_backward: bool


def _stages(block: Block) -> Iterator[Statement]:
    """The statements outside all loops."""
    for s in block:
        if isinstance(s, Loop) or not s.blocks:
            yield s
        else:
            for inner in s.blocks:
                yield from _stages(inner)


def _computes_adjoints(stage: Statement) -> bool:
    named = (s.var if isinstance(s, Let) else getattr(s, "buffer", None) for s in walk((stage,)))
    is_reversed = any(isinstance(s, For) and s.backward for s in walk((stage,)))
    return is_reversed or any(item and item.name.startswith(_ADJOINT) for item in named)


def saved_arrays(program: Program) -> list[SavedArray]:
    """Tapes, and the user's own arrays that a later stage reads to compute adjoints."""
    read_back, written = set[Buffer](), set[Buffer]()
    for stage in _stages(program.body):
        summary = effects(stage)
        if _computes_adjoints(stage):
            read_back |= (summary.reads - summary.writes) & written
        written |= summary.writes
    found = []
    for s in walk(program.body):
        if isinstance(s, Alloc) and s.buffer.shape:
            name = s.buffer.name
            is_kept = s.buffer in read_back and name and not name.startswith(_ADJOINT)
            if name.startswith(_TAPE) or (is_kept and not name.endswith("_parts")):
                axes = ", ".join(str(n) if type(n) is int and n else ":" for n in s.buffer.shape)
                variable = name.removeprefix(_TAPE).lstrip("_") if name.startswith(_TAPE) else name
                found.append(SavedArray(name, variable, f"{s.buffer.dtype}[{axes}]", s.location))
    return found


def recomputed(program: Program) -> dict[Location, list[str]]:
    """The user's variables that one loop computes and a later one computes again."""
    seen: set[tuple[Location, str]] = set()
    again: dict[Location, list[str]] = {}
    for stage in _stages(program.body):
        own = dict.fromkeys(
            (s.location, s.var.name)
            for s in walk((stage,))
            if isinstance(stage, Loop) and isinstance(s, Let) and s.location
            if s.var.name and s.var.dtype.kind == "f" and not s.var.name.startswith(_ADJOINT)
        )
        for location, name in own:
            if (location, name) in seen and name not in again.setdefault(location, []):
                again[location].append(name)
        seen.update(own)
    return again


def nests(program: Program) -> list[Nest]:
    """Without the short loops that add up the totals of threads."""

    def depth(s: Statement) -> int:
        inner = max((depth(x) for block in s.blocks for x in block), default=0)
        return inner + (isinstance(s, Loop) and not isinstance(s, Parallel))

    chunks = {s.chunks for s in walk(program.body) if isinstance(s, Parallel)}
    found = []
    for stage in _stages(program.body):
        stop = getattr(stage, "stop", None)
        if isinstance(stage, Loop) and not (isinstance(stop, Var) and stop in chunks):
            inside = list(walk((stage,)))
            lines = {s.location for s in inside if s.location and not s.blocks}
            threaded = any(isinstance(s, Parallel) for s in inside)
            found.append(
                Nest(
                    tuple(sorted(lines, key=lambda at: (at.file, at.line))),
                    depth(stage),
                    threaded,
                    isinstance(stage, Parallel) or getattr(stage, "independent", False),
                    getattr(stage, "backward", False),
                )
            )
    return found


CATEGORIES = (
    "arithmetic",
    "elementary functions",
    "library calls",
    "loads",
    "stores",
    "arrays",
    "loops",
)


def operation_counts(program: Program) -> Counter[str]:
    """As written: an operation in a loop counts once."""

    def category(s: Statement) -> str:
        match s:
            case Let() if s.var.dtype.kind == "f" and s.op != "cast" and OPS[s.op].cost:
                return "elementary functions" if OPS[s.op].cost >= COSTLY else "arithmetic"
            case Store(index=()):
                return "arithmetic" if s.combine else ""
            case Load() | Store() | Alloc() if s.buffer.shape:
                return {Load: "loads", Store: "stores", Alloc: "arrays"}[type(s)]
            case Call():
                return "library calls"
        return "loops" if isinstance(s, Loop) and not isinstance(s, Parallel) else ""

    return Counter(filter(None, map(category, walk(program.body))))
