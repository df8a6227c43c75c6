"""Runs the forward and the backward body of a loop in the same iteration, so that nothing is saved.

If the backward loop needs nothing that comes after the forward loop, the two are *joined*.
Otherwise the backward loop can *replay* the forward body, provided its inputs are still there.
"""

from __future__ import annotations

from s2sad.ir.dependence import Accesses
from s2sad.ir.effects import READ, Effects, bring_together, effects
from s2sad.ir.nodes import Alloc, Block, For, If, Let, Load, Loop, Program, Statement, Store, walk
from s2sad.ir.operands import Var, variables
from s2sad.ir.ops import COSTLY, OPS
from s2sad.ir.rewrite import Rewriter, expand
from s2sad.optimize.allocation import reserve_early
from s2sad.optimize.fusion import can_interleave, inner_variables
from s2sad.storage.snapshots import is_stable, snapshot_nests
from s2sad.storage.tapes import record


def plan_storage(program: Program) -> Program:
    """Makes the output of reverse mode a valid program."""
    renamer = Rewriter(fresh=True)
    body = _plan(snapshot_nests(program.body), True, renamer)
    results = tuple(map(renamer.anything, program.results))
    return reserve_early(Program(program.parameters, body, results))


def _plan(block: Block, outermost: bool = False, renamer: Rewriter | None = None) -> Block:
    """Renaming at the end gives recomputed values and backward loops variables of their own."""
    planned = record(_replay(_join(block, outermost), outermost))
    return (renamer or Rewriter(fresh=True)).block(planned)


def _with_hidden(s: Statement) -> Effects:
    """Its effects, counting what it defines inside as visible to the backward code."""
    summary = Effects()
    summary.include(effects(s))
    if s.blocks:
        summary.defines |= inner_variables(s)
        hidden = {x.buffer for x in walk((s,)) if isinstance(x, Alloc)}
        summary.writes |= hidden
        if isinstance(s, Loop):
            summary.defines.add(s.var)
            summary.uses.add(s.var)
        else:
            summary.defines |= summary.uses & set(variables(s.operands))
    return summary


def _pairing(s: Statement) -> object:
    """What a forward loop or branch has in common with its backward one."""
    return s.var if type(s) is For else s.condition if type(s) is If else None


def _join(block: Block, outermost: bool) -> Block:
    done: list[Statement] = []
    joined: set[Statement] = set()
    met: set[object] = set()
    hidden: dict[Statement, Effects] = {}

    def summarise(s: Statement) -> Effects:
        if not s.blocks:
            return effects(s)
        return hidden.get(s) or hidden.setdefault(s, _with_hidden(s))

    for s in block:
        key = _pairing(s)
        pairs = [k for k, x in enumerate(done) if _pairing(x) is key] if key in met else []
        met |= {key} - {None}
        done.append(s)
        if not pairs:
            continue
        first = done[position := pairs[-1]]
        if isinstance(first, For) and not (first.independent and can_interleave(first, s)):  # type: ignore[arg-type]
            continue
        if isinstance(first, If) and len(pairs) > 1:
            continue
        if split := bring_together(
            summarise(first), done[position + 1 : -1], summarise(s), summarise
        ):
            both = first.with_blocks(*(a + b for a, b in zip(first.blocks, s.blocks, strict=True)))
            done[position:] = [*split[0], both, *split[1]]
            joined.add(both)
    # What a branch defines may also be named by a later branch on the same condition.
    tests = [s.condition for s in done if isinstance(s, If)]
    whole = {
        s for s in joined if not isinstance(s, If) or sum(c is s.condition for c in tests) == 1
    }
    return tuple(
        s.with_blocks(*(_plan(b, outermost and isinstance(s, If)) for b in s.blocks))
        if s in whole
        else s
        for s in done
    )


class _Copier(Rewriter):
    """Renames like any copy, but a backward loop keeps sharing the variable of its forward loop."""

    def define(self, var: Var) -> Var:
        return self.values[var] if var in self.values else super().define(var)


def _replay(block: Block, outermost: bool) -> Block:
    accesses = Accesses(block)
    forward: dict[Var, Loop] = {}
    top = set(block) if outermost else set()

    def replayed(s: Statement) -> Block | None:
        if not isinstance(s, Loop):
            return None
        first = forward.setdefault(s.var, s)
        if first is s or not (isinstance(first, For) and first.independent):
            return None
        # An innermost loop saves its costly values instead, unless it runs over all the data.
        if s not in top and not any(effects(x).has_loop for x in first.body):
            return None
        outer = effects(first).buffers
        reads = (a for x in walk(first.body) for a in accesses.at.get(x, ()) if a.kind == READ)
        if not all(is_stable(accesses, a) for a in reads if a.buffer in outer):
            return None
        copier = _Copier(fresh=True)
        body = copier.block(_again(first, accesses) + s.body)
        return (Rewriter(fresh=True).statement(s.with_blocks(_plan(body))),)

    return expand(block, replayed)


def _again(loop: For, accesses: Accesses) -> Block:
    """The body without its writes. What it stored and was costly to compute is read back."""
    outer = effects(loop).writes
    inner = {s.var: s for s in walk(loop.body) if isinstance(s, (Let, Load))}
    changes: dict[Statement, Block] = {}

    def visit(block: Block) -> None:
        for s in block:
            for body in s.blocks:
                visit(body)
            if s.blocks or outer.isdisjoint(effects(s).writes):
                continue
            changes[s] = ()
            if isinstance(s, Store) and not s.combine and type(s.value) is Var:
                source = inner.get(s.value)
                costly = (
                    OPS[source.op].cost >= COSTLY
                    if isinstance(source, Let)
                    else source and not source.index
                )
                direct = inner.keys().isdisjoint(variables(s.index))
                if costly and direct and source in block and is_stable(accesses, accesses.at[s][0]):
                    changes[source] = (Load(s.value, s.buffer, s.index, location=s.location),)

    visit(loop.body)
    return expand(loop.body, changes.get)
