"""The layers against their definitions, and their gradients against finite differences."""

import itertools

import numpy as np
import pytest
from scipy import signal, special, stats

import s2sad
from s2sad import nn
from tests.reference import assert_close, assert_gradient


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape)


X, LABELS = normal(3, 4), np.array([3, 0, 1])
IMAGES = normal(2, 5, 4, 2)


@pytest.mark.parametrize("stride, padding", [((1, 1), (0, 0)), ((2, 3), (1, 2))])
def test_conv2d_is_a_correlation(stride, padding):
    weight, bias = normal(3, 2, 2, 3), normal(3)
    padded = np.pad(IMAGES, [(0, 0), padding[:1] * 2, padding[1:] * 2, (0, 0)])
    got = nn.conv2d(IMAGES, weight, bias, stride, padding)
    for image, output in itertools.product(range(2), range(3)):
        full = signal.correlate(padded[image], weight[..., output], "valid")[..., 0]
        assert_close(
            got[image, ..., output], full[:: stride[0], :: stride[1]] + bias[output], 1e-12
        )


@pytest.mark.parametrize("pool, reduce", [(nn.max_pool2d, np.max), (nn.avg_pool2d, np.mean)])
def test_pooling(pool, reduce):
    assert_close(pool(IMAGES), reduce(IMAGES[:, :4].reshape(2, 2, 2, 2, 2, 2), axis=(2, 4)), 1e-12)
    assert_close(pool(IMAGES, (3, 2), 1)[:, 2, 1], reduce(IMAGES[:, 2:5, 1:3], axis=(1, 2)), 1e-12)


@pytest.mark.parametrize(
    "got, want",
    [
        (nn.relu(X), np.maximum(X, 0)),
        (nn.leaky_relu(X), np.maximum(X, 0.01 * X)),
        (nn.elu(X), np.maximum(X, 0) + np.exp(np.minimum(X, 0)) - 1),
        (nn.gelu(X), X * stats.norm.cdf(X)),
        (nn.silu(X), X / (1 + np.exp(-X))),
        (nn.softplus(X), np.log(1 + np.exp(X))),
        (nn.softmax(1e4 * X), special.softmax(1e4 * X, -1)),
        (nn.log_softmax(1e4 * X, 0), special.log_softmax(1e4 * X, 0)),
        (nn.layer_norm(X, 2.0, 1.0, eps=0.0), 2 * stats.zscore(X, axis=-1) + 1),
        (nn.cross_entropy(X, LABELS), -special.log_softmax(X, -1)[range(3), LABELS].mean()),
        (nn.cross_entropy(X, np.eye(4)[LABELS]), nn.cross_entropy(X, LABELS)),
        (
            nn.binary_cross_entropy(X, X > 0),
            -stats.bernoulli.logpmf(X > 0, special.expit(X)).mean(),
        ),
        (nn.dropout(X, 0.75, mask=X > 0), 4 * np.maximum(X, 0)),
    ],
)
def test_values(got, want):
    assert_close(got, want, 1e-12)


def convolutional(x, weight):
    features = nn.conv2d(x, weight, weight[0, 0, 0], stride=(2, 1), padding=1)
    return np.sum(nn.max_pool2d(features) ** 2) + np.sum(nn.avg_pool2d(features, 2, 1) ** 2)


def activations(x, scale):
    total = nn.relu(x) + nn.leaky_relu(x) + nn.elu(x) + nn.gelu(x) + nn.silu(x) + nn.tanh(x)
    kept = nn.dropout(nn.layer_norm(total, scale, scale), 0.5, mask=X > -1)
    return nn.mean_squared_error(kept, x) + nn.binary_cross_entropy(x, nn.softmax(x))


def recurrent(table, weight):
    hidden = cell = np.zeros((3, 2), table.dtype)
    for step in range(3):
        x = nn.embedding((LABELS + step) % 4, table)
        hidden, cell = nn.lstm_cell(x, (hidden, cell), weight, weight[::-1], weight[0])
        hidden = nn.rnn_cell(x, hidden, weight[:, :2], weight[:, 2:4])
    logits = nn.dense(hidden, weight)
    return nn.cross_entropy(logits, LABELS) + nn.cross_entropy(logits, nn.softmax(logits))


@pytest.mark.parametrize(
    "function, args",
    [
        (convolutional, (IMAGES, normal(3, 2, 2, 3))),
        (activations, (X, normal(4))),
        (recurrent, (normal(4, 2), normal(2, 8))),
    ],
)
def test_gradients(function, args):
    assert_gradient(function, *args, wrt=(0, 1))


def test_float32_stays_float32():
    single = X.astype(np.float32)
    assert activations(single, single[0]).dtype == np.float32
    assert recurrent(single.T[:, :2], single[:2].repeat(2, axis=1)).dtype == np.float32


def test_dropout_follows_the_generator():
    gradient = s2sad.differentiate(lambda x, rng: np.sum(nn.dropout(x, 0.25, rng)), target="python")
    own, plain, x = np.random.default_rng(1), np.random.default_rng(1), np.ones(40)
    for _ in range(2):
        assert_close(gradient(x, own), (plain.random(40) >= 0.25) / 0.75, 1e-12)


def test_initialisers():
    rng = np.random.default_rng(0)
    assert nn.he(rng, (3, 3, 50, 200)).var() == pytest.approx(2 / 450, rel=0.02)
    assert nn.glorot(rng, (300, 200)).var() == pytest.approx(2 / 500, rel=0.02)
    tall, wide = (
        nn.orthogonal(rng, (2, 3, 4), float).reshape(6, 4),
        nn.orthogonal(rng, (3, 5), float),
    )
    assert_close(tall.T @ tall, np.eye(4), 1e-12)
    assert_close(wide @ wide.T, np.eye(3), 1e-12)


@pytest.mark.parametrize(
    "call, error, words",
    [
        (lambda x: nn.conv2d(IMAGES, x.reshape(2, 2, 3, 1)).sum(), ValueError, "channels"),
        (lambda x: nn.max_pool2d(x.reshape(1, 3, 4, 1), 2, -1).sum(), ValueError, "stride"),
        (lambda x: nn.cross_entropy(x, LABELS - 1), IndexError, "negative"),
        (lambda x: nn.cross_entropy(x, LABELS + 1), IndexError, "out of"),
        (lambda x: nn.cross_entropy(x, LABELS[:1]), ValueError, "labels"),
        (lambda x: nn.mean_squared_error(x[:, :1], x[:, 0]), ValueError, "same shape"),
        (lambda x: nn.dropout(x, 0.5).sum(), ValueError, "generator or a mask"),
    ],
)
def test_bad_input(call, error, words):
    for function in (call, s2sad.differentiate(call, target="python")):
        with pytest.raises(error, match=words):
            function(X)
