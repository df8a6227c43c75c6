"""The optimisers against their formulas. with_torch.py compares them with PyTorch's."""

import os
import pickle
from collections import namedtuple
from dataclasses import dataclass

import numpy as np
import pytest

from s2sad import optim
from tests.reference import assert_close, flat

Layer = namedtuple("Layer", "weight bias")


@dataclass(frozen=True)
class Model:
    layers: list
    extra: dict


def start():
    layers = [Layer(np.arange(6.0).reshape(2, 3).T, 0.5), Layer(np.ones(20), np.zeros(2))]
    return Model(layers, {"scale": 2.0})


def loss(model, target, power=2):
    total = model.extra["scale"] ** power
    for weight, bias in model.layers:
        total = total + np.sum((weight - target) ** power) + np.sum(bias**power)
    return total


def test_descent_on_nested_parameters():
    given = start()
    optimizer = optim.SGD(given, 0.5)
    assert optimizer.minimize(loss, 3.0, power=2) == pytest.approx(loss(given, 3.0))
    assert loss(optimizer.params, 3.0) == 0
    assert isinstance(optimizer.params.layers[0], Layer)
    assert np.array_equal(flat(given), flat(start()))


def test_a_new_closure_at_each_step_and_a_copy_of_the_optimiser():
    optimizer = optim.SGD(0.0, 0.5)
    for target in np.arange(300.0):  # more than one derivative may compile
        optimizer.minimize(lambda x, target=target: (x - target) ** 2)
        assert optimizer.params == target
    twin = pickle.loads(pickle.dumps(optimizer))
    assert [twin.minimize(lambda x: x**2) for _ in range(2)] == [299**2, 0]
    assert optimizer.params == 299


def test_frozen_parameters_stay_and_get_no_gradient():
    def kinked(params):  # whose gradient for the frozen parameter is infinite
        return np.sqrt(params["body"][0]) + params["body2"] ** 2

    optimizer = optim.AdamW({"body": [0.0, 1.0], "body2": 1.0, "name": "net"}, 0.1, frozen="body")
    optimizer.minimize(kinked)
    assert optimizer.params == {"body": [0, 1], "body2": pytest.approx(0.899), "name": "net"}


def test_momentum_and_adam_follow_their_formulas():
    gradients = np.random.default_rng(0).normal(size=(5, 30))
    momentum, adam = optim.Momentum(np.zeros(30), 0.1, 0.5), optim.Adam(np.zeros(30), 0.1)
    velocity = mean = square = by_momentum = by_adam = 0
    for step, gradient in enumerate(gradients, 1):
        momentum.step(gradient)
        adam.step(gradient)
        velocity = 0.5 * velocity + gradient
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        by_momentum -= 0.1 * velocity
        by_adam -= 0.1 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
    assert_close(momentum.params, by_momentum, 1e-13)
    assert_close(adam.params, by_adam, 1e-13)


def test_the_mean_of_micro_batches_is_clipped_by_its_global_norm():
    optimizer = optim.SGD([0.0, 0.0], 1.0, clip_norm=1.0, accumulate=2)
    optimizer.step([6.0, 0.0])
    assert (optimizer.params, optimizer.updates) == ([0, 0], 0)
    optimizer.step([0.0, 8.0])
    assert_close(optimizer.params, [-0.6, -0.8], 1e-15)
    optimizer.step([0.2, 0.0])
    optimizer.step([0.0, 0.2])
    assert_close(optimizer.params, [-0.7, -0.9], 1e-15)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("accumulate", [1, 2])
def test_a_gradient_that_is_not_finite_changes_nothing(bad, accumulate):
    spoilt, clean = (optim.Adam({"a": 1.0, "b": 1.0}, accumulate=accumulate) for _ in range(2))
    with pytest.raises(FloatingPointError, match="gradient of b"):
        spoilt.step({"a": 1.0, "b": bad})
    for optimizer in (spoilt, clean) * 2:
        optimizer.step({"a": 1.0, "b": 2.0})
    assert spoilt.params == clean.params


def test_training_resumes_bit_for_bit(tmp_path):
    gradients = np.random.default_rng(0).normal(size=(10, 2, 30))
    first, second = (optim.AdamW([np.ones(30, "f"), np.ones(30)], accumulate=3) for _ in range(2))
    first.learning_rate = 0.1
    for gradient in gradients[:4]:
        first.step(list(gradient))
    first.save(tmp_path / "state.npz")
    second.load(tmp_path / "state.npz")
    for gradient in gradients[4:]:
        first.step(list(gradient))
        second.step(list(gradient))
    assert np.array_equal(flat(first.params), flat(second.params))
    assert second.params[0].dtype == np.float32


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    def disk_full(descriptor):
        raise OSError("disk full")

    optim.SGD(1.0, 0.1).save(file := tmp_path / "state.npz")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="disk full"):
        (optimizer := optim.SGD(2.0, 0.1)).save(file)
    optimizer.load(file)
    assert optimizer.params == 1 and list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize(
    "change, words",
    [
        ({"version": 2}, "format version 2"),
        ({"method": "Adam"}, "saved by Adam"),
        ({"params/b": np.ones(3)}, r"params/b is float64\[3\]"),
        ({"params/c": 1.0}, "absent in the optimiser"),
        ({"params/b": np.array(None)}, "not a checkpoint"),
    ],
)
def test_another_checkpoint_is_refused(tmp_path, change, words):
    optim.SGD({"a": 1.0, "b": 1.0}, 0.1).save(file := tmp_path / "state.npz")
    with np.load(file) as archive:
        saved = dict(archive)
    np.savez(file, **saved | change)
    with pytest.raises(ValueError, match=words):
        (optimizer := optim.SGD({"a": 2.0, "b": 2.0}, 0.1)).load(file)
    assert optimizer.params == {"a": 2, "b": 2}


@pytest.mark.parametrize(
    "call, words",
    [
        (lambda: optim.SGD(start(), 0.1, frozen=["layer"]), "layers.0.weight"),
        (lambda: optim.SGD([1], 0.1), "nothing to train"),
        (lambda: optim.SGD(1.0, -0.1), "learning_rate"),
        (lambda: optim.Adam(1.0, betas=(0.9, 1.0)), "betas"),
        (lambda: optim.SGD([np.ones(3)], 0.1).step([np.ones(2)]), r"shape \(2,\)"),
        (lambda: optim.SGD({"a": 1.0}, 0.1).step({"b": 1.0}), "'a' is missing"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(ValueError, match=words):
        call()
