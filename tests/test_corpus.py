"""Objectives from many fields, and programs that trip up other tools."""

import pytest

import s2sad
from tests.corpus import applied, field, more_fields, traps
from tests.reference import assert_gradient

NAMES = {name: corpus for corpus in (applied, field, more_fields, traps) for name in corpus.cases()}
REFUSED = ["evacuation_time", "granular_packing", "powder_pattern", "projectile_range"]
REFUSED += ["flash_drum", "monopoly_profit", "titration"]  # call a root finder directly
COMPILED = ["logistic_ridge", "garch11", "soft_dtw", "alias_second_name", "lang_recursion"]


def check(name, target):
    function, args, wrt, *stated = NAMES[name].cases()[name]
    assert_gradient(function, *args, wrt=wrt, target=target, expected=stated[0] if stated else None)


@pytest.mark.parametrize("name", [name for name in NAMES if name not in REFUSED])
def test_uncompiled(name):
    check(name, "python")


@pytest.mark.parametrize("name", REFUSED)
def test_refused_with_its_line(name):
    with pytest.raises(s2sad.S2sadError, match=r"(applied|more_fields)\.py:\d+"):
        check(name, "python")


@pytest.mark.parametrize("name", COMPILED)
def test_compiled(name):
    check(name, "cpu")
