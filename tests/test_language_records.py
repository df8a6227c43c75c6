"""Long lists of dicts, objects, strings and arrays as data."""

from collections import namedtuple
from dataclasses import dataclass

import numpy as np
import pytest

import s2sad
from tests.reference import assert_close, assert_gradient

P = np.array([0.4, 1.3])
RATES = {"a": 0.5, "b": 1.5, "c": 2.5}
PAIRS = {(x, y): (RATES[x], RATES[y] ** 2) for x in RATES for y in RATES if x <= y}
Event = namedtuple("Event", "time seen")


@dataclass
class Site:
    name: str
    area: float
    corner: list
    counts: np.ndarray

    def density(self):
        return self.counts.sum() / self.area


def data(kind, n):
    rng = np.random.default_rng(n)

    def events():
        return [
            Event(rng.random(), rng.random() if k % 2 else None) for k in range(rng.integers(5))
        ]

    def group(size):
        return {"X": rng.random((size, 2)), "y": rng.random(size)}

    make = {
        "dicts": lambda i: {"kind": "abc"[i % 3], "x": rng.random(), "n": i, "ok": i % 4 == 0},
        "objects": lambda i: Site("abc"[i % 3], 1 + rng.random(), [i, 0.5], rng.random(3)),
        "words": lambda i: "cabbc"[i % 5],
        "groups": lambda i: group(1 + i % 4),
        "histories": lambda i: (rng.random(), events()),
    }[kind]
    return [make(i) for i in range(n)]


def keyed_by_a_field(p, rows):
    slopes, total = {"a": p[0], "b": p[1], "c": p[0] * p[1]}, 0
    for row in rows[1:]:
        if row["ok"] or row["kind"] in ("a", "c", "z"):
            total += np.sin(slopes[row["kind"]] * row["x"] + row["n"])
    return total / len(rows) + rows[0]["x"] * p[0]


def methods_and_attributes(p, sites):
    return sum(
        np.cos(p[0] * s.density() + p @ s.corner + k) for k, s in enumerate(sites) if s.name != "b"
    )


def neighbouring_words(p, words):
    total = 0.0
    for i in range(len(words) - 1):
        first, second = PAIRS[tuple(sorted(words[i : i + 2]))]
        total += np.sin(p[0] * first + p[1] * second + i) * (words[i] == words[0])
    return total


def ragged_arrays(p, groups):
    return sum(np.sum((g["y"] - g["X"] @ p) ** 2) / len(g["y"]) for g in groups)


def nested_with_gaps(p, histories):
    total = 0.0
    for weight, events in histories:
        level = weight
        for event in sorted(events, key=lambda e: e.time):
            level = np.tanh(p[0] * level + event.time)
            if event.seen is not None:
                total += (event.seen - p[1] * level) ** 2
    return total


@pytest.mark.parametrize(
    ("function", "kind"),
    [
        (keyed_by_a_field, "dicts"),
        (methods_and_attributes, "objects"),
        (neighbouring_words, "words"),
        (ragged_arrays, "groups"),
        (nested_with_gaps, "histories"),
    ],
)
def test_one_loop_serves_every_length(function, kind):
    derivative = assert_gradient(function, P, data(kind, 40))
    longer = data(kind, 70)
    assert derivative.source(P, longer) == derivative.source(P, data(kind, 40))
    assert_close(derivative(P, longer)[0], function(P, longer), 1e-12)


def compared_by_identity(p, rows):
    return sum(p[0] * row["x"] for row in rows if row is not rows[3])


def with_a_string_method(p, rows):
    return sum(p[0] * row["x"] * len(row["kind"].upper()) for row in rows)


def changed_in_place(p, rows):
    for row in rows:
        row["x"] = row["x"] * p[0]
    return sum(row["x"] ** 2 for row in rows)


def test_ragged_arrays_that_are_collected():
    def f(p, groups):
        return np.sum(np.sin(np.concatenate([g["X"] @ p for g in groups])))

    assert_gradient(f, P, data("groups", 18))


@pytest.mark.parametrize("function", [compared_by_identity, with_a_string_method, changed_in_place])
def test_programs_that_need_the_real_items(function):
    assert_gradient(function, P, data("dicts", 18))


def test_a_change_to_the_data_between_calls_is_seen():
    rows, derivative = data("dicts", 30), s2sad.value_and_grad(keyed_by_a_field, target="python")
    for key, value in [("x", 3.0), ("kind", "c"), ("n", 0.5), ("extra", None)]:
        rows[4][key] = value
        assert_close(derivative(P, rows)[0], keyed_by_a_field(P, rows), 1e-12)


def test_a_missing_key_raises():
    def f(p, words):
        return sum({"a": p[0], "b": p[1]}[word] for word in words)

    with pytest.raises(KeyError):
        s2sad.differentiate(f, target="python")(P, data("words", 30))
