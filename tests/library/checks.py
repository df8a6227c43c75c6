"""Puts a row of a table through s2sad, and compares it with NumPy and finite differences."""

import copy
import warnings

import numpy as np
import pytest

import s2sad
from tests.library.rows import Input
from tests.reference import STEP, assert_close, central_differences, flat, leaves, shifted


def filled(template, items):
    """The template, with the items in the places of its ellipses."""
    result, used = (), 0
    for entry in template:
        result += (items[used] if entry is ... else entry,)
        used += entry is ...
    return result


def as_function(row):
    """The row as a function of its real inputs and the others. It returns a tuple."""
    function, count, names = row.function, len(row.args), tuple(row.keywords)
    given = (*row.args, *row.keywords.values())
    constants = tuple(... if isinstance(item, Input) else item for item in given)

    def outputs(x, data):
        values = filled(constants, filled(data, x))
        result = function(*values[:count], **dict(zip(names, values[count:], strict=True)))
        return tuple(result) if isinstance(result, (tuple, list)) else (result,)

    return outputs


def finite(y):
    return np.where(np.isfinite(y), y, 0.0)


def as_objective(outputs):
    def objective(x, data, weights):
        """It is not linear, so that the backward pass needs the outputs too."""
        results, total = outputs(x, data), 0.0
        for result, weight in zip(results, weights, strict=True):
            term = weight * finite(result)
            total = total + np.sum(term + 0.125 * term * term)
        return x[-1] * total, results

    return objective


def plainly(function, *args):
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return function(*copy.deepcopy(args))


class Trial:
    """One row with one choice of extents and precision."""

    def __init__(self, row, extents, dtype, target):
        self.rng, self.target, self.single = np.random.default_rng(0), target, dtype == np.float32
        examples = [item.example(self.rng, extents, dtype) for item in row.inputs]
        self.data = tuple(... if np.asarray(e).dtype.kind == "f" else e for e in examples)
        # The last number scales the objective, so that every row has something to differentiate.
        self.x = (*(e for e, gap in zip(examples, self.data, strict=True) if gap is ...), 1.0)
        self.outputs = as_function(row)
        self.objective = as_objective(self.outputs)

    def check_error(self, error):
        outputs = self.outputs
        with pytest.raises(error):
            plainly(outputs, self.x, self.data)
        derivative = s2sad.differentiate(
            lambda x, data: (x[-1], outputs(x, data)), has_aux=True, target=self.target
        )
        with pytest.raises(error) as caught:
            derivative(self.x, self.data)
        assert not isinstance(caught.value, s2sad.S2sadError)

    def check_gradient(self):
        """The values with their dtypes, the gradient, and that no argument is changed."""
        self.expected = plainly(self.outputs, self.x, self.data)
        self.weights = tuple(self.rng.uniform(0.5, 1.5, np.shape(y)) for y in self.expected)
        args = (self.x, self.data, self.weights)
        before = copy.deepcopy(args)
        self.derivative = s2sad.value_and_grad(self.objective, has_aux=True, target=self.target)
        (_, results), self.gradient = self.derivative(*args)
        for got, want in zip(results, self.expected, strict=True):
            assert np.asarray(got).dtype == np.asarray(want).dtype
            assert_close(np.float64(got), np.float64(want), 2e-5 if self.single else 1e-11)
        for got, given in zip(map(np.asarray, self.gradient), map(np.asarray, self.x), strict=True):
            assert (got.shape, got.dtype) == (given.shape, given.dtype)
        slopes = plainly(central_differences, lambda *a: self.objective(*a)[0], args, (0,))
        assert_close(flat(self.gradient), flat(slopes), 2e-4 if self.single else 2e-6)
        for now, then in zip(leaves(args), leaves(before), strict=True):
            np.testing.assert_array_equal(now, then)

    def direction(self):
        v = self.rng.uniform(-1, 1, flat(self.x).size)
        v[-1] = 0.0
        return shifted([np.zeros_like(e) if np.ndim(e) else 0.0 for e in self.x], iter(v))

    def difference(self, function, v):
        up, down = (flat(function(shifted(self.x, iter(h * flat(v))))) for h in (STEP, -STEP))
        return (up - down) / (2 * STEP)

    def check_forward(self):
        """`J v` against differences, and <J v, w> = <v, Jᵀ w> against the checked gradient."""
        outputs, v = self.outputs, tuple(self.direction())

        def real_outputs(x, data):
            return tuple([1.0 * finite(y) for y in outputs(x, data)])

        _, tangents = s2sad.jvp(real_outputs, target=self.target)(self.x, v, self.data)
        slopes = self.difference(lambda x: plainly(real_outputs, x, self.data), v)
        assert_close(flat(tangents), slopes, 2e-6)
        weights, values = flat(self.weights), finite(flat(self.expected))
        w = weights + 0.25 * weights**2 * values
        assert_close(flat(tangents) @ w, flat(v) @ flat(self.gradient), 1e-9)

    def check_second_order(self):
        """`H v` against differences of the checked gradient."""
        objective, rest, v = self.objective, (self.data, self.weights), tuple(self.direction())
        product = s2sad.hvp(lambda x, *rest: objective(x, *rest)[0], target=self.target)
        slopes = self.difference(lambda x: self.derivative(x, *rest)[1], v)
        assert_close(flat(product(self.x, v, *rest)), slopes, 5e-6)
