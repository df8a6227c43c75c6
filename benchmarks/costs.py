"""Measure what s2sad costs besides the gradient itself. Each figure comes from a fresh process.

python benchmarks/costs.py [start|dispatch|source|memory|busy ...]
"""

import inspect
import json
import linecache
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import timeit

import numpy as np
from workloads import WORKLOADS


def in_new_process(task, *args, **environment):
    command = [sys.executable, __file__, "--task", task.__name__, json.dumps(args)]
    return json.loads(subprocess.check_output(command, env=os.environ | environment))


def prepared(name, sizes):
    import s2sad

    _, function, wrt, make_args, small, large = WORKLOADS[name]
    sizes = {"small": small, "large": large}.get(str(sizes), sizes)
    args, derivative = (
        make_args(np.random.default_rng(0), *sizes),
        s2sad.value_and_grad(function, wrt),
    )
    return lambda: derivative(*args)


def best(call, number=1, repeat=5):
    return min(timeit.repeat(call, number=number, repeat=repeat)) / number


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def first_call(name):
    """With the imports of s2sad and Numba."""
    began = time.perf_counter()
    prepared(name, "small")()
    return time.perf_counter() - began


def start():
    cold, warm = {}, {}
    for name in WORKLOADS:
        with tempfile.TemporaryDirectory() as cache:
            for times in (cold, warm):
                times[name] = in_new_process(first_call, name, S2SAD_CACHE_DIR=cache)
    for label, times in (("empty cache", cold), ("warm cache", warm)):
        worst, median = max(times, key=times.get), statistics.median(times.values())
        print(
            f"first gradient, {label}: median {median:.2f} s, most {times[worst]:.2f} s ({worst})"
        )


def of_scalar(x):
    return x * np.sin(x)


def of_three_arrays(a, b, c):
    return np.sum(a * b * c)


def dispatch():
    import s2sad

    for function, args in ((of_scalar, (0.5,)), (of_three_arrays, tuple(np.ones((3, 10))))):
        derivative = s2sad.differentiate(function)
        derivative(*args)
        variant = derivative.specialisations.variants[0]
        given = dict(zip(inspect.signature(function).parameters, args, strict=True))
        own, kernel = [given[p.name] for p in variant.program.parameters], variant.kernel
        whole = best(lambda: derivative(*args), 100_000)  # noqa: B023
        alone = best(lambda: kernel(*own), 100_000)  # noqa: B023
        print(
            f"{function.__name__}: {whole * 1e6:.2f} us, of which the kernel {alone * 1e6:.2f} us"
        )


def compile_lines(count):
    import s2sad

    steps = [
        f"    a, b = b + {k} / 1e4 * x[{k % 9}] * a, a * b / (1 + b * b)\n" for k in range(count)
    ]
    lines = ["def long(x):\n", "    a, b = x[0], x[1]\n", *steps, "    return a + b\n"]
    linecache.cache["<long>"] = (0, None, lines, "<long>")
    exec(compile("".join(lines), "<long>", "exec"), namespace := {})
    s2sad.differentiate(of_scalar)(1.0)
    began = time.perf_counter()
    s2sad.differentiate(namespace["long"])(np.ones(9))
    return time.perf_counter() - began


def source():
    for count in (125, 500, 2000):
        with tempfile.TemporaryDirectory() as cache:
            seconds = in_new_process(compile_lines, count, S2SAD_CACHE_DIR=cache)
        print(f"{count} lines: {seconds:.1f} s, {seconds / count * 1e3:.1f} ms a line")


def time_and_memory(name, sizes):
    prepared(name, "small")()
    call, before = prepared(name, sizes), peak_megabytes()
    return best(call, repeat=2), peak_megabytes(), peak_megabytes() - before


def memory():
    for label, budget in (("default budget", {}), ("no budget", {"S2SAD_TAPE_MB": "1e6"})):
        seconds, peak, _ = in_new_process(time_and_memory, "wave_inversion", (512, 4000), **budget)
        print(f"wave_inversion 512 x 512, 4000 steps, {label}: {seconds:.2f} s, peak {peak:.0f} MB")
    seconds, _, more = in_new_process(time_and_memory, "lennard_jones", (20_000,))
    print(f"lennard_jones, 20000 atoms: {seconds:.2f} s, {more:.0f} MB more than with 13")


def median_times():
    calls = {name: prepared(name, "large") for name in WORKLOADS}
    return {
        name: statistics.median(timeit.repeat(call, number=1, repeat=15))
        for name, call in calls.items()
    }


def busy():
    """BLAS keeps to one thread throughout, as its threads are not s2sad's to manage."""
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as spinner:
        try:
            one = in_new_process(median_times, S2SAD_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
            every = in_new_process(median_times, OPENBLAS_NUM_THREADS="1")
        finally:
            spinner.kill()
    worst = max(one, key=lambda name: every[name] / one[name])
    print(
        f"one core busy: {every[worst] / one[worst]:.2f} times one thread's time at most ({worst})"
    )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--task"]:
        print(json.dumps(globals()[sys.argv[2]](*json.loads(sys.argv[3]))))
    else:
        for section in sys.argv[1:] or ("start", "dispatch", "source", "memory", "busy"):
            globals()[section]()
