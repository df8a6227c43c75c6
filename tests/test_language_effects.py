"""Output, random draws and other Python that runs once per call, in order."""

import logging
import random
import statistics
import warnings

import numpy as np
import pytest

import s2sad
from tests.reference import assert_close, assert_gradient

X = np.linspace(0.3, 1.7, 10)
TARGETS = ["python", "cpu"]


def chatty(x):
    print("start", len(x))
    total = 0.0
    for i in range(len(x)):
        total += x[i] ** 2
        if i % 4 == 0:
            print(f"step {i}: {total:.3f}", x[:2], [i, None], sep=" | ")
    print("done")
    return total


@pytest.mark.parametrize("target", TARGETS)
def test_print_writes_what_python_writes_once_per_call(target, capsys):
    chatty(X)
    expected = capsys.readouterr().out
    gradient = s2sad.differentiate(chatty, target=target)
    for _ in range(2):
        assert_close(gradient(X), 2 * X, 1e-14)
        assert capsys.readouterr().out == expected


def random_walk(x, rng):
    position = x + rng.normal(size=len(x))
    for _ in range(12):
        position = position * np.cos(x) + rng.standard_normal(len(x)) * np.random.rand()
        if rng.random() < 0.5:
            position = position + x[rng.integers(len(x))] * random.random()
    return np.sum(position**2) * rng.uniform()


def seeded(function, x):
    np.random.seed(1)
    random.seed(2)
    rng = np.random.default_rng(3)
    return function(x, rng), (rng.random(), np.random.rand(), random.random())


@pytest.mark.parametrize("target", TARGETS)
def test_draws_in_loops_follow_the_stream_of_python(target):
    derivative = s2sad.value_and_grad(random_walk, target=target)
    value, states = seeded(random_walk, X)
    steps = 1e-6 * np.eye(len(X))
    slopes = [(seeded(random_walk, X + h)[0] - seeded(random_walk, X - h)[0]) / 2e-6 for h in steps]
    for _ in range(2):
        (got, gradient), got_states = seeded(derivative, X)
        assert got_states == states
        assert_close(got, value, 1e-12)
        assert_close(gradient, slopes, 1e-6)


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState])
def test_differentiated_location_and_scale(make):
    def loss(x):
        rng, y = make(0), x * 1
        rng.shuffle(y)
        spread = rng.normal(y, 1) * rng.uniform(0, x[0], (2, 10))
        return spread.sum() + rng.gamma(2, x[1]) + rng.lognormal(x[2]) + rng.exponential(x).sum()

    assert_gradient(loss, X)


def test_unsupported_function_of_inactive_values_in_a_loop():
    def loss(x, data):
        total = 0.0
        for i in range(len(x)):
            total += x[i] ** 2 * statistics.harmonic_mean([data[i], i + 1.0])
        return total

    assert_gradient(loss, X, X[::-1])


def test_unsupported_function_of_active_values_is_refused():
    def loss(x):
        total = 0.0
        for value in x:
            total += statistics.harmonic_mean([value, 1.0])
        return total

    with pytest.raises(s2sad.S2sadError, match="harmonic_mean.*differentiated"):
        s2sad.differentiate(loss, target="python")(X)


@pytest.mark.parametrize("target", TARGETS)
def test_error_in_a_callback_reaches_the_caller(target):
    def loss(x, data):
        total = 0.0
        for i in range(len(x)):
            total += x[i] * statistics.harmonic_mean([data[i], 1.0])
        return total

    gradient = s2sad.differentiate(loss, target=target)
    with pytest.raises(statistics.StatisticsError):
        gradient(X, 1.0 - X)
    assert_close(gradient(X, X), 2 / (1 / X + 1), 1e-12)


LOGGER = logging.getLogger(__name__)


def test_warnings_and_logging(caplog):
    def loss(x):
        total = np.sum(x**2)
        LOGGER.warning("loss is %.2f", total)
        if total > 1:
            warnings.warn("large", RuntimeWarning, stacklevel=1)
        return total

    gradient = s2sad.differentiate(loss, target="python")
    with pytest.warns(RuntimeWarning, match="large"):
        gradient(X)
    with warnings.catch_warnings(action="error"):
        gradient(X / 10)
    assert caplog.messages == [f"loss is {np.sum(x**2):.2f}" for x in (X, X / 10)]
