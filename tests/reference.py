"""What tests compare with: the function run by Python, and its central differences."""

import copy
import dataclasses

import numpy as np

import s2sad

STEP = 1e-5


def leaves(tree):
    if dataclasses.is_dataclass(tree):
        tree = vars(tree)
    if isinstance(tree, dict):
        tree = list(tree.values())
    if isinstance(tree, (tuple, list)):
        return [leaf for item in tree for leaf in leaves(item)]
    return [tree]


def flat(tree):
    return np.concatenate([np.ravel(np.asarray(leaf, float)) for leaf in leaves(tree)] or [[]])


def shifted(tree, steps):
    """A float64 copy of `tree`, with the next numbers of the iterator `steps` added to it."""
    if dataclasses.is_dataclass(tree):
        return dataclasses.replace(tree, **shifted(vars(tree), steps))
    if isinstance(tree, dict):
        return {key: shifted(item, steps) for key, item in tree.items()}
    if isinstance(tree, (tuple, list)):
        return getattr(tree, "_make", type(tree))(shifted(item, steps) for item in tree)
    if isinstance(tree, np.ndarray):
        return np.asarray(tree + np.fromiter(steps, float, tree.size).reshape(tree.shape))
    return float(tree) + float(next(steps))


def moved(args, wrt, step):
    steps = iter(step)
    return [shifted(a, steps) if i in wrt else copy.deepcopy(a) for i, a in enumerate(args)]


def central_differences(function, args, wrt):
    """One row for each differentiated number, in the order of `flat`."""
    rows = []
    for step in STEP * np.eye(flat([args[i] for i in wrt]).size):
        up, down = (flat(function(*moved(args, wrt, s))) for s in (step, -step))
        rows.append((up - down) / (2 * STEP))
    return np.array(rows)


def assert_close(got, want, tolerance):
    got, want = np.asarray(got), np.asarray(want)
    assert got.shape == want.shape
    scale = 1.0 + 0.01 * np.max(np.abs(want), initial=0.0, where=np.isfinite(want))
    np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance * scale)


def assert_gradient(function, *args, wrt=(0,), target="python", expected=None):
    """Checks the value, the gradient with its shapes and precision, and that nothing is changed."""
    before = copy.deepcopy(args)
    with np.errstate(all="ignore"):
        want_value = function(*copy.deepcopy(args))
        want = flat(central_differences(function, args, wrt) if expected is None else expected)
    single = any(getattr(leaf, "dtype", None) == np.float32 for leaf in leaves(args))
    derivative = s2sad.value_and_grad(function, wrt=wrt, target=target)
    for _ in range(2):  # the second call takes the fast path
        value, gradient = derivative(*args)
        assert_close(value, want_value, 1e-5 if single else 1e-9)
        assert_close(flat(gradient), want, 1e-4 if single else 2e-6)
    for got, given in zip(leaves(gradient), leaves([args[i] for i in wrt]), strict=True):
        assert np.shape(got) == np.shape(given)
        assert (np.asarray(got).dtype == np.float32) == (np.asarray(given).dtype == np.float32)
    for now, then in zip(leaves(args), leaves(before), strict=True):
        if isinstance(now, np.ndarray):
            assert now.tobytes() == then.tobytes()
    return derivative
