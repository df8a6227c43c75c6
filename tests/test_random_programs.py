import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.random_programs import judge


@settings(
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(st.randoms(use_true_random=True), st.booleans())
def test_no_program_gets_a_wrong_gradient(rng, optimise):
    assert judge(rng, optimise=optimise) in ("right", "refused", "rough")


def test_nearly_all_programs_are_accepted():
    verdicts = [judge(random.Random(seed)) for seed in range(30)]
    assert verdicts.count("right") >= 26


@pytest.mark.parametrize("seed", range(100, 106))
def test_compiled(seed):
    assert judge(random.Random(seed), target="cpu") == "right"


def test_compiled_with_arrays_freed_inside_loops():
    assert judge(random.Random(200200), target="cpu", optimise=False) == "right"
