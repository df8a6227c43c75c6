"""Forward mode and second derivatives agree with the gradient on the corpus's smooth cases."""

import os

import numpy as np
import pytest

import s2sad
from s2sad.nested import map_leaves
from tests.corpus import field, traps
from tests.reference import assert_close, flat, leaves, moved, shifted

CASES = field.cases() | traps.cases()
# The gradient jumps, or is not defined, right beside the input of these.
ROUGH = ("kink_", "zero_where_entropy", "zero_base_power", "zero_norm_at_origin")
# All the cases take some minutes, so by default only every tenth runs.
NAMES = list(CASES) if "S2SAD_TEST_ALL" in os.environ else list(CASES)[1::10]
STEP = 1e-6


def matrix_of(blocks, sizes):
    parts = iter(leaves(blocks))
    return np.block([[np.reshape(next(parts), (m, n)) for n in sizes] for m in sizes])


@pytest.mark.parametrize("name", NAMES)
def test_all_modes_agree(name, monkeypatch):
    monkeypatch.delenv("S2SAD_VERIFY")  # it would double the time
    function, args, wrt = CASES[name][:3]
    inputs = tuple(args[k] for k in wrt)
    direction = np.random.default_rng(0).normal(size=flat(inputs).size)
    vector = shifted(map_leaves(lambda x: x * 0.0, inputs), iter(direction))
    with_vector = (*args[: max(wrt) + 1], vector, *args[max(wrt) + 1 :])
    tolerance = 1e-3 if any(np.asarray(x).dtype == np.float32 for x in leaves(inputs)) else 1e-5

    gradient = s2sad.differentiate(function, wrt, target="python")
    tangent = s2sad.jvp(function, wrt, target="python")(*with_vector)[1]
    assert_close(tangent, flat(gradient(*args)) @ direction, tolerance / 100)
    if name.startswith(ROUGH):
        return
    up, down = (flat(gradient(*moved(args, wrt, h * direction))) for h in (STEP, -STEP))
    product = flat(s2sad.hvp(function, wrt, target="python")(*with_vector))
    assert_close(product, (up - down) / (2 * STEP), tolerance)
    blocks = s2sad.hessian(function, wrt, target="python")(*args)
    hessian = matrix_of(blocks, [np.size(x) for x in leaves(inputs)])
    assert_close(hessian @ direction, product, tolerance / 100)
