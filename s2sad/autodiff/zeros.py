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
from s2sad.ir.nodes import Block, Buffer, For, If, Let, Load, Statement, Store, walk
from s2sad.ir.operands import Var, variables

# The operands whose being infinite or NaN makes the result so.
_EXPOSED = {
    **dict.fromkeys("add sub mul product hypot".split(), (0, 1)),
    **dict.fromkeys("div neg square powi abs sqrt cbrt cast log log2 log10 log1p".split(), (0,)),
    **dict.fromkeys("sin cos tan sinh cosh arcsin arccos arcsinh arccosh gammaln".split(), (0,)),
}


def needs_care(block: Block, flow: Flow, accesses: Accesses, exposed: Iterable[object]) -> set[Var]:
    """The results of operations that need it, if `exposed` are results with nonzero adjoints."""
    finite: set[Node] = {node for node in exposed if isinstance(node, Var)}
    _follow(block, finite, accesses)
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


def _follow(block: Block, finite: set[Node], accesses: Accesses) -> None:
    """Goes backwards. A buffer is in `finite` while all that it holds will reach the result."""
    for s in reversed(block):
        if isinstance(s, Let) and s.var in finite:
            finite.update(variables(s.args[k] for k in _EXPOSED.get(s.op, ())))
        elif isinstance(s, Load) and s.var in finite:
            (access,) = accesses.at[s]
            if not s.index or access.covers_buffer(accesses.depth(s.buffer)):
                finite.add(s.buffer)
        elif isinstance(s, Store):
            if s.buffer in finite and s.combine in (None, "add"):
                finite.update(variables([s.value]))
            finite -= _overwrites(s, accesses) if s.buffer in finite else set()
        elif isinstance(s, If):
            before = set(finite)
            arms = [set(before), set(before)]
            for arm, found in zip(s.blocks, arms, strict=True):
                _follow(arm, found, accesses)
                finite.update(x.var for x in walk(arm) if getattr(x, "var", None) in found)  # type: ignore[attr-defined]
            finite -= before - (arms[0] & arms[1])
            finite |= arms[0] & arms[1]
        elif not finite.isdisjoint(effects(s).overwrites) or s.blocks:
            finite -= (lost := _overwrites(s, accesses))
            for body in s.blocks:
                _follow(body, finite, accesses)
            finite -= set() if isinstance(s, For) else lost
