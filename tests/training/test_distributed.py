"""data_parallel on clusters of worker processes."""

import os
import signal

import numpy as np
import pytest

import s2sad
from s2sad import optim
from s2sad.distributed import data_parallel
from tests.reference import assert_close, flat

distributed = pytest.importorskip("distributed")

X = np.random.default_rng(0).normal(size=(100, 3))
Y = X @ [1.0, -2.0, 0.5] + 3
SHARDS = [(X[part], Y[part]) for part in np.split(np.arange(100), [10, 35, 70])]
START = {"slope": np.zeros(3), "offset": 1.0, "name": "line"}


def misfit(params, x, y):
    return np.mean((x @ params["slope"] + params["offset"] - y) ** 2)


def prior(params):
    return 0.1 * np.sum(params["slope"] ** 2)


def value_and_grad(function):
    return s2sad.value_and_grad(function, target="python")


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(host="127.0.0.1", **options) as client:
        yield client


def test_workers_keep_their_data_and_their_derivative(client):
    derivative, calls = value_and_grad(misfit), []

    def counted(params, x, y):
        calls.append(derivative(params, x, y))
        return len(calls)

    with data_parallel(counted, SHARDS[:1], client) as parallel:
        assert [parallel(START) for _ in range(3)] == [1, 2, 3]
    assert client.status == "running"


def test_a_fit_survives_the_death_of_a_worker(client):
    weights = [len(y) / len(Y) for _, y in SHARDS]
    whole = value_and_grad(lambda params: misfit(params, X, Y) + prior(params))
    optimizer = optim.SGD(START, 0.1)
    parallel = data_parallel(
        value_and_grad(misfit), SHARDS, client, weights=weights, once=value_and_grad(prior)
    )
    for step in range(6):
        if step == 3:
            before = parallel(optimizer.params)
            os.kill(min(client.run(os.getpid).values()), signal.SIGKILL)
            np.testing.assert_equal(parallel(optimizer.params), before)
        value, gradient = parallel(optimizer.params)
        assert_close(flat((value, gradient)), flat(whole(optimizer.params)), 1e-13)
        optimizer.step(gradient)


def test_it_starts_and_stops_a_cluster_on_loopback():
    with data_parallel(value_and_grad(misfit), SHARDS[:1]) as parallel:
        assert parallel.client.scheduler.address.startswith("tcp://127.0.0.1:")
        assert parallel(START)[0] == pytest.approx(misfit(START, *SHARDS[0]))
        with pytest.raises(ValueError, match="dimensions"):
            parallel(START | {"slope": np.zeros(4)})
    assert parallel.client.status == "closed"
    with pytest.raises(RuntimeError, match="closed"):
        parallel(START)


def test_bad_input():
    with pytest.raises(ValueError, match="no shards"):
        data_parallel(misfit, [])
    with pytest.raises(TypeError, match="tuple"):
        data_parallel(misfit, [X])
    with pytest.raises(ValueError, match="1 weights for 4 shards"):
        data_parallel(misfit, SHARDS, weights=[1])
