"""Python constructs, each against the function run by Python and its finite differences."""

import bisect
import collections
import copy
import dataclasses
import functools
import itertools
import math
import operator
import types
from typing import NamedTuple

import numba
import numpy as np
import pytest
import scipy.optimize

import s2sad
from tests.reference import assert_gradient

X = np.array([0.7, -1.3, 0.4, 1.9, -0.6, 0.25, 1.1, -2.2, 0.9, 1.4])
PROGRAMS = {}


def program(function):
    PROGRAMS[function.__name__] = function
    return function


def weighed(items):
    """A number that depends on the items and on their order."""
    return sum(math.sin(k + 1.0) * item for k, item in enumerate(items))


class Point(NamedTuple):
    a: float
    b: float = 2.0


@dataclasses.dataclass
class Spring:
    stiffness: float
    rest: float = 1.0


BONDS = [(i, (3 * i + 1) % 10, 0.1 * i) for i in range(10)]
NAMES = list("pqqpqppqpq")
NEIGHBOURS = [[(i + k) % 10 for k in range(1, 2 + i % 3)] for i in range(10)]

EXPRESSIONS = {
    "sorted": lambda x: weighed(sorted(x)) * weighed(sorted(x, key=abs, reverse=True)),
    "sorted_ties": lambda x: weighed(sorted(x, key=lambda v: v > 0, reverse=True)),
    "sorted_pairs": lambda x: weighed([b for _, b in sorted(zip(x > 0, x, strict=True))]),
    "sorted_names": lambda x: weighed([v for _, v in sorted({"b": x[0], "a": x[1]}.items())]),
    "sorted_by_value": lambda x: sorted([(x[0], "a"), (x[1], "b")])[0][0],
    "round": lambda x: round(x[3]) * x[0] + round(float(x[0]) + 0.012, 1) * x[1] + round(2.675, 2),
    "getattr": lambda x: getattr(Spring(x[0]), "mass", 2) * getattr(np, "s" + "in")(x[1]),
    "hasattr": lambda x: hasattr(x, "__len__") * x[0] + hasattr(x[0], "__len__") * x[1],
    "next": lambda x: next(v for v in x if v > 1.5) + next((v for v in x if v > 5), 0.0),
    "any_stops_early": lambda x: x[0] * any(x[i] > 1 for i in range(99)) + all(v > -2 for v in x),
    "unzip": lambda x: (lambda pairs: np.dot(*zip(*pairs, strict=True)))([(v, v * v) for v in x]),
    "names_by_index": lambda x: sum(x[i] * {"p": 1, "q": 3}[NAMES[j]] for i, j, _ in BONDS),
    "names_in_pairs": lambda x: sum(
        x[i] * len(NAMES[j] * i) for i, j in itertools.combinations(range(len(x) - 6), 2)
    ),
    "dataclass_equality": lambda x: x[0] * (Spring(x[0]) == Spring(x[0])) * x[1],
    "product": lambda x: weighed(a * b * b for a, b in itertools.product(x, x[:2])),
    "combinations": lambda x: weighed(x[i] / x[j] for i, j in itertools.combinations(range(10), 2)),
    "permutations": lambda x: weighed(a / b for a, b in itertools.permutations(x[:3], 2)),
    "accumulate": lambda x: weighed(itertools.accumulate(x, operator.mul)),
    "chain": lambda x: weighed(itertools.chain(x, [1.0], itertools.islice(x, 1, 7, 2))),
    "pairwise": lambda x: weighed(itertools.starmap(math.atan2, itertools.pairwise(x))),
    "cycle": lambda x: weighed(map(operator.mul, x, itertools.cycle([1.0, x[0]]))),
    "takewhile": lambda x: weighed(itertools.takewhile(lambda v: v < 1.5, x)),
    "reduce": lambda x: functools.reduce(lambda a, b: a * 0.5 + b * b, x),
    "partial": lambda x: functools.partial(np.sum, axis=0)(x**2),
    "itemgetter": lambda x: max(enumerate(x), key=operator.itemgetter(1))[1] ** 2,
    "index": lambda x: (items := list(x))[items.index(min(items)) - 1] * items.count(x[0]),
    "bisect": lambda x: x[bisect.bisect([0.0, 0.5, 1.0], x[0])] ** 2,
    "replace": lambda x: dataclasses.replace(Spring(x[0]), rest=x[1] ** 2).rest,
    "asdict": lambda x: weighed(dataclasses.asdict(Spring(x[0], x[1])).values()),
    "named_tuple": lambda x: weighed(Point(x[0])._replace(b=x[1] ** 2)._asdict().values()),
    "gamma": lambda x: math.gamma(x[0]) + math.gamma(x[1]) + math.gamma(x[5] * 16),
    "hypot": lambda x: math.hypot(x[0], x[1], x[2]) + math.dist(x[:2], x[2:4]),
    "fsum": lambda x: math.fsum([1e16, x[0], -1e16]) + math.prod(x),
    "whole": lambda x: math.floor(x[1]) * x[0] + math.ceil(x[0]) * math.modf(x[3])[0],
    "exponents": lambda x: math.ldexp(x[0], 3) + math.frexp(x[3])[0] + math.remainder(x[3], x[0]),
    "series": lambda x: sum(x[0] ** k / math.factorial(k) for k in range(len(x) * 3)),
    "powers": lambda x: sum((-1) ** k * x[3] ** k / 2**k for k in range(len(x) * 9)),
    "comb": lambda x: sum(math.comb(len(x), k) * x[k] for k in range(len(x))),
    "list_of_tuples": lambda x: sum(k * (x[i] - x[j]) ** 2 for i, j, k in BONDS),
    "neighbour_lists": lambda x: sum(x[i] * x[j] for i in range(len(x)) for j in NEIGHBOURS[i]),
    "solver_on_data": lambda x: x[0] * scipy.optimize.brentq(lambda r: r * r - 2, 0, len(x)),
    "keys_from_numbers": lambda x: {f"w{k}": x[k] for k in range(3)}["w" + str(1)] ** 2,
}  # fmt: skip


@program
def prange(x):
    total = 0.0
    for i in numba.prange(len(x)):
        total += x[i] ** 3
    return total


@program
def count_until(x):
    total = 0.0
    for k in itertools.count(1):
        total += x[0] ** k
        if k > 20:
            return total


@program
def iterator_with_a_head(x):
    items = iter(x)
    first = next(items)
    return first * weighed(items)


@program
def copies(x):
    state = {"v": x * 1, "springs": [Spring(x[0])]}
    deep, shallow = copy.deepcopy(state), copy.copy(state)
    state["v"][0] = 5.0
    state["springs"][0].stiffness = x[1]
    return weighed(deep["v"] * shallow["v"]) * deep["springs"][0].stiffness


@program
def moving_window(x):
    window, total = collections.deque(maxlen=3), 0.0
    for value in x:
        window.append(value)
        total += weighed(window) ** 2
    window.appendleft(2.0)
    return total + window.popleft() * window[-1]


@program
def default_dict(x):
    groups = collections.defaultdict(float)
    for name, value in zip("abca", x[:4], strict=True):
        groups[name] += value**2
    return weighed(collections.OrderedDict(groups).values())


@program
def match_statement(x):
    total = 0.0
    for i in range(len(x)):
        match i % 4, Point(x[i]):
            case 0 | 1, Point(a) if a > 0:
                total += a * a
            case 2, Point(a=a, b=b):
                total += a * b
            case _, *rest:
                total -= rest[0].a
    return total


@program
def factorial_in_a_loop(x):
    total, factorial = 0.0, 1
    for k in range(1, 3 * len(x)):
        factorial *= k
        total += (7 * x[3]) ** k / factorial
    return total / 1e5


@program
def congruential_generator(x):
    seed, total = 12345, 0.0
    for value in x:
        seed = (1103515245 * seed + 12345) % 2**31
        total += value * (seed % 7)
    return total


@program
def zero_until_it_is_an_array(x):
    total = 0
    for value in x:
        if value > 1:
            total += value * x
    return np.sum(np.cos(total))


@program
def zero_that_never_becomes_an_array(x):
    total = 0
    for value in x:
        if value > 100:
            total = total + value * x
    return np.sum(np.cos(total + x[0]))


@program
def none_until_set(x):
    best, where = None, None
    for i, value in enumerate(x):
        if value < 0 and (best is None or value > best):
            best, where = value, x[:2] * i
    return 0.0 if best is None else best * where[1]


@program
def array_that_grows(x):
    path = np.array([])
    for value in x:
        path = np.append(path, np.sin(value + path.sum()))
    return weighed(path)


@program
def array_that_sometimes_grows(x):
    kept = np.zeros((1, 2))
    for value in x:
        if value > 0:
            kept = np.vstack([kept, kept[-1] * value + x[:2]])
    return weighed(kept.ravel())


@program
def array_that_shrinks(x):
    total = 0.0
    while len(x) > 1:
        x = x[x < x.max()] * 1.1
        total += x.sum()
    return total


@program
def list_of_arrays(x):
    states = [x]
    for _ in range(len(x)):
        states.append(np.sin(states[-1]))
    return np.sum(np.array(states) ** 2) + weighed(np.concatenate(states))


@program
def list_of_tuples_that_grows(x):
    records = []
    for i, value in enumerate(x):
        if value > 0:
            records.append((i, value * x[:2]))
    return sum(i * v[1] for i, v in records)


@program
def table_of_lists(x):
    n = len(x)
    table = [[0] * (n + 1) for _ in range(n + 1)]
    for i in range(1, n + 1):
        for j in range(1, n + 1):
            best = max(table[i - 1][j], table[i][j - 1] * 0.9)
            table[i][j] = 0.5 * best + (x[i - 1] - 0.3 * x[j - 1]) ** 2
    return table[n][n]


@program
def rows_that_are_one_list(x):
    n = len(x)
    table = [[0.0] * n] * n
    for i in range(n):
        table[i][i] += x[i]
    return weighed(table[0]) ** 2


@program
def rows_that_change_places(x):
    n = len(x)
    table = [[x[i] * j for j in range(n)] for i in range(n)]
    for i in range(n - 1):
        row = table[i]
        if x[i] > 0:
            table[i], table[i + 1] = table[i + 1], table[i]
        row[0] += x[i] ** 2
    return weighed(np.array(table).ravel())


@program
def triangle_of_lists(x):
    rows = []
    for i in range(len(x)):
        row = [x[i]]
        for j in range(i):
            row.append(0.5 * row[j] - rows[i - 1][j])
        rows.append(row)
    return weighed(rows[-1])


@program
def objects_changed_in_place(x):
    springs = [Spring(value) for value in x]
    for spring in springs:
        spring.rest += spring.stiffness**2
    return weighed(spring.rest for spring in springs)


@program
def one_array_appended_many_times(x):
    state, history = np.zeros(2), []
    for value in x:
        state += value
        history.append(state)
    return np.sum(np.array(history) ** 2)


@program
def memoised_recursion(x):
    @functools.cache
    def term(n):
        return x[0] if n < 2 else term(n - 1) * x[2] + term(n - 2) * x[5]

    return term(40)


@program
def records_made_on_the_spot(x):
    pair = collections.namedtuple("Pair", "u v")(x[0], x[1])
    space = types.SimpleNamespace(total=0.0)
    try:
        return pair.u * pair.v + space.total
    finally:
        space.total = x[2]


@program
def views_follow_their_dict(x):
    table = {"a": x[0], "b": x[1]}
    values, total = table.values(), 0.0
    for _, value in table.items():
        table["b"] = x[2]
        total += value**2
    table["c"] = x[3]
    return total * sum(values) * len(values)


@program
def keys_are_sets(x):
    table, other = {"a": x[0], "b": x[1]}, {"b": x[2], "a": x[3]}
    rest = sum(table[key] for key in table.keys() - {"b"})
    return rest * (table.keys() == other.keys()) * len(",".join(table.keys()))


@program
def finally_under_an_error(x):
    kept = [0.0]
    try:
        try:
            raise KeyError
        finally:
            kept[0] = x[0]
    except KeyError:
        return kept[0] * x[1]


@program
def power_as_an_index(x):
    return x[2 ** int(np.sum(x > 1) - 2)]


@program
def unsigned_against_negative(x):
    return np.sum(x * (np.arange(len(x), dtype=np.uint64) > -1))


@program
def generator_function(x):
    def powers(base):
        for value in x:
            base = base * 0.5 + value
            yield base

    return weighed(powers(1.0))


@pytest.mark.parametrize("name", EXPRESSIONS | PROGRAMS)
def test_construct(name):
    assert_gradient((EXPRESSIONS | PROGRAMS)[name], X)


@pytest.mark.parametrize(
    "function", [table_of_lists, rows_that_change_places, triangle_of_lists, array_that_grows]
)
def test_code_does_not_depend_on_the_length(function):
    derivative = s2sad.differentiate(function, target="python")
    assert derivative.source(X) == derivative.source(np.tile(X, 50))


@pytest.mark.parametrize("function", [none_until_set, array_that_grows, table_of_lists])
def test_compiled(function):
    assert_gradient(function, X, target="cpu")
