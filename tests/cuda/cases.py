"""Functions for the CUDA tests. Each needs another part of the scheduler."""

import numpy as np

import s2sad
from benchmarks.workloads import WORKLOADS, ode_fit

# In the simulator these span several blocks, and do not fill the last.
_SIZES = {
    "rosenbrock": (14,),
    "log_sum_exp": (14,),
    "logistic": (11, 9),
    "option_book": (14,),
    "lennard_jones": (10,),
    "springs": (9,),
    "kmeans": (13, 9, 2),
    "mixture": (13, 9, 2),
    "mlp": (10, 3, 9, 3),
    "gaussian_process": (9,),
    "wave_inversion": (9, 2),
    "pair_loop": (10,),
    "garch": (11,),
}
ARRAY_WORKLOADS = [name for name in _SIZES if WORKLOADS[name][0] == "array"]


def newton_root(a):
    x = a
    while abs(x * x - a) > 1e-12:
        x = 0.9 * x + 0.05 * (x + a / x) if x > 3 else 0.5 * (x + a / x)
    return x


def picked(x, index):
    return np.sum(np.sin(x[index]) * x[0])


def row_norms(x):
    return np.sum(np.sqrt(np.sum(x**2, axis=1)) * np.max(x, axis=1))


def masked(x):
    return np.sum(np.cumsum(x[x > 0]) ** 2)


def up_to_limit(x):
    total = 0.0
    for value in x:
        if total > 2:
            break
        total += value**2
    return total


def looked_up(x):
    table = np.array([x, x * x, np.sin(x), 1.0])
    return table[int(x) % 4] * x


def solved(a, b):
    return np.sum(np.linalg.solve(a, b) ** 2) + np.linalg.slogdet(a)[1] + np.sum(np.sort(b) * b)


def _gradient(function, wrt=0):
    return lambda target: s2sad.value_and_grad(function, wrt, target=target)


def _batched(function, axes):
    return lambda target: s2sad.vmap(s2sad.value_and_grad(function), axes, target=target)


def cases(scale=1):
    """Name -> (target -> derivative, arguments). `scale` lengthens the first axis."""
    r, found = np.random.default_rng(0), {}
    for name, (first, *rest) in _SIZES.items():
        _, function, wrt, make_args, *_ = WORKLOADS[name]
        found[name] = _gradient(function, wrt), make_args(r, first * scale, *rest)
    n = 13 * scale
    rates, *shared = WORKLOADS["ode_fit"][3](r, 20)
    ensemble = rates * r.uniform(0.9, 1.1, (n, 4))
    return found | {
        "ensemble": (_batched(ode_fit, (0, None, None)), (ensemble, *shared)),
        "while_in_each_thread": (_batched(newton_root, 0), (r.uniform(1, 30, n),)),
        "while_on_one_thread": (_gradient(newton_root), (40.0,)),
        "scatter": (_gradient(picked), (r.normal(size=9), r.integers(-9, 9, n))),
        "rows": (_gradient(row_norms), (r.normal(size=(9, n)),)),
        "mask": (_gradient(masked), (r.normal(size=n),)),
        "sized_by_data": (_gradient(up_to_limit), (r.uniform(0.5, 1, n),)),
        "array_in_each_thread": (_batched(looked_up, 0), (r.uniform(1, 30, n),)),
        "routines": (_gradient(solved, (0, 1)), (r.normal(size=(9, 9)), r.normal(size=9))),
    }
