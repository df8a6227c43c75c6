"""Generators run ahead, so those with effects are refused wherever that would show."""

import itertools

import numpy as np
import pytest

import s2sad
from tests.reference import assert_gradient

X = np.linspace(-1.0, 2.0, 12)


def with_list(x, use, peeks=False):
    seen = [x[0]]
    use(map(seen.append, x), peeks and (lambda: len(seen)))
    return sum(seen)


def with_array(x, use, peeks=False):
    total = np.zeros(1)

    def add(value):
        total[0] += value**2

    use(map(add, x), peeks and (lambda: total[0] * 2))
    return total[0]


def with_dict(x, use, peeks=False):
    state = {"total": 0.0}

    def add_all():
        for value in x:
            state["total"] += value**2
            yield

    use(add_all(), peeks and (lambda: state["total"]))
    return state["total"]


def with_variable(x, use, peeks=False):
    total = 0.0

    def add(value):
        nonlocal total
        total += value**2

    use((add(value) for value in x), peeks and (lambda: total))
    return total


def loop_to_the_end(items, peek):
    for _ in enumerate(items):
        pass


def loop_that_breaks(items, peek):
    for _ in items:
        break


USED_UP = {
    "list": lambda items, peek: list(items),
    "loop": loop_to_the_end,
    "nested": lambda items, peek: sum(1 for _ in items),
    "zip": lambda items, peek: list(zip(items, range(20), strict=False)),
}
NOTICEABLE = {
    "never": lambda items, peek: None,
    "next": lambda items, peek: next(items),
    "break": loop_that_breaks,
    "islice": lambda items, peek: list(itertools.islice(items, 2)),
    "short zip": lambda items, peek: list(zip(items, range(2), strict=False)),
    "any": lambda items, peek: any(map(lambda _: True, items)),
    "nested": lambda items, peek: (1 for _ in items),
    "on one path": lambda items, peek: list(items) if X[0] > 0 else None,
}
PEEKING = {
    "read before": lambda items, peek: (peek(), list(items)),
    "read meanwhile": lambda items, peek: [peek() for _ in items],
}
EFFECTS = [with_list, with_array, with_dict, with_variable]


@pytest.mark.parametrize("effect", EFFECTS)
@pytest.mark.parametrize("use", USED_UP)
def test_effects_of_a_generator_that_is_used_up(effect, use):
    assert_gradient(effect, X, USED_UP[use])


@pytest.mark.parametrize("effect", EFFECTS)
@pytest.mark.parametrize("use", NOTICEABLE | PEEKING)
def test_running_ahead_is_refused_where_it_would_show(effect, use):
    with pytest.raises(s2sad.S2sadError, match="generators run ahead"):
        s2sad.differentiate(effect, target="python")(X, (NOTICEABLE | PEEKING)[use], use in PEEKING)


def test_unused_draws_are_refused():
    rng = np.random.default_rng(0)

    def first_draw(x):
        draws = (rng.normal() for _ in x)
        return x[0] * next(draws)

    with pytest.raises(s2sad.S2sadError, match="may not be used up"):
        s2sad.differentiate(first_draw, target="python")(X)


def test_unused_changes_to_a_row_are_refused():
    def first_row(x):
        rows = [[value] for value in x]
        map(lambda value: rows[0].append(value), x)
        return sum(rows[0])

    with pytest.raises(s2sad.S2sadError, match="may not be used up"):
        s2sad.differentiate(first_row, target="python")(X)


def test_generator_without_effects_may_be_dropped():
    def first_large(x):
        for pair in map(lambda value: np.stack([value, value**2]), x):
            if pair[1] > 2:
                return pair.sum()
        return x[0]

    assert_gradient(first_large, X)
