"""Adapts the network of digits.py to mirrored digits by training only its last layer."""

import digits
import matplotlib.pyplot as plt
import numpy as np

from s2sad import optim


def mirrored(images, labels):
    return images[:, :, ::-1].copy(), labels


def main(epochs=20):
    rng = np.random.default_rng(0)
    training, held_out = digits.load(rng)
    original = optim.Adam(digits.initial_parameters(rng), learning_rate=3e-3)
    digits.train(original, rng, *training, epochs)
    before = digits.accuracy(original.params, *mirrored(*held_out))

    tuned = optim.Adam(original.params, learning_rate=1e-2, frozen=["conv1", "conv2"])
    history = digits.train(tuned, rng, *mirrored(*training), epochs)
    after = digits.accuracy(tuned.params, *mirrored(*held_out))
    print(summary := f"Mirrored digits: {before:.1%} right before tuning, {after:.1%} after")
    digits.plot_losses(history, summary)
    return before, after


if __name__ == "__main__":
    main()
    plt.show()
