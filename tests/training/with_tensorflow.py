"""s2sad beside and inside TensorFlow."""

import numpy as np
import pytest
import tensorflow as tf

from benchmarks.training_models import in_tensorflow
from s2sad.bridges import to_tensorflow
from tests.reference import assert_close
from tests.training import shared


def test_gradients_of_the_network():
    shared.assert_same_network(in_tensorflow)


@pytest.mark.parametrize("traced", ["nothing", "model", "step"])
def test_bridge(traced):
    layer = to_tensorflow(diffusion := shared.Diffusion())
    params = [tf.Variable(np.array(p)) for p in (shared.WEIGHT, shared.RATE)]

    def model():
        return shared.model(
            layer, tf.tanh, tf.constant(shared.INPUTS), *params, tf.constant(shared.ORDER)
        )

    forward = tf.function(model) if traced == "model" else model

    def step():
        with tf.GradientTape() as tape:
            value = forward()
        return value, *tape.gradient(value, params)

    run = tf.function(step) if traced == "step" else step
    shared.assert_model(*run())
    before = diffusion.calls
    run()
    assert diffusion.calls == before + 1


def test_a_batch_of_unknown_length():
    layer = to_tensorflow(lambda x: x[:, 1:] ** 3)

    @tf.function(input_signature=[tf.TensorSpec((None, 4))])
    def gradient(x):
        result = layer(x)
        assert result.shape.as_list() == [None, 3]
        return tf.gradients(result, x)[0]

    assert_close(gradient(tf.ones((30, 4))), np.tile([0, 3, 3, 3], (30, 1)), 1e-6)


def test_no_second_derivative():
    x = tf.Variable([1.0, 2.0])
    with tf.GradientTape() as outer:
        with tf.GradientTape() as inner:
            value = to_tensorflow(lambda x: x**3)(x)
        gradient = inner.gradient(value, x)
    with pytest.raises(RuntimeError, match="second derivative"):
        outer.gradient(gradient, x)
