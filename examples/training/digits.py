"""A small convolutional network learns scikit-learn's handwritten digits."""

import matplotlib.pyplot as plt
import numpy as np
from rich.progress import track
from sklearn.datasets import load_digits

from s2sad import nn, optim

BATCH = 32


def initial_parameters(rng, dtype=np.float32):
    shapes = {"conv1": (3, 3, 1, 16), "conv2": (3, 3, 16, 32), "output": (128, 10)}
    return {
        name: (nn.he(rng, shape, dtype), np.zeros(shape[-1], dtype))
        for name, shape in shapes.items()
    }


def network(params, images):
    x = nn.relu(nn.max_pool2d(nn.conv2d(images, *params["conv1"], padding=1)))
    x = nn.relu(nn.max_pool2d(nn.conv2d(x, *params["conv2"], padding=1)))
    return nn.dense(x.reshape(len(x), -1), *params["output"])


def loss(params, images, labels):
    return nn.cross_entropy(network(params, images), labels)


def accuracy(params, images, labels):
    return np.mean(network(params, images).argmax(axis=1) == labels)


def load(rng):
    """Images and labels to train on, and a fifth of them held out."""
    digits = load_digits()
    order = rng.permutation(len(digits.target))
    images, labels = (digits.images[order, :, :, None] / 16).astype("float32"), digits.target[order]
    held = len(labels) // 5
    return (images[held:], labels[held:]), (images[:held], labels[:held])


def train(optimizer, rng, images, labels, epochs):
    """Returns the mean loss of each epoch."""
    history = []
    for _ in track(range(epochs), "Training"):
        batches = np.array_split(rng.permutation(len(labels)), len(labels) // BATCH)
        history.append(np.mean([optimizer.minimize(loss, images[b], labels[b]) for b in batches]))
    return history


def plot_losses(history, title):
    _, axes = plt.subplots()
    axes.semilogy(range(1, len(history) + 1), history)
    axes.set(xlabel="epoch", ylabel="training loss", title=title)


def main(epochs=20):
    rng = np.random.default_rng(0)
    training, held_out = load(rng)
    optimizer = optim.Adam(initial_parameters(rng), learning_rate=3e-3)
    history = train(optimizer, rng, *training, epochs)
    score = accuracy(optimizer.params, *held_out)
    print(summary := f"{score:.1%} of held-out digits are right")
    plot_losses(history, summary)
    return score


if __name__ == "__main__":
    main()
    plt.show()
