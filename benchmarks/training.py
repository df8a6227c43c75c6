"""Time a training step with Adam in float32, beside JAX, PyTorch, TensorFlow and PaddlePaddle.

    python benchmarks/training.py [--models NAME ...] [--frameworks NAME ...]

Each framework runs in its own process, from the same weights, and its first losses are compared
with those of s2sad. JAX is under `jit`; TensorFlow is under `tf.function`, with and without XLA;
PyTorch and PaddlePaddle are eager. `ratio` is the fastest framework's time over s2sad's.
"""

import argparse
import functools
import multiprocessing
import statistics
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import training_models as models

from s2sad import nn

# The shape of a batch, the padding, and the shapes of the weights.
MODELS = {
    "mlp": ((32, 64), 0, [(64, 64), (64, 32), (32, 10)]),
    "digits": ((32, 8, 8, 1), 1, [(3, 3, 1, 16), (3, 3, 16, 32), (128, 10)]),
    "lenet5": ((128, 28, 28, 1), 0, [(5, 5, 1, 6), (5, 5, 6, 16), (256, 120), (120, 84), (84, 10)]),
}
TRAINERS = {
    "s2sad": models.in_s2sad,
    "jax": models.in_jax,
    "torch": models.in_torch,
    "tensorflow": models.in_tensorflow,
    "tensorflow-xla": functools.partial(models.in_tensorflow, xla=True),
    "paddle": models.in_paddle,
}
SECONDS = 1.5  # of timing, for each model in each framework


def measure(framework, model):
    """The first losses, and the median seconds of a step."""
    batch, padding, shapes = MODELS[model]
    rng = np.random.default_rng(0)
    layers = [(nn.he(rng, shape), np.zeros(shape[-1], np.float32)) for shape in shapes]
    images, labels = rng.random(batch, np.float32), rng.integers(10, size=batch[0])
    step = TRAINERS[framework](layers, images, labels, padding).step
    losses = [float(step()) for _ in range(3)]
    times, end = [], time.perf_counter() + SECONDS
    # Few steps, since a network that knows its one batch by heart has subnormal gradients.
    while len(times) < 500 and (start := time.perf_counter()) < end:
        step()
        times.append(time.perf_counter() - start)
    return losses, statistics.median(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    peers = list(TRAINERS)[1:]
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--frameworks", nargs="+", choices=peers, default=peers)
    options = parser.parse_args()
    results = {}
    for framework in ("s2sad", *options.frameworks):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            results[framework] = list(
                process.map(functools.partial(measure, framework), options.models)
            )

    print(f"{'ms a step':10}", *(f"{name:>14}" for name in (*results, "ratio")))
    for model, row in zip(options.models, zip(*results.values(), strict=True), strict=True):
        losses, (own, *others) = zip(*row, strict=True)
        for name, found in zip(results, losses, strict=True):
            np.testing.assert_allclose(found, losses[0], rtol=1e-3, err_msg=f"{model} in {name}")
        print(
            f"{model:10}",
            *(f"{1e3 * t:14.3f}" for t in (own, *others)),
            f"{min(others) / own:14.2f}",
        )


if __name__ == "__main__":
    main()
