"""Turns the scatter that is a stencil's adjoint into a gather.

`d[i] += f(i); d[i + 1] += g(i)` becomes `d[i] += f(i) + g(i - 1)`. Each iteration then owns its
element, so the loop vectorises, splits over threads, and often needs no zero fill.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from s2sad.ir.builder import Builder
from s2sad.ir.effects import block_effects, effects
from s2sad.ir.nodes import Block, Buffer, For, If, Load, Program, Statement, Store, walk
from s2sad.ir.operands import Index, Operand, Var, is_constant, variables
from s2sad.ir.rewrite import Rewriter, expand
from s2sad.ir.slices import cost_of, perfect_nest, slice_of
from s2sad.optimize.fusion import inner_variables

Shift = tuple[int, ...]
Scatters = dict[Store, dict[Shift, list[Store]]]  # by the store that the shifts are relative to
_MOST_REPEATED = 30  # the cost of a term that is still cheaper to compute again than to store


def gather_stencils(program: Program) -> Program:
    return program.with_body(expand(program.body, _gathered))


def _gathered(s: Statement) -> Block | None:
    if not (isinstance(s, For) and s.independent):
        return None
    loops, body = perfect_nest(s)
    varying = inner_variables(s)
    rectangular = all(
        loop.independent and varying.isdisjoint(variables(loop.operands)) for loop in loops[1:]
    )
    if not rectangular or s.var in variables(i for loop in loops for i in loop.operands):
        return None
    if block_effects(body).has_loop or not (scatters := _scatters(loops, body, varying)):
        return None
    b = Builder(s.location)
    terms = [
        store.value for shifts in scatters.values() for group in shifts.values() for store in group
    ]
    work = slice_of(body, terms)
    changing = effects(s).writes | {x.buffer for x in body if hasattr(x, "zeroed")}  # type: ignore[attr-defined]
    if cost_of(work) > _MOST_REPEATED or any(
        isinstance(x, Load) and x.buffer in changing for x in work
    ):
        body = _store_terms_first(b, loops, body, scatters)
        scatters = _scatters(loops, body, varying)
    _gather(b, loops, body, scatters)
    return b.finish()


def _shift(store: Store, reference: Store, loops: list[For], varying: set[Var]) -> Shift | None:
    """How many iterations ahead `reference` writes the same element, in each loop."""
    shift: dict[Var, int] = {}
    counters = [loop.var for loop in loops]
    for ours, theirs in zip(store.index, reference.index, strict=True):
        moving = [var for var in variables([ours]) if var in varying or var in counters]
        if not is_constant(gap := ours - theirs) or (not moving and gap):
            return None
        if moving:
            if (
                moving[0] not in counters
                or moving[0] in shift
                or variables([ours - moving[0]])
                != [v for v in variables([ours]) if v not in moving]
            ):
                return None
            shift[moving[0]] = gap
    return tuple(shift[var] for var in counters) if len(shift) == len(counters) else None


def _scatters(loops: list[For], body: Block, varying: set[Var]) -> Scatters:
    summary = block_effects(body)
    nested = {x.buffer for s in body if s.blocks for x in walk((s,)) if isinstance(x, Store)}
    only_added = summary.writes - summary.overwrites - summary.reads - nested
    found: Scatters = {}
    unshifted: set[Buffer] = set()
    for s in body:
        if isinstance(s, Store) and s.index and s.buffer in only_added:
            for reference in [r for r in found if r.buffer is s.buffer] + [s]:
                if (shift := _shift(s, reference, loops, varying)) is not None:
                    found.setdefault(reference, defaultdict(list))[shift].append(s)
                    break
            else:
                unshifted.add(s.buffer)
    return {
        r: shifts for r, shifts in found.items() if len(shifts) > 1 and r.buffer not in unshifted
    }


def _nest(loops: list[For], body: Block) -> Statement:
    for loop in reversed(loops):
        body = (loop.with_blocks(body),)
    return body[0]


def _store_terms_first(b: Builder, loops: list[For], body: Block, scatters: Scatters) -> Block:
    """Emits the loops with the terms stored rather than added. Returns a body that adds them."""
    shape = [b.let("max", loop.stop - loop.start, 0) for loop in loops]
    position = tuple(loop.var - loop.start for loop in loops)
    kept: dict[Operand, Buffer] = {}
    changes: dict[Statement, Block] = {}
    later = Builder(b.location)
    for store in (s for shifts in scatters.values() for group in shifts.values() for s in group):
        changes[store] = ()
        if store.value not in kept:
            kept[store.value] = b.alloc(store.buffer.dtype, shape, f"{store.buffer.name}_term")
            changes[store] = (
                Store(kept[store.value], position, store.value, location=store.location),
            )
        later.emit(replace(store, value=later.load(kept[store.value], position)))
    b.emit(Rewriter(fresh=True).statement(_nest(loops, expand(body, changes.get))))
    return later.finish()


def _gather(b: Builder, loops: list[For], body: Block, scatters: Scatters) -> None:
    centre = tuple(0 for _ in loops)
    every = list(
        dict.fromkeys([centre, *(shift for shifts in scatters.values() for shift in shifts)])
    )

    def only_if(low: list[int], high: list[int], block: Block) -> None:
        test: Operand = True
        for loop, first, last in zip(loops, low, high, strict=True):
            for inside in (
                b.let("le", loop.start + first, loop.var),
                b.let("lt", loop.var, loop.stop + last),
            ):
                test = b.let("and", test, inside)
        b.emit(If(test, block, location=b.location))

    def reach(shifts: list[Shift]) -> tuple[list[int], list[int]]:
        axes = list(zip(*shifts, strict=True))
        return list(map(min, axes)), list(map(max, axes))

    with b.within() as scope:
        sums = {r: b.alloc(r.buffer.dtype, (), f"{r.buffer.name}_here", True) for r in scatters}
        for shift in every:
            adds: dict[Statement, Block] = {
                store: (replace(store, buffer=sums[r], index=()),) if own == shift else ()
                for r, shifts in scatters.items()
                for own, group in shifts.items()
                for store in group
            }
            part = expand(body, adds.get)
            if shift != centre:
                stores = tuple(x for new in adds.values() for x in new)
                part = slice_of(body, (x.operands[-1] for x in stores)) + stores
            moved = {loop.var: loop.var - step for loop, step in zip(loops, shift, strict=True)}
            only_if(list(shift), list(shift), Rewriter(moved, fresh=True).block(part))
        for reference, shifts in scatters.items():
            total = b.load(sums[reference])
            only_if(*reach(list(shifts)), (replace(reference, value=total),))
    # The new loops count over the elements of the first target.
    target, wider, recount = next(iter(scatters)), [], {}
    runs: Operand = True
    for loop, low, high in zip(loops, *reach(every), strict=True):
        offset: Index = next(i for i in target.index if loop.var in variables([i])) - loop.var
        recount[loop.var] = loop.var - offset
        wider.append(replace(loop, start=loop.start + low + offset, stop=loop.stop + high + offset))
        runs = b.let("and", runs, b.let("lt", loop.start, loop.stop))
    b.emit(If(runs, (_nest(wider, Rewriter(recount).block(scope.finish())),), location=b.location))
