"""Each hand-written form of a partial derivative equals the one that SymPy derives."""

import pytest
import sympy as sp
from sympy.core.function import AppliedUndef

from s2sad.autodiff.derivation import DEFINITIONS, STABLE, derive_table, r, x, y
from s2sad.ir.ops import OPS

MEANINGS = DEFINITIONS | {"chain": x * y}


def written_out(call):
    operands = dict(zip((x, y), call.args, strict=False))
    return MEANINGS[call.func.__name__].subs(operands, simultaneous=True)


@pytest.mark.parametrize(("op", "position"), [k for k, form in STABLE.items() if form is not None])
def test_stable_form_equals_the_derived_one(op, position):
    stable = STABLE[op, position].replace(lambda e: isinstance(e, AppliedUndef), written_out)
    difference = stable.subs(r, DEFINITIONS[op]) - sp.diff(DEFINITIONS[op], (x, y)[position])
    if op == "arccosh":  # it is defined from 1 up
        difference = difference.subs(x, 1 + sp.Symbol("excess", positive=True))
    assert sp.simplify(sp.expand_func(difference)) == 0


def operations_in(tree):
    if isinstance(tree, list):
        yield tree[0]
        for operand in tree[1:]:
            yield from operations_in(operand)


def test_partials_use_only_operations_that_have_partials():
    used = {op for trees in derive_table().values() for tree in trees for op in operations_in(tree)}
    assert used <= {*DEFINITIONS, "chain", "sign"} <= set(OPS)
