"""From a function and example arguments to a program, with the host code around it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from s2sad.errors import UnsupportedError
from s2sad.frontend import records
from s2sad.frontend.host import Host, Names, Recipe, Step
from s2sad.frontend.inputs import lift, part
from s2sad.frontend.interpreter import Interpreter
from s2sad.frontend.trace import Hints, Raised, Retry, Trace
from s2sad.frontend.values import Array, Value, is_weak
from s2sad.ir.effects import block_effects
from s2sad.ir.nodes import Buffer, Program
from s2sad.ir.operands import Operand, dtype_of, variables
from s2sad.transforms import blocks, trees


@dataclass(frozen=True)
class Specialisation:
    steps: tuple[Step, ...]
    program: Program  # not yet scheduled for a target
    arguments: dict[Any, str]  # the host's expression for each parameter of the program
    result: str  # the host's expression for the result, in terms of `out0`, `out1`...
    errors: dict[str, BaseException]


def specialise(
    names: Names,
    values: dict[str, Any],
    labels: list[str],
    interpreter: Callable[[Host, Hints], Trace] = Interpreter,
) -> Specialisation:
    """`values` holds `function`, `args` and `keywords`; `labels` names the positional arguments."""
    hints = Hints()
    while True:
        t = interpreter(Host(names, values), hints)
        try:
            return _attempt_with_columns(t, labels)
        except Retry:
            continue
        except Raised as raised:
            error, location = raised.error, raised.location
        # Outside the handler, or `raised` would be its context: a cycle that Dask cannot pickle.
        if location:
            error.add_note(f"{location.file}:{location.line}: {location.text}")
        raise error from None


def _attempt_with_columns(t: Trace, labels: list[str]) -> Specialisation:
    try:
        return _attempt(t, labels)
    except (UnsupportedError, Raised):
        if t.record_lists:
            t.use_whole_lists()
        raise


def _attempt(t: Trace, labels: list[str]) -> Specialisation:
    host = t.host
    count, keys = len(host.values["args"]), tuple(host.values["keywords"])
    host.guard(f"len(args) == {count}")
    host.guard(f"tuple(keywords) == {host.names.constant(keys)}" if keys else "not keywords")
    labels = labels + ["arg"] * count
    args = [lift(t, part(Recipe("args"), f"{{0}}[{k}]"), labels[k]) for k in range(count)]
    keywords = {k: lift(t, part(Recipe("keywords"), "{0}[{1}]", host.constant(k)), k) for k in keys}
    value = t.call(lift(t, Recipe("function")), *args, **keywords)
    structure, leaves = trees.flatten(t, value)
    results = [trees.to_ir(t, leaf) for leaf in leaves]
    texts = (
        _leaf_text(t, f"out{k}", *pair) for k, pair in enumerate(zip(leaves, results, strict=True))
    )
    result = _text(t, structure, texts)
    records.confirm_unchanged(t)
    _guard_against_overlap(t)
    program = blocks.closed(t, t.b.finish(), results)
    program = Program(tuple(host.parameters), program.body, program.results)
    return Specialisation(tuple(host.steps), program, host.parameters, result, t.errors)


def used_parameters(program: Program) -> Program:
    summary = block_effects(program.body)
    used = (
        summary.uses
        | summary.buffers
        | set(variables(r for r in program.results if not isinstance(r, Buffer)))
    )
    kept = [
        p for p in program.parameters if p in used or not used.isdisjoint(getattr(p, "shape", ()))
    ]
    return Program(tuple(kept), program.body, program.results)


def _leaf_text(t: Trace, name: str, leaf: Value, result: Operand | Buffer) -> str:
    if isinstance(result, Buffer) or is_weak(leaf):
        return name
    scalar = f"{t.host.names.constant(dtype_of(result).type)}({name})"
    return f"np.array({scalar})" if isinstance(leaf, Array) else scalar


def _text(t: Trace, structure: trees.Structure, leaves: Iterator[str]) -> str:
    kind, constant = structure.kind, t.host.names.constant
    if kind in (trees.LEAF, trees.COLUMN):
        leaf = next(leaves)
        return (
            leaf
            if kind is trees.LEAF
            else f"{leaf}.tolist()"
            if structure.detail
            else f"list({leaf})"
        )
    if kind is trees.OTHER:
        recipe = t.recipes.of(structure.detail)
        if not isinstance(recipe, Recipe):
            t.refuse(
                "this result cannot leave the compiled code",
                "Return numbers, arrays and containers of them.",
            )
        return t.run(recipe)
    members = [_text(t, member, leaves) for member in structure.members]
    listed = "".join(f"{member}, " for member in members)
    if structure.detail is None:
        return (
            f"[{listed}]"
            if kind is list
            else f"({listed})"
            if kind is tuple
            else f"{constant(kind)}({listed})"
        )
    pairs = ", ".join(
        f"{constant(key)}: {m}" for key, m in zip(structure.detail, members, strict=True)
    )
    return (
        f"{{{pairs}}}" if kind is dict else f"{constant(_dataclass)}({constant(kind)}, {{{pairs}}})"
    )


def _dataclass(kind: type, fields: dict[str, Any]) -> Any:
    """Bypasses `__init__`, whose checks are for parameters rather than for their gradients."""
    made: Any = object.__new__(kind)
    for name, value in fields.items():
        object.__setattr__(made, name, value)
    return made


def _guard_against_overlap(t: Trace) -> None:
    """The compiled code writes to copies, which is only right if no other input could see it."""
    host = t.host
    written = {t.stand_ins.get(buffer, buffer) for buffer in t.versions}
    pairs = [
        f"({host.arrays[a]}, {host.arrays[b]})"
        for a, b in itertools.combinations(host.arrays, 2)
        if a in written or b in written
    ]
    tests = [f"not np.may_share_memory{pair} or not np.shares_memory{pair}" for pair in pairs]
    changed = [
        name for name, container in t.containers.items() if container in t.changed_containers
    ]
    tests += [f"{a} is not {b}" for a in changed for b in t.containers if a != b]
    for test in tests:
        if not host.value(test):
            t.refuse(
                "two inputs share memory, and the function writes to one",
                "Pass a copy of one of them.",
            )
        host.guard(test)
