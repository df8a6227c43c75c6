"""s2sad.check."""

import numpy as np
import pytest

import s2sad

PYTHON = {"target": "python"}
X = np.linspace(0.2, 1.3, 12)


def test_right_derivatives_pass():
    def f(p, count):
        return np.sum(np.sin(p["w"]) ** count) * p["b"][0], np.cumsum(p["w"])

    report = s2sad.check(f, {"w": np.linspace(0, 1, 100), "b": [2.0, 0.0]}, 3, **PYTHON)
    assert report
    assert "agrees" in str(report)
    assert s2sad.check(lambda x: np.sum(np.exp(x)), X.astype(np.float32), **PYTHON)
    assert s2sad.check(lambda a, b: np.log(a) * b**2, 1e-9, 1e7, wrt=("b", 0), **PYTHON)


def test_a_slightly_wrong_rule_fails_and_is_located():
    f = s2sad.custom_vjp(lambda x: np.sum(x**2))
    f.defvjp(lambda x: (f(x), x), lambda x, w: (w * x * np.where(np.arange(12) == 7, 2.001, 2),))
    report = s2sad.check(f, X, **PYTHON)
    assert not report
    assert [c.name for c in report.comparisons if not c.agrees] == ["x[7]"]
    assert "x[7]" in str(report)


def steep(x):
    harmless = np.where(x > 5, np.log(-x), 0.0)
    distance = np.sqrt(x - x[0] * 0 - 0.2)
    return np.sum(distance + harmless)


def undefined(x):
    y = np.log(x - 1.0)
    return np.sum(y * y)


@pytest.mark.parametrize(
    ("function", "operation", "in_derivative", "text"),
    [(steep, "sqrt", True, "distance = "), (undefined, "log", False, "y = ")],
)
def test_it_names_where_a_bad_gradient_began(function, operation, in_derivative, text):
    report = s2sad.check(function, X, **PYTHON)
    assert not report
    assert (report.origin.operation, report.origin.in_derivative) == (operation, in_derivative)
    assert report.origin.text.startswith(text)
    assert f"test_check.py:{report.origin.line}" in str(report)


@pytest.mark.parametrize("target", ["python", "cpu"])
def test_it_shows_a_vanishing_adjoint(target):
    def f(x, steps):
        state = x * 2.0
        for _ in range(steps):
            state = 0.5 * state
        scaled = np.sum(state)
        return 3.0 * scaled

    report = s2sad.check(f, X, 20, target=target)
    assert report.adjoints["scaled"] == 3.0
    assert report.adjoints["x"] == 6.0 * 0.5**20
    (sizes,) = (sizes for (_, name), sizes in report.iterations.items() if name == "state")
    np.testing.assert_array_equal(sizes, 3.0 * 0.5 ** np.arange(19, -1, -1))
