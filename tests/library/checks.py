"""Puts a row of a table through s2sad, and compares it with NumPy and finite differences."""

import copy
import warnings

import numpy as np
import pytest

import s2sad
from tests.library.rows import Input
from tests.reference import assert_close, central_differences, flat, leaves


def as_function(row):
    """The row as a function that returns a tuple. Its inputs fill the gaps among the constants."""
    function, count, names = row.function, len(row.args), tuple(row.keywords)
    given = (*row.args, *row.keywords.values())
    constants = tuple(... if isinstance(item, Input) else item for item in given)

    def outputs(inputs):
        values, used = (), 0
        for constant in constants:
            values += (inputs[used] if constant is ... else constant,)
            used += constant is ...
        result = function(*values[:count], **{n: values[count + k] for k, n in enumerate(names)})
        return tuple(result) if isinstance(result, (tuple, list)) else (result,)

    return outputs


class Trial:
    """One row with one choice of extents and precision."""

    def __init__(self, row, extents, dtype, target):
        self.rng, self.target = np.random.default_rng(0), target
        self.single = dtype == np.float32
        examples = tuple(item.example(self.rng, extents, dtype) for item in row.inputs)
        is_real = tuple(np.asarray(example).dtype.kind == "f" for example in examples)
        # The last number makes every objective depend on something that is differentiated.
        self.x = (*(e for e, real in zip(examples, is_real, strict=True) if real), 1.0)
        self.data = tuple(None if real else e for e, real in zip(examples, is_real, strict=True))
        call = as_function(row)

        def outputs(x, data):
            inputs, used = (), 0
            for item in data:
                inputs += (x[used] if item is None else item,)
                used += item is None
            return call(inputs)

        def objective(x, data, weights):
            """It is not linear, so that the backward pass needs the outputs too."""
            results, total = outputs(x, data), 0.0
            for result, weight in zip(results, weights, strict=True):
                term = weight * np.where(np.isfinite(result), result, 0.0)
                total = total + np.sum(term + 0.125 * term * term)
            return x[-1] * total, results

        self.outputs, self.objective = outputs, objective

    def plain(self, function, *args):
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return function(*copy.deepcopy(args))

    def check_error(self, error):
        with pytest.raises(error):
            self.plain(self.outputs, self.x, self.data)
        outputs = self.outputs
        derivative = s2sad.differentiate(
            lambda x, d: (x[-1], outputs(x, d)), 0, True, target=self.target
        )
        with pytest.raises(error) as caught:
            derivative(self.x, self.data)
        assert not isinstance(caught.value, s2sad.S2sadError)

    def check_gradient(self):
        expected = self.plain(self.outputs, self.x, self.data)
        self.weights = tuple(self.rng.uniform(0.5, 1.5, np.shape(y)) for y in expected)
        args = (self.x, self.data, self.weights)
        before = copy.deepcopy(args)
        self.derivative = s2sad.value_and_grad(self.objective, has_aux=True, target=self.target)
        (_, results), gradient = self.derivative(*args)
        for got, want in zip(results, expected, strict=True):
            assert np.asarray(got).dtype == np.asarray(want).dtype
            assert_close(
                np.asarray(got, float), np.asarray(want, float), self.tolerance(1e-11, 2e-5)
            )
        for got, given in zip(gradient, self.x, strict=True):
            assert (np.shape(got), np.asarray(got).dtype) == (
                np.shape(given),
                np.asarray(given).dtype,
            )
        slopes = self.plain(central_differences, lambda *a: self.objective(*a)[0], args, (0,))
        assert_close(flat(gradient), flat(slopes), self.tolerance(2e-6, 2e-4))
        for now, then in zip(leaves(args), leaves(before), strict=True):
            np.testing.assert_array_equal(now, then)

    def tolerance(self, double, single):
        return single if self.single else double
