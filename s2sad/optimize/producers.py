"""Replaces reads of a temporary array by the computation of the element, where that is cheap."""

from __future__ import annotations

from s2sad.ir.dependence import Access, Accesses
from s2sad.ir.effects import READ, WRITE, effects
from s2sad.ir.nodes import (
    Alloc,
    Block,
    Buffer,
    For,
    Let,
    Load,
    Program,
    Statement,
    Store,
    map_blocks,
)
from s2sad.ir.operands import Var
from s2sad.ir.ops import COSTLY
from s2sad.ir.rewrite import Rewriter, expand
from s2sad.ir.slices import cost_of, perfect_nest


def forward_copies(program: Program) -> Program:
    return inline_producers(program, copies_only=True)


def inline_producers(program: Program, copies_only: bool = False) -> Program:
    results, body = list(program.results), program.body
    while body != (body := _visit(body, results, copies_only)):
        pass
    return Program(program.parameters, body, tuple(results))


def _visit(block: Block, results: list[object], copies_only: bool) -> Block:
    block = tuple(map_blocks(s, lambda inner: _visit(inner, results, copies_only)) for s in block)
    local = {s.buffer for s in block if isinstance(s, Alloc) and s.buffer.shape}
    if not local:
        return block
    accesses = Accesses(block)
    owner = {access: k for k, s in enumerate(block) for access in _accesses_under(accesses, s)}
    inlined: dict[Statement, Block] = {}
    renamed = Rewriter()
    busy: set[Buffer] = set()  # one step per buffer and round keeps the analysis valid
    for position, s in enumerate(block):
        if not (isinstance(s, For) and (body := _straight_body(s))):
            continue
        store, sources = body[-1], effects(s).reads
        assert isinstance(store, Store)
        target = store.buffer
        (write,) = accesses.at[store]
        readers = [access for access in accesses.of[target] if access is not write]
        if (
            target not in local
            or not write.covers_buffer(0)
            or not busy.isdisjoint({target, *sources})
        ):
            continue
        if any(reader.kind != READ or reader.position < write.position for reader in readers):
            continue
        is_result = any(target is result for result in results)
        last = len(block) if is_result else max((owner[reader] for reader in readers), default=0)
        if any(not sources.isdisjoint(effects(x).writes) for x in block[position + 1 : last + 1]):
            continue
        if (source := _copied(body, write, accesses)) is not None:
            if not is_result or (source in local and not any(source is r for r in results)):
                renamed.rename(target, source)
                source.name = source.name or target.name
                results[:] = [source if result is target else result for result in results]
                inlined[s] = inlined[accesses.allocations[target].statement] = ()
                busy |= {target, source}
        elif not (is_result or copies_only) and _pays(body, write, readers):
            for reader in readers:
                inlined[reader.statement] = _element(body, write, reader.statement)
            busy |= {target, *sources}
            inlined[s] = inlined[accesses.allocations[target].statement] = ()
    if not inlined:
        return block
    block = expand(block, inlined.get)
    return renamed.block(block) if renamed.buffers else block


def _accesses_under(accesses: Accesses, s: Statement) -> list[Access]:
    inner = [a for block in s.blocks for x in block for a in _accesses_under(accesses, x)]
    return accesses.at.get(s, []) + inner


def _straight_body(loop: For) -> Block:
    """The body of a nest that computes and stores one element, if it is one."""
    body = perfect_nest(loop)[1]
    *before, last = body or (None,)
    stores_once = isinstance(last, Store) and not last.combine
    return body if stores_once and all(isinstance(s, (Let, Load)) for s in before) else ()


def _copied(body: Block, write: Access, accesses: Accesses) -> Buffer | None:
    load, store = body[0], body[-1]
    if len(body) == 2 and isinstance(load, Load) and isinstance(store, Store):
        whole = (load.index, load.buffer.shape) == (write.index, write.buffer.shape)
        plain = all(a.kind in (READ, WRITE, "add") for a in accesses.of[load.buffer])
        return load.buffer if whole and plain and store.value is load.var else None
    return None


def _pays(body: Block, write: Access, readers: list[Access]) -> bool:
    if not all(isinstance(reader.statement, Load) for reader in readers):
        return False
    loads = sum(isinstance(s, Load) for s in body)
    cost = cost_of(body[:-1])
    once = len(readers) == 1 and len(readers[0].loops) <= len(write.loops)
    return cost <= (1 if loads else 5) or (once and cost < COSTLY)


def _element(body: Block, write: Access, reader: Statement) -> Block:
    assert isinstance(reader, Load) and isinstance(store := body[-1], Store)
    pairs = zip(write.index, reader.index, strict=True)
    rewriter = Rewriter({i: at for i, at in pairs if type(i) is Var}, fresh=True)
    code = rewriter.block(body[:-1])
    if any(isinstance(s, Let) for s in body):
        reader.var.name = reader.var.name or write.buffer.name
    return (*code, Let(reader.var, "cast", (rewriter.operand(store.value),)))
