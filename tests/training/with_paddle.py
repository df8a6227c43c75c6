"""s2sad beside and inside PaddlePaddle."""

import numpy as np
import paddle
import pytest

from benchmarks.training_models import in_paddle
from s2sad.bridges import to_paddle
from tests.training import shared


def test_gradients_of_the_network():
    shared.assert_same_network(in_paddle)


def test_bridge():
    layer = to_paddle(diffusion := shared.Diffusion())
    inputs, order = paddle.to_tensor(shared.INPUTS), paddle.to_tensor(shared.ORDER)
    params = [
        paddle.to_tensor(np.array(p), stop_gradient=False) for p in (shared.WEIGHT, shared.RATE)
    ]
    value = shared.model(layer, paddle.tanh, inputs, *params, order)
    value.backward()
    shared.assert_model(value, *(p.grad for p in params))
    assert diffusion.calls == 1


def test_no_second_derivative():
    x = paddle.to_tensor([1.0, 2.0], stop_gradient=False)
    with pytest.raises(Exception, match="second derivative"):  # which Paddle wraps
        paddle.grad(to_paddle(lambda x: x**3)(x).sum(), x, create_graph=True)
