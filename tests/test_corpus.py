"""Objectives from many fields, and programs that trip up other tools."""

import pytest

from tests.corpus import field, more_fields, traps
from tests.reference import assert_gradient

NAMES = {name: corpus for corpus in (field, more_fields, traps) for name in corpus.cases()}
COMPILED = ["logistic_ridge", "garch11", "soft_dtw", "alias_second_name", "lang_recursion"]


def check(name, target):
    function, args, wrt, *stated = NAMES[name].cases()[name]
    assert_gradient(function, *args, wrt=wrt, target=target, expected=stated[0] if stated else None)


@pytest.mark.parametrize("name", NAMES)
def test_uncompiled(name):
    check(name, "python")


@pytest.mark.parametrize("name", COMPILED)
def test_compiled(name):
    check(name, "cpu")
