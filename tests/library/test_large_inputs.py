"""The compiled sort and search, at sizes and on patterns that the tables do not reach."""

import numpy as np
import pytest

import s2sad

RNG = np.random.default_rng(0)
NORMAL = RNG.normal(size=5000)
PATTERNS = {
    "normal": NORMAL,
    "few values": np.round(NORMAL),
    "equal in float32": 1 + 1e-12 * NORMAL,
    "every magnitude": NORMAL * 10.0 ** RNG.integers(-320, 300, 5000),
    "not finite": np.where(NORMAL > 1, np.nan, np.where(NORMAL < -2, np.inf * NORMAL, NORMAL)),
    "evenly spaced": np.linspace(1, -1, 5000),
    "organ pipe": np.abs(np.linspace(-1, 1, 900)),
    "constant": np.ones(900),
}


def ranks(x):
    order, table = np.argsort(x, kind="stable"), np.sort(x)
    queries = np.concatenate((x, 0.9 * x + 0.2, 2 * x))
    places = np.searchsorted(table, queries), np.searchsorted(table, queries, "right")
    return np.sum(table[:100] * np.arange(100)), (order, *places, np.partition(x, 400)[400])


derivative = s2sad.differentiate(ranks, has_aux=True)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_sort_and_search(pattern):
    x = PATTERNS[pattern]
    gradient, found = derivative(x)
    with np.errstate(all="ignore"):
        expected = ranks(x)[1]
    for got, want in zip(found, expected, strict=True):
        np.testing.assert_array_equal(got, want)
    np.testing.assert_array_equal(gradient[expected[0]], np.pad(np.arange(100), (0, len(x) - 100)))
