"""Which variables and buffers carry a derivative."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from s2sad.autodiff.partials import differentiable_operands
from s2sad.ir.nodes import Block, Buffer, Call, Let, Load, Slab, Store, Swap, walk
from s2sad.ir.operands import Var

Node = Var | Buffer


class Flow:
    """The graph along which derivatives flow. A buffer is one node for its whole life."""

    def __init__(self, block: Block) -> None:
        self.sources: dict[Node, list[Node]] = defaultdict(list)
        self.targets: dict[Node, list[Node]] = defaultdict(list)
        for s in walk(block):
            if isinstance(s, Let):
                for position in differentiable_operands(s):
                    self._edge(s.args[position], s.var)
            elif isinstance(s, Load):
                self._edge(s.buffer, s.var)
            elif isinstance(s, Store):
                self._edge(s.value, s.buffer)
            elif isinstance(s, Swap):
                self._edge(s.first, s.second)
                self._edge(s.second, s.first)
            elif isinstance(s, Call):
                for source in s.inputs:
                    for output in s.outputs:
                        self._edge(
                            source.buffer if isinstance(source, Slab) else source, output.buffer
                        )

    def _edge(self, source: object, target: Node) -> None:
        if isinstance(source, (Var, Buffer)) and source.dtype.kind == target.dtype.kind == "f":
            self.sources[target].append(source)
            self.targets[source].append(target)

    def downstream(self, starts: Iterable[object]) -> set[Node]:
        return _reachable(starts, self.targets)

    def upstream(self, ends: Iterable[object]) -> set[Node]:
        return _reachable(ends, self.sources)

    def active(self, inputs: Iterable[object], outputs: Iterable[object]) -> set[Node]:
        return self.downstream(inputs) & self.upstream(outputs)


def _reachable(starts: Iterable[object], edges: dict[Node, list[Node]]) -> set[Node]:
    pending = [node for node in starts if isinstance(node, (Var, Buffer))]
    seen = set(pending)
    while pending:
        fresh = [node for node in edges.get(pending.pop(), ()) if node not in seen]
        seen.update(fresh)
        pending += fresh
    return seen
