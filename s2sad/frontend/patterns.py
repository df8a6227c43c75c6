"""The patterns of `match`."""

from __future__ import annotations

import ast
import operator
from collections.abc import Iterable

from s2sad.frontend import containers, iteration
from s2sad.frontend.expressions import Expressions
from s2sad.frontend.operators import operate, truth
from s2sad.frontend.values import Dict, List, Value, python_type
from s2sad.ir.operands import Operand


def matches(frame: Expressions, pattern: ast.pattern, subject: Value) -> Operand:
    """Whether the subject matches. Names are bound even if it does not, which Python allows."""
    t = frame.t

    def every(pairs: Iterable[tuple[ast.pattern, Value]]) -> Operand:
        holds: Operand = True
        for inner, item in pairs:
            holds = holds is not False and t.b.let("and", holds, matches(frame, inner, item))
        return holds

    match pattern:
        case ast.MatchValue(value):
            return truth(t, operate(t, operator.eq, subject, frame.evaluate(value)))
        case ast.MatchSingleton(constant):
            return frame.identical(subject, constant)
        case ast.MatchAs(inner, name):
            holds = inner is None or matches(frame, inner, subject)
            if name and holds is not False:
                frame.assign_name(name, subject)
            return holds
        case ast.MatchOr(options) if not any(getattr(n, "name", 0) for n in ast.walk(pattern)):
            holds = False
            for option in options:
                holds = t.b.let("or", holds, matches(frame, option, subject))
            return holds
        case ast.MatchSequence(parts):
            if not isinstance(subject, (tuple, List)):
                return False
            items = iteration.listed(t, subject)
            for k, part in enumerate(parts):
                if isinstance(part, ast.MatchStar) and len(items) >= len(parts) - 1:
                    starred = slice(k, k + len(items) - len(parts) + 1)
                    items[starred] = [containers.new_list(t, tuple(items[starred]))]
            return len(items) == len(parts) and every(zip(parts, items, strict=True))
        case ast.MatchStar(name):
            return matches(frame, ast.MatchAs(None, name), subject)
        case ast.MatchMapping(keys, parts, None):
            state = containers.state_of(t, subject) if isinstance(subject, Dict) else None
            wanted = [containers.key_of(t, frame.evaluate(key)) for key in keys]
            if state is None or not all(key in state for key in wanted):
                return False
            return every(zip(parts, map(state.get, wanted), strict=True))
        case ast.MatchClass(written, parts, names, named_parts):
            if not issubclass(python_type(subject), kind := frame.evaluate(written)):
                return False
            fields = getattr(kind, "__match_args__", [None])[: len(parts)]
            values = [t.attribute(subject, n) if n else subject for n in (*fields, *names)]
            return every(zip((*parts, *named_parts), values, strict=True))
    t.refuse("this pattern is not supported", "Write the case with `if`.")
