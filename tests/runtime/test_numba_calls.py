import numba
import numpy as np
import pytest

import s2sad

WEIGHTS = np.array([1.0, 2.0, 3.0])


def energy(x, pair, power=2):
    scale, shift = pair
    return scale * np.sum(WEIGHTS * (x - shift) ** power)


def test_a_compiled_loop_calls_a_derivative_with_frozen_captures(monkeypatch):
    both = s2sad.value_and_grad(energy)

    def descend(x):
        for _ in range(3):
            value, gradient = both(x[::-1], (0.5, 1.0))
            x = x - 0.1 * gradient[::-1]
        return value, x

    def assert_same(got, want):
        np.testing.assert_allclose(np.hstack(got), np.hstack(want), rtol=1e-14)

    x, early = np.arange(3.0), numba.njit(descend)
    assert_same(early(x), before := descend(x))
    monkeypatch.setitem(globals(), "WEIGHTS", 2 * WEIGHTS)
    assert_same(early(x), before)
    assert_same(numba.njit(descend)(x), descend(x))
    with pytest.raises(ValueError, match=r"needs len\(args\[0\]\) == 3"):
        early(np.ones(4))


def test_a_derivative_as_an_argument():
    @numba.njit
    def twice(gradient, x, n):
        return 2 * gradient(x, n)

    def power(x, n):
        result = 1.0
        for _ in range(n):
            result *= x
        return result

    gradient = s2sad.differentiate(power)
    assert (twice(gradient, 2.0, 3), twice(gradient, 2.0, 5)) == (24.0, 160.0)
    assert len(twice.signatures) == 1


def test_overlapping_arguments_are_refused_if_one_is_written():
    def overwrite(x, y):
        x[0] = 2.0
        return x[1] * y[0]

    gradient = s2sad.differentiate(overwrite)
    call = numba.njit(lambda x, y: gradient(x, y))
    x = np.array([5.0, 7.0])
    assert call(x, x.copy()).tolist() == [0.0, 5.0]
    with pytest.raises(ValueError, match="needs are_apart"):
        call(x, x)


def test_python_at_each_call_is_refused():
    gradient = s2sad.differentiate(lambda x: x * np.random.rand())
    with pytest.raises(s2sad.UnsupportedError, match="runs some Python at each call"):
        numba.njit(lambda x: gradient(x))(1.0)


def test_numba_does_not_cache_a_caller():
    gradient = s2sad.differentiate(lambda x: x * x)
    call = numba.njit(lambda x: gradient(x))
    assert call(2.0) == 4.0
    assert call.overloads[call.signatures[0]].library.has_dynamic_globals
