"""Time value-and-gradient in s2sad against one plain call, for the objectives of the field corpus.

    python benchmarks/field.py [NAME ...]

The data of each objective grows until the plain function takes about 10 ms. `ratio` is s2sad's time
over the plain function's. `first` is s2sad's first call, with an empty cache. Each result is first
checked against the plain value, and against a central difference in a random direction.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
from compare import race
from workloads_field import ENLARGED

import s2sad

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.corpus.field import cases  # noqa: E402
from tests.reference import flat, moved  # noqa: E402

PLAIN_SECONDS = 0.01
MEAN_TARGET, WORST_TARGET = 0.5, 3.0
STEP = 1e-6


def enlarged(name):
    """The size, and the case at that size. An objective with no data to enlarge has size 1."""
    function, small, wrt = cases()[name]
    if name not in ENLARGED:
        return 1, function, small, wrt

    def case(size):
        args = ENLARGED[name](np.random.default_rng(0), size, *small)
        if name == "censored_regression":  # its data is in the object
            model, *args = args
            return size, type(function.__self__)(*model).nll, args, wrt
        return size, function, args, wrt

    size = 12
    while True:
        _, plain, args, _ = found = case(size)
        shortfall = PLAIN_SECONDS / min(timeit.repeat(partial(plain, *args), number=1, repeat=5))
        if shortfall < 1.2:
            return found
        size = int(size * shortfall**0.5) + 1


def agrees(result, function, args, wrt):
    value, gradient = result[0], flat(result[1])
    direction = np.random.default_rng(0).normal(size=gradient.size)
    direction /= np.linalg.norm(direction)
    up, down = (function(*moved(args, wrt, step * direction)) for step in (STEP, -STEP))
    error = abs((up - down) / (2 * STEP) - gradient @ direction)
    allowed = 1e-4 * np.linalg.norm(gradient) / gradient.size**0.5 + 1e-13 * abs(value) / STEP
    return np.isclose(value, function(*args), rtol=1e-8) and error <= allowed


def measure(name):
    """Prints one row. Returns the ratio and the first call's time, or None after a fault."""
    size, function, args, wrt = enlarged(name)
    print(f"{name:22}{size:8}", end="", flush=True)
    start = time.perf_counter()
    try:
        derivative = s2sad.value_and_grad(function, wrt=wrt)
        result = derivative(*args)
    except s2sad.S2sadError as error:
        return print(f"  REFUSED {str(error).splitlines()[0]}")
    first = time.perf_counter() - start
    if not agrees(result, function, args, wrt):
        return print("  WRONG RESULT")
    seconds = race({"plain": lambda: function(*args), "s2sad": lambda: derivative(*args)})
    ratio = seconds["s2sad"] / seconds["plain"]
    times = "  ".join(f"{tool} {t * 1e3:8.3f} ms" for tool, t in seconds.items())
    print(f"  {times}  ratio {ratio:6.3f}  first {first:.1f} s")
    return ratio, first


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as cache:
        os.environ["S2SAD_CACHE_DIR"] = cache
        rows = [measure(name) for name in options.names or cases()]
    if None in rows:
        return f"{rows.count(None)} of {len(rows)} were refused or wrong"
    ratios, firsts = zip(*rows, strict=True)
    mean, worst = statistics.geometric_mean(ratios), max(ratios)
    print(f"ratio: geometric mean {mean:.3f} (target {MEAN_TARGET}), ", end="")
    print(f"worst {worst:.2f} (target {WORST_TARGET})")
    print(f"first call: median {statistics.median(firsts):.1f} s, worst {max(firsts):.1f} s")
    return mean > MEAN_TARGET or worst > WORST_TARGET


if __name__ == "__main__":
    sys.exit(main())
