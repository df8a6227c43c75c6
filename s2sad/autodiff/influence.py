"""Which variables and buffers can affect which others, by their values or by steering the code."""

from __future__ import annotations

from s2sad.autodiff.activity import Flow, Node
from s2sad.ir.effects import READ, effects, touches
from s2sad.ir.nodes import Block, Loop
from s2sad.ir.operands import variables


class Influence(Flow):
    """As `Flow`, for values of every type and with conditions, bounds and indices as sources."""

    def __init__(self, block: Block) -> None:
        super().__init__(())
        self._visit(block, [])

    def _visit(self, block: Block, steering: list[Node]) -> None:
        for s in block:
            sources: list[Node] = [*variables(s.operands)]
            sources += [buffer for buffer, _, kind in touches(s) if kind == READ]
            if not s.blocks:
                # A variable is only used where it is defined, so steering does not affect it.
                self._connect(sources, [*effects(s).defines])
                self._connect(sources + steering, [*effects(s).writes])
            elif isinstance(s, Loop):
                self._connect(sources, [s.var])
            for inner in s.blocks:
                self._visit(inner, steering + sources)

    def _connect(self, sources: list[Node], targets: list[Node]) -> None:
        for target in targets:
            self.sources[target] += sources
        for source in sources:
            self.targets[source] += targets
