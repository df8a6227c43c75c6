"""Iterators and sorting: `next`, `sorted`, `itertools`, `functools` and `operator`."""

from __future__ import annotations

import bisect
import functools
import itertools
import operator
from typing import Any

import numpy as np

from s2sad.frontend import arrays, iteration, operators, records
from s2sad.frontend.branches import choose
from s2sad.frontend.iteration import ENDLESS
from s2sad.frontend.opaque import call_opaque
from s2sad.frontend.registry import implements, intrinsic, method
from s2sad.frontend.scalars import index_of
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Partial, Sequence, Value, number
from s2sad.ir.operands import Index
from s2sad.library.basis import compile_time, is_known, partly, refuse, static

_NOTHING: Any = object()


@intrinsic(iter)
def _iter(t: Trace, iterable: Value) -> Value:
    if isinstance(iterable, Sequence) and iterable.spent:
        return iterable
    return iteration.iterator(t, iteration.sequence(t, iterable))


@intrinsic(next)
def _next(t: Trace, items: Value, *default: Value) -> Value:
    if not isinstance(items, Sequence) or items.taken is None or items.spent is None:
        return call_opaque(t, next, (items, *default), {})
    if t.memory.read(items.spent) is not False:
        t.refuse("this iterator is used after a loop over it", "Make a list of it first.")
    for confirm in items.checks:
        confirm()
    taken = items.taken
    position = items.start + index_of(t, t.memory.read(taken))

    def take() -> Value:
        t.memory.write(taken, number(position - items.start + 1))
        at = t.static(number(position), "this position") if items.static else position
        return items.item(at)

    more = t.b.let("lt", position, items.stop)
    if default:
        return choose(t, t.site("next"), more, take, lambda: default[0])
    t.require(more, StopIteration("the iterator has no more items"))
    return take()


# ---- sorting


@compile_time
def _is_numeric(t: Trace, items: Value) -> bool:
    """Whether the items are numbers, or tuples of them."""
    state = t.memory.read(items.state)
    return not isinstance(state, tuple) or all(map(iteration.is_plain, state))


def _columns(keys: Any) -> Any:
    """Arrays of numbers that sort as the keys do, the most significant first."""
    if _is_numeric(keys) and not isinstance(keys[0], tuple):
        return (np.array(keys),)
    if _is_hosted(keys) and not _is_numeric(keys):
        return (np.array(_ranks(keys)),)
    if not isinstance(keys[0], tuple):
        return ()
    columns: Any = ()
    for position in range(len(keys[0])):
        more = _columns([key[position] for key in keys])
        if not more:  # arrays or objects, which only a tie would make Python compare
            break
        columns = columns + more
    return columns


def _stable_order(keys: Any) -> Any:
    columns = _columns(keys)
    if not columns:
        refuse("these items cannot be sorted here", "Give `key` a function that returns numbers.")
    order = np.argsort(columns[-1], kind="stable")
    for column in columns[-2::-1]:
        order = order[np.argsort(column[order], kind="stable")]
    return order


@compile_time
def _is_hosted(t: Trace, value: Value) -> bool:
    return getattr(t.recipes.of(value), "active", True) is False


def _rank_of_each(keys: list[Any]) -> tuple[int, ...]:
    ordered = sorted(keys)
    return tuple(bisect.bisect_left(ordered, key) for key in keys)


@compile_time
def _ranks(t: Trace, keys: Value) -> Value:
    """For keys that only Python can compare."""
    return t.static(t.recipes.combine("{0}({1})", _rank_of_each, keys), "the order of these keys")


@compile_time
def _is_table(t: Trace, items: Value) -> bool:
    return records.of(t, items) is not None


@compile_time
def _comparable(t: Trace, items: Value) -> Value:
    """The words of one table are in the order of their codes."""
    if not (table := records.of(t, items)):
        return items

    def code(index: tuple[Index, ...]) -> Value:
        item = table.item(*index)
        return item.values[1] if isinstance(item, records.Word) else t.use_whole_lists()

    return t.call(list, arrays.tabulate(t, (table.stop,), code))


@compile_time
def _reordered(t: Trace, items: Value, order: Value) -> Value:
    table, positions = items.records, t.call(np.array, order)
    return records.as_list(
        t, table.stop, lambda i: table.item(arrays.read(t, positions, (i,)).operand)
    )


def _keys(items: Any, key: Any) -> Any:
    return _comparable(items) if key is None else [key(item) for item in items]


@implements(sorted)
def _sorted(iterable: Any, /, *, key: Any = None, reverse: Any = False) -> Any:
    items = list(iterable)
    if _is_table(items) and not reverse:
        keys = _keys(items, key)
        return _reordered(items, _stable_order(keys) if keys else np.zeros(len(keys), int))
    if len(items) == 0:
        return items
    if reverse:  # turned round before and after, so that equal items keep their order
        items.reverse()
    result = [items[position] for position in _stable_order(_keys(items, key))]
    return result[::-1] if reverse else result


@implements(bisect.bisect_left)
def _bisect_left(a: Any, x: Any) -> Any:
    return int(np.searchsorted(a, x))


@implements(bisect.bisect_right)
def _bisect_right(a: Any, x: Any) -> Any:
    return int(np.searchsorted(a, x, side="right"))


@method(list, "index", native=False)
@method(tuple, "index", native=False)
def _index(items: Any, item: Any) -> Any:
    for position, other in enumerate(items):
        if other == item:
            return position
    raise ValueError("the item is not in the sequence")


@method(list, "count", native=False)
@method(tuple, "count", native=False)
def _count_of(items: Any, item: Any) -> Any:
    return sum(1 for other in items if other == item)


@method(list, "remove", native=False)
def _remove(items: Any, item: Any) -> None:
    items.pop(items.index(item))


# ---- itertools


@intrinsic(itertools.count)
def _count(t: Trace, start: Value = 0, step: Value = 1) -> Value:
    def item(i: Index) -> Value:
        return t.call(operator.add, start, t.call(operator.mul, number(i), step))

    return iteration.iterator(t, Sequence(0, ENDLESS, item))


@intrinsic(itertools.repeat)
def _repeat(t: Trace, object: Value, times: Value = ENDLESS) -> Value:
    return iteration.iterator(t, Sequence(0, index_of(t, times), lambda _: object))


@intrinsic(itertools.cycle)
def _cycle(t: Trace, iterable: Value) -> Value:
    items = t.call(list, t.call(partly, iterable))
    count = index_of(t, t.call(len, items))

    def item(i: Index) -> Value:
        return operators.get_item(t, items, number(t.b.let("mod", i, count)))

    stop = t.b.let("select", t.b.let("eq", count, 0), 0, ENDLESS)
    return iteration.iterator(t, Sequence(0, stop, item))


@intrinsic(itertools.islice)
def _islice(t: Trace, iterable: Value, *bounds: Value) -> Value:
    items = iteration.sequence(t, iterable)
    chosen = slice(*bounds)
    start, step = (index_of(t, x) for x in (chosen.start or 0, chosen.step or 1))
    stop = iteration.length(t, items)
    if chosen.stop is not None:
        stop = t.b.let("min", stop, index_of(t, chosen.stop))
    t.require(t.b.let("le", 0, t.b.let("min", start, stop)), ValueError("negative islice() index"))
    positions = iteration.sequence(t, t.call(range, *map(number, (start, stop, step))))

    def item(i: Index) -> Value:
        return items.item(items.start + index_of(t, positions.item(i)))

    return iteration.iterator(t, Sequence(positions.start, positions.stop, item, items.static))


@implements(itertools.chain)
def _chain(*iterables: Any) -> Any:
    return _chain_from(iterables)


@implements(itertools.chain.from_iterable)
def _chain_from(iterables: Any) -> Any:
    return (item for iterable in iterables for item in iterable)


@implements(itertools.product)
def _product(*iterables: Any, repeat: Any = 1) -> Any:
    tuples: Any = [()]
    for pool in [list(iterable) for iterable in iterables] * static(repeat, "repeat"):
        tuples = [(*head, item) for head in tuples for item in pool]
    return iter(tuples)


def _choices(iterable: Any, r: Any, candidates: Any) -> Any:
    """Tuples of `r` items; `candidates(positions, n)` gives what may follow those positions."""
    pool = list(iterable)
    chosen: Any = [()]
    for _ in tuple(range(static(r, "the number of items to choose"))):
        chosen = [(*head, k) for head in chosen for k in candidates(head, len(pool))]
    return (tuple(pool[k] for k in positions) for positions in chosen)


@implements(itertools.combinations)
def _combinations(iterable: Any, r: Any) -> Any:
    return _choices(iterable, r, lambda head, n: range(head[-1] + 1 if head else 0, n))


@implements(itertools.combinations_with_replacement)
def _combinations_with_replacement(iterable: Any, r: Any) -> Any:
    return _choices(iterable, r, lambda head, n: range(head[-1] if head else 0, n))


@implements(itertools.permutations)
def _permutations(iterable: Any, r: Any = None) -> Any:
    pool = list(iterable)
    count = len(pool) if r is None else r
    return _choices(pool, count, lambda head, n: [k for k in range(n) if k not in head])


@implements(itertools.pairwise)
def _pairwise(iterable: Any) -> Any:
    items = list(partly(iterable))
    return zip(items, items[1:])  # noqa: B905


@implements(itertools.accumulate)
def _accumulate(iterable: Any, func: Any = None, *, initial: Any = None) -> Any:
    items = list(iterable) if initial is None else [initial, *iterable]
    totals = items[:1]
    for item in items[1:]:
        totals.append((func or operator.add)(totals[-1], item))
    yield from totals


@implements(itertools.starmap)
def _starmap(function: Any, iterable: Any) -> Any:
    return (function(*args) for args in iterable)


@implements(itertools.compress)
def _compress(data: Any, selectors: Any) -> Any:
    return (item for item, chosen in zip(data, selectors) if chosen)  # noqa: B905


@implements(itertools.filterfalse)
def _filterfalse(predicate: Any, iterable: Any) -> Any:
    return (item for item in iterable if not (predicate or bool)(item))


@implements(itertools.takewhile)
def _takewhile(predicate: Any, iterable: Any) -> Any:
    for item in iterable:
        if not predicate(item):
            break
        yield item


@implements(itertools.dropwhile)
def _dropwhile(predicate: Any, iterable: Any) -> Any:
    dropping = True
    for item in iterable:
        dropping = dropping and bool(predicate(item))
        if not dropping:
            yield item


@implements(itertools.zip_longest)
def _zip_longest(*iterables: Any, fillvalue: Any = None) -> Any:
    pools = [list(partly(iterable)) for iterable in iterables]
    count = max(len(pool) for pool in pools)
    return (tuple(p[i] if i < len(p) else fillvalue for p in pools) for i in range(count))


# ---- functools and operator


@implements(functools.reduce)
def _reduce(function: Any, iterable: Any, initial: Any = _NOTHING) -> Any:
    items = iter(iterable)
    result = next(items) if initial is _NOTHING else initial
    for item in items:
        result = function(result, item)
    return result


@intrinsic(functools.partial)
def _partial(t: Trace, function: Value, /, *args: Value, **keywords: Value) -> Partial:
    return Partial(function, args, keywords)


@implements(functools.wraps)
def _wraps(wrapped: Any) -> Any:
    return lambda wrapper: wrapper


@implements(functools.cache)
def _cache(function: Any) -> Any:
    results = {}

    def cached(*args: Any, **keywords: Any) -> Any:
        if keywords or not is_known(args):
            return function(*args, **keywords)
        if args not in results:
            results[args] = function(*args)
        return results[args]

    return cached


@implements(functools.lru_cache)
def _lru_cache(maxsize: Any = 128, typed: Any = False) -> Any:
    return _cache(maxsize) if callable(maxsize) else _cache


@implements(operator.itemgetter)
def _itemgetter(*keys: Any) -> Any:
    return lambda x: x[keys[0]] if len(keys) == 1 else tuple(x[key] for key in keys)


@implements(operator.attrgetter)
def _attrgetter(name: Any) -> Any:
    return lambda x: functools.reduce(getattr, name.split("."), x)


@implements(operator.not_)
def _not(x: Any) -> Any:
    return not x


@intrinsic(operator.index)
def _as_index(t: Trace, value: Value) -> Value:
    return number(index_of(t, value))


def _define_in_place(name: str) -> None:
    @intrinsic(getattr(operator, f"i{name}"))
    def definition(t: Trace, target: Value, value: Value) -> Value:
        return operators.operate_in_place(t, getattr(operator, name), target, value)


for _name in "add sub mul truediv floordiv mod pow matmul".split():
    _define_in_place(_name)
