import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from s2sad.autodiff.derivation import table_text
from s2sad.autodiff.partials import TABLE_FILE
from s2sad.ir.builder import Builder
from s2sad.ir.nodes import Buffer, Let, Program, Store
from s2sad.ir.operands import F64, INT, Var, substitute
from s2sad.ir.printer import show
from s2sad.ir.verify import InvalidProgramError, verify
from s2sad.storage.min_cut import min_cut

small = st.integers(-4, 4)
seeded = settings(max_examples=300, derandomize=True, deadline=None, database=None)


@seeded
@given(small, small, small, small, st.integers(-12, 12), st.integers(1, 4))
def test_the_prover_only_claims_what_holds_for_all_values(a, b, c, d, offset, divisor):
    builder, n = Builder(), Var(INT, minimum=2)
    quotient = builder.let("floordiv", n, divisor)
    with builder.loop(n) as i, builder.loop(i + 1) as j:
        claim = a * n + b * i + c * j + d * quotient + offset
        proved = builder.ranges.nonnegative(claim)
    points = ((z, y, x) for z in range(2, 30) for y in range(z) for x in range(y + 1))
    values = (substitute(claim, {quotient: z // divisor, n: z, i: y, j: x}) for z, y, x in points)
    assert not proved or all(value >= 0 for value in values)


@seeded
@given(st.data())
def test_the_cut_is_the_cheapest_that_trying_all_finds(data):
    nodes = range(6)
    needs = {
        k: data.draw(st.none() | st.lists(st.integers(0, k - 1), max_size=2)) if k else None
        for k in nodes
    }
    cost = {k: data.draw(st.integers(1, 5)) for k in nodes}

    def suffices(saved):
        def available(k):
            return k in saved or (needs[k] is not None and all(map(available, needs[k])))

        return available(4) and available(5)

    options = (c for size in range(7) for c in itertools.combinations(nodes, size) if suffices(c))
    found = min_cut([4, 5], needs, cost)
    assert suffices(found)
    assert sum(map(cost.get, found)) == min(sum(map(cost.get, option)) for option in options)


def test_the_verifier_finds_broken_programs():
    x, y, cell = Var(F64, "x"), Var(F64, "y"), Buffer(F64)
    double = Let(y, "add", (x, x))
    verify(program := Program((x,), (double,), (y,)))
    assert "add" in show(program)
    for body, problem in [
        ((double, double), "defined twice"),
        ((Let(y, "add", (x, 1)),), "mixed operand types"),
        ((Let(y, "add", (x, Var(F64))),), "variable is out of scope"),
        ((double, Store(cell, (), y)), "buffer is out of scope"),
    ]:
        with pytest.raises(InvalidProgramError, match=problem):
            verify(Program((x,), body, (y,)))


def test_the_stored_partials_are_those_that_sympy_derives():
    assert TABLE_FILE.read_text() == table_text(), "run python -m s2sad.autodiff.derivation"
