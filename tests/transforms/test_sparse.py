"""Sparse Jacobians and Hessians."""

import numpy as np
import pytest
import scipy.sparse

import s2sad
from s2sad.sparse import colouring
from tests.reference import assert_close, central_differences

PYTHON = {"target": "python"}
NOISE = np.random.default_rng(0)


def assert_sparse(found, function, *args, entries):
    want = central_differences(function, args, (0,)).T
    assert isinstance(found, scipy.sparse.csr_array)
    found.check_format()
    assert_close(found.toarray(), want, 1e-6)
    assert found.nnz == entries


def diffusion(u):
    inner = u[1:-1, 1:-1]
    inner += 0.1 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]) + inner**3
    return u


def with_full_row(x):
    y = x * x[0]
    y[-1] = np.sum(x**3)
    return y


def two_parts(x):
    return np.maximum(x[::2], x[1::2]), np.floor(x[0]) + x[1]


@pytest.mark.parametrize(
    ("function", "shape", "entries"),
    [
        (diffusion, (10, 4), 40 + 4 * 16),
        (with_full_row, (20,), 57),
        (two_parts, (20,), 21),
        (lambda x: np.ones(3), (10,), 0),
    ],
)
def test_jacobians(function, shape, entries):
    x = NOISE.random(shape)
    assert_sparse(s2sad.jacobian(function, sparse=True, **PYTHON)(x), function, x, entries=entries)


def chain(x):
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def arrow(x):
    return np.sum((x[1:] - x[0]) ** 4) + np.sum(x)


@pytest.mark.parametrize(("function", "target"), [(chain, "cpu"), (arrow, "python")])
def test_hessians(function, target):
    derivative, gradient = (
        s2sad.hessian(function, sparse=True, target=target),
        s2sad.differentiate(function, **PYTHON),
    )
    for size in (20, 30):
        x = NOISE.random(size)
        found = derivative(x)
        assert_sparse(found, gradient, x, entries=3 * size - 2)
        assert (found != found.T).nnz == 0


def test_a_full_row_and_column_take_few_sweeps():
    pattern = np.eye(100, dtype=bool)
    pattern[0] = pattern[:, 0] = True
    jacobian = colouring.plan_jacobian(scipy.sparse.csr_array(pattern), True, True)
    assert (jacobian.forward_count, jacobian.reverse_count) == (2, 1)
    assert colouring.plan_hessian(scipy.sparse.csr_array(pattern)).forward_count == 2


def test_the_pattern_holds_on_every_branch():
    def f(x, links, threshold):
        y = np.zeros(len(x))
        for i in range(len(x)):
            if x[i] > threshold:
                y[i] = x[links[i]] ** 2
            else:
                y[i] = np.sin(x[i])
        return y

    derivative, links = s2sad.jacobian(f, sparse=True, **PYTHON), np.roll(np.arange(12), 1)
    links[0] = 99  # out of range, in an arm that is never taken
    for threshold in (0.2, 0.7, 5.0):
        x = np.r_[0.0, NOISE.random(11)]
        assert_sparse(derivative(x, links, threshold), f, x, links, threshold, entries=23)


def test_the_pattern_follows_index_data():
    def f(x, links):
        return x[links] * x

    derivative, x, links = s2sad.jacobian(f, sparse=True, **PYTHON), NOISE.random(12), np.arange(12)
    first = derivative(x, links)
    first.indices[:] = 0  # the next result has its own
    assert_sparse(derivative(x, links), f, x, links, entries=12)
    links[3] = 7
    assert_sparse(derivative(x, links), f, x, links, entries=13)
    links[3] = 12
    with pytest.raises(IndexError):
        derivative(x, links)


def test_the_pattern_follows_indices_that_the_input_decides():
    def f(x):
        return x * x[np.argmax(x)]

    derivative = s2sad.jacobian(f, sparse=True, **PYTHON)
    for x in (np.arange(12.0), -np.arange(12.0)):
        assert_sparse(derivative(x), f, x, entries=23)


def test_a_tuple_gives_blocks():
    def f(x, y):
        return np.sum(x * x) * y**3, "note"

    ((xx, xy), (yx, yy)), aux = s2sad.hessian(f, (0, 1), True, True, **PYTHON)(np.ones(2), 3.0)
    assert_close(
        scipy.sparse.block_array([[xx, xy], [yx, yy]]).toarray(),
        [[54, 0, 54], [0, 54, 54], [54, 54, 36]],
        0,
    )
    assert aux == "note"


def test_it_cannot_be_nested():
    with pytest.raises(s2sad.S2sadError, match="sparse=False"):
        s2sad.differentiate(lambda x: s2sad.hessian(chain, sparse=True)(x).sum())(np.ones(3))
