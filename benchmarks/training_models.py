"""One family of networks, trained by Adam in s2sad and in each of four frameworks.

`layers` is a list of `(weight, bias)`. A weight with four axes is a convolution, followed by max
pooling and ReLU. The others are dense, with ReLU in between. A trainer has `step()`, which gives
the loss, and `inspect()`, which returns its parameters and their gradients, in s2sad's layout.
"""

from types import SimpleNamespace

import numpy as np

RATE = 1e-3


def forward(ops, layers, x, padding):
    for k, (weight, bias) in enumerate(layers):
        if len(weight.shape) == 4:
            x = ops.pool(ops.conv(x, weight, bias, padding))
        else:
            x = ops.dense(ops.flatten(x) if len(x.shape) > 2 else x, weight, bias)
        if k < len(layers) - 1:
            x = ops.relu(x)
    return x


def permuted(layers, axes):
    """Copies, with the axes of convolution weights in this order."""
    return [
        tuple(np.array(a.transpose(axes) if a.ndim == 4 else a, order="C") for a in pair)
        for pair in layers
    ]


def from_channels_first(pairs):
    return permuted(pairs, (2, 3, 1, 0))


def in_s2sad(layers, images, labels, padding):
    import s2sad
    from s2sad import nn, optim

    ops = SimpleNamespace(
        conv=lambda x, w, b, padding: nn.conv2d(x, w, b, padding=padding),
        pool=nn.max_pool2d,
        dense=nn.dense,
        flatten=lambda x: x.reshape(len(x), -1),
        relu=nn.relu,
    )

    def loss(layers, images, labels):
        return nn.cross_entropy(forward(ops, layers, images, padding), labels)

    optimizer = optim.Adam(layers, RATE)
    return SimpleNamespace(
        step=lambda: optimizer.minimize(loss, images, labels),
        inspect=lambda: (
            optimizer.params,
            s2sad.differentiate(loss)(optimizer.params, images, labels),
        ),
    )


def channels_first_ops(functional, dense, permute):
    return SimpleNamespace(
        conv=lambda x, w, b, padding: functional.conv2d(x, w, b, padding=padding),
        pool=lambda x: functional.max_pool2d(x, 2),
        dense=dense,
        flatten=lambda x: permute(x, (0, 2, 3, 1)).flatten(1),
        relu=functional.relu,
    )


def eager_trainer(params, loss, optimizer, clear):
    def backward():
        clear()
        value = loss()
        value.backward()
        return value

    def step():
        value = backward()
        optimizer.step()
        return value.item()

    def inspect():
        backward()
        return (
            from_channels_first([[p.detach().numpy() for p in pair] for pair in params]),
            from_channels_first([[p.grad.numpy() for p in pair] for pair in params]),
        )

    return SimpleNamespace(step=step, inspect=inspect)


def in_torch(layers, images, labels, padding):
    import torch
    from torch.nn import functional

    def parameter(array):  # channels last is the faster layout on a CPU
        tensor = torch.tensor(array)
        tensor = tensor.to(memory_format=torch.channels_last) if array.ndim == 4 else tensor
        return tensor.requires_grad_()

    ops = channels_first_ops(functional, lambda x, w, b: torch.addmm(b, x, w), torch.permute)
    params = [[parameter(a) for a in pair] for pair in permuted(layers, (3, 2, 0, 1))]
    x, y = torch.tensor(images), torch.tensor(labels)
    x = x.permute(0, 3, 1, 2) if x.ndim == 4 else x
    optimizer = torch.optim.Adam(sum(params, []), RATE, fused=True)

    def loss():
        return functional.cross_entropy(forward(ops, params, x, padding), y)

    return eager_trainer(params, loss, optimizer, optimizer.zero_grad)


def in_paddle(layers, images, labels, padding):
    import paddle
    from paddle.nn import functional

    def parameter(array):
        start = paddle.nn.initializer.Constant(0.0)
        tensor = paddle.create_parameter(array.shape, array.dtype.name, default_initializer=start)
        tensor.set_value(array)
        return tensor

    ops = channels_first_ops(functional, functional.linear, paddle.transpose)
    params = [[parameter(a) for a in pair] for pair in permuted(layers, (3, 2, 0, 1))]
    x = paddle.to_tensor(images.transpose(0, 3, 1, 2).copy() if images.ndim == 4 else images)
    y = paddle.to_tensor(labels)
    optimizer = paddle.optimizer.Adam(RATE, parameters=sum(params, []))

    def loss():
        return functional.cross_entropy(forward(ops, params, x, padding), y)

    return eager_trainer(params, loss, optimizer, optimizer.clear_grad)


def in_tensorflow(layers, images, labels, padding, xla=False):
    import tensorflow as tf

    ops = SimpleNamespace(
        conv=lambda x, w, b, p: tf.nn.bias_add(
            tf.nn.conv2d(x, w, 1, [[0, 0], [p, p], [p, p], [0, 0]]), b
        ),
        pool=lambda x: tf.nn.max_pool2d(x, 2, 2, "VALID"),
        dense=lambda x, w, b: tf.nn.bias_add(x @ w, b),
        flatten=lambda x: tf.reshape(x, (x.shape[0], -1)),
        relu=tf.nn.relu,
    )
    params = [[tf.Variable(a) for a in pair] for pair in layers]
    optimizer = tf.keras.optimizers.Adam(RATE, epsilon=1e-8)
    data = tf.constant(images), tf.constant(labels)

    def value_and_grad(x, y):
        with tf.GradientTape() as tape:
            logits = forward(ops, params, x, padding)
            value = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(y, logits))
        return value, tape.gradient(value, params)

    @tf.function(jit_compile=xla)
    def update(x, y):
        value, gradients = value_and_grad(x, y)
        optimizer.apply(tf.nest.flatten(gradients), tf.nest.flatten(params))
        return value

    return SimpleNamespace(
        step=lambda: update(*data).numpy(),
        inspect=lambda: tf.nest.map_structure(np.array, (params, value_and_grad(*data)[1])),
    )


def in_jax(layers, images, labels, padding):
    import jax
    import jax.numpy as jnp

    def conv(x, weight, bias, p):
        layout = "NHWC", "HWIO", "NHWC"
        return (
            jax.lax.conv_general_dilated(x, weight, (1, 1), [(p, p)] * 2, dimension_numbers=layout)
            + bias
        )

    def pool(x):
        count, height, width, channels = x.shape
        return x.reshape(count, height // 2, 2, width // 2, 2, channels).max(axis=(2, 4))

    ops = SimpleNamespace(
        conv=conv,
        pool=pool,
        dense=lambda x, w, b: x @ w + b,
        flatten=lambda x: x.reshape(len(x), -1),
        relu=jax.nn.relu,
    )

    def loss(params, x, y):
        scores = jax.nn.log_softmax(forward(ops, params, x, padding))
        return -jnp.take_along_axis(scores, y[:, None], axis=1).mean()

    @jax.jit(donate_argnums=0)
    def update(state, x, y):
        params, means, squares, count = state
        value, gradient = jax.value_and_grad(loss)(params, x, y)
        means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, gradient)
        squares = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, squares, gradient)

        def moved(p, m, v):
            return p - RATE * m / (1 - 0.9**count) / (jnp.sqrt(v / (1 - 0.999**count)) + 1e-8)

        return value, (jax.tree.map(moved, params, means, squares), means, squares, count + 1)

    state = (
        *(jax.tree.map(make, layers) for make in (jnp.array, jnp.zeros_like, jnp.zeros_like)),
        1.0,
    )
    data = jnp.array(images), jnp.array(labels)

    def step():
        nonlocal state
        value, state = update(state, *data)
        return np.asarray(value)

    return SimpleNamespace(step=step, inspect=lambda: (state[0], jax.grad(loss)(state[0], *data)))
