"""Where paths join, a copy stands in for an array. This proves that no program can tell.

After `a = b if test else c`, or at the head of a loop that rebinds `a`, Python has one array
under two names, and the IR has two buffers. That matters only if the program writes to one of
them and then reads the other.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Site
from s2sad.ir.effects import GROW, READ, touches
from s2sad.ir.nodes import Alloc, Block, Buffer, If, Loop, Statement, walk
from s2sad.ir.rewrite import expand


@dataclass(frozen=True, eq=False)
class Share(Statement):
    """Its body copies each source to its target, all at once. `partly` keeps the rest."""

    pairs: tuple[tuple[Buffer, Buffer], ...]  # target, source
    body: Block
    site: Site | None
    partly: bool = False

    @property
    def blocks(self) -> tuple[Block, ...]:
        return (self.body,)

    def with_blocks(self, *blocks: Block) -> Statement:
        return replace(self, body=blocks[0])


@dataclass
class _State:
    same: dict[tuple[Buffer, Buffer], Share] = field(default_factory=dict)  # in both orders
    stale: dict[Buffer, Share] = field(default_factory=dict)

    def joined(self, other: _State) -> _State:
        return _State(self.same | other.same, self.stale | other.stale)

    def without(self, buffers: set[Buffer]) -> _State:
        same = {pair: why for pair, why in self.same.items() if buffers.isdisjoint(pair)}
        return _State(same, {b: why for b, why in self.stale.items() if b not in buffers})

    def shared(self, share: Share) -> _State:
        targets = set() if share.partly else {target for target, _ in share.pairs}

        def heirs(buffer: Buffer) -> list[Buffer]:
            copies = [target for target, source in share.pairs if source is buffer]
            return copies if buffer in targets else [buffer, *copies]

        related = self.same | {(source, source): share for _, source in share.pairs}
        same = {
            (x, y): why
            for (first, second), why in related.items()
            for x in heirs(first)
            for y in heirs(second)
            if x is not y
        }
        return _State(same, {heir: why for b, why in self.stale.items() for heir in heirs(b)})


def resolve_shares(t: Trace, block: Block) -> Block:
    """The block with plain copies for its `Share` statements, once they are proved harmless."""
    shares = [s for s in walk(block) if isinstance(s, Share)]
    if not shares:
        return block
    _follow(t, block, _State(), {b for share in shares for pair in share.pairs for b in pair})
    return expand(block, lambda s: s.body if isinstance(s, Share) else None)


def _follow(t: Trace, block: Block, state: _State, watched: set[Buffer]) -> _State:
    for s in block:
        if isinstance(s, Share):
            state = state.shared(s)
        elif isinstance(s, If):
            state = _follow(t, s.then, state, watched).joined(
                _follow(t, s.otherwise, state, watched)
            )
        elif isinstance(s, Loop):
            known = None
            while known != (known := (len(state.same), len(state.stale))):
                state = state.joined(_follow(t, s.body, state, watched))
        for buffer, _, kind in touches(s):
            if buffer not in watched or kind == GROW:
                continue
            if kind != READ:
                others = {b: why for (a, b), why in state.same.items() if a is buffer}
                state = _State(state.same, state.stale | others)
            elif buffer in state.stale:
                t.b.location = s.location
                refusal = t.refusal(
                    "this array may have been changed in place through another name, and which "
                    "arrays the names share depends on a loop or a branch",
                    "Call .copy() where the array gets its second name, or keep to one name.",
                )
                t.make_static(state.stale[buffer].site, refusal)
    return state.without({s.buffer for s in block if isinstance(s, Alloc)} & watched)
