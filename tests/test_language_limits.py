"""State that outlives a call, inputs as users pass them, errors, and what is refused."""

import importlib.util
import math
import os
import subprocess
import sys

import numpy as np
import pytest

import s2sad
from tests.reference import assert_close, assert_gradient

X = np.array([0.7, -1.3, 0.4, 1.9, -0.6, 0.25, 1.1, -2.2, 0.9, 1.4])
CALLS = 0
HISTORY = []


def gradient(function):
    return s2sad.differentiate(function, target="python")


class Model:
    def __init__(self):
        self.calls = self.steps = 0
        self.best, self.losses = math.inf, []

    def unpack(self, x):
        self.weights = x[1:] * 2
        self.work = work = np.zeros(len(x))
        work[0] = x[0]

    def loss(self, x):
        self.calls += 1
        self.unpack(x)
        total = self.work[0] ** 2
        for weight in self.weights:
            self.steps += 1
            total += weight**2
        if total < self.best:
            self.best, self.best_x = total, x.copy()
        self.losses.append(total)
        return total


@pytest.mark.parametrize("target", ["python", "cpu"])
def test_attributes_end_as_python_leaves_them(target):
    ours, theirs = Model(), Model()
    derivative = s2sad.differentiate(ours.loss, target=target)
    for x in (X, X / 2, X * 2, X * 3):
        theirs.loss(x)
        assert_close(derivative(x), np.r_[2 * x[0], 8 * x[1:]], 1e-14)
        assert vars(ours).keys() == vars(theirs).keys()
        for name, value in vars(theirs).items():
            assert_close(getattr(ours, name), value, 1e-14)


def counted(x):
    global CALLS
    for value in x:
        if value > 0:
            CALLS += 1
    HISTORY.append((CALLS, x[:2]))
    return CALLS * x[0]


def test_global_counter_and_log():
    derivative = gradient(counted)
    assert [derivative(X)[0] for _ in range(3)] == [7, 14, 21]
    assert CALLS == 21
    assert [(calls, list(head)) for calls, head in HISTORY] == [
        (k, [0.7, -1.3]) for k in (7, 14, 21)
    ]


class Estimator:
    def __init__(self):
        self.table, self.count = {"a": 1.0, "data": X}, [0]
        self.__scale = 3.0

    def loss(self, x):
        self.table["a"] = x[0] ** 2
        print(end="")
        self.count[0] += 1
        return self.__scale * self.table["a"]


def test_captured_containers_and_private_names():
    estimator = Estimator()
    derivative = gradient(estimator.loss)
    for calls, x in enumerate((X, 2 * X), 1):
        assert_close(derivative(x)[0], 6 * x[0], 1e-14)
        assert (estimator.count, estimator.table["a"]) == ([calls], x[0] ** 2)
        assert estimator.table["data"] is X


def test_counter_in_a_closure():
    calls = 0

    def loss(x):
        nonlocal calls
        calls += 1
        return calls * x

    derivative = gradient(loss)
    assert [derivative(1.0) for _ in range(3)] == [1, 2, 3]
    assert calls == 3


def test_helper_edited_on_disk_after_its_import(tmp_path):
    path = tmp_path / "edited.py"
    path.write_text("def helper(x):\n    return 2 * x\n")
    spec = importlib.util.spec_from_file_location("edited", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    path.write_text("def helper(x):\n    return 30 * x\n")
    with pytest.raises(s2sad.S2sadError, match="has changed since helper was defined"):
        gradient(lambda x: module.helper(x))(1.0)


def test_notebook_cell_run_again(tmp_path):
    cells = [
        "import numpy as np, s2sad\ndef inner(x):\n    return np.sin(x)",
        "%time 1\ndef loss(x):\n    return inner(x)",
        "slope = s2sad.differentiate(loss, target='python')",
        "assert slope(0.5) == np.cos(0.5)",
        "def inner(x):\n    return np.exp(x)",
        "assert slope(0.5) == np.exp(0.5)",
        "class Model:\n    def loss(self, x):\n        return x * x",
        "assert s2sad.differentiate(Model().loss, target='python')(1.5) == 3",
        "assert s2sad.differentiate(lambda x: 3 * x, target='python')(1.0) == 3",
    ]
    script = (
        "from IPython import InteractiveShell\n"
        f"for cell in {cells!r}:\n"
        "    InteractiveShell.instance().run_cell(cell, store_history=True).raise_error()"
    )
    environment = os.environ | {"IPYTHONDIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], check=True, env=environment)


def weighted(x, data):
    return np.sum(np.asarray(x) ** 2 * data)


def test_arrays_as_users_pass_them(tmp_path):
    np.save(tmp_path / "x.npy", X)
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    derivative = gradient(weighted)
    for given in (list(X), X.tolist(), tuple(X), X.astype(">f8"), np.repeat(X, 2)[::2], mapped):
        assert_close(derivative(given, X), 2 * X * X, 1e-14)
        assert_close(derivative(X, given), 2 * X * X, 1e-14)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("convert", [np.matrix, lambda a: np.ma.masked_less(a, 0)])
def test_arrays_with_other_arithmetic_are_refused(convert):
    square = X[:9].reshape(3, 3)
    for args in ((square, convert(square)), (convert(square), square)):
        with pytest.raises(s2sad.S2sadError, match="arithmetic"):
            gradient(weighted)(*args)


def endless_recursion(x):
    return endless_recursion(x * 0.5)


def endless_generator(x):
    def halves():
        while True:
            yield x[0]

    return next(halves())


def generator_that_reuses_its_array(x):
    def states():
        state = x * 1
        for _ in (1, 2):
            state *= 2
            yield state

    return sum(state[0] for state in states())


def loop_that_feeds_its_generator(x):
    y = x * 1
    for i in (k for k in range(1, len(y)) if y[k - 1] > 0):
        y[i] = -1.0
    return y.sum()


def generator_used_after_a_change(x):
    scale = x[0]
    scaled = (scale * value for value in x)
    scale = x[1]
    return sum(scaled)


def list_that_grows_under_its_loop(x):
    pending = [x[0]]
    for value in pending:
        if len(pending) < 4:
            pending.append(2 * value)
    return sum(pending)


def caught_division(x):
    try:
        return 1 / float(x[0] - x[0])
    except ZeroDivisionError:
        return x[1]


def caught_domain_error(x):
    try:
        return math.log(x[1])
    except ValueError:
        return x[0]


def test_try_around_what_does_not_fail():
    assert_gradient(caught_domain_error, abs(X))


def integer_that_overflows(x):
    n = 1
    for _ in range(10 * len(x)):
        n *= 3
    return x[n % 10]


def log_that_is_read(x):
    HISTORY.append(x[0])
    return HISTORY[-1]


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (endless_recursion, "does not end"),
        (endless_generator, "never ends"),
        (generator_that_reuses_its_array, "after it has yielded"),
        (loop_that_feeds_its_generator, "shares changing state"),
        (generator_used_after_a_change, "shares changing state"),
        (list_that_grows_under_its_loop, "changes length"),
        (caught_division, "cannot catch ZeroDivisionError"),
        (caught_domain_error, "cannot catch ValueError"),
        (integer_that_overflows, "outgrows 64 bits"),
        (log_that_is_read, "outlives the call"),
    ],
)
def test_refusal_names_the_place_and_the_reason(function, reason):
    with pytest.raises(s2sad.S2sadError, match=reason) as caught:
        gradient(function)(X)
    assert "test_language_limits.py:" in str(caught.value)


def never_set(x):
    found = None
    for value in x:
        if value > 100:
            found = x * value
    return found[0]


def never_assigned(x):
    for value in x:
        if value > 100:
            found = value
    return found


def own_error(x):
    if x.sum() > 0:
        raise KeyError("positive")
    return x[0]


@pytest.mark.parametrize(
    "function",
    [
        never_set,
        never_assigned,
        own_error,
        lambda x: x[int(x[3] * 10)],
        lambda x: next(v for v in x if v > 100),
        lambda x: [[0.0] * len(x) for _ in x][0][len(x)],
        lambda x: np.sum(x[1:] + x),
    ],
)
def test_errors_are_those_of_python(function):
    with pytest.raises(Exception) as expected:
        function(X)
    with pytest.raises(expected.type):
        gradient(function)(X)
