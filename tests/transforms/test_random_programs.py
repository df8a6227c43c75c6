"""Every mode agrees with the gradient, or with its differences, on random programs."""

import os
import random

import numpy as np
import pytest
import scipy.sparse

import s2sad
from tests.random_programs import load, source_of
from tests.reference import assert_close, flat

WRT = (0, 1, 2)
PYTHON = {"target": "python"}


@pytest.mark.parametrize("seed", range(200 if "S2SAD_TEST_ALL" in os.environ else 1))
def test_all_modes_agree(seed):
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    function = load(source_of(rng))
    n, m = rng.choice([(4, 3), (10, 3), (3, 10)])
    point, v = (tuple(numbers.normal(size=s)[()] for s in (n, (n, m), ())) for _ in range(2))
    fixed = numbers.normal(size=n), numbers.integers(0, n, n)
    gradient = s2sad.differentiate(function, WRT, **PYTHON)

    def slope(step):
        return flat(gradient(*(p + step * d for p, d in zip(point, v, strict=True)), *fixed))

    try:
        want, rougher = ((slope(h) - slope(-h)) / (2 * h) for h in (1e-6, 4e-6))
    except s2sad.S2sadError:
        pytest.skip("the program is refused")
    if not np.allclose(want, rougher, rtol=1e-6, atol=1e-7):
        pytest.skip("the gradient has no usable differences here")
    assert_close(s2sad.jvp(function, WRT, **PYTHON)(*point, v, *fixed)[1], slope(0) @ flat(v), 1e-9)
    assert_close(
        flat(s2sad.vjp(function, WRT, **PYTHON)(*point, *fixed)[1](2.0)), 2 * slope(0), 1e-9
    )
    assert_close(flat(s2sad.hvp(function, WRT, **PYTHON)(*point, v, *fixed)), want, 1e-5)
    dense = s2sad.hessian(function, **PYTHON)(*point, *fixed)
    blocks = s2sad.hessian(function, WRT, sparse=True, **PYTHON)(*point, *fixed)
    assert_close(scipy.sparse.block_array(blocks) @ flat(v), want, 1e-5)
    assert_close(dense, blocks[0][0].toarray(), 1e-9)
