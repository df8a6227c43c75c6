"""Layers, activations, losses and initialisers, in plain NumPy.

None has a derivative rule: they run by themselves, and are differentiated like any other code.
Images are `(batch, height, width, channels)`, and weights end with `(inputs, outputs)`.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import DTypeLike
from scipy import special

from s2sad.frontend import registry

Array = Any  # of NumPy, or whatever stands for one while compiling
Pair = int | tuple[int, int]  # for the height and the width
Shape = tuple[int, ...]


def dense(x: Array, weight: Array, bias: Array = None) -> Array:
    """`x @ weight + bias`."""
    return x @ weight if bias is None else x @ weight + bias


def conv2d(
    x: Array, weight: Array, bias: Array = None, stride: Pair = 1, padding: Pair = 0
) -> Array:
    """Cross-correlates images with `weight`, of shape `(height, width, inputs, outputs)`.

    `padding` is the number of zeros on each side.
    """
    if x.ndim != 4 or weight.ndim != 4 or x.shape[3] != weight.shape[2]:
        raise ValueError(
            "conv2d needs images (batch, height, width, channels) "
            "and a weight (height, width, channels, outputs)"
        )
    above, beside = _pair(padding)
    planes = np.pad(_swapped(x), ((0, 0), (above, above), (beside, beside), (0, 0)))
    windows = _windows(planes, (weight.shape[0], weight.shape[1]), stride)
    matrix = weight.reshape(-1, weight.shape[3])
    patches = windows.transpose(4, 5, 0, 1, 2, 3).reshape(len(matrix), *windows.shape[1:4])
    result = np.tensordot(matrix, patches, (0, 0))
    return _swapped(result if bias is None else result + bias[:, None, None, None])


def max_pool2d(x: Array, size: Pair = 2, stride: Pair | None = None) -> Array:
    """The largest value in each window. `stride` defaults to `size`. Ties share the gradient."""
    return _swapped(
        _windows(_swapped(x), size, size if stride is None else stride).max(axis=(4, 5))
    )


def avg_pool2d(x: Array, size: Pair = 2, stride: Pair | None = None) -> Array:
    """The mean of each window. `stride` defaults to `size`."""
    return _swapped(
        _windows(_swapped(x), size, size if stride is None else stride).mean(axis=(4, 5))
    )


def _constant(value: Any) -> Any:
    """The value. Compiled code is specialised for it."""
    return value


registry.intrinsic(_constant)(lambda t, value: t.static(value, "a size, a stride or a padding"))


def _pair(value: Pair) -> tuple[int, int]:
    first, second = _constant(value if isinstance(value, (tuple, list)) else (value, value))
    return first, second


def _swapped(images: Array) -> Array:
    """Exchanges batch and channels. With the batch last, the innermost loops are long."""
    if images.ndim != 4:
        raise ValueError("images must have the shape (batch, height, width, channels)")
    return images.transpose(3, 1, 2, 0)


def _windows(planes: Array, size: Pair, stride: Pair) -> Array:
    """A view of shape `(channels, rows, columns, batch, *size)`."""
    down, across = _pair(stride)
    if down < 1 or across < 1:
        raise ValueError("the stride must be at least 1")
    return sliding_window_view(planes, _pair(size), axis=(1, 2))[:, ::down, ::across]


def embedding(indices: Array, table: Array) -> Array:
    """The row of `table` for each index."""
    return table[indices]


def layer_norm(x: Array, scale: Array = 1.0, shift: Array = 0.0, eps: float = 1e-5) -> Array:
    """Gives the last axis mean 0 and variance 1, then scales and shifts it."""
    centred = x - np.mean(x, axis=-1, keepdims=True)
    variance = np.mean(centred * centred, axis=-1, keepdims=True)
    return centred / np.sqrt(variance + eps) * scale + shift


def rnn_cell(x: Array, hidden: Array, weight: Array, recurrent: Array, bias: Array = None) -> Array:
    """The next hidden state of an Elman network."""
    return np.tanh(dense(x, weight, bias) + hidden @ recurrent)


def lstm_cell(
    x: Array, state: tuple[Array, Array], weight: Array, recurrent: Array, bias: Array = None
) -> tuple[Array, Array]:
    """The next `(hidden, cell)`. The weights' columns are for input, forget, cell and output."""
    hidden, cell = state
    size = hidden.shape[-1]
    gates = dense(x, weight, bias) + hidden @ recurrent
    admitted = sigmoid(gates[..., :size]) * np.tanh(gates[..., 2 * size : 3 * size])
    cell = sigmoid(gates[..., size : 2 * size]) * cell + admitted
    return sigmoid(gates[..., 3 * size :]) * np.tanh(cell), cell


def dropout(
    x: Array, rate: float, rng: np.random.Generator | None = None, *, mask: Array = None
) -> Array:
    """Zeroes a share `rate` of `x`, and scales the rest to keep its mean.

    It keeps the elements where `mask` is true, or else draws them from `rng`.
    """
    if not 0 <= rate < 1:
        raise ValueError("the rate of dropout must be at least 0 and below 1")
    if (rng is None) == (mask is None):
        raise ValueError("dropout needs either a generator or a mask")
    if rng is not None:
        mask = rng.random(x.shape) >= rate
    return np.where(mask, x / (1 - rate), 0)


def relu(x: Array) -> Array:
    """`max(x, 0)`, with slope 0 at 0."""
    return np.where(x <= 0, 0, x)


def leaky_relu(x: Array, slope: float = 0.01) -> Array:
    return np.where(x > 0, x, slope * x)


def elu(x: Array, alpha: float = 1.0) -> Array:
    return np.where(x > 0, x, alpha * np.expm1(np.where(x > 0, 0, x)))


def gelu(x: Array) -> Array:
    """The exact form, `x Φ(x)`."""
    return 0.5 * x * special.erfc(x * -math.sqrt(0.5))


def sigmoid(x: Array) -> Array:
    return special.expit(x)


def silu(x: Array) -> Array:
    return x * sigmoid(x)


def softplus(x: Array) -> Array:
    return np.logaddexp(x, 0)


def tanh(x: Array) -> Array:
    return np.tanh(x)


def softmax(x: Array, axis: int = -1) -> Array:
    weights = np.exp(x - np.max(x, axis=axis, keepdims=True))
    return weights / np.sum(weights, axis=axis, keepdims=True)


def log_softmax(x: Array, axis: int = -1) -> Array:
    shifted = x - np.max(x, axis=axis, keepdims=True)
    return shifted - np.log(np.sum(np.exp(shifted), axis=axis, keepdims=True))


def cross_entropy(logits: Array, labels: Array) -> Array:
    """The mean negative log-likelihood, with the classes on the last axis of `logits`.

    `labels` holds the number of each item's class, or probabilities shaped like `logits`.
    """
    scores, labels = log_softmax(logits), np.asarray(labels)
    if labels.shape == logits.shape:
        return -np.mean(np.sum(np.where(labels == 0, 0, scores) * labels, axis=-1))
    if labels.shape != logits.shape[:-1]:
        raise ValueError("the labels must be shaped like the logits, with or without the last axis")
    if np.any(labels < 0):
        raise IndexError("a label is negative")
    return -np.mean(np.take_along_axis(scores, labels[..., None], axis=-1))


def binary_cross_entropy(logits: Array, labels: Array) -> Array:
    """The mean negative log-likelihood of labels between 0 and 1."""
    _require_same_shape(logits, labels)
    return np.mean(softplus(logits) - logits * labels)


def mean_squared_error(predictions: Array, targets: Array) -> Array:
    _require_same_shape(predictions, targets)
    return np.mean((predictions - targets) ** 2)


def _require_same_shape(predictions: Array, targets: Array) -> None:
    """Broadcasting a column against a row would silently compare all pairs."""
    if np.shape(predictions) != np.shape(targets):
        raise ValueError("the predictions and the targets must have the same shape")


def glorot(rng: np.random.Generator, shape: Shape, dtype: DTypeLike = np.float32) -> Array:
    """Uniform weights with variance `2 / (fan_in + fan_out)`."""
    limit = math.sqrt(6 / sum(_fans(shape)))
    return rng.uniform(-limit, limit, shape).astype(dtype)


def he(rng: np.random.Generator, shape: Shape, dtype: DTypeLike = np.float32) -> Array:
    """Normal weights with variance `2 / fan_in`, which suits `relu`."""
    return rng.normal(0.0, math.sqrt(2 / _fans(shape)[0]), shape).astype(dtype)


def orthogonal(rng: np.random.Generator, shape: Shape, dtype: DTypeLike = np.float32) -> Array:
    """Weights that, as a matrix with `shape[-1]` columns, have orthonormal columns or rows."""
    rows, columns = _fans(shape)[0], shape[-1]
    q, r = np.linalg.qr(rng.normal(size=(max(rows, columns), min(rows, columns))))
    q *= np.sign(np.diag(r))  # which makes the distribution uniform
    return (q if rows >= columns else q.T).reshape(shape).astype(dtype, order="C")


def _fans(shape: Shape) -> tuple[int, int]:
    if len(shape) < 2:
        raise ValueError(f"a weight needs the shape (..., inputs, outputs), not {shape}")
    window = math.prod(shape[:-2])
    return window * shape[-2], window * shape[-1]
