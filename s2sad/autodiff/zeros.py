"""Where the chain rule may multiply zero by an infinity or NaN although the result is finite.

Only there does the gradient need the slower product in which zero wins. There are two causes. A
value that is not finite can be hidden from the result, as by `np.where`, and then its adjoint is
zero. And an operation such as `sqrt` can send an infinite adjoint back to a partial that is zero.
"""

from __future__ import annotations

from collections.abc import Iterable

from s2sad.autodiff.activity import Flow, Node
from s2sad.autodiff.partials import SINGULAR
from s2sad.ir.dependence import Accesses
from s2sad.ir.effects import effects
from s2sad.ir.nodes import Block, Buffer, For, If, Let, Load, Loop, Statement, Store, walk
from s2sad.ir.operands import Var, variables
from s2sad.ir.ranges import Ranges

# The operands whose being infinite or NaN makes the result so.
_EXPOSED = {
    **dict.fromkeys("add sub mul product hypot".split(), (0, 1)),
    **dict.fromkeys("div neg square powi abs sqrt cbrt cast log log2 log10 log1p".split(), (0,)),
    **dict.fromkeys("sin cos tan sinh cosh arcsin arccos arcsinh arccosh gammaln".split(), (0,)),
}


def needs_care(block: Block, flow: Flow, accesses: Accesses, exposed: Iterable[object]) -> set[Var]:
    """The results of operations that need it, if `exposed` are results with nonzero adjoints."""
    finite: set[Node] = {node for node in exposed if isinstance(node, Var)}
    _follow(block, finite, accesses, Ranges())
    lets = [s for s in walk(block) if isinstance(s, Let)]
    steep = flow.upstream(s.var for s in lets if s.op in SINGULAR)
    return {s.var for s in lets if s.var in steep or s.var not in finite}


def _overwrites(s: Statement, accesses: Accesses) -> set[Buffer]:
    """The buffers in which the statement may replace a value that was written before."""
    return {
        access.buffer
        for inner in walk((s,))
        for access in accesses.at.get(inner, ())
        if access.changes and access.kind != "add" and not accesses.is_first(access)
    }


def _follow(block: Block, finite: set[Node], accesses: Accesses, ranges: Ranges) -> None:
    """Goes backwards. A buffer is in `finite` while all that it holds will reach the result."""
    for s in reversed(block):
        if isinstance(s, Let):
            exposed = _EXPOSED.get(s.op, ()) if s.var in finite else ()
            finite.update(variables(s.args[k] for k in exposed))
        elif isinstance(s, Load):
            (access,) = accesses.at[s]
            if s.var in finite and (not s.index or access.covers_buffer(accesses.depth(s.buffer))):
                finite.add(s.buffer)
        elif isinstance(s, If):
            _follow_paths(s.blocks, finite, accesses, ranges)
        else:
            if isinstance(s, Store) and s.buffer in finite and s.combine in (None, "add"):
                finite.update(variables([s.value]))
            if s.blocks or not finite.isdisjoint(effects(s).overwrites):
                finite -= _overwrites(s, accesses)
            if isinstance(s, For) and ranges.at_most(s.start + 1, s.stop):
                _follow(s.body, finite, accesses, ranges.inside(s))
            elif isinstance(s, Loop):
                _follow_paths((s.body, ()), finite, accesses, ranges.inside(s))


def _follow_paths(
    paths: tuple[Block, ...], finite: set[Node], accesses: Accesses, ranges: Ranges
) -> None:
    """What comes from before must reach the result on every path."""
    found = [set(finite) for _ in paths]
    inside: set[Node] = set()
    for path, reached in zip(paths, found, strict=True):
        _follow(path, reached, accesses, ranges)
        inside |= reached.intersection(s.var for s in walk(path) if isinstance(s, Let))
    finite.clear()
    finite |= set.intersection(*found) | inside
