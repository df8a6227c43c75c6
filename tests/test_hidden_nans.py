"""A NaN or an infinity that does not reach the result stays out of the gradient too."""

import numpy as np
import pytest

from tests.reference import assert_gradient

FUNCTIONS = []


def hides(function):
    FUNCTIONS.append(function)
    return function


@hides
def cleared_by_mask(a, t, y):
    r = (y - a * t) ** 2
    r[np.isnan(y)] = 0
    return r.sum()


@hides
def unselected(a, t, y):
    return np.sum(np.where(np.isnan(y), 0, (y - a * t) ** 2))


@hides
def sliced_away(a, t, y):
    r = (y - a * t) ** 2
    return r[6:].sum() + r[1:5].sum() * r[7]


@hides
def skipped_in_a_loop(a, t, y):
    s = 0.0
    for i in range(len(t)):
        r = (y[i] - a * t[i]) ** 2
        if r == r:
            s += r
    return s


@hides
def overwritten_later(a, t, y):
    r = np.zeros(len(t))
    for k in range(2):
        r[:] = (a * y) ** 2 if k == 0 else a * t * a
    return np.sum(r * r)


@hides
def never_used_after_the_loop(a, t, y):
    p = a
    s = 0.0
    for i in range(1, 6):
        s += p * p
        p = p * y[i] * a
    return s


@hides
def filtered(a, t, y):
    return np.sum(((y - a * t) ** 2)[~np.isnan(y)])


@hides
def flattened_by_exp(a, t, y):
    return np.sum(np.exp(-((a / (t - 1)) ** 2)))


@hides
def flattened_by_tanh(a, t, y):
    return np.sum(np.tanh(a * np.log(t - 1)))


@hides
def beaten_by_a_maximum(a, t, y):
    return np.max(a * np.log(t - 1) * a) + np.sum(np.maximum(a * np.log(t - 1), -3))


@hides
def never_indexed(a, t, y):
    r = (y * a) ** 2
    s = 0.0
    for i in range(1, 5):
        s += r[i] * r[i + 6]
    return s


@hides
def repaired_in_place(a, t, y):
    u = a * a * y
    for i in range(len(t)):
        if u[i] != u[i]:
            u[i] = a
    return np.sum(u * u)


@hides
def used_in_an_empty_loop(a, t, y):
    w = a * a * y[0]
    s = a
    for i in range(int(t[0]) - 1):
        s += w * t[i]
    return s * a


@hides
def in_unused_rows(a, t, y):
    M = (a * y)[:, None] * (a * t)
    return np.sum(M[6:] ** 2) + np.sum(M[1] * M[2])


@hides
def beaten_by_min(a, t, y):
    best = np.inf
    for i in range(len(t)):
        best = min(best, (a * y[i]) ** 2)
    return best


@hides
def swallowed_by_a_sum(a, t, y):
    return np.sum(np.log(np.exp(a * np.log(t - 1)) + 1))


@hides
def nan_functions(a, t, y):
    return np.nansum((y - a * t) ** 2) + np.sum(np.nan_to_num(y * a * a))


@hides
def overwritten_by_constants(a, t, y):
    r = np.empty(len(t))
    for i in range(len(t)):
        r[i] = (y[i] * a) ** 2
    r[0] = r[5] = 1.0
    return r @ r


@pytest.mark.parametrize("function", FUNCTIONS)
def test_the_gradient_is_that_of_the_finite_result(function):
    t = np.linspace(1, 2, 12)
    y = t.copy()
    y[[0, 5]] = np.nan
    assert_gradient(function, 0.7, t, y)
