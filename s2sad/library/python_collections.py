"""Sets of constants, and the containers of `collections`, which are lists and dicts here."""

from __future__ import annotations

import collections
from typing import Any

from s2sad.frontend import containers, iteration
from s2sad.frontend.registry import implements, intrinsic, method
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Dict, List, Value


@intrinsic(set, frozenset)
def _set(t: Trace, iterable: Value = ()) -> frozenset[Any]:
    return frozenset(t.static(tuple(iteration.listed(t, iterable)), "the items of a set"))


intrinsic(collections.OrderedDict)(containers.make_dict)


@implements(dict.fromkeys)
def _fromkeys(keys: Any, value: Any = None) -> Any:
    return {key: value for key in keys}


@intrinsic(collections.defaultdict)
def _defaultdict(t: Trace, factory: Value = None, /, *source: Value, **items: Value) -> Dict:
    result = containers.make_dict(t, *source, **items)
    result.factory = factory
    return result


@intrinsic(collections.deque)
def _deque(t: Trace, iterable: Value = (), maxlen: Value = None) -> List:
    result = containers.make_list(t, iterable)
    result.longest = maxlen
    containers.trim(t, result, 0)
    return result


@method(list, "popleft")
def _popleft(t: Trace, items: List) -> Value:
    return containers.pop(t, items, 0)


@method(list, "appendleft")
def _appendleft(t: Trace, items: List, item: Value) -> None:
    containers.insert(t, items, 0, item)
    containers.trim(t, items, -1)
