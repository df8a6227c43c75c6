"""The registry, the tables and the documentation name the same functions."""

from numpy import polynomial
from scipy import integrate, linalg

from s2sad.frontend import registry
from tests.library import catalogue
from tests.library.rows import all_rows

# These only explain why they cannot be differentiated, or have tests of their own.
UNLISTED = ("scipy.optimize", "scipy.sparse", "numpy.random", "Rotation")
IN_TEST_SOLVERS = [integrate.fixed_quad, integrate.odeint, integrate.quad, integrate.solve_ivp]
IN_TEST_SOLVERS += [polynomial.Polynomial, polynomial.Chebyshev, polynomial.Legendre]
IN_TEST_SOLVERS += [linalg.solve_continuous_are, linalg.solve_discrete_are]


def test_every_function_has_a_row():
    mentions = [thing for _, row in all_rows() for thing in row.mentions()]
    # A distribution is covered by any of its methods; test_distributions.py goes through the rest.
    mentions += IN_TEST_SOLVERS
    covered = {id(x) for thing in mentions for x in (thing, getattr(thing, "__self__", None))}
    missing = [
        f"{module}.{name}"
        for module, found in catalogue.functions().items()
        for name, function in found.items()
        if id(function) not in covered
    ]
    names = {thing for thing in mentions if isinstance(thing, str)}
    assert missing + [name for name in catalogue.array_members() if name not in names] == []


def test_every_function_is_listed():
    listed = {id(f) for found in catalogue.functions().values() for f in found.values()}
    missing = [
        function
        for function in (*registry.FUNCTIONS, *registry.UFUNCS)
        if registry.package_of(function) in ("numpy", "scipy")
        and not any(name in repr(function) + module_of(function) for name in UNLISTED)
        and {id(function), id(getattr(function, "__self__", None))}.isdisjoint(listed)
    ]
    assert missing == [], "add their module to catalogue.MODULES"


def module_of(function):
    return str(getattr(function, "__module__", ""))


def test_the_page_is_current():
    page = catalogue.PAGE.read_text(encoding="utf-8")
    assert page == catalogue.current_page(), "run python -m tests.library.catalogue"
