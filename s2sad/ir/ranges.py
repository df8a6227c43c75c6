"""Proofs about integers, from the bounds of loops, extents and passed checks."""

from __future__ import annotations

from collections.abc import Callable

from s2sad.ir.nodes import For, Loop
from s2sad.ir.operands import Index, Var, offset_of, terms_of

_ATTEMPTS = 40  # bounds can refer to each other, so a search needs an end


class Ranges:
    """Inclusive bounds of variables, each in terms of other variables."""

    def __init__(self, parent: Ranges | None = None) -> None:
        self.parent = parent
        self._bounds: dict[tuple[Var, bool], tuple[Index, ...]] = {}
        # var == dividend // divisor, which holds wherever var is defined.
        self.quotients: dict[Var, tuple[Index, int]] = parent.quotients if parent else {}

    def bounds(self, var: Var, upper: bool) -> tuple[Index, ...]:
        scope: Ranges | None = self
        while scope is not None:
            if (found := scope._bounds.get((var, upper))) is not None:
                return found
            scope = scope.parent
        return () if upper or var.minimum is None else (var.minimum,)

    def bound(self, var: Var, low: Index | None = None, high: Index | None = None) -> None:
        for limit, upper in ((low, False), (high, True)):
            if limit is not None:
                self._bounds[var, upper] = (*self.bounds(var, upper), limit)

    def inside(self, loop: Loop) -> Ranges:
        inner = Ranges(self)
        if isinstance(loop, For):
            inner.bound(loop.var, loop.start, loop.stop - 1)
        else:
            inner.bound(loop.var, 0)
        return inner

    def assume_nonnegative(self, index: Index) -> None:
        if terms := terms_of(index):
            var, factor = terms[-1]
            if factor == 1:
                self.bound(var, low=var - index)
            elif factor == -1:
                self.bound(var, high=index + var)

    def nonnegative(self, index: Index) -> bool:
        """Whether `index >= 0` can be proved."""
        pending = [index]
        for _ in range(_ATTEMPTS):
            if not pending:
                break
            terms = terms_of(index := pending.pop(0))
            if not terms:
                if offset_of(index) >= 0:
                    return True
                continue
            # The newest variable goes first, as its bounds speak of older ones.
            var, factor = terms[-1]
            pending += [index + (limit - var) * factor for limit in self.bounds(var, factor < 0)]
            if var in self.quotients:
                dividend, divisor = self.quotients[var]
                scaled = dividend if factor < 0 else dividend - (divisor - 1)
                pending.append((index - var * factor + 1) * divisor + scaled * factor - 1)
        return False

    def at_most(self, small: Index, large: Index) -> bool:
        return self.nonnegative(large - small)

    def nonzero(self, index: Index) -> bool:
        return self.nonnegative(index - 1) or self.nonnegative(-index - 1)

    def ceiling(self, index: Index, known: Callable[[Var], bool]) -> Index | None:
        """An upper bound of `index` in `known` variables alone, if there is one."""
        for _ in range(_ATTEMPTS):
            unknown = [term for term in terms_of(index) if not known(term[0])]
            if not unknown:
                return index
            var, factor = unknown[-1]
            if not (limits := self.bounds(var, factor > 0)):
                break
            index = index + (limits[0] - var) * factor
        return None
