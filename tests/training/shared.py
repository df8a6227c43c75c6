"""What the tests of all four frameworks use."""

import numpy as np

from benchmarks.training_models import in_s2sad
from s2sad import nn
from tests.reference import assert_close, central_differences, flat

_rng = np.random.default_rng(0)
INPUTS, WEIGHT, RATE, ORDER = (
    _rng.normal(size=(3, 2)),
    _rng.normal(size=(2, 4)),
    0.3,
    np.array([2, 0]),
)


class Diffusion:
    """A layer with loops, writes to its argument, and arguments and results of several kinds."""

    calls = 0

    def __call__(self, u, options, steps=1):
        self.calls += 1
        for _ in range(steps):
            for i in range(1, u.shape[1]):
                u[:, i] += options["rate"] * np.sin(u[:, i - 1] - u[:, i])
        return {
            "state": u[options["order"]],
            "energy": np.sum(u**2),
            "peak": np.argmax(u),
            "unused": 2 * u,
        }


def model(layer, tanh, inputs, weight, rate, order):
    """Of any framework's tensors."""
    result = layer(tanh(inputs @ weight), {"rate": rate, "order": order}, steps=2)
    return sum(tanh(result["state"])[i, j] for i, j in [(0, 1), (1, 3)]) * result["energy"]


def assert_model(value, weight_gradient, rate_gradient):
    def plain(weight, rate):
        return model(Diffusion(), np.tanh, INPUTS, weight, rate, ORDER)

    assert_close(float(value), plain(WEIGHT, RATE), 1e-12)
    got = flat([np.asarray(weight_gradient), np.asarray(rate_gradient)])
    assert_close(got, central_differences(plain, (WEIGHT, RATE), (0, 1)).ravel(), 1e-6)


def network():
    """That of the digits example in float64, as arguments for benchmarks/training_models.py."""
    rng = np.random.default_rng(0)
    shapes = (3, 3, 1, 16), (3, 3, 16, 32), (128, 10)
    layers = [(nn.he(rng, shape, float), rng.normal(0, 0.1, shape[-1])) for shape in shapes]
    return layers, rng.random((32, 8, 8, 1)), rng.integers(10, size=32), 1


def assert_same_network(peer, steps=0):
    """The parameters and the gradients after so many steps of Adam."""
    own, other = in_s2sad(*network()), peer(*network())
    for _ in range(steps):
        assert_close(own.step(), other.step(), 1e-9)
    np.testing.assert_allclose(flat(own.inspect()), flat(other.inspect()), rtol=0, atol=1e-9)
