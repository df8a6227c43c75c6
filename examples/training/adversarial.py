"""Fools the network of digits.py by following the gradient with respect to the image."""

import digits
import matplotlib.pyplot as plt
import numpy as np

import s2sad
from s2sad import optim

image_gradient = s2sad.differentiate(digits.loss, wrt="images")


def perturbed(params, images, labels, budget, steps=10):
    """Raises the loss, and changes no pixel by more than `budget`."""
    for _ in range(steps):
        direction = np.sign(image_gradient(params, images, labels))
        images = np.clip(images + budget / steps * direction, 0, 1)
    return images


def main(epochs=20, budget=0.15):
    rng = np.random.default_rng(0)
    training, (images, labels) = digits.load(rng)
    optimizer = optim.Adam(digits.initial_parameters(rng), learning_rate=3e-3)
    digits.train(optimizer, rng, *training, epochs)
    params = optimizer.params
    altered = perturbed(params, images, labels, budget)
    before, after = (digits.accuracy(params, x, labels) for x in (images, altered))
    print(summary := f"{before:.1%} right as they are, {after:.1%} when altered by {budget}")

    figure, rows = plt.subplots(2, 8, figsize=(10, 3.5))
    figure.suptitle(summary)
    for row, shown in zip(rows, (images[:8], altered[:8]), strict=True):
        for axes, image, logits in zip(row, shown, digits.network(params, shown), strict=True):
            axes.imshow(image[:, :, 0], cmap="gray_r", vmin=0, vmax=1)
            axes.set(title=f"read as {logits.argmax()}", xticks=[], yticks=[])
    return before, after


if __name__ == "__main__":
    main()
    plt.show()
